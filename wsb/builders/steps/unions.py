"""Create one SQL view over like tables, such as a file for each month."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from wsb.builders.steps.columns import ColumnProfile, ColumnType, merged_values, spelling_notes
from wsb.builders.steps.database import DatabaseWriter, StoredTable
from wsb.builders.steps.like_tables.labels import read_label, telling
from wsb.builders.steps.like_tables.parts import Part, shared_kinds
from wsb.builders.steps.like_tables.stacks import Stack, find_stacks
from wsb.builders.steps.table_names import TableNames, free_name
from wsb.protocol.digests import key_of
from wsb.surface.engines.statements import SOURCE_COLUMN, literal, quoted

SOURCE_FILE = SOURCE_COLUMN
SOURCE_TABLE = "_source_table"
GROUP = "_group"
MAX_NAME_WORDS = 4
MAX_CAVEAT_CHARACTERS = 150


@dataclass(frozen=True)
class UnionView:
    name: str
    members: tuple[StoredTable, ...]
    columns: tuple[ColumnProfile, ...]
    """Profiled over all members. They include `_group`, but not the columns that name a row's source."""
    caveat: str = ""
    """Which like tables are left out, and why. Empty if none is."""
    notes: tuple[str, ...] = ()
    """What else a query must allow for, such as rows that are in several members."""
    identity: str = ""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(member.file for member in self.members))

    @property
    def description(self) -> str:
        return " ".join(filter(None, [f"Unites {len(self.members)} tables.", self.caveat, *self.notes]))


class _Shape(NamedTuple):
    columns: tuple[ColumnProfile, ...]
    notes: tuple[str, ...]


def unite(
    database: DatabaseWriter, tables: Sequence[StoredTable]
) -> tuple[list[UnionView], list[StoredTable]]:
    """Create the views. Also return the tables, of which each that repeats another now says so."""
    stacks, repeated = find_stacks(database, tables)
    marked = [replace(table, repeats=repeated.get(table.name, "")) for table in tables]
    named = {_view_name(database.names, stack): stack for stack in stacks}
    view_of = {part.table.name: name for name, stack in named.items() for part in stack.parts}
    return [_view(database, name, stack, view_of) for name, stack in named.items()], marked


def _view(database: DatabaseWriter, name: str, stack: Stack, view_of: Mapping[str, str]) -> UnionView:
    """Keep the last build's view if it stacks the same parts; else create it."""
    key = key_of("view", name, [part.identity for part in stack.parts], stack.warnings)
    members = tuple({part.table.name: part.table for part in stack.parts}.values())
    shape = database.memory.find(_Shape, key)
    if shape is None or not database.names.keep_old_view(name):
        shape = _create_view(database, name, stack, members)
    database.memory.keep(_Shape, key, shape)
    return UnionView(name, members, shape.columns, _caveat(stack.left_out, view_of), shape.notes, key)


def _create_view(database: DatabaseWriter, name: str, stack: Stack, members: Sequence[StoredTable]) -> _Shape:
    parts = stack.parts
    kinds = shared_kinds(parts)
    columns = {key: _view_column(parts, key, kind) for key, kind in kinds.items()}
    taken = {column.name.lower() for column in columns.values()}
    groups = tuple(dict.fromkeys(part.group for part in parts if part.group))
    added = [ColumnProfile(free_name(GROUP, taken), "text", values=groups)] if groups else []
    shares_files = len({member.file for member in members}) < len(members)
    selects = []
    for part in parts:
        cells = {column.name: part.selected(key, kinds[key]) for key, column in columns.items()}
        cells |= {column.name: literal(part.group) if part.group else "NULL" for column in added}
        cells[SOURCE_FILE] = literal(part.table.file)
        if shares_files:
            cells[free_name(SOURCE_TABLE, taken)] = literal(part.table.name)
        listed = ", ".join(f"{cell} AS {quoted(alias)}" for alias, cell in cells.items())
        selects.append(f"SELECT {listed} FROM {quoted(part.table.name)}")
    database.names.clear(name)
    database.connection.execute(f"CREATE VIEW {quoted(name)} AS {_union_of(selects)}")
    profiles = database.with_spans(name, [*columns.values(), *added])
    return _Shape(profiles, (*_shape_notes(parts, columns), *stack.warnings, *spelling_notes(profiles)))


def _view_column(parts: Sequence[Part], key: str, kind: ColumnType) -> ColumnProfile:
    having = [part for part in parts if key in part.columns]
    columns = [part.columns[key] for part in having]
    values, spellings = merged_values(columns) if kind == "text" else ((), ())
    is_blank = all(column.is_blank for column in columns)
    return ColumnProfile(having[0].name_of(key), kind, values=values, is_blank=is_blank, spellings=spellings)


def _shape_notes(parts: Sequence[Part], columns: Mapping[str, ColumnProfile]) -> Iterator[str]:
    if len({part.table.name for part in parts}) < len(parts):
        own = dict.fromkeys(columns[key].name for part in parts for key in part.names or ())
        yield f"A row for each {GROUP} of {', '.join(own)}; the other columns repeat."
    for key, column in columns.items():
        if lacking := {part.table.name for part in parts if key not in part.columns}:
            yield f'"{column.name}" is missing from {len(lacking)} of them.'


def _caveat(left_out: Mapping[str, Sequence[str]], view_of: Mapping[str, str]) -> str:
    """Name as many of the tables as fit, and count the rest. Another view stands for its members."""
    left_out = {why: list(dict.fromkeys(view_of.get(n, n) for n in names)) for why, names in left_out.items()}
    for most in (3, 1, 0):
        reasons = [f"{_listed(names, most)} ({why})" for why, names in left_out.items()]
        if len(text := f"Leaves out {'; '.join(reasons)}.") <= MAX_CAVEAT_CHARACTERS:
            break
    return text if left_out else ""


def _listed(names: Sequence[str], most: int) -> str:
    if not most:
        return f"{len(names)} more"
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _union_of(selects: Sequence[str]) -> str:
    """Join SELECTs in a balanced tree, because a chain of hundreds is deeper than DuckDB allows."""
    if len(selects) == 1:
        return selects[0]
    half = len(selects) // 2
    return f"({_union_of(selects[:half])}) UNION ALL ({_union_of(selects[half:])})"


def _view_name(names: TableNames, stack: Stack) -> str:
    name = _shared_name([part.table for part in stack.parts])
    if stack.is_all:
        return names.new_name(f"all_{name}")
    return names.new_name(f"{name}_view" if names.is_taken(name) or names.is_keyword(name) else name)


def _shared_name(tables: Sequence[StoredTable]) -> str:
    """Name tables by the words that their files' names share; else their folders', sheets' or titles'."""
    paths = [PurePosixPath(table.file) for table in tables]
    for texts in (
        [path.stem for path in paths],
        [path.parent.name for path in paths],
        [path.parent.parent.name for path in paths],
        [table.sheet or "" for table in tables],
        [table.title for table in tables],
        [tables[0].columns[0].name],
    ):
        first, *others = (telling(read_label(text).words) for text in dict.fromkeys(texts))
        shared = [word for word in dict.fromkeys(first) if all(word in words for words in others)]
        if read_label(" ".join(shared)).subject:
            # A name that starts with a digit would need a prefix.
            return "_".join(sorted(shared, key=str.isdecimal)[:MAX_NAME_WORDS])
    return "rows"
