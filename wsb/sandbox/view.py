"""Work out what a job can see: its mounts, the paths masked within them, and its variables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from wsb.sandbox import runtime
from wsb.sandbox.job import OUT, TMP, Job
from wsb.sandbox.scratch import write_public

GATEWAY_FOLDER = "/run/wsb/gateway"
GATEWAY_SOCKET = f"{GATEWAY_FOLDER}/socket"
RELAY = ("python", "-I", "-m", "wsb.sandbox.relay", GATEWAY_SOCKET)
PATH = f"{runtime.VENV}/bin:/usr/local/bin:/usr/bin:/bin"


@dataclass(frozen=True)
class JobView:
    mounts: Mapping[str, Path]  # read-only
    masks: Mapping[str, Path]  # path inside -> what is hidden there
    env: Mapping[str, str]


def own_mounts(job: Job, scratch: Path) -> dict[str, Path]:
    """Write out the job's files, and return them together with its mounts and its own packages."""
    mounts = {target: source.resolve() for target, source in job.mounts.items()}
    for target, content in job.files.items():
        mounts[target] = scratch / "files" / target.lstrip("/")
        write_public(mounts[target], content)
    if job.packages:
        mounts |= runtime.stage_own_venv(scratch / "own", job.packages)
    return mounts


def own_env(job: Job) -> dict[str, str]:
    env = {"HOME": TMP, "TMPDIR": TMP, "USER": "builder", "WSB_OUT": OUT, "PYTHONUNBUFFERED": "1"}
    if job.packages:
        env["PATH"] = PATH
    return env | dict(job.env)


def view_of(mounts: Mapping[str, Path], env: Mapping[str, str], hidden: Iterable[Path]) -> JobView:
    secrets = {path.resolve() for path in (*hidden, *runtime.question_folders()) if path.exists()}
    masks: dict[str, Path] = {}
    for target, source in mounts.items():
        within = {path for path in secrets if source in path.parents}
        outermost = (path for path in within if within.isdisjoint(path.parents))
        masks |= {f"{target}/{path.relative_to(source)}": path for path in outermost}
    return JobView(dict(sorted(mounts.items())), masks, env)


def host_python_view(job: Job, scratch: Path) -> JobView:
    """Build the view of a job that has no image, and so uses the host's Python."""
    venv = scratch / "python"
    if not venv.exists():
        runtime.stage_venv(venv, job)
    mounts = runtime.host_mounts(job) | {runtime.VENV: venv} | own_mounts(job, scratch)
    env = {"PATH": PATH, "LANG": "C.UTF-8"} | own_env(job)
    return view_of(mounts, env, job.hidden)
