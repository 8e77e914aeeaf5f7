"""Create one SQL view over tables that have the same columns, such as a file for each month."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from wsb.builders.steps.columns import ColumnProfile
from wsb.builders.steps.database import DatabaseWriter, StoredTable
from wsb.surface.engines.statements import literal, quoted

SOURCE_FILE = "_source_file"
SOURCE_TABLE = "_source_table"
MAX_MEMBERS = 500  # DuckDB plans a view anew for each query


@dataclass(frozen=True)
class UnionView:
    name: str
    members: tuple[StoredTable, ...]
    left_out: tuple[tuple[StoredTable, str], ...] = ()
    """Like tables that are not in the view, each with the reason."""

    @property
    def caveat(self) -> str:
        """Say in a short sentence which like tables are left out, and why. Empty if none is."""
        named = ", ".join(f"{table.name} ({why})" for table, why in self.left_out)
        return named and f"Leaves out {named}."

    @property
    def columns(self) -> tuple[ColumnProfile, ...]:
        return self.members[0].columns

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(member.file for member in self.members))


def union_groups(tables: Iterable[StoredTable]) -> list[list[StoredTable]]:
    """Group tables from different files or sheets that have the same column names, in any order or case."""
    by_header: dict[frozenset[str], list[StoredTable]] = defaultdict(list)
    for table in tables:
        header = frozenset(column.name.lower() for column in table.columns)
        # Nested columns are left out, since two of the same name may have no common type.
        plain = all(column.kind != "nested" for column in table.columns)
        if len(header) > 1 and plain and header.isdisjoint((SOURCE_FILE, SOURCE_TABLE)):
            by_header[header].append(table)
    return [
        group
        for alike in by_header.values()
        for group in _split_by_folder(alike)
        if len({(table.file, table.sheet) for table in group}) > 1 and len(group) <= MAX_MEMBERS
    ]


def _split_by_folder(tables: list[StoredTable]) -> list[list[StoredTable]]:
    """Split tables by folder when the folders repeat the same file names, as `sales/` and `returns/` may."""
    by_folder: dict[PurePosixPath, list[StoredTable]] = defaultdict(list)
    for table in tables:
        by_folder[PurePosixPath(table.file).parent].append(table)
    names = [{PurePosixPath(table.file).name for table in held} for held in by_folder.values()]
    return list(by_folder.values()) if len(set.intersection(*names)) > 1 else [tables]


def unite(database: DatabaseWriter, group: Sequence[StoredTable]) -> UnionView:
    union = UnionView(database.new_name(f"all_{_shared_name(group)}"), tuple(group))
    one_for_each_file = len(union.files) == len(group)
    mixed = _mixed_type_columns(group)
    selects = []
    for table in group:
        origin = f"{literal(table.file)} AS {SOURCE_FILE}"
        if not one_for_each_file:
            origin += f", {literal(table.name)} AS {SOURCE_TABLE}"
        columns = ", ".join(_selected(column, mixed) for column in table.columns)
        selects.append(f"SELECT {columns}, {origin} FROM {quoted(table.name)}")
    database.connection.execute(f"CREATE VIEW {quoted(union.name)} AS {_union_of(selects)}")
    return union


def _mixed_type_columns(group: Sequence[StoredTable]) -> set[str]:
    """Find the columns whose type differs between tables, such as dates and years. They become text."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for table in group:
        for column in table.columns:
            if not column.is_blank:
                kinds[column.name.lower()].add("number" if column.kind == "integer" else column.kind)
    return {name for name, found in kinds.items() if len(found) > 1}


def _selected(column: ColumnProfile, mixed: set[str]) -> str:
    """Give a column's SELECT expression. A blank one is NULL, or it would turn others' numbers into text."""
    name = quoted(column.name)
    if column.is_blank:
        return f"NULL AS {name}"
    return f"{name}::VARCHAR AS {name}" if column.name.lower() in mixed else name


def _union_of(selects: Sequence[str]) -> str:
    """Join SELECTs in a balanced tree, because a chain of hundreds is deeper than DuckDB allows."""
    if len(selects) == 1:
        return selects[0]
    half = len(selects) // 2
    return f"({_union_of(selects[:half])}) UNION ALL BY NAME ({_union_of(selects[half:])})"


def _shared_name(group: Sequence[StoredTable]) -> str:
    """Name a group by the words that its files' names share, else its folders', else by its first column."""
    paths = [PurePosixPath(table.file.lower()) for table in group]
    for names in ([path.stem for path in paths], [path.parent.name for path in paths]):
        first, *others = (re.findall(r"[^\W_]+", name) for name in names)
        if shared := [word for word in first if all(word in words for words in others)]:
            return "_".join(shared)
    return group[0].columns[0].name
