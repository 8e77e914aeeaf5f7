"""Find tool calls in a reply's text: in JSON mode, or when a server failed to parse a native call."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wsb.models.loose_json import json_value_at
from wsb.models.reply import ToolCall, read_call
from wsb.protocol.tools import ToolSpec

_NAME_KEYS = ("tool", "name", "tool_name", "function", "action")
_ARGUMENT_KEYS = ("args", "arguments", "parameters", "action_input", "input")

_OBJECT_START = re.compile(r'\{\s*"')
MAX_OBJECTS_TRIED = 100

_CALL_MARKUP = re.compile(
    r"<[|｜]?/?tool[_▁ ]?(call|use|code)|\[TOOL_(CALLS|REQUEST)\]|<\|python_tag\|>|<function[=_ >]|<invoke\b"
    r"""|\bto=functions\.|```tool_|["'](arguments|args|tool_calls)["']\s*:""",
    re.IGNORECASE,
)


def written_calls(text: str, tools: Sequence[ToolSpec], finish: ToolSpec) -> list[ToolCall]:
    """Parse the calls that are valid JSON. An object with only the arguments of `finish` is a call to it."""
    names = {tool.name for tool in (*tools, finish)}
    return [call for value in _objects(text) for call in _calls_in(value, names, finish)]


def looks_like_a_call(text: str, tools: Sequence[ToolSpec]) -> bool:
    """Whether the text tries to call a tool, in any notation, whole or not."""
    names = "|".join(re.escape(tool.name) for tool in tools)
    arguments = "|".join(re.escape(name) for tool in tools for name in tool.parameters.get("properties", ()))
    notations = (
        rf"""["']?\b({"|".join(_NAME_KEYS)})["']?\s*[:=]\s*["']?({names})\b""",
        rf"^[ \t\[`]*({names})\s*[({{]",
        rf"""\b({names})\(\s*(\w+\s*=|["'{{])""",
        rf"""\A(```\w*)?\s*\{{\s*["']({arguments}|tool)\b""",
        r"^Action:",
    )
    return bool(_CALL_MARKUP.search(text) or re.search("|".join(notations), text, re.MULTILINE))


def _objects(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    for _ in range(MAX_OBJECTS_TRIED):
        start = _OBJECT_START.search(text, position)
        if not start:
            return
        found = json_value_at(text, start.start())
        if found:
            yield found[0]
        position = found[1] if found else start.end()


def _calls_in(value: object, names: set[str], finish: ToolSpec) -> Iterator[ToolCall]:
    if not isinstance(value, dict):
        return
    if isinstance(value.get("tool_calls"), list):
        for entry in value["tool_calls"]:
            yield from _calls_in(entry, names, finish)
    elif isinstance(value.get("function"), dict):
        yield from _calls_in(value["function"], names, finish)
    elif call := _named_call(value, names):
        yield call
    elif finish.parameters["required"][0] in value:
        yield read_call(finish.name, value)


def _named_call(value: Mapping[str, Any], names: set[str]) -> ToolCall | None:
    name_key = next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    if name_key is None:
        return None
    for key in _ARGUMENT_KEYS:
        if key in value:
            return read_call(value[name_key], value[key])
    if value[name_key] not in names and name_key != "tool":
        return None
    return read_call(value[name_key], {key: item for key, item in value.items() if key != name_key})
