"""Run a Python Worker inside its sandbox: `python -m wsb.worker.outside.entry MODULE:FUNCTION`."""

import json
import os
import sys
from collections.abc import Coroutine
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

from wsb.worker.outside.client import ToolClient, plain

MISSING_MODULE = (
    "List its package in the Worker's `# /// script` header, "
    "or put its file beside the Worker and import it by name"
)


def main(target: str) -> None:
    # Not a record: importing pydantic would slow the start of every question.
    told = Path(os.environ["WSB_QUESTION"]).read_bytes()
    question = json.loads(told, object_hook=lambda fields: SimpleNamespace(**fields))
    tools = ToolClient(os.environ["WSB_MCP_URL"], question.notes, question.folder)
    returned = resolve_name(target)(question, tools)
    if isinstance(returned, Coroutine):
        import asyncio

        returned = asyncio.run(returned)
    Path(os.environ["WSB_OUT"], "answer.json").write_text(json.dumps(returned, default=plain))


def _print_error(error: Exception, module: str) -> None:
    """Only the end of the log is kept, so the traceback starts at the Worker's own code."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") != module:
        frames = frames.tb_next
    sys.excepthook(type(error), error.with_traceback(frames), frames)
    if isinstance(error, ModuleNotFoundError):
        print(f"{error}. {MISSING_MODULE}", file=sys.stderr)  # the last line is shown as the reason


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except Exception as error:
        _print_error(error, sys.argv[1].partition(":")[0])
        os._exit(1)
    os._exit(0)  # a thread that it left running must not cost it the answer
