"""Where the code of a Python Builder or Worker is, found without running it, and the digest that pins it."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from wsb.builders.registry import BUILTINS
from wsb.protocol.digests import canonical, sha256, sha256_file
from wsb.protocol.errors import InputError
from wsb.run.siblings import BUILDER_MODULE, find_siblings, imported_by
from wsb.sandbox.runtime import package_folders
from wsb.util.code_digest import PACKAGE, code_digest

CODE = "/code"
ENTRY_POINTS = "wsb.builders"
# Format 1 pinned every built-in Builder by the bytes of five whole folders. While a Builder's code is what
# it was then, it keeps that pin, so that its stored builds are still reused. This is `raw`'s.
_FORMAT_1_PINS = {
    "558737f1f8197c265a995152babaf78de49b49ac6057dfb514c6a79df7c94e28": (
        "0b09cd1ba16b3ebc8c4e30313a92880f3c1da8b3849335e8325ca133dcc673ba"
    )
}


@dataclass(frozen=True)
class Code:
    target: str  # module:function
    pin: str
    mounts: Mapping[str, Path] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    dependencies: Sequence[str] = ()  # as its header asks for them
    weights: Sequence[str] = ()
    warnings: Sequence[str] = ()

    def pin_with(self, requirements: Sequence[str]) -> str:
        """Pin the code together with the packages that its dependencies resolved to."""
        return sha256(canonical([self.pin, requirements])) if requirements else self.pin


class CodeRole(NamedTuple):
    """What a user's function is for."""

    noun: str
    module: str  # its file's name in the sandbox
    parameters: str


BUILDER = CodeRole("Builder", BUILDER_MODULE, "workspace, out, unit")
WORKER = CodeRole("Worker", "wsb_worker", "question, tools")
WORKER_FUNCTION = "answer"


def names_a_function(name: str) -> bool:
    return name.endswith(".py") or ".py:" in name


def with_function(name: str, function: str) -> str:
    """Complete `path.py` to `path.py:function`."""
    return f"{name}:{function}" if name.endswith(".py") else name


def worker_reference(named: object) -> str:
    return with_function(str(named), WORKER_FUNCTION)


def builtin_code(name: str, package: Path = PACKAGE) -> Code:
    """Pin a built-in Builder by the code that it can reach, so that no other change makes it build again."""
    builtin = BUILTINS[name]
    data = [sha256_file(package / file) for file in builtin.data_files]
    pin = sha256(canonical([code_digest(builtin.target, package), *data]))
    return Code(builtin.target, _FORMAT_1_PINS.get(pin, pin))


def function_code(reference: str, packages: Path | None = None, role: CodeRole = BUILDER) -> Code:
    """Pin a user's file and those that it imports by every byte, since code can read its own comments.

    No other file is shown to it, since questions may lie beside it. `packages` is its own
    environment, once that is installed. It changes which files are shown, and never the pin.
    """
    from wsb.run.header import read_header

    file, _, function = reference.rpartition(":")
    path = Path(file).expanduser()
    try:
        source = path.read_bytes()
        tree = ast.parse(source, file)
    except OSError as error:
        raise InputError(f"The {role.noun}'s file {file} cannot be read: {error.strerror}.") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"The {role.noun}'s file {file} is not valid Python: {error}.") from None
    if _names_defined(tree).isdisjoint((function, "*")):
        raise InputError(f"{file} has no function {function!r}. Define `def {function}({role.parameters})`.")
    header = read_header(source, file)
    pinned = find_siblings(path, tree, [] if header.dependencies else package_folders(), role.noun)
    shown = find_siblings(path, tree, [packages], role.noun) if packages else pinned
    digests = {name: sha256(content) for name, content in pinned.files.items()}
    files = shown.files | {f"{role.module}.py": source}
    warnings = [f"{file} imports an installed library in place of {each}." for each in sorted(shown.shadowed)]
    warnings += [f"`{setting}` in [tool.uv] of {file} is ignored." for setting in header.ignored]
    return Code(
        f"{role.module}:{function}",
        sha256(canonical([function, sha256(source), *([digests] if digests else [])])),
        files={f"{CODE}/{name}": content for name, content in files.items()},
        dependencies=header.dependencies,
        weights=header.weights,
        warnings=warnings,
    )


def unpinned_imports(code: Code) -> list[str]:
    """Name the user's own modules that the code imports from beside wsb. Mending one changes no pin."""
    from wsb.run.host_packages import modules_installed_from_source

    own = set() if code.dependencies else set(modules_installed_from_source(package_folders()))
    if not (own := own - {code.target.partition(":")[0].partition(".")[0]}):
        return []
    mounted = (path for place in code.mounts.values() for path in _files_in(place) if path.suffix == ".py")
    sources = [*code.files.values(), *(path.read_bytes() for path in mounted)]
    return sorted(own & set().union(*map(imported_by, sources)))


def _names_defined(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def plugins() -> dict[str, str]:
    """List the installed Builders: each name, with its `module:function`."""
    from importlib.metadata import entry_points

    return {entry.name: f"{entry.module}:{entry.attr}" for entry in entry_points(group=ENTRY_POINTS)}


def plugin_code(name: str) -> Code:
    """Pin and mount a plug-in's top-level package, which an editable install keeps outside site-packages."""
    target = plugins().get(name, "")
    package = target.partition(":")[0].partition(".")[0]
    found = find_spec(package) if package else None
    place = next(iter(found.submodule_search_locations or ()), found.origin) if found else None
    if place is None:
        raise InputError(f"The code of the Builder {name} ({target}) cannot be found. Install it again.")
    path = Path(place)
    pin = sha256(canonical([target, _digest_of_tree(path)]))
    return Code(target, pin, mounts={f"{CODE}/{package}{path.suffix if path.is_file() else ''}": path})


def _digest_of_tree(place: Path) -> str:
    digests = {path.relative_to(place.parent).as_posix(): sha256_file(path) for path in _files_in(place)}
    return sha256(canonical(digests))


def _files_in(place: Path) -> list[Path]:
    return [path for path in (place, *place.rglob("*")) if "__pycache__" not in path.parts and path.is_file()]
