"""Quote names for SQL, and find the tables that a SELECT reads from DuckDB's own parse tree."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from wsb.surface.errors import CallError

SOURCE_COLUMN = "_source_file"

# The allowed table functions. The others read files, run strings as SQL, or change settings.
_TABLE_FUNCTIONS = {
    *("range", "generate_series", "unnest", "repeat", "json_each", "json_tree"),
    *("pragma_table_info", "duckdb_tables", "duckdb_views", "duckdb_columns"),
}
_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_ONE_SELECT = "Only one SELECT can be run; the tables are read-only. DESCRIBE name shows a table's columns."

SyntaxNode = Mapping[str, Any]


@dataclass(frozen=True)
class Reference:
    """A table in a FROM clause, with the query's conditions on its `_source_file` column."""

    path: tuple[str, ...]
    conditions: tuple[SyntaxNode, ...] = ()
    passing_files: SyntaxNode | None = None
    """A SELECT of the files whose rows pass the query's joins and WHERE clause, if it has any."""

    def admits(self, file: str) -> bool:
        return all(_passes(condition, file) for condition in self.conditions)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def identifier(name: str) -> str:
    """Quote a name only if it needs quotes, as a model should write it."""
    return name if name.isidentifier() else quoted(name)


def literal(text: str) -> str:
    """Quote a string. NUL is dropped, because DuckDB's parser stops at it."""
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


def references(connection: Any, query: str) -> list[Reference]:
    """List the tables that a query reads. Raises `CallError` unless it is one SELECT over tables alone."""
    parsed = json.loads(connection.execute("SELECT json_serialize_sql(?)", [query]).fetchone()[0])
    if parsed["error"] and parsed["error_type"] == "parser":
        raise CallError(f'{parsed["error_message"][:300]}. Put odd names in "double quotes".')
    if parsed["error"] and re.search(r"\bPIVOT\b", query, re.IGNORECASE):
        raise CallError("PIVOT needs its values listed: ON column IN ('a', 'b'). Or use GROUP BY.")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise CallError(_ONE_SELECT)
    _refuse_side_effects(parsed["statements"])
    return list(_ReferenceFinder().walk(parsed["statements"], {}, {}))


def view_body(definition: str) -> str:
    """The SELECT of a CREATE VIEW statement, as DuckDB prints it."""
    return re.sub(r'\A(?:"[^"]*"|[^"])*? AS ', "", definition, count=1)


def _children(tree: Any) -> list[Any]:
    values = tree.values() if isinstance(tree, dict) else tree
    return [value for value in values if isinstance(value, dict | list)]


def _type(tree: Any) -> str:
    kind = tree.get("type") if isinstance(tree, dict) else None
    return kind if isinstance(kind, str) else ""


def _refuse_side_effects(tree: Any) -> None:
    if _type(tree).endswith("_NODE") and _type(tree) not in _READING_NODES:
        raise CallError(_ONE_SELECT)
    if _type(tree) == "TABLE_FUNCTION":
        name = tree["function"].get("function_name", "")
        if name.lower() not in _TABLE_FUNCTIONS:
            raise CallError(f"{name}() is not allowed: only the artifacts' tables can be read.")
    for child in _children(tree):
        _refuse_side_effects(child)


