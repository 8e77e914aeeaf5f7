"""The explorer's tools: `tables`, `sql` and `python`, for a long conversation that may be resumed."""

from dataclasses import replace
from typing import Any

from wsb.agents.python_tool import PythonToolbox, SandboxProvider
from wsb.models.recorded import RecordedReplies, Recording
from wsb.protocol.digests import key_of
from wsb.protocol.tools import ToolResult
from wsb.research.explorer.prompts import REPEATED
from wsb.surface.surface import Surface
from wsb.surface.tool_specs import PYTHON

TOOL_NAMES = ("tables", "sql", PYTHON.name)


class ExplorerTools(PythonToolbox):
    def __init__(
        self,
        surface: Surface,
        get_sandbox: SandboxProvider,
        scope: str,
        recorded: RecordedReplies | None = None,
    ) -> None:
        super().__init__(surface, get_sandbox)
        self._scope = scope
        self._recorded = recorded
        self._earlier: dict[str, ToolResult] = {}
        self._calls = 0

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        """Run a tool, and mark a repeated result. Only Python runs again, as its variables may change."""
        self._calls += 1
        key = key_of(tool, args)
        earlier = self._earlier.get(key)
        if earlier is None or tool == PYTHON.name:
            self._earlier[key] = self._call_or_replay(tool, args)
        result = self._earlier[key]
        return replace(result, text=f"{result.text}\n{REPEATED}") if result == earlier else result

    def _call_or_replay(self, tool: str, args: dict[str, Any]) -> ToolResult:
        """Run a call, but in a resumed run show the result that was recorded the first time.

        The call still runs, to restore variables. A different result, such as a new random sample, would make
        every recorded reply after it unusable.
        """
        if self._recorded is None:
            return super().call(tool, **args)
        key = key_of(self._scope, self._calls, tool, args)
        first = self._recorded.get(key)
        if first and first.body["error"] and tool != PYTHON.name:
            return ToolResult(**first.body)  # a failed query left no variable
        result = super().call(tool, **args)
        if first:
            return replace(result, **first.body)
        self._recorded.put(key, Recording(body={"text": result.text, "error": result.error}, seconds=0))
        return result
