"""Choose a sandbox by name. Each backend is imported only when it is asked for."""

import os
import pkgutil
import time

from wsb.protocol.errors import InputError
from wsb.sandbox.base import Sandbox
from wsb.util.progress import log

_BACKENDS = {
    "docker": "wsb.sandbox.docker:DockerSandbox",
    "bubblewrap": "wsb.sandbox.bubblewrap:BubblewrapSandbox",
    "process": "wsb.sandbox.process:ProcessSandbox",
}
NAMES = tuple(_BACKENDS)

# A watch or a notebook builds again and again, and a trial job can take longer than an update.
SECONDS_A_TRIAL_HOLDS = 60
_VARIABLES = (
    *("PATH", "TMPDIR", "WSB_RUNTIME_IMAGE", "WSB_BASE_IMAGE"),
    *("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "XDG_RUNTIME_DIR"),
)
_passed_until: dict[tuple[str | None, ...], float] = {}


def backend(name: str) -> Sandbox:
    """Return the sandbox of this name, whether or not it works here."""
    if name not in _BACKENDS:
        raise InputError(f"There is no sandbox {name!r}. Use auto, {', '.join(NAMES)}.")
    sandbox: Sandbox = pkgutil.resolve_name(_BACKENDS[name])()
    return sandbox


def choose(name: str) -> Sandbox:
    """Return a sandbox that has lately passed a trial job. Only `auto` falls back from one to the next."""
    if name == "auto":
        sandbox = _first_that_works()
    else:
        sandbox = backend(name)
        if problem := trial_problem(sandbox):
            raise InputError(f"The {name} sandbox does not work here. {problem}")
    if not sandbox.isolated:
        log.warning(
            "The process sandbox isolates nothing: the Builder can use your files and network, and its "
            "results are marked as not isolated. `wsb doctor` says how to get Docker or bubblewrap working."
        )
    return sandbox


def _first_that_works() -> Sandbox:
    """Whoever runs a container engine expects isolation, so its fault never leads to `process`."""
    engines_fault = None
    for sandbox in map(backend, NAMES):
        if (problem := trial_problem(sandbox)) is None:
            break
        if sandbox.engine():
            engines_fault = problem
    if engines_fault and not sandbox.isolated:
        raise InputError(f"{engines_fault} For code that you trust, use --sandbox process.")
    if engines_fault:
        log.warning("%s The %s sandbox is used instead.", engines_fault, sandbox.name)
    return sandbox


def trial_problem(sandbox: Sandbox) -> str | None:
    """Say why the sandbox cannot run here, unless it has lately passed a trial job."""
    key = (sandbox.name, *map(os.environ.get, _VARIABLES))
    if time.monotonic() < _passed_until.get(key, 0):
        return None
    if (problem := sandbox.problem()) is None:
        _passed_until[key] = time.monotonic() + SECONDS_A_TRIAL_HOLDS
    return problem
