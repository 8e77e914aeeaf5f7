"""Turn a record of options into a command's flags."""

import functools
import inspect
from collections.abc import Callable
from types import UnionType
from typing import Annotated, Any, get_args

from typer import Option

from wsb.options.base import Flag, Options


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of an `Options` parameter as a flag, and hand the command the record."""
    records: dict[str, type[Options]] = {}
    flat: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, Options):
            records[parameter.name] = parameter.annotation
            flat += map(_as_flag, parameter.annotation.parameters())
        else:
            flat.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def with_records(**given: Any) -> None:
        for name, record in records.items():
            given[name] = record(**{each.name: given.pop(each.name) for each in record.parameters()})
        command(**given)

    with_records.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    with_records.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return with_records


def _as_flag(field: inspect.Parameter) -> inspect.Parameter:
    kind, flag = get_args(field.annotation)
    if not isinstance(flag, Flag):  # it is typer's own already
        return field
    name = (flag.repeats or field.name).replace("_", "-")
    option = Option(f"--{name}", help=flag.help, metavar=flag.metavar, min=flag.min, max=flag.max)
    if flag.repeats:
        return field.replace(annotation=Annotated[list[str] | None, option], default=None)
    if isinstance(kind, UnionType) and str in get_args(kind):  # Python may give more, such as a size in bytes
        kind = str | None
    return field.replace(annotation=Annotated[kind, option])
