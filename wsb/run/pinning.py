"""Where a Python Builder's code is, found without running it, and the digest that pins it."""

import ast
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from wsb.builders.registry import BUILTINS
from wsb.protocol.digests import canonical, sha256, sha256_file
from wsb.protocol.errors import InputError
from wsb.sandbox.runtime import PACKAGE

CODE = "/code"
ENTRY_POINTS = "wsb.builders"
# The folders of wsb that decide what a built-in Builder writes.
_BUILDING_FOLDERS = ("agents", "builders", "models", "readers", "surface", "workflows", "research")


@dataclass(frozen=True)
class Code:
    target: str  # module:function
    pin: str
    mounts: Mapping[str, Path] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)


def builtin_code(name: str) -> Code:
    return Code(BUILTINS[name].target, _builtin_pin())


@functools.cache
def _builtin_pin() -> str:
    return _digest_of((PACKAGE / folder for folder in _BUILDING_FOLDERS), PACKAGE)


def function_code(reference: str) -> Code:
    """That one file. Its folder is never shown, for questions may lie beside it."""
    file, _, function = reference.rpartition(":")
    path = Path(file).expanduser()
    try:
        source = path.read_bytes()
        names = _names_defined(ast.parse(source, file))
    except OSError as error:
        raise InputError(f"The Builder's file {file} cannot be read: {error.strerror}.") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"The Builder's file {file} is not valid Python: {error}.") from None
    if function not in names and "*" not in names:
        raise InputError(
            f"{file} has no function {function!r}. Define `def {function}(workspace, out, unit)`."
        )
    # Under its own name, a file such as duckdb.py would stand in for the library that it imports.
    module = "wsb_builder"
    pin = sha256(canonical([function, sha256(source)]))
    return Code(f"{module}:{function}", pin, files={f"{CODE}/{module}.py": source})


def _names_defined(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def plugins() -> dict[str, str]:
    """The installed Builders: each name, with its `module:function`."""
    from importlib.metadata import entry_points

    return {entry.name: f"{entry.module}:{entry.attr}" for entry in entry_points(group=ENTRY_POINTS)}


@functools.cache
def plugin_code(name: str) -> Code:
    """The plug-in's own top-level package, which an editable install keeps outside site-packages."""
    target = plugins().get(name, "")
    package = target.partition(":")[0].partition(".")[0]
    found = find_spec(package) if package else None
    place = next(iter(found.submodule_search_locations or ()), found.origin) if found else None
    if place is None:
        raise InputError(f"The code of the Builder {name} ({target}) cannot be found. Install it again.")
    path = Path(place)
    pin = sha256(canonical([target, _digest_of([path], path.parent)]))
    return Code(target, pin, mounts={f"{CODE}/{package}{path.suffix if path.is_file() else ''}": path})


def _digest_of(places: Iterable[Path], root: Path) -> str:
    paths = (path for place in places for path in (place, *place.rglob("*")))
    files = (path for path in paths if "__pycache__" not in path.parts and path.is_file())
    return sha256(canonical({path.relative_to(root).as_posix(): sha256_file(path) for path in files}))
