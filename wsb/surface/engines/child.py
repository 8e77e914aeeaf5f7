"""The child process that opens artifacts and runs an engine's methods on them."""

import pkgutil
import re
from collections.abc import Iterator
from typing import Any

from wsb.children.messages import ChildMessage
from wsb.children.serving import serve_requests
from wsb.protocol.errors import ArtifactError, HostError, WsbError
from wsb.protocol.host_faults import raise_if_host_fault
from wsb.surface.errors import CallError, one_line

_ENGINE_CLASSES = {"documents": "DocumentsEngine", "database": "DatabaseEngine", "graph": "GraphEngine"}
_NO_MEMORY = re.compile("failed to map segment|cannot allocate memory", re.IGNORECASE)
_open_engines: dict[int, Any] = {}


def _perform(key: int, method: str, arguments: dict[str, Any]) -> Any:
    if method == "open":
        name = arguments.pop("engine")
        engine = pkgutil.resolve_name(f"wsb.surface.engines.{name}:{_ENGINE_CLASSES[name]}")
        _open_engines[key] = engine(**arguments)
        return None
    if method == "close":
        return _open_engines.pop(key).close()
    return getattr(_open_engines[key], method)(**arguments)


def _replies(request: list[Any]) -> Iterator[ChildMessage]:
    """Yield one pair: no error and the result, or the kind of error and its message."""
    try:
        reply: tuple[str | None, Any] = None, _perform(*request)
    except Exception as error:
        raise_if_host_fault(error, holds_artifacts=True)
        reply = _kind_and_message(error)
    yield ChildMessage(reply)


def _kind_and_message(error: Exception) -> tuple[str, str]:
    if isinstance(error, CallError | ArtifactError):
        return "call" if isinstance(error, CallError) else "artifact", str(error)
    if isinstance(error, MemoryError) or (isinstance(error, ImportError) and _NO_MEMORY.search(str(error))):
        return "crash", "it needs more memory than is allowed"
    if isinstance(error, WsbError | ImportError):  # such as a library that is not installed
        raise HostError(str(error))
    return "crash", one_line(error)


if __name__ == "__main__":
    serve_requests(_replies)
