"""Find the Python files beside a Builder or a Worker that it imports, without running any."""

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path

from wsb.protocol.errors import InputError

# Under its own name, a file such as duckdb.py would stand in for the library that it imports.
BUILDER_MODULE = "wsb_builder"

_ALWAYS_THERE = sys.stdlib_module_names | {"wsb", BUILDER_MODULE}
_IMPORTERS = ("import_module", "__import__")


@dataclass(frozen=True)
class Siblings:
    files: dict[str, bytes] = field(default_factory=dict)  # by their path from the Builder's folder
    shadowed: set[Path] = field(default_factory=set)  # left out, since a library has their name


def find_siblings(builder: Path, tree: ast.AST, libraries: Sequence[Path], noun: str = "Builder") -> Siblings:
    """Follow a Builder's imports. A name that Python or one of `libraries` has means that library."""
    builder, found = builder.resolve(), Siblings()
    names = _imports(tree, package="")
    pending = [name for name in names if builder not in _files_of(name, builder.parent)]
    seen = set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        top, paths = name.partition(".")[0], list(_files_of(name, builder.parent))
        if not paths or top in _ALWAYS_THERE or PathFinder.find_spec(top, list(map(str, libraries))):
            found.shadowed.update(path for path in paths[:1] if path != builder and top != "wsb")
            continue
        for path in paths:
            if (relative := path.relative_to(builder.parent)).as_posix() not in found.files:
                found.files[relative.as_posix()] = source = _read(path, builder.parent, noun)
                pending += _imports(_parsed(source), package=".".join(relative.parent.parts))
    return found


def imported_by(source: bytes) -> set[str]:
    """List the top-level modules that some code imports."""
    return {name.partition(".")[0] for name in _imports(_parsed(source), package="")}


def _files_of(module: str, folder: Path) -> Iterator[Path]:
    """List the files that Python runs to import a module: each package's __init__.py, then its own."""
    for part in module.split("."):
        if not part.replace("-", "_").isidentifier():
            return
        package, file = folder / part / "__init__.py", folder / f"{part}.py"
        if os.path.isfile(package):  # noqa: PTH113 (Path's raises in a locked folder)
            yield package
        elif os.path.isfile(file):  # noqa: PTH113
            yield file
            return
        folder /= part


def _read(path: Path, folder: Path, noun: str) -> bytes:
    real = path.resolve()
    if folder not in real.parents or real.suffix != ".py":
        raise InputError(
            f"The {noun} imports {path}, which is a link to {real}. "
            "It is shown only Python files of its own folder, so put a copy there."
        )
    try:
        return real.read_bytes()
    except OSError as error:
        raise InputError(f"The {noun} imports {path}, which cannot be read: {error.strerror}.") from None


def _parsed(source: bytes) -> ast.AST:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the job says so, if it does import it
        return ast.Module([], [])


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    """List the full name of all that may be an imported module. `package` is the one that holds the code."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module, aliases, level):
                base = _absolute("." * level + (module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in aliases)
            case ast.Call(ast.Name(function) | ast.Attribute(attr=function)) if function in _IMPORTERS:
                given = dict(zip(("name", "package"), node.args, strict=False))
                given |= {keyword.arg or "": keyword.value for keyword in node.keywords}
                if name := _text(given.get("name")):
                    yield _absolute(name, _text(given.get("package")) or package)
            case ast.Assign([ast.Name("__all__")], ast.List(names) | ast.Tuple(names)):
                yield from (f"{package}.{_text(name)}" for name in names)  # what `import *` loads


def _absolute(name: str, package: str) -> str:
    """Make a relative name absolute. One that leads out of its top package becomes empty."""
    rest = name.lstrip(".")
    if not (level := len(name) - len(rest)):
        return name
    parents = package.split(".") if package else []
    kept = parents[: max(0, len(parents) - level + 1)]
    return ".".join(filter(None, [*kept, rest])) if kept else ""


def _text(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
