"""Gather tables into families by their headers alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from wsb.builders.steps.database import StoredTable
from wsb.builders.steps.like_tables.parts import Part, by_group, whole
from wsb.surface.search.words import singular_words

MIN_TELLING_COLUMNS = 5  # so many shared names mark a kind of table, whatever its file is called
MAX_HEADERS_PER_COLUMN = 200  # a name in more headers, such as "date", does not make two of them alike


@dataclass(eq=False)
class Family:
    header: frozenset[str]
    parts: list[Part] = field(default_factory=list)
    near: list[StoredTable] = field(default_factory=list)
    """Tables whose columns are similar, but too different to stack."""
    hidden: list[StoredTable] = field(default_factory=list)
    """Tables with the same columns on hidden sheets, which often hold old or working figures."""

    @property
    def tables(self) -> list[StoredTable]:
        return list({part.table.name: part.table for part in self.parts}.values())

    @property
    def subjects(self) -> set[frozenset[str]]:
        return {part.label.subject for part in self.parts}


def find_families(tables: Iterable[StoredTable]) -> list[Family]:
    """Find the tables with the same columns, but for their order, spelling, groups, and one more or less."""
    by_header: dict[object, Family] = {}
    hidden: dict[object, list[StoredTable]] = defaultdict(list)
    for table in tables:
        # Nested columns are left out, since two of the same name may have no common type.
        if len(table.columns) > 1 and all(column.kind != "nested" for column in table.columns):
            parts = by_group(table)
            header = frozenset(parts[0].columns)
            shape = header, _unnamed_shape(parts[0])
            if table.hidden:
                hidden[shape].append(table)
            else:
                by_header.setdefault(shape, Family(header, hidden=hidden[shape])).parts += parts
    named = [family for family in by_header.values() if not _unnamed_shape(family.parts[0])]
    similar = list(_similar_pairs(named))
    homes = {family: family for family in by_header.values()}
    for family, other in similar:
        if homes[family] is family and homes[other] is other and _may_absorb(family, other):
            homes[other] = family
    for family in by_header.values():
        while homes[homes[family]] is not homes[family]:
            homes[family] = homes[homes[family]]
    for family, other in similar:
        if homes[family] is not homes[other]:
            homes[family].near += other.tables
    for family, home in homes.items():
        if home is not family:
            home.parts += family.parts
            home.hidden += family.hidden
    return [family for family, home in homes.items() if home is family and spans_files(family.parts)]


def spans_files(parts: Sequence[Part]) -> bool:
    return len({(part.table.file, part.table.sheet) for part in parts}) > 1


def whole_if_alike(parts: Sequence[Part]) -> list[Part]:
    """Keep tables whole if they have the same groups, since then their columns stack as they are."""
    tables = [whole(table) for table in Family(frozenset(), list(parts)).tables]
    groups = {tuple(sorted((key, column.group) for key, column in part.columns.items())) for part in tables}
    return tables if len(groups) == 1 else list(parts)


def _unnamed_shape(part: Part) -> object:
    """Tell apart tables with no header, by their types and the names of their files."""
    if all(re.fullmatch(r"column\d+", key) for key in part.columns):
        return part.label.subject, tuple(column.kind == "text" for column in part.columns.values())
    return None


def _similar_pairs(families: Sequence[Family]) -> Iterator[tuple[Family, Family]]:
    """Pair families that share most of their columns. Those with the most tables come first."""
    having: dict[str, list[int]] = defaultdict(list)
    for number, family in enumerate(families):
        for key in family.header:
            having[key].append(number)
    subjects = {family: family.subjects for family in families}
    for family in sorted(families, key=lambda family: -len(family.parts)):
        lists = (having[key] for key in family.header if len(having[key]) <= MAX_HEADERS_PER_COLUMN)
        for number in sorted(set[int]().union(*lists)):
            other = families[number]
            shared, widest = len(family.header & other.header), max(len(family.header), len(other.header))
            is_namesake = not subjects[family].isdisjoint(subjects[other])
            is_close = 2 * shared >= widest if is_namesake else shared >= max(3, 0.75 * widest)
            if is_close and other is not family:
                yield family, other


def _may_absorb(family: Family, other: Family) -> bool:
    """Whether two headers differ by one column that does not make the rows another kind of thing."""
    extra = family.header ^ other.header
    if len(extra) != 1:
        return False
    wide = max(family, other, key=lambda each: len(each.header))
    if not family.subjects.isdisjoint(other.subjects):
        return spans_files([family.parts[0], other.parts[0]])
    # "Sales by county" divides the rows of "Sales by state", and would count them twice.
    is_breakdown = singular_words(wide.parts[0].name_of(min(extra))) & wide.parts[0].label.subject
    return len(wide.header) > MIN_TELLING_COLUMNS and not is_breakdown
