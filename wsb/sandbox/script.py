"""Run a Python script in a sandbox, with the host's packages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.builds import BuildBudget
from wsb.sandbox.base import Sandbox
from wsb.sandbox.job import Job, Outcome
from wsb.sandbox.scratch import make_public_folder, scratch_folder

_SCRIPT = "/code/script.py"


@dataclass(frozen=True)
class ScriptResult:
    outcome: Outcome
    printed: str  # stdout and stderr together


def run_script(
    sandbox: Sandbox,
    source: str,
    *,
    budget: BuildBudget,
    arguments: Sequence[str] = (),
    mounts: Mapping[str, Path] | None = None,
    out: Path | None = None,
    hidden: Sequence[Path] = (),
) -> ScriptResult:
    """Run `source`. Give it the paths of its mounts as arguments, so that it also works under `process`.

    Mounts must be readable by all users. What it writes to $WSB_OUT is kept only if `out` is given.
    Raises `HostError` if the machine keeps ending it.
    """
    with scratch_folder() as folder:
        make_public_folder(folder / "out")
        job = Job(
            command=["python", _SCRIPT, *arguments],
            out=out or folder / "out",
            log=folder / "log",
            budget=budget,
            mounts=mounts or {},
            files={_SCRIPT: source.encode()},
            hidden=hidden,
        )
        outcome = sandbox.run_despite_faults(lambda: job)
        return ScriptResult(outcome, job.log.read_bytes().decode(errors="replace"))
