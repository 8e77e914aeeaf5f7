"""Run a model's command in the surface's folder. It has tighter limits than the build, so it ends alone."""

import re

from wsb.agent_builder.draft import SHARE_OF_OUTPUT, Draft, largest_surface
from wsb.agents.python_tool import shortened
from wsb.protocol.builds import BuildBudget
from wsb.protocol.errors import ArtifactError
from wsb.protocol.tools import ToolResult
from wsb.sandbox.job import Job
from wsb.sandbox.process import ProcessSandbox
from wsb.sandbox.scratch import PREFIX, scratch_folder

SECONDS = 120
LOG_BYTES = 10**7
ULIMIT_BLOCK_BYTES = 512


def run_command(draft: Draft, command: str, seconds: float) -> ToolResult:
    """Raises `ArtifactError` if a limit stopped it, since it may have left its work half done."""
    whole = draft.unit.budget
    budget = BuildBudget(
        seconds=min(SECONDS, seconds),
        memory=whole.memory // 3,
        bytes=largest_surface(draft.unit),
        files=max(1, int(SHARE_OF_OUTPUT * whole.files)),
        processes=max(1, whole.processes // 2),
        log_bytes=LOG_BYTES,
    )
    # A file can grow past the build's limit between two checks of its size, unless the kernel stops it.
    script = f'ulimit -f {budget.bytes // ULIMIT_BLOCK_BYTES + 1}; cd "$WSB_OUT"; {command}\n'
    with scratch_folder() as folder:
        job = Job(
            command=["sh", "/code/command.sh"],
            out=draft.out,
            log=folder / "log",
            budget=budget,
            files={"/code/command.sh": script.encode()},
            env={"WSB_WORKSPACE": str(draft.workspace), "PYTHONDONTWRITEBYTECODE": "1"},
        )
        outcome = ProcessSandbox().run(job)  # the Builder is isolated already
        # A command that empties /tmp takes its own log with it.
        printed = job.log.read_bytes().decode(errors="replace") if job.log.exists() else ""
    if outcome.limit:
        raise ArtifactError(f"The command passed its limit on {outcome.limit}.")
    ending = "" if outcome.ok else f"\nExit code {outcome.exit_code}."
    shown = shortened(_without_scratch_names(printed).strip())
    return ToolResult(f"{shown}{ending}".strip(), error=not outcome.ok)


def _without_scratch_names(printed: str) -> str:
    """They are random, so a resumed build could replay no call after an error message that holds one."""
    return re.sub(rf"({PREFIX})\w+", r"\1*", printed)
