"""Find a sandbox for unreviewed code, such as a model's Python or a dataset's validators."""

import functools
import threading

from wsb.protocol.errors import HostError
from wsb.sandbox.base import Sandbox
from wsb.sandbox.choice import NAMES, backend

_choosing = threading.Lock()


class NoSandboxError(HostError):
    """Nothing here can isolate the code, so it was not run."""


def sandbox_for_code(name: str) -> Sandbox:
    """Return a sandbox that works. Here `auto` never falls back to `process`."""
    with _choosing:
        return _first_that_works(name)


@functools.cache  # Only a success is kept, since a notebook's user may start Docker and try again.
def _first_that_works(name: str) -> Sandbox:
    candidates = (
        [each for each in map(backend, NAMES) if each.isolated] if name == "auto" else [backend(name)]
    )
    problems = []
    for sandbox in candidates:
        if (problem := sandbox.problem()) is None:
            return sandbox
        problems.append(f"{sandbox.name}: {problem}")
    raise NoSandboxError(
        f"No sandbox works here. {' '.join(problems)} For code that you trust, use --sandbox process."
    )
