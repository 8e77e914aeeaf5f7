"""Run a Python Builder inside its sandbox: `python -m wsb.builders.entry MODULE:FUNCTION`."""

import os
import sys
from pathlib import Path
from pkgutil import resolve_name

from wsb.protocol.builds import UnitSpec
from wsb.util.startup import start_lean


def main(target: str) -> None:
    if target.startswith("wsb."):  # Only built-in Builders: other code gets an unchanged Python.
        start_lean()
    unit = UnitSpec.read(Path(os.environ["WSB_SPEC"]))
    build = resolve_name(target)
    build(Path(os.environ["WSB_WORKSPACE"]), Path(os.environ["WSB_OUT"]), unit)


if __name__ == "__main__":
    main(sys.argv[1])
