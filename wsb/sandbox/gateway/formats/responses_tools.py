"""Offer the tools of a Responses request as plain functions, which every provider takes."""

from collections.abc import Iterator
from dataclasses import dataclass

from wsb.models.loose_json import as_object, as_objects
from wsb.models.wire.base import Json
from wsb.protocol.digests import key_of
from wsb.sandbox.gateway.formats.base import function_tool
from wsb.sandbox.gateway.rules import checked_list, checked_object, checked_text, not_passed

LONGEST_NAME = 64
FREE_TEXT = "input"  # the one argument of the function that stands for a custom tool


@dataclass(frozen=True)
class ClientTool:
    declared: Json
    namespace: str | None

    @property
    def name(self) -> str:
        return checked_text(self.declared, "name")

    @property
    def takes_free_text(self) -> bool:
        return bool(self.declared["type"] == "custom")

    def as_function(self) -> Json:
        tool, name = self.declared, function_name(self.name, self.namespace)
        if not self.takes_free_text:
            is_strict = tool.get("strict") is True
            return function_tool(name, tool.get("description"), tool.get("parameters"), strict=is_strict)
        grammar = as_object(tool.get("format")).get("definition")
        about = "The tool's whole input, as plain text." + (f" Its grammar:\n{grammar}" if grammar else "")
        properties = {FREE_TEXT: {"type": "string", "description": about}}
        schema = {"type": "object", "properties": properties, "required": [FREE_TEXT]}
        return function_tool(name, tool.get("description"), schema)


def function_name(name: str, namespace: object) -> str:
    if namespace in (None, "", "functions"):
        return name
    joined = f"{namespace}__{name}"
    return joined if len(joined) <= LONGEST_NAME else f"{key_of(namespace)[:8]}__{name}"[:LONGEST_NAME]


def tools_of(asked: Json) -> dict[str, ClientTool]:
    """Find the tools of a request and of its input, by the name that the model knows each by."""
    holders = [
        asked,
        *(item for item in as_objects(asked.get("input")) if item.get("type") == "additional_tools"),
    ]
    tools = (tool for holder in holders for tool in _tools_in(holder, None))
    return {function_name(tool.name, tool.namespace): tool for tool in tools}


def _tools_in(holder: Json, namespace: str | None) -> Iterator[ClientTool]:
    for each in checked_list(holder.get("tools") or [], "tools"):
        tool = checked_object(each, "A tool")
        match tool.get("type"):
            case "function" | "custom":
                yield ClientTool(tool, namespace)
            case "namespace":
                yield from _tools_in(tool, checked_text(tool, "name"))
            case "tool_search":
                pass  # every tool is offered from the start
            case kind:
                raise not_passed(f"tools of the type {kind!r}, only function and custom tools")
