"""How an option is declared, checked, and taken as a keyword."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from typing import Any, Self, TypeVar, get_args

from wsb.protocol.errors import InputError

Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Flag:
    """What `wsb --help` says of an option, and the range of its values."""

    help: str
    metavar: str | None = None
    min: float | None = None
    max: float | None = None
    repeats: str | None = None  # for a list: the name of the flag that gives one item


@dataclass(frozen=True, kw_only=True)
class Options:
    """A record whose fields are each annotated with a `Flag`."""

    @classmethod
    def parameters(cls) -> list[inspect.Parameter]:
        return list(inspect.signature(cls).parameters.values())

    @classmethod
    def checked(cls, keywords: Mapping[str, Any]) -> Self:
        """Make the record from a caller's keywords. A list may also go by its flag's name, as `builder`."""
        from pydantic import TypeAdapter, ValidationError

        flags: dict[str, Flag] = {each.name: get_args(each.annotation)[1] for each in cls.parameters()}
        names = {flag.repeats: name for name, flag in flags.items()} | {name: name for name in flags}
        for keyword in keywords.keys() - names:
            hint = "".join(f" Did you mean {name!r}?" for name in get_close_matches(keyword, flags, n=1))
            raise TypeError(f"There is no option {keyword!r}.{hint}")
        values = {names[keyword]: value for keyword, value in keywords.items()}
        for name, value in values.items():
            if flags[name].repeats and isinstance(value, str | PathLike):
                values[name] = [value]
        try:
            options = TypeAdapter(cls).validate_python(values)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"The option {first['loc'][0]} cannot be used: {first['msg']}.") from None
        for name, flag in flags.items():
            _check_range(name, getattr(options, name), flag)
        return options


def _check_range(name: str, value: float | None, flag: Flag) -> None:
    if flag.min is not None and value is not None and not flag.min <= value <= (flag.max or math.inf):
        allowed = f"from {flag.min:g} to {flag.max:g}" if flag.max else f"{flag.min:g} or more"
        raise InputError(f"The option {name} must be {allowed}, not {value}.")


def takes(record: type[Options]) -> Callable[[Callable[..., Returned]], Callable[..., Returned]]:
    """Let callers of a method give the fields of its `options` record as keywords.

    The object's `defaults` stand in for keywords that are left out. `help()` lists every keyword.
    """
    fields = record.parameters()

    def decorate(method: Callable[..., Returned]) -> Callable[..., Returned]:
        signature = inspect.signature(method)
        own = [each for each in signature.parameters.values() if each.name != "options"]

        @functools.wraps(method)
        def with_keywords(self: Any, *arguments: Any, **keywords: Any) -> Returned:
            named = {each.name: keywords.pop(each.name) for each in own if each.name in keywords}
            defaults = {each.name: self.defaults[each.name] for each in fields if each.name in self.defaults}
            given = {name: value for name, value in keywords.items() if value is not None}
            return method(self, *arguments, **named, options=record.checked(defaults | given))

        keywords = [each.replace(annotation=get_args(each.annotation)[0]) for each in fields]
        with_keywords.__signature__ = signature.replace(parameters=own + keywords)  # type: ignore[attr-defined]
        return with_keywords

    return decorate
