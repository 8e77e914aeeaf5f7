"""Trace a piece of Python back to the queries and the earlier code that made its variables."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from wsb.research.explorer.evidence import Evidence

MAX_EARLIER_CHARS = 4_000


@dataclass(frozen=True)
class _Cell:
    code: str
    failed: bool  # its variables were kept, as far as it got


@dataclass
class Notebook:
    """The queries and the code of one conversation."""

    _queries: dict[str, Evidence] = field(default_factory=dict)  # by the name of their DataFrame
    _cells: list[_Cell] = field(default_factory=list)

    def add_query(self, query: Evidence) -> None:
        self._queries[f"sql{len(self._queries) + 1}"] = query

    def add_code(self, code: str, *, failed: bool) -> None:
        self._cells.append(_Cell(code, failed))

    def last_evidence(self, printed: str) -> Evidence:
        """Give the last code below the earlier code that it needs, with their queries above as comments."""
        earlier, names = self._behind_last()
        queries = {name: query for name, query in self._queries.items() if name in names}
        lines = [
            f"# {name}: " + "\n#   ".join(each.query.strip().splitlines()) for name, each in queries.items()
        ]
        if earlier:
            code = "\n".join(_quoted(cell) for cell in earlier)
            if len(code) > MAX_EARLIER_CHARS:
                code = "# The start is left out.\n" + code[-MAX_EARLIER_CHARS:].partition("\n")[2]
            lines += [code, "# This round:"]
        files = dict.fromkeys(file for query in queries.values() for file in query.files)
        return Evidence("python", "\n".join([*lines, self._cells[-1].code]), printed, tuple(files))

    def _behind_last(self) -> tuple[list[_Cell], set[str]]:
        """Walk back from the last cell. Returns the earlier cells that it needs, and all names on the way."""
        needed: set[str] = set()
        used: set[str] = set()
        cells = []
        for age, cell in enumerate(reversed(self._cells)):
            is_needed = False
            for statement in reversed(_statements(cell.code)):
                if age and needed.isdisjoint(_changed(statement)):
                    continue
                is_needed = True
                if isinstance(statement, ast.Assign) and not cell.failed:
                    needed -= {target.id for target in statement.targets if isinstance(target, ast.Name)}
                needed |= _read(statement)
                used |= needed
            if age and is_needed:
                cells.append(cell)
        return cells[::-1], used


def _quoted(cell: _Cell) -> str:
    return f"# Earlier{', ending in an error' if cell.failed else ''}:\n{cell.code}"


def _statements(code: str) -> list[ast.stmt]:
    try:
        return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _read(statement: ast.AST) -> set[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _changed(statement: ast.stmt) -> Iterator[str]:
    """Name the variables that a statement sets, or may change in place."""
    for node in ast.walk(statement):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name
        elif isinstance(node, ast.Name | ast.Subscript | ast.Attribute):
            yield from () if isinstance(node.ctx, ast.Load) else _owner(node)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            yield from _owner(node.value.func) if isinstance(node.value.func, ast.Attribute) else ()


def _owner(node: ast.expr) -> list[str]:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []
