"""Choose a sandbox by name. Each backend is imported only when it is asked for."""

import pkgutil

from wsb.protocol.errors import InputError
from wsb.sandbox.base import Sandbox
from wsb.util.progress import log

_BACKENDS = {
    "docker": "wsb.sandbox.docker:DockerSandbox",
    "bubblewrap": "wsb.sandbox.bubblewrap:BubblewrapSandbox",
    "process": "wsb.sandbox.process:ProcessSandbox",
}
NAMES = tuple(_BACKENDS)


def backend(name: str) -> Sandbox:
    """Return the sandbox of this name, whether or not it works here."""
    if name not in _BACKENDS:
        raise InputError(f"There is no sandbox {name!r}. Use auto, {', '.join(NAMES)}.")
    sandbox: Sandbox = pkgutil.resolve_name(_BACKENDS[name])()
    return sandbox


def choose(name: str) -> Sandbox:
    """Return a sandbox that has just passed a trial job. Only `auto` falls back from one to the next."""
    if name == "auto":
        sandbox = next(sandbox for sandbox in map(backend, NAMES) if sandbox.problem() is None)
    else:
        sandbox = backend(name)
        if problem := sandbox.problem():
            raise InputError(f"The {name} sandbox does not work here. {problem}")
    if not sandbox.isolated:
        log.warning(
            "The process sandbox isolates nothing: the Builder can use your files and network, and its "
            "results are marked as not isolated. `wsb doctor` says how to get Docker or bubblewrap working."
        )
    return sandbox
