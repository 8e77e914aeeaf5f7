"""A Builder's own tools, beside those that its other artifacts give."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wsb.models.loose_json import compact
from wsb.protocol.tools import Fallback, HoldsVariables, Toolbox, ToolResult, ToolSpec
from wsb.surface.engines.exports import RawNames
from wsb.surface.errors import CallError
from wsb.surface.live.connection import ServerError, with_log
from wsb.surface.live.keeper import Keeper
from wsb.surface.live.mistakes import mistakes_in
from wsb.surface.live.results import read_reply
from wsb.surface.meter import current_meter
from wsb.surface.tool_specs import CATALOGUE

MAX_ARGUMENTS_CHARS = 50_000
_MEANS_K = re.compile(
    r"(.*_)?(top_?[kn]|k|limit|count)|n|(n|num|max)_(results|hits|docs|chunks)", re.IGNORECASE
)
# What the model Worker can do through each of its lean tools, and would lose with it.
_FOLDED_INTO = {"search": ("find", "graph", "raw_find"), "read": ("tables", "raw_list", "raw_read")}
_ON_ARTIFACTS = {"search", "read", "sql", "graph"}


@dataclass(frozen=True)
class LiveToolbox:
    static: Toolbox
    keepers: Mapping[str, Keeper]  # by the name of each own tool
    raw_names: RawNames
    copied: Collection[str]  # the raw files of which the artifacts hold a copy
    fallback: Fallback
    _lean: Toolbox | None = None  # `static`, as the model Worker gets it

    @property
    def tools(self) -> Sequence[ToolSpec]:
        own = [keeper.tools[name].spec for name, keeper in self.keepers.items()]
        others = self._lean_tools(self._lean.tools) if self._lean else self.static.tools
        return own + [tool for tool in others if tool.name not in self.keepers]

    def _lean_tools(self, lean: Sequence[ToolSpec]) -> list[ToolSpec]:
        """Offer the lean tools, and a full one for each ability that an own tool's name has displaced."""
        full = {tool.name for tool in self.static.tools}
        if _ON_ARTIFACTS.isdisjoint(full):  # the lean ones would open raw files without saying so
            lean = [tool for tool in lean if tool.name not in _FOLDED_INTO]
        kept = {tool.name for tool in lean} - self.keepers.keys()
        displaced = {name for host, names in _FOLDED_INTO.items() if host not in kept for name in names}
        return [*lean, *(tool for tool in CATALOGUE if tool.name in displaced & full)]

    @property
    def notes(self) -> str:
        return self.static.notes

    @property
    def folder(self) -> str:
        return self.static.folder

    def lean(self) -> "LiveToolbox":
        return replace(self, _lean=self.static.lean())

    def fresh(self) -> "LiveToolbox":
        return replace(self, static=self.static.fresh()) if isinstance(self.static, HoldsVariables) else self

    def first_look(self, question: str) -> ToolResult:
        return self.static.first_look(question)

    def resolve(self, name: str) -> str | None:
        return self.static.resolve(name)

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        if tool in self.keepers:
            return self._call_own(tool, args)
        offered = [spec.name for spec in self.tools]
        if tool not in offered and all(tool != spec.name for spec in self.static.tools):
            return ToolResult(f"No tool {tool[:50]!r}. There are: {', '.join(offered)}.", error=True)
        return (self._lean or self.static).call(tool, **args)

    def _call_own(self, tool: str, args: Mapping[str, Any]) -> ToolResult:
        keeper, meter = self.keepers[tool], current_meter()
        if meter.failure:  # one question gets one try, or it could use up the server's restarts
            return ToolResult(meter.failure, error=True)
        try:
            reply = keeper.call(tool, own_arguments(keeper.tools[tool].spec, args))
        except CallError as error:
            return ToolResult(str(error), error=True)
        except ServerError as error:
            meter.failure = str(error)
            return ToolResult(meter.failure, error=True)
        reading = read_reply(reply, self.raw_names, self.copied)
        result = reading.result
        meter.own_calls.append(not result.error)
        for topic, message in mistakes_in(tool, reading):
            log = keeper.last_lines() if result.error else ""
            keeper.warn_once(topic, with_log(ServerError(message, log)))
        if result.fallback and self.fallback == "deny":
            return ToolResult("This result rests on a copy of a raw file, which is denied.", error=True)
        # Callers expect of `data` what our tool of that name gives, and only these two give hits.
        return result if tool in ("search", "find") else replace(result, data=None)


def own_arguments(tool: ToolSpec, given: Mapping[str, Any]) -> dict[str, Any]:
    known = tool.parameters["properties"]
    arguments = {name: value for name, value in given.items() if value is not None}
    if tool.name == "search":
        arguments = _in_own_names(tool, arguments)
    if strays := [name[:50] for name in arguments if name not in known]:
        raise CallError(f"No argument {strays[0]!r}. Use {tool.name}({', '.join(known)}).")
    if len(compact(arguments)) > MAX_ARGUMENTS_CHARS:
        raise CallError(f"The arguments are longer than {MAX_ARGUMENTS_CHARS} characters.")
    return arguments


def _in_own_names(search: ToolSpec, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Let callers that know only our `search` use a Builder's. What that has no name for is left out."""
    known = search.parameters["properties"]
    texts = [
        name for name in (*search.parameters.get("required", ()), *known) if known[name]["type"] == "string"
    ]
    choices = {"query": texts, "k": list(filter(_MEANS_K.fullmatch, known)), "file": []}
    renamed = {}
    for name, value in arguments.items():
        own = name if name in known or name not in choices else next(iter(choices[name]), None)
        if own:
            renamed[own] = value
    return renamed
