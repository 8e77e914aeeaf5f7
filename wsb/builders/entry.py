"""Run a Python Builder inside its sandbox: `python -m wsb.builders.entry MODULE:FUNCTION`."""

import os
import sys
from pathlib import Path
from pkgutil import resolve_name

from wsb.protocol.builds import UnitSpec
from wsb.protocol.errors import HostError
from wsb.protocol.host_faults import HOST_FAILED
from wsb.util.startup import start_lean

MISSING_MODULE = (
    "List its package in the Builder's `# /// script` header (`worksurface-build` for those that wsb uses), "
    "or put its file beside the Builder and import it by name"
)


def main(target: str) -> None:
    if target.startswith("wsb."):  # Only built-in Builders: other code gets an unchanged Python.
        start_lean()
    unit = UnitSpec.read(Path(os.environ["WSB_SPEC"]))
    build = resolve_name(target)
    build(Path(os.environ["WSB_WORKSPACE"]), Path(os.environ["WSB_OUT"]), unit)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except HostError as error:
        print(error.cause, file=sys.stderr)
        sys.exit(HOST_FAILED)
    except ModuleNotFoundError as error:
        if not sys.argv[1].startswith("wsb_builder:"):
            raise
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(f"{error}. {MISSING_MODULE}")  # the last line is shown as the reason
