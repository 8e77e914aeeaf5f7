"""The `python` tool: a model's code, run in a sandbox with the results of its earlier calls."""

import re
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from wsb.protocol.builds import BuildBudget
from wsb.protocol.tools import Source, Toolbox, ToolResult, ToolSpec
from wsb.sandbox.base import Sandbox
from wsb.sandbox.on_demand import NoSandboxError
from wsb.sandbox.scratch import make_public_folder, scratch_folder, write_public
from wsb.sandbox.script import ScriptResult, run_script
from wsb.surface.errors import CallError
from wsb.surface.surface import Surface
from wsb.surface.tool_specs import PYTHON
from wsb.surface.tools.arguments import checked
from wsb.util.files import remove

BUDGET = BuildBudget(seconds=120, memory=4 * 10**9, bytes=10**9, files=1000, log_bytes=10**7)
MAX_PRINTED_CHARS = 8_000

SandboxProvider = Callable[[], Sandbox]
"""Called only when there is code to run. A Builder, already isolated, passes `ProcessSandbox`."""

# The script names pandas so that the sandbox compiles it once, and not each cell anew.
_CELL = "import pandas, sys\nfrom wsb.agents.python_cell import main\nsys.exit(main(*sys.argv[1:]))"
RESULT_NAME = re.compile(r"\bsql\d+\b")


@dataclass(frozen=True)
class _SqlCall:
    text: str
    result: ToolResult


class PythonToolbox:
    """A surface's tools and `python`, for one conversation."""

    def __init__(self, surface: Surface, get_sandbox: SandboxProvider, budget: BuildBudget = BUDGET) -> None:
        self._surface = surface
        self._get_sandbox = get_sandbox
        self._budget = budget
        self._queries: dict[str, _SqlCall] = {}
        self._loaded: dict[str, _SqlCall] = {}  # the queries that code has used so far

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [*self._surface.tools, PYTHON]

    @property
    def notes(self) -> str:
        return self._surface.notes

    @property
    def folder(self) -> str:
        return self._surface.folder

    def resolve(self, name: str) -> str | None:
        return self._surface.resolve(name)

    def fresh(self) -> "PythonToolbox":
        return PythonToolbox(self._surface, self._get_sandbox, self._budget)

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        if tool == PYTHON.name:
            try:
                return self._python(**checked(PYTHON, args))
            except (CallError, NoSandboxError) as error:
                return ToolResult(str(error), error=True)
        result = self._surface.call(tool, **args)
        if tool != "sql" or result.error:
            return result
        name = f"sql{len(self._queries) + 1}"
        self._queries[name] = _SqlCall(str(args["query"]), result)
        return replace(result, text=f"{result.text}\n[all rows: {name} in python]")

    @cached_property
    def _scratch(self) -> Path:
        """A temporary folder, made when first needed and removed with this toolbox."""
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        folder = stack.enter_context(scratch_folder())
        make_public_folder(folder / "given")
        make_public_folder(folder / "earlier")
        return folder

    def _python(self, code: str) -> ToolResult:
        sandbox = self._get_sandbox()
        named = [name for name in dict.fromkeys(RESULT_NAME.findall(code)) if name in self._queries]
        for name in named:
            self._load(name)
        ran = self._run(sandbox, code, named)
        text = _shortened(ran.printed.strip())
        if not ran.outcome.ok:
            return ToolResult(f"{text}\n{self._ending(ran)}".strip(), error=True)
        # Variables outlive a call, so every result loaded so far counts as a source of this output.
        behind = [query.result for query in self._loaded.values()]
        sources: dict[Source, None] = dict.fromkeys(source for result in behind for source in result.sources)
        fallback = any(result.fallback for result in behind)
        return ToolResult(text or "(nothing was printed)", tuple(sources), text, fallback)

    def _load(self, name: str) -> None:
        """Run a query again and save all its rows for the code to read, unless that was done before."""
        if name in self._loaded:
            return
        path = self._scratch / "given" / f"{name}.arrows"
        write_public(path, b"")
        try:
            self._surface.save_rows(self._queries[name].text, path)
        except CallError as error:
            path.unlink()
            raise CallError(f"{name} cannot be loaded. {error}") from None
        self._loaded[name] = self._queries[name]

    def _run(self, sandbox: Sandbox, code: str, results: Sequence[str]) -> ScriptResult:
        given, earlier, out = (self._scratch / name for name in ("given", "earlier", "out"))
        write_public(given / "code.py", code.encode())
        make_public_folder(out)
        mounts = {"/given": given, "/earlier": earlier}
        ran = run_script(
            sandbox, _CELL, budget=self._budget, arguments=[*mounts, *results], mounts=mounts, out=out
        )
        if _ended_by_itself(ran):
            remove(earlier)
            out.rename(earlier)
        else:
            remove(out)
        return ran

    def _ending(self, ran: ScriptResult) -> str:
        if _ended_by_itself(ran):
            return ""
        causes: dict[str | None, str] = {
            None: f"Python died with exit code {ran.outcome.exit_code}",
            "time": f"it took more than {self._budget.seconds:g} s",
            "memory": f"it needs more than {self._budget.memory / 10**9:g} GB of memory",
            "log": "it printed too much",
        }
        cause = causes.get(ran.outcome.limit, f"it passed the limit on {ran.outcome.limit}")
        return f"Stopped: {cause}. Variables are as they were before this call."


def without_variables(toolbox: Toolbox) -> Toolbox:
    """Give the same tools with no Python variables, so that one conversation cannot leak into another."""
    return toolbox.fresh() if isinstance(toolbox, PythonToolbox) else toolbox


def _ended_by_itself(ran: ScriptResult) -> bool:
    return ran.outcome.limit is None and ran.outcome.exit_code in (0, 1)


def _shortened(printed: str) -> str:
    if len(printed) <= MAX_PRINTED_CHARS:
        return printed
    half = MAX_PRINTED_CHARS // 2
    return f"{printed[:half]}\n[the middle is left out: print less]\n{printed[-half:]}"
