"""Turn the tools that a server lists into definitions that are short, and that any provider accepts."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wsb.models.loose_json import compact
from wsb.protocol.tools import ToolSpec
from wsb.surface.live.connection import ServerError
from wsb.surface.notes import without_chat_tokens

MAX_TOOLS = 20
MAX_DESCRIPTION_CHARS = 500
MAX_ARGUMENT_DESCRIPTION_CHARS = 200
MAX_SCHEMA_CHARS = 4_000
MAX_SCHEMA_PARTS = 200
MAX_SCHEMA_DEPTH = 4
LABEL = "Builder's tool: "

# The tools that end a turn, the sandboxed `python`, the first look, and those whose use is a fallback.
_RESERVED = re.compile(r"answer|write|verdict|python|look|raw_.*", re.IGNORECASE)
_NAME = re.compile(r"[A-Za-z_][\w./-]{0,63}", re.ASCII)
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


@dataclass(frozen=True)
class OwnTool:
    spec: ToolSpec
    name_at_server: str


def own_tools(listed: Sequence[Any]) -> dict[str, OwnTool]:
    """Check a server's list, and return its tools by the names that a Worker calls them."""
    if not listed:
        raise ServerError("listed no tools")
    if len(listed) > MAX_TOOLS:
        raise ServerError(f"listed more than {MAX_TOOLS} tools")
    tools = {tool.spec.name: tool for tool in map(_own_tool, listed)}
    if len(tools) < len(listed):
        raise ServerError("listed two tools of one name")
    return tools


def _own_tool(listed: Any) -> OwnTool:
    given = listed.get("name") if isinstance(listed, dict) else None
    if not isinstance(given, str) or not _NAME.fullmatch(given):
        raise ServerError(
            f"named a tool {str(given)[:70]!a}, not a word of up to 64 letters, digits, _ and -"
        )
    name = re.sub(r"[./]", "_", given)  # MCP allows these, and providers do not
    if _RESERVED.fullmatch(name):
        raise ServerError(f"named a tool `{name}`, a name that wsb keeps for itself")
    schema = _as_object(listed.get("inputSchema"))
    try:
        parameters = _PlainSchema(schema).of({**schema, "type": "object", "description": None}, 0)
    except OverflowError:
        parameters = None
    if parameters is None or len(compact(parameters)) > MAX_SCHEMA_CHARS:
        raise ServerError(f"gave `{name}` arguments that take over {MAX_SCHEMA_CHARS:,} characters to define")
    description = _words(listed.get("description"), MAX_DESCRIPTION_CHARS)
    return OwnTool(ToolSpec(name, LABEL + (description or name), parameters), given)


class _PlainSchema:
    """Rewrites a JSON Schema with the keywords that all providers know. The server still checks each call."""

    def __init__(self, root: Mapping[str, Any]) -> None:
        self._definitions = _as_object(root.get("$defs") or root.get("definitions"))
        self._parts = 0

    def of(self, given: Any, depth: int) -> dict[str, Any]:
        self._parts += 1
        if self._parts > MAX_SCHEMA_PARTS:
            raise OverflowError
        schema = self._resolved(_as_object(given))
        kind = _type_of(schema) if depth < MAX_SCHEMA_DEPTH else "string"
        plain: dict[str, Any] = {"type": kind}
        if description := _words(schema.get("description"), MAX_ARGUMENT_DESCRIPTION_CHARS):
            plain["description"] = description
        if _is_plain(schema.get("default"), kind):
            plain["default"] = schema["default"]
        if choices := [each for each in _as_list(schema.get("enum")) if _is_plain(each, kind)]:
            plain["enum"] = choices
        if kind == "array":
            plain["items"] = self.of(schema.get("items"), depth + 1)
        if kind == "object":
            named = _as_object(schema.get("properties"))
            properties = {name: self.of(named[name], depth + 1) for name in named if _NAME.fullmatch(name)}
            plain["properties"] = properties
            if required := [name for name in properties if name in _as_list(schema.get("required"))]:
                plain["required"] = required
        return plain

    def _resolved(self, schema: dict[str, Any]) -> dict[str, Any]:
        """Take the first of several types, and follow a reference within the schema."""
        options = _as_list(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"))
        schema = next((each for each in map(_as_object, options) if each.get("type") != "null"), {}) | schema
        return _as_object(self._definitions.get(str(schema.get("$ref")).rpartition("/")[2])) | schema


def _type_of(schema: Mapping[str, Any]) -> str:
    named = _as_list(schema.get("type")) or [schema.get("type")]
    guessed = _TYPES.get(type(schema.get("default")), "string")
    return next((name for name in named if name in _TYPES.values()), guessed)


def _is_plain(value: Any, kind: str) -> bool:
    if isinstance(value, str):
        return kind == "string" and value == _words(value, MAX_ARGUMENT_DESCRIPTION_CHARS)
    if isinstance(value, float):
        return kind == "number" and math.isfinite(value)
    return isinstance(value, int) and kind in (_TYPES[type(value)], "number")


def _words(text: Any, chars: int) -> str:
    if not isinstance(text, str):
        return ""
    return without_chat_tokens(" ".join(text.split())[:chars]).encode(errors="replace").decode()


def _as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
