"""The short form of a live surface: a Python Builder's functions become the Worker's tools."""

import atexit
import json
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from wsb.protocol.errors import InputError

FOLDER = "wsb_tools"  # in /out
CODE_VARIABLE = "WSB_CODE"


def add_tools(out: str | os.PathLike[str], tools: Callable[[Path], Any]) -> None:
    """Serve functions of your own to the Worker. Call it in `build`.

        def tools(out):
            index = load(out)

            def search(query: str, k: int = 5):
                "Best passages."
                return [{"text": hit.text, "file": hit.path, "page": hit.page} for hit in index.top(query, k)]

            return [search]

    `tools` runs at question time, in the sandbox, with the frozen `out`. The code that defines it is
    copied into `out`, and so is frozen too.
    """
    name, module = getattr(tools, "__qualname__", ""), sys.modules.get(getattr(tools, "__module__", ""))
    if getattr(module, name, None) is not tools or not getattr(module, "__file__", None):
        raise InputError("add_tools takes a function at the top level of a file, as in `def tools(out):`.")
    assert module and module.__file__
    module_name = _copy_code(module.__name__, Path(module.__file__), Path(out, FOLDER))
    command = ["python", "-P", "-m", "wsb.builders.tool_server", FOLDER, f"{module_name}:{name}"]
    declare = partial(
        _declare, Path(out, "surface.json"), {"kind": "mcp", "path": FOLDER, "command": command}
    )
    declare()
    if CODE_VARIABLE in os.environ:
        atexit.register(declare)  # in case the rest of the build writes a surface.json of its own


def _copy_code(module: str, file: Path, copy: Path) -> str:
    """Copy all the code that the sandbox shows a Python Builder, or else the one file. Returns its module."""
    if code := os.environ.get(CODE_VARIABLE):
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(code, copy, ignore=caches, copy_function=shutil.copyfile, dirs_exist_ok=True)
        return module
    copy.mkdir(exist_ok=True)
    shutil.copyfile(file, copy / "wsb_builder.py")
    return "wsb_builder"


def _declare(path: Path, server: dict[str, Any]) -> None:
    manifest = json.loads(path.read_bytes()) if path.exists() else {"artifacts": []}
    manifest = manifest if isinstance(manifest, dict) else {"artifacts": manifest}
    if server not in (listed := manifest.get("artifacts", [{"path": "."}])):
        path.write_text(json.dumps(manifest | {"artifacts": [*listed, server]}, indent=1))
