"""The process that opens artifacts. It answers one line of JSON with one line of JSON."""

import importlib
import json
import math
import os
import resource
import shutil
import signal
import sys
from contextlib import suppress
from typing import Any

from wsb.protocol.errors import ArtifactError, WsbError
from wsb.surface.faults import CallError, one_line
from wsb.util.startup import start_lean

# The host's clock comes first. This one ends a query whose host was killed.
GRACE_SECONDS = 5

_ENGINES = {"documents": "Library", "database": "Database", "graph": "Graph"}


def _perform(request: dict[str, Any], engines: dict[int, Any]) -> Any:
    key, method, arguments = request["key"], request["method"], request["arguments"]
    if method == "open":
        module = importlib.import_module(f"wsb.surface.engines.{request['engine']}")
        engines[key] = getattr(module, _ENGINES[request["engine"]])(**arguments)
        return None
    if method == "close":
        return engines.pop(key).close()
    return getattr(engines[key], method)(**arguments)


def _reply(request: dict[str, Any], engines: dict[int, Any]) -> dict[str, Any]:
    try:
        return {"value": _perform(request, engines)}
    except CallError as error:
        return {"fault": "call", "message": str(error)}
    except ArtifactError as error:
        return {"fault": "artifact", "message": str(error)}
    except (WsbError, ImportError) as error:
        return {"fault": "host", "message": str(error)}
    except MemoryError:
        return {"fault": "crash", "message": "it needs more memory than is allowed"}
    except Exception as error:
        return {"fault": "crash", "message": one_line(error)}


def main(memory: int, scratch: str) -> None:
    os.environ["TMPDIR"] = scratch
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS refuses, and so does a stricter limit that is already in force
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    # A library that prints must not garble the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    start_lean()
    print("{}", file=replies, flush=True)
    engines: dict[int, Any] = {}
    for line in sys.stdin:
        request = json.loads(line)
        signal.alarm(math.ceil(request["seconds"]) + GRACE_SECONDS)
        print(json.dumps(_reply(request, engines)), file=replies, flush=True)
        signal.alarm(0)
    shutil.rmtree(scratch, ignore_errors=True)  # the host has gone without tidying up


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
