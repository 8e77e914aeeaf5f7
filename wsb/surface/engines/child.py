"""The child process that opens artifacts and runs an engine's methods on them."""

import pkgutil
from collections.abc import Iterator
from typing import Any

from wsb.children.messages import ChildMessage
from wsb.children.serving import serve_requests
from wsb.protocol.errors import ArtifactError, WsbError
from wsb.surface.errors import CallError, one_line

_ENGINE_CLASSES = {"documents": "DocumentsEngine", "database": "DatabaseEngine", "graph": "GraphEngine"}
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
    except CallError as error:
        reply = "call", str(error)
    except ArtifactError as error:
        reply = "artifact", str(error)
    except (WsbError, ImportError) as error:
        reply = "host", str(error)
    except MemoryError:
        reply = "crash", "it needs more memory than is allowed"
    except Exception as error:
        reply = "crash", one_line(error)
    yield ChildMessage(reply)


if __name__ == "__main__":
    serve_requests(_replies)
