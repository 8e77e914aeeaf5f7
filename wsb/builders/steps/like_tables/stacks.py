"""Choose what each view stacks, and account for every like table that it leaves out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import duckdb

from wsb.builders.progress import counted
from wsb.builders.steps.database import DatabaseWriter, StoredTable
from wsb.builders.steps.like_tables.contents import Contents, read_contents
from wsb.builders.steps.like_tables.copies import Copy, find_copies
from wsb.builders.steps.like_tables.families import Family, find_families, spans_files, whole_if_alike
from wsb.builders.steps.like_tables.measures import repeats_keys, split_by_measure
from wsb.builders.steps.like_tables.parts import Part
from wsb.protocol.digests import key_of
from wsb.readers.tables.totals import is_total_label

MAX_MEMBERS = 500  # DuckDB plans a view anew for each query


@dataclass(frozen=True)
class Stack:
    parts: Sequence[Part]
    left_out: Mapping[str, Sequence[str]]
    """Names of like tables, by the reason why they are not among the parts."""
    is_all: bool
    """Whether it has every row of every like table."""
    warnings: Sequence[str]


class _Choice(NamedTuple):
    """A stack, with its parts as positions among its family's."""

    positions: list[int]
    left_out: dict[str, list[str]]
    is_all: bool
    warnings: list[str]


class _Choices(NamedTuple):
    stacks: list[_Choice]
    repeated: dict[str, str]


def find_stacks(
    database: DatabaseWriter, tables: Iterable[StoredTable]
) -> tuple[list[Stack], dict[str, str]]:
    """Find what may be stacked. Also say of each table that repeats another which one, by its name."""
    stacks: list[Stack] = []
    repeated: dict[str, str] = {}
    families = find_families(tables)
    for family in counted(families, "comparing like tables", len(families)):
        parts = whole_if_alike(family.parts)
        others = [[table.name for table in kind] for kind in (family.near, family.hidden)]
        key = key_of("stacks", [part.identity for part in parts], *others)
        chosen = database.memory.recall(_Choices, key, partial(_choose, database.connection, family, parts))
        stacks += [
            Stack([parts[at] for at in each.positions], each.left_out, each.is_all, each.warnings)
            for each in chosen.stacks
        ]
        repeated |= chosen.repeated
    return stacks, repeated


def _choose(connection: duckdb.DuckDBPyConnection, family: Family, parts: Sequence[Part]) -> _Choices:
    totals = [part for part in parts if is_total_label(part.group)]
    contents = read_contents(connection, [part for part in parts if part not in totals] or parts)
    copies = find_copies(contents)
    kept = {part: held for part, held in contents.items() if part not in copies}
    kept_tables = {part.table.name for part in kept}
    repeated = {
        part.table.name: f"{copy.relation} {copy.original.table.name}"
        for part, copy in copies.items()
        if part.table.name not in kept_tables
    }
    stacks = [
        _stack(series, family, parts, contents, copies)
        for series in split_by_measure(kept)
        if spans_files(series) and len(series) <= MAX_MEMBERS
    ]
    return _Choices(stacks, repeated)


def _stack(
    series: Sequence[Part],
    family: Family,
    parts: Sequence[Part],
    contents: Mapping[Part, Contents],
    copies: Mapping[Part, Copy],
) -> _Choice:
    stacked = set(series)
    left_out: dict[str, list[str]] = {}
    is_all = not family.near
    for part in (part for part in parts if part not in stacked):
        copy = copies.get(part)
        if copy and copy.original in stacked:
            why = f"{copy.relation} a table in it"
            is_all &= copy.is_covered
        elif part not in contents:
            why = "a total"
        else:
            why, is_all = "may measure something else", False
        left_out.setdefault(why, []).append(f"{part.group} of {part.table.name}".removeprefix(" of "))
    if family.near:
        left_out["other columns"] = list(dict.fromkeys(table.name for table in family.near))
    if family.hidden:
        left_out["hidden"] = [table.name for table in family.hidden]
    return _Choice(list(map(parts.index, series)), left_out, is_all, list(_warnings(series, contents)))


def _warnings(series: Sequence[Part], contents: Mapping[Part, Contents]) -> Iterator[str]:
    if repeats_keys(series, contents):
        yield "Only the source says what a row is about."
    rows = [contents[part].rows for part in series]
    if sum(map(len, rows)) > len(set[int]().union(*rows)):
        yield "Some rows are in several tables."
