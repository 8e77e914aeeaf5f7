"""How an option is declared, checked, and taken as a keyword."""

import functools
import inspect
import math
import os
import re
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, dataclass_transform, get_args, get_origin

from wsb.protocol.errors import InputError
from wsb.util.progress import one_command

Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Flag:
    """What `wsb --help` says of an option, and the range of its values."""

    help: str
    metavar: str | None = None
    min: float | None = None
    max: float | None = None
    repeats: str | None = None  # for a list: the name of the flag that gives one item


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Options:
    """A frozen dataclass whose fields are each annotated with a `Flag`."""

    def __init_subclass__(cls) -> None:
        # Writing `__eq__` and `__repr__` for every record would slow the start of each command.
        dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)

    @classmethod
    def parameters(cls) -> list[inspect.Parameter]:
        return list(inspect.signature(cls).parameters.values())


def command(record: type[Options] = Options) -> Callable[[Callable[..., Returned]], Callable[..., Returned]]:
    """Check a method's arguments against their types, and let callers give `options` as separate keywords.

    Each field of `record` becomes a keyword, which the object's `defaults` may fill. A list of values may
    also go by the name of its flag, as `builder` for `builders`.
    """
    flags: dict[str, Flag] = {each.name: get_args(each.annotation)[1] for each in record.parameters()}
    fields = [each.replace(annotation=get_args(each.annotation)[0]) for each in record.parameters()]
    plurals = {flag.repeats: name for name, flag in flags.items()}

    def decorate(method: Callable[..., Returned]) -> Callable[..., Returned]:
        own = inspect.signature(method)
        signature = own.replace(
            parameters=[p for p in own.parameters.values() if p.name != "options"] + fields
        )

        @functools.wraps(method)
        def checked(self: Any, *arguments: Any, **keywords: Any) -> Returned:
            given = {name: value for name, value in self.defaults.items() if name in flags}
            given |= {plurals.get(name, name): value for name, value in keywords.items() if value is not None}
            try:
                _, *bound = signature.bind(self, *arguments, **given).arguments.items()
            except TypeError as error:
                takes = ", ".join(list(signature.parameters)[1:])
                raise TypeError(f"{method.__name__}(): {error}. It takes: {takes}.") from None
            values = {
                name: checked_value(signature.parameters[name], value, flags.get(name))
                for name, value in bound
            }
            if flags:
                values["options"] = record(**{name: values.pop(name) for name in flags if name in values})
            with one_command():
                return method(self, **values)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__doc__ = f"{method.__doc__}\n" + "".join(
            f"\n{name}: {flag.help}" for name, flag in flags.items()
        )
        return checked

    return decorate


def checked_value(parameter: inspect.Parameter, value: Any, flag: Flag | None) -> Any:
    """Convert a value to the parameter's type, where one item may stand for a list of one."""
    from pydantic import TypeAdapter, ValidationError

    name, kind = parameter.name, parameter.annotation
    if value is None and parameter.default is not parameter.empty:
        return parameter.default
    if isinstance(value, str | os.PathLike) and any(
        get_origin(each) is Sequence for each in (kind, *get_args(kind))
    ):
        value = [value]
    try:
        value = TypeAdapter(kind).validate_python(value)
    except ValidationError:
        wanted = re.sub(r"[\w.]+\.(?=\w)", "", inspect.formatannotation(kind))
        raise InputError(
            f"`{name}` takes {wanted}, not {reprlib.repr(value)}. {flag.help if flag else ''}".strip()
        ) from None
    if flag and flag.min is not None and not flag.min <= value <= (flag.max or math.inf):
        allowed = f"from {flag.min:g} to {flag.max:g}" if flag.max else f"{flag.min:g} or more"
        raise InputError(f"`{name}` must be {allowed}, not {value}.")
    # Not `Path.expanduser`, which raises for a name such as Excel's `~$quiz.xlsx`.
    return Path(os.path.expanduser(value)) if isinstance(value, Path) else value  # noqa: PTH111
