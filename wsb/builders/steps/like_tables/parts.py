"""The parts that a view stacks: whole tables, or one group of a table's columns each."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from wsb.builders.steps.columns import ColumnProfile, ColumnType
from wsb.builders.steps.database import StoredTable
from wsb.builders.steps.like_tables.labels import Label, place_label
from wsb.readers.tables.missing import ANY_MARK
from wsb.surface.engines.statements import quoted

_YEAR = re.compile(r"(?<![^\W_])\(?(?:FY ?)?(?:19|20)\d\d(?:[-/]\d\d(?:\d\d)?)?\)?(?![^\W_])")


@dataclass(frozen=True, eq=False)
class Part:
    table: StoredTable
    columns: Mapping[str, ColumnProfile]
    """By `column_key` of the name that each has in a view."""
    group: str = ""
    names: Mapping[str, str] | None = None
    """The names of the group's own columns, without the group's."""

    @cached_property
    def label(self) -> Label:
        return place_label(self.table)

    @property
    def identity(self) -> tuple[object, ...]:
        return *self.table.identity, self.group, list(self.columns)

    def name_of(self, key: str) -> str:
        return (self.names or {}).get(key, self.columns[key].name)

    def selected(self, key: str, kind: str) -> str:
        """Give the SQL for a column as `kind`. A blank one is NULL, or it would turn numbers into text."""
        column = self.columns.get(key)
        if column is None or column.is_blank or (kind != "text" and _holds_only_marks(column)):
            return "NULL"
        return quoted(column.name) + ("::VARCHAR" if kind == "text" != column.kind else "")


def column_key(name: str) -> str:
    return re.sub(r"[\s_]+", "", name.lower())


def whole(table: StoredTable) -> Part:
    columns = {column_key(column.name): column for column in table.columns}
    if len(columns) < len(table.columns):
        columns = {column.name.lower(): column for column in table.columns}
    return Part(table, columns)


def by_group(table: StoredTable) -> list[Part]:
    """Cut a table into a part for each of its like groups of columns. Each part has the other columns too."""
    groups = _like_groups(_header_groups(table)) or _like_groups(_year_groups(table))
    grouped = {column.name for members in groups.values() for column in members.values()}
    others = whole(replace(table, columns=tuple(c for c in table.columns if c.name not in grouped))).columns
    parts = [
        Part(
            table,
            {**others, **{column_key(name): column for name, column in members.items()}},
            group,
            {column_key(name): name for name in members},
        )
        for group, members in groups.items()
    ]
    is_sound = all(len(part.columns) == len(others) + len(groups[part.group]) for part in parts)
    return parts if parts and is_sound else [whole(table)]


def shared_kinds(parts: Sequence[Part]) -> dict[str, ColumnType]:
    """Give each column the type that it has in a view. Unlike types, such as dates and years, become text."""
    found: dict[str, set[ColumnType]] = defaultdict(set)
    for part in parts:
        for key, column in part.columns.items():
            found[key] |= set() if column.is_blank or _holds_only_marks(column) else {column.kind}
    return {
        key: "number" if kinds == {"integer", "number"} else kinds.pop() if len(kinds) == 1 else "text"
        for key, kinds in found.items()
    }


def _holds_only_marks(column: ColumnProfile) -> bool:
    return bool(column.values) and all(re.fullmatch(ANY_MARK, value) for value in column.values)


_Groups = dict[str, dict[str, ColumnProfile]]


def _header_groups(table: StoredTable) -> _Groups:
    groups: _Groups = defaultdict(dict)
    for column in table.columns:
        if column.group:
            groups[column.group][column.name.removeprefix(f"{column.group} ")] = column
    return groups


def _year_groups(table: StoredTable) -> _Groups:
    """Group columns such as "Sales 2024" and "Costs 2024" by their year."""
    groups: _Groups = defaultdict(dict)
    for column in table.columns:
        if (year := _YEAR.search(column.name)) and (name := _YEAR.sub("", column.name).strip(" _,-")):
            groups[year[0].strip("()")][name] = column
    return groups


def _like_groups(groups: _Groups) -> _Groups:
    """Keep the groups that repeat one set of names, or the only group."""
    names = {group: frozenset(map(column_key, members)) for group, members in groups.items()}
    for commonest, count in Counter(names.values()).most_common(1):
        if count > 1 or len(groups) == 1:
            return {group: members for group, members in groups.items() if names[group] == commonest}
    return {}
