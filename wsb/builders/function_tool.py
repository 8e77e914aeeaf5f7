"""One function of a Builder as an MCP tool: its definition, its arguments and its result."""

import functools
import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sized
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

_PLAIN = (str, int, float, bool)


class FunctionTool:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        named = function.func if isinstance(function, functools.partial) else function
        self.name: str = getattr(named, "__name__", type(named).__name__)
        self._description = inspect.getdoc(named) or ""
        scope = getattr(inspect.unwrap(named), "__globals__", {})
        bound = function.keywords if isinstance(function, functools.partial) else {}
        self._arguments: dict[str, tuple[TypeAdapter[Any], Any]] = {}
        for name, each in inspect.signature(function).parameters.items():
            adapter = _adapter_for(each, scope)
            is_for_python = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) or name in bound
            if not is_for_python and (adapter or each.default is each.empty):
                self._arguments[name] = (adapter or TypeAdapter(Any), each.default)

    def definition(self, name: str) -> dict[str, Any]:
        properties = {}
        definitions: dict[str, Any] = {}
        for argument, (adapter, default) in self._arguments.items():
            properties[argument] = adapter.json_schema() | (
                {"default": default} if type(default) in _PLAIN else {}
            )
            definitions |= properties[argument].pop("$defs", {})
        required = [
            each for each, (_, default) in self._arguments.items() if default is inspect.Parameter.empty
        ]
        schema = {"type": "object", "properties": properties, "required": required, "$defs": definitions}
        return {"name": name, "description": self._description, "inputSchema": schema}

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Convert each argument to its type, as a model may put a number in quotes."""
        converted = {}
        for name, value in given.items():
            try:
                converted[name] = self._arguments[name][0].validate_python(value)
            except ValidationError as error:
                raise ValueError(f"{name}: {error.errors()[0]['msg']}") from None
        return converted


def _adapter_for(parameter: inspect.Parameter, scope: dict[str, Any]) -> "TypeAdapter[Any] | None":
    """None for a type that JSON cannot hold. With no known type, an argument takes its default's."""
    kind: Any = type(parameter.default) if type(parameter.default) in _PLAIN else Any
    if isinstance(parameter.annotation, str):
        with suppress(Exception):  # it names something that is local to a function
            kind = eval(parameter.annotation, scope)
    elif parameter.annotation is not parameter.empty:
        kind = parameter.annotation
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(kind)
        adapter.json_schema()
    except (RuntimeError, TypeError, NameError):  # pydantic's errors are of these kinds
        return None
    return adapter


def result_of(returned: Any) -> dict[str, Any]:
    """Send hits as they are, for the host to show under their places. Anything else is text or JSON."""
    if returned is None:
        raise ValueError("The tool returned nothing. Return a list of hits, or a text.")
    if isinstance(returned, Mapping) and len(returned) == 1 and returned.keys() <= {"hits", "results"}:
        (returned,) = returned.values()
    is_one = isinstance(returned, str | Mapping) or _hit(returned) or not isinstance(returned, Iterable)
    items = [returned] if is_one else list(returned)
    hits = [_hit(item) or {"text": _as_text(item)} for item in items]
    content = [{"type": "text", "text": _as_text(item)} for item in items or ["No match."]]
    return {"content": content, "structuredContent": {"hits": hits}}


def _hit(item: Any) -> dict[str, Any] | None:
    """Read a mapping, a document of LangChain or a node of LlamaIndex, alone or paired with its score."""
    if isinstance(item, tuple) and len(item) == 2 and not isinstance(item[1], Sized) and not _hit(item[1]):
        item = item[0]
    names = ("text", "page_content", "file", "page", "sheet", "metadata")
    fields = item if isinstance(item, Mapping) else {name: getattr(item, name, None) for name in names}
    text = fields.get("page_content") if fields.get("text") is None else fields["text"]
    if not isinstance(text, str):
        return None
    metadata = fields.get("metadata")
    return _scalars(fields) | {
        "text": text,
        "metadata": _scalars(metadata) if isinstance(metadata, Mapping) else {},
    }


def _scalars(fields: Mapping[Any, Any]) -> dict[str, Any]:
    """Leave out vectors and the like, which say nothing of a hit's place."""
    return {
        str(name): value
        for name, value in fields.items()
        if isinstance(value, str) or not isinstance(value, Sized)
    }


def _as_text(item: Any) -> str:
    if hit := _hit(item):  # the host shows this only if no hit has a place
        fields = {name: value for name, value in hit.items() if name != "metadata" and value is not None}
        item = fields if len(fields) > 1 else hit["text"]
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, default=str)