class _ReferenceFinder:
    """Walks a parse tree for its tables. It follows a WITH clause only if that is used, and only once."""

    def __init__(self) -> None:
        self._followed: set[int] = set()

    def walk(self, tree: Any, scope: Mapping[str, Any], select: SyntaxNode) -> Iterator[Reference]:
        """`select` is the node in whose FROM clause `tree` stands; it is empty if there is none."""
        if _type(tree) == "BASE_TABLE":
            yield from self._table(tree, scope, select)
            return
        if _type(tree) in _READING_NODES:
            scope, select = _with_clauses(tree, scope), tree
            tree = {key: value for key, value in tree.items() if key != "cte_map"}
        elif _type(tree) != "JOIN":
            select = {}
        for child in _children(tree):
            yield from self.walk(child, scope, select)

    def _table(self, table: SyntaxNode, scope: Mapping[str, Any], select: SyntaxNode) -> Iterator[Reference]:
        path = tuple(table["qualified_name"]["path"])
        if len(path) > 1 or path[0].lower() not in scope:
            alias = (table.get("alias") or path[-1]).lower()
            tests = [test for test in _conjuncts(select.get("where_clause")) if _tests_source_of(test, alias)]
            yield Reference(path, tuple(tests), _passing_files(select, alias, scope))
            return
        clause, clause_scope = scope[path[0].lower()]
        if id(clause) not in self._followed:
            self._followed.add(id(clause))
            yield from self.walk(clause, clause_scope, {})


def _passing_files(select: SyntaxNode, alias: str, scope: Mapping[str, Any]) -> SyntaxNode | None:
    if not select.get("where_clause") and _type(select.get("from_table")) != "JOIN":
        return None
    column = {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": [alias, SOURCE_COLUMN]}
    return {
        "type": "SELECT_NODE",
        "cte_map": {"map": [{"key": name, "value": clause} for name, (clause, _) in scope.items() if clause]},
        "modifiers": [{"type": "DISTINCT_MODIFIER"}],
        "select_list": [column],
        "from_table": select["from_table"],
        "where_clause": select["where_clause"],
        "aggregate_handling": "STANDARD_HANDLING",
    }


def as_sql(connection: Any, select: SyntaxNode) -> str:
    tree = json.dumps({"error": False, "statements": [{"node": select}]})
    return str(connection.execute("SELECT json_deserialize_sql(?)", [tree]).fetchone()[0])


def _with_clauses(node: SyntaxNode, outer: Mapping[str, Any]) -> dict[str, Any]:
    """Add a node's WITH clauses to the scope. Each sees the earlier ones, and itself only if recursive."""
    scope = dict(outer)
    if node.get("cte_name"):
        scope[node["cte_name"].lower()] = ([], {})
    for clause in (node.get("cte_map") or {}).get("map", []):
        scope[clause["key"].lower()] = (clause["value"], dict(scope))
    return scope


def _conjuncts(condition: SyntaxNode | None) -> Iterator[SyntaxNode]:
    if condition and condition["type"] == "CONJUNCTION_AND":
        for child in condition["children"]:
            yield from _conjuncts(child)
    elif condition:
        yield condition


def _operands(condition: SyntaxNode) -> list[SyntaxNode]:
    """Return the operands of `=`, IN, LIKE or ILIKE; none for any other condition."""
    if condition["type"] == "COMPARE_EQUAL":
        return sorted((condition["left"], condition["right"]), key=lambda side: side["type"] != "COLUMN_REF")
    if condition["type"] == "COMPARE_IN":
        return list(condition["children"])
    if condition.get("function_name") in ("~~", "~~*"):
        return [argument["expression"] for argument in condition["arguments"]]
    return []


def _tests_source_of(condition: SyntaxNode, alias: str) -> bool:
    operands = _operands(condition)
    if not operands or any(operand["type"] != "VALUE_CONSTANT" for operand in operands[1:]):
        return False
    column = [name.lower() for name in operands[0].get("column_names", [])]
    return column in ([SOURCE_COLUMN], [alias, SOURCE_COLUMN])


def _passes(condition: SyntaxNode, file: str) -> bool:
    values = [operand["literal"].get("text", "") for operand in _operands(condition)[1:]]
    if condition["type"] != "FUNCTION":
        return file in values
    wildcards = {"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"}
    pattern = "".join(wildcards.get(character, character) for character in values[0])
    if condition["function_name"] == "~~*":
        file, pattern = file.lower(), pattern.lower()
    return fnmatchcase(file, pattern)
