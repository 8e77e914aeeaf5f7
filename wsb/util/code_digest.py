"""A digest of the code that one function of `wsb` can reach, found without running it.

It follows names and imports, and strings that name a module (`"wsb.a.b"`) or a package (`"wsb.a."`).
Comments, layout, docstrings, the annotations of plain functions, and code that is never reached are left out.
"""

import ast
import functools
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wsb.util.files import cache_folder, write_atomically

PACKAGE = Path(__file__).resolve().parents[1]

_EVERY_NAME = "*"
_ON_IMPORT = ""  # stands for the statements that define no name
_MODULE_NAME = re.compile(r"(wsb(?:\.\w+)+)\.?(?::(\w+))?")
_IMPORT_IN_A_SCRIPT = re.compile(r"from (wsb[.\w]+) import (\w+)")
_IGNORED_FIELDS = {"ctx", "kind", "type_comment"}
# Code that uses these can show a class's docstring to a model.
_READS_DOCSTRINGS = {"model_json_schema", "__doc__"}

Symbol = tuple[str, str]  # a module, and a name in it


@functools.cache
def code_digest(target: str, package: Path = PACKAGE) -> str:
    """Hash all that `module:name` can reach. It does not depend on the version of Python."""
    # Parsing would add half a second to every command, so the answer is kept for as long as no file changes.
    kept = cache_folder() / "code-digests" / f"{_source_digest(package)}-{target.replace(':', '-')}"
    with suppress(OSError):
        return kept.read_text()
    digest = _compute(target, package)
    with suppress(OSError):
        write_atomically(kept, digest.encode())
    return digest


@functools.cache
def _source_digest(package: Path) -> str:
    files = sorted(package.rglob("*.py"))
    sources = (bytes(file.relative_to(package)) + file.read_bytes() for file in files)
    return hashlib.sha256(b"\0".join(sources)).hexdigest()


def _compute(target: str, package: Path) -> str:
    module, _, name = target.partition(":")
    reached: dict[Symbol, list[_Statement]] = {}
    pending = [(module, name)]
    while pending:
        if (symbol := pending.pop()) not in reached:
            reached[symbol] = [_read(node, symbol[0]) for node in _definitions(symbol, package)]
            pending += [used for statement in reached[symbol] for used in statement.uses]
            pending += _implied(symbol, package)
    code = [(symbol, reached[symbol]) for symbol in sorted(reached) if reached[symbol]]
    with_docstrings = any(each.reads_docstrings for _, statements in code for each in statements)
    digest = hashlib.sha256()
    for symbol, statements in code:
        shapes = [(each.shape, each.class_docstrings if with_docstrings else []) for each in statements]
        digest.update(ascii((symbol, shapes)).encode())
    return digest.hexdigest()


@functools.cache
def _definitions(symbol: Symbol, package: Path) -> list[ast.stmt]:
    return _statements_by_name(_path(symbol[0], package)).get(symbol[1], [])


@functools.cache
def _implied(symbol: Symbol, package: Path) -> list[Symbol]:
    """List what a symbol brings along: its module's own statements, or all that a module or package holds."""
    module, name = symbol
    path = _path(module, package)
    names = _statements_by_name(path) if name == _EVERY_NAME else [_ON_IMPORT]
    members = [each.stem for each in path.glob("[!_]*") if name in (_EVERY_NAME, each.stem)]
    return [(module, each) for each in names] + [(f"{module}.{member}", _EVERY_NAME) for member in members]


def _path(module: str, package: Path) -> Path:
    return package.joinpath(*module.split(".")[1:])


@functools.cache
def _statements_by_name(module: Path) -> dict[str, list[ast.stmt]]:
    file = module / "__init__.py" if module.is_dir() else module.with_suffix(".py")
    return _parsed(file.read_bytes()) if file.is_file() else {}


@functools.cache
def _parsed(source: bytes) -> dict[str, list[ast.stmt]]:
    statements = defaultdict(list)
    for node in ast.parse(source).body:
        for name, statement in _defined_by(node):
            statements[name].append(statement)
    return dict(statements)


def _defined_by(node: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, node
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            yield name, node
        case ast.Import(aliases):
            yield from ((each.asname or each.name.partition(".")[0], ast.Import([each])) for each in aliases)
        case ast.ImportFrom(module, aliases):
            yield from ((each.asname or each.name, ast.ImportFrom(module, [each], 0)) for each in aliases)
        case _ if not _is_inert(node):
            yield _ON_IMPORT, node


def _is_inert(node: object) -> bool:
    match node:
        case ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return True
    return False


class _Statement:
    """A top-level statement: its syntax tree as plain values, and the symbols that it uses."""

    def __init__(self, node: ast.stmt, module: str) -> None:
        self._module = module
        self.uses: set[Symbol] = set()
        self.class_docstrings: list[str | None] = []
        self.reads_docstrings = False
        self.shape = self._shape_of(node, annotated=True)

    def _shape_of(self, node: object, *, annotated: bool) -> object:
        if isinstance(node, list):
            return [self._shape_of(each, annotated=annotated) for each in node if not _is_inert(each)]
        if not isinstance(node, ast.AST):
            return node
        self._note(node)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            annotated = bool(node.decorator_list)  # only a decorator can act on a function's annotations
        ignored = _IGNORED_FIELDS if annotated else _IGNORED_FIELDS | {"annotation", "returns"}
        # Empty fields are left out, as each version of Python adds some.
        return type(node).__name__, [
            (field, self._shape_of(value, annotated=annotated or isinstance(node, ast.ClassDef)))
            for field, value in ast.iter_fields(node)
            if field not in ignored and value is not None and value != []
        ]

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name):
                self.uses.add((self._module, name))
            case ast.Attribute(attr=name) if name in _READS_DOCSTRINGS:
                self.reads_docstrings = True
            case ast.ClassDef():
                self.class_docstrings.append(ast.get_docstring(node))
            case ast.ImportFrom(str(module), aliases) if _MODULE_NAME.fullmatch(module):
                self.uses.update((module, each.name) for each in aliases)
            case ast.alias(text) | ast.Constant(str(text)) if named := _MODULE_NAME.fullmatch(text):
                self.uses.add((named[1], named[2] or _EVERY_NAME))
            case ast.Constant(str(script)):
                self.uses.update(_IMPORT_IN_A_SCRIPT.findall(script))


_read = functools.cache(_Statement)
