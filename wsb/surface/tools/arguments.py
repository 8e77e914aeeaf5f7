"""Check a tool's arguments, allowing for numbers in quotes, and for nulls and blanks in unused ones."""

from collections.abc import Mapping
from typing import Any

from wsb.protocol.tools import ToolSpec
from wsb.surface.errors import CallError

MAX_ARGUMENT_CHARS = 20_000


def checked(tool: ToolSpec, arguments: Mapping[str, Any]) -> dict[str, Any]:
    types = {name: schema["type"] for name, schema in tool.parameters["properties"].items()}
    usage = f"{tool.name}({', '.join(types)})"
    given = {name: value for name, value in arguments.items() if value is not None and str(value).strip()}
    if strays := [name[:50] for name in given if name not in types]:
        raise CallError(f"No argument {strays[0]!r}. Use {usage}.")
    if missing := [name for name in tool.parameters.get("required", []) if name not in given]:
        raise CallError(f"{missing[0]} is missing. Use {usage}.")
    readers = {"integer": _count, "string": _text, "boolean": _flag}
    return {name: readers[types[name]](name, value) for name, value in given.items()}


def _flag(name: str, value: Any) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes")


def _count(name: str, value: Any) -> int:
    digits = str(value).strip().removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 9:
        raise CallError(f"{name} must be a whole number from 1.")
    return max(1, int(digits))


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise CallError(f"{name} must be one string.")
    if len(str(value)) > MAX_ARGUMENT_CHARS:
        raise CallError(f"{name} is longer than {MAX_ARGUMENT_CHARS} characters.")
    return str(value).strip().encode(errors="replace").decode()
