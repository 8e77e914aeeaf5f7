"""Options that several commands share, declared once as the fields of a class."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple


def _is_group(annotation: Any) -> bool:
    return NamedTuple in getattr(annotation, "__orig_bases__", ())


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of a NamedTuple parameter as an option, and hand the command the tuple."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if _is_group(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            flat += inspect.signature(parameter.annotation).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def regrouped(**options: Any) -> None:
        values = {name: group(*map(options.pop, group._fields)) for name, group in groups.items()}
        command(**options, **values)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in flat]
    regrouped.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped
