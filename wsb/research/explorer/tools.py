"""The explorer's tools, for a long conversation that may be resumed. They keep each call's evidence."""

from dataclasses import replace
from typing import Any

from wsb.agents.python_tool import PythonToolbox, SandboxProvider
from wsb.models.recorded import RecordedReplies, Recording
from wsb.protocol.answers import Step
from wsb.protocol.digests import key_of
from wsb.protocol.tools import ToolResult
from wsb.research.explorer.evidence import Evidence
from wsb.research.explorer.notebook import Notebook
from wsb.research.explorer.prompts import REPEATED
from wsb.surface.surface import Surface
from wsb.surface.tool_specs import PYTHON

TABLE_TOOLS = ("tables", "sql", PYTHON.name)
DOCUMENT_TOOLS = ("search", "find", "read")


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
        self._notebook = Notebook()
        self._evidence: dict[tuple[str, str], Evidence | None] = {}  # by call and result

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        """Run a tool, and mark a repeated result. Only Python runs again, as its variables may change."""
        self._calls += 1
        key = key_of(tool, args)
        if key not in self._earlier or tool == PYTHON.name:
            self._earlier[key] = self._call_or_replay(tool, args)
            evidence = self._note(tool, args, self._earlier[key])
            if (key, self._earlier[key].text) not in self._evidence:
                self._evidence[key, self._earlier[key].text] = evidence
                return self._earlier[key]
        return replace(self._earlier[key], text=f"{self._earlier[key].text}\n{REPEATED}")

    def evidence_of(self, step: Step) -> Evidence | None:
        """Errors, repeats, listings, and searches or code that show nothing are no evidence."""
        return self._evidence.get((key_of(step.tool, step.args), step.result))

    def _note(self, tool: str, args: dict[str, Any], result: ToolResult) -> Evidence | None:
        if tool == PYTHON.name:
            self._notebook.add_code(str(args.get("code", "")), failed=result.error)
            return self._notebook.last_evidence(result.text) if result.data else None
        if result.error or not result.data or tool == "tables" or (tool == "read" and not args.get("file")):
            return None
        files = tuple(dict.fromkeys(source.file for source in result.sources))
        if tool != "sql":
            asked = "\n".join(f"{name}: {value}" for name, value in args.items())
            return Evidence(tool, asked, result.text, files)
        table = result.data["columns"], result.data["rows"]
        query = Evidence(tool, str(args["query"]), result.text, files, *table)
        self._notebook.add_query(query)
        return query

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
        body = {"text": result.text, "data": result.data, "error": result.error}
        self._recorded.put(key, Recording(body=body, seconds=0))
        return result
