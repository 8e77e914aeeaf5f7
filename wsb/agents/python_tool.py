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
from wsb.protocol.tools import HoldsVariables, Source, Toolbox, ToolResult, ToolSpec
from wsb.sandbox.base import Sandbox
from wsb.sandbox.on_demand import NoSandboxError
from wsb.sandbox.scratch import make_public_folder, scratch_folder, write_public
from wsb.sandbox.script import ScriptResult, run_script
from wsb.surface.errors import CallError
from wsb.surface.surface import Surface
from wsb.surface.tool_specs import PYTHON, PYTHON_WITH_FILES
from wsb.surface.tools.arguments import checked
from wsb.surface.tools.sql import first_rows
from wsb.util.files import remove

BUDGET = BuildBudget(seconds=120, memory=4 * 10**9, bytes=10**9, files=1000, log_bytes=10**7)
MAX_PRINTED_CHARS = 8_000
SAMPLE_ROWS = 5  # of a result that is too long to show, and so was fetched for Python
WORKSPACE = "/workspace"

SandboxProvider = Callable[[], Sandbox]
"""Called only when there is code to run. A Builder, already isolated, passes `ProcessSandbox`."""

# The script names pandas so that the sandbox compiles it once, and not each cell anew.
_CELL = "import pandas, sys\nfrom wsb.agents.python_cell import main\nsys.exit(main(*sys.argv[1:]))"
_PATH = re.compile(r"/|\.\w+$")
MAX_PATHS = 100
RESULT_NAME = re.compile(r"\bsql\d+\b")


@dataclass(frozen=True)
class _SqlCall:
    text: str
    result: ToolResult


class PythonToolbox:
    """A surface's tools and `python`, for one conversation."""

    def __init__(
        self,
        surface: Surface,
        get_sandbox: SandboxProvider,
        budget: BuildBudget = BUDGET,
        *,
        with_files: bool = False,
    ) -> None:
        """`with_files` lets code open the raw files, if the surface allows a fallback on them."""
        self._workspace = surface.workspace if with_files else None
        self._raw_files: dict[Source, None] | None = None  # those that code has named, once it asks for any
        self._surface = surface
        self._get_sandbox = get_sandbox
        self._budget = budget
        self._queries: dict[str, _SqlCall] = {}
        self._loaded: dict[str, _SqlCall] = {}  # the queries that code has used so far

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [*self._surface.tools, PYTHON_WITH_FILES if self._workspace else PYTHON]

    @property
    def notes(self) -> str:
        return self._surface.notes

    @property
    def folder(self) -> str:
        return self._surface.folder

    def resolve(self, name: str) -> str | None:
        return self._surface.resolve(name)

    def fresh(self) -> "PythonToolbox":
        return self._over(self._surface)

    def lean(self) -> "PythonToolbox":
        return self._over(self._surface.lean())

    def first_look(self, question: str) -> ToolResult:
        return self._surface.first_look(question)

    def _over(self, surface: Surface) -> "PythonToolbox":
        return PythonToolbox(surface, self._get_sandbox, self._budget, with_files=bool(self._workspace))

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
        shown = first_rows(result, SAMPLE_ROWS) if result.data["more"] else result
        return replace(shown, text=f"{shown.text}\n[all rows: {name} in python]")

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
        self._note_raw_files(code)
        ran = self._run(sandbox, code, named)
        used_raw = self._raw_files is not None
        text = shortened(ran.printed.strip())
        if not ran.outcome.ok:
            return ToolResult(f"{text}\n{self._ending(ran)}".strip(), fallback=used_raw, error=True)
        # Variables outlive a call, so every result loaded so far counts as a source of this output.
        behind = [query.result for query in self._loaded.values()]
        sources: dict[Source, None] = dict.fromkeys(source for result in behind for source in result.sources)
        fallback = used_raw or any(result.fallback for result in behind)
        return ToolResult(
            text or "(nothing was printed)", (*sources, *(self._raw_files or ())), text, fallback
        )

    def _note_raw_files(self, code: str) -> None:
        """Raw files are mounted only for code that asks for them, so the host knows of every fallback."""
        if self._workspace and (WORKSPACE in code or self._raw_files is not None):
            names = (name.strip() for name in re.split(r"""["'\n]""", re.sub(r"\{\w*\}", "*", code)))
            paths = [
                name.removeprefix(f"{WORKSPACE}/").replace("**/", "*") for name in names if _PATH.search(name)
            ]
            files = (file for path in paths[:MAX_PATHS] for file in self._surface.files_named(path or "/"))
            self._raw_files = (self._raw_files or {}) | dict.fromkeys(map(Source, files))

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
        arguments = [*mounts, *results]
        if self._workspace and self._raw_files is not None:
            mounts[WORKSPACE] = self._workspace
        ran = run_script(sandbox, _CELL, budget=self._budget, arguments=arguments, mounts=mounts, out=out)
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
    return toolbox.fresh() if isinstance(toolbox, HoldsVariables) else toolbox


def _ended_by_itself(ran: ScriptResult) -> bool:
    return ran.outcome.limit is None and ran.outcome.exit_code in (0, 1)


def shortened(printed: str) -> str:
    if len(printed) <= MAX_PRINTED_CHARS:
        return printed
    half = MAX_PRINTED_CHARS // 2
    return f"{printed[:half]}\n[the middle is left out: print less]\n{printed[-half:]}"
