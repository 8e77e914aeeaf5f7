"""Find the parts whose rows another part has too, which a view would count twice."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from wsb.builders.steps.like_tables.contents import Contents
from wsb.builders.steps.like_tables.parts import Part

MIN_CONTAINED_ROWS = 3  # fewer rows may be in another table by chance
MIN_OVERLAPPING_ROWS = 5


class Copy(NamedTuple):
    original: Part
    relation: str
    """Goes before the original's name, as in "a copy of"."""
    is_covered: bool
    """Whether the original has every one of its rows."""


def find_copies(contents: Mapping[Part, Contents]) -> dict[Part, Copy]:
    copies = _other_versions(contents)
    return copies | _overlapping({part: held for part, held in contents.items() if part not in copies})


def _preference(part: Part) -> tuple[object, ...]:
    return part.label.version, part.table.rows, len(part.columns), part.label.period, -len(part.table.file)


def _other_versions(contents: Mapping[Part, Contents]) -> dict[Part, Copy]:
    """Of files that differ in name only by format or by a word such as "final", keep the latest."""
    latest: dict[tuple[object, ...], Part] = {}
    copies = {}
    for part in sorted(contents, key=_preference, reverse=True):
        kept = latest.setdefault((part.label.unversioned, part.group), part)
        own, other = contents[part], contents[kept]
        is_elsewhere = (part.table.file, part.table.sheet) != (kept.table.file, kept.table.sheet)
        if is_elsewhere and 2 * len(own.keys & other.keys) > len(own.keys):
            is_same = own.rows == other.rows
            copies[part] = Copy(kept, "a copy of" if is_same else "another version of", is_same)
    return copies


def _overlapping(contents: Mapping[Part, Contents]) -> dict[Part, Copy]:
    """Going from the largest part down, leave out each whose rows are mostly in one that was kept."""
    owners: dict[int, Part] = {}
    copies: dict[Part, Copy] = {}
    containers: set[Part] = set()
    for part in sorted(contents, key=lambda part: (part.table.rows, _preference(part)), reverse=True):
        rows = contents[part].rows
        for owner, shared in Counter(owners[row] for row in rows if row in owners).most_common(1):
            is_covered, is_same = shared == len(rows), rows == contents[owner].rows
            enough = 1 if owner in containers else 2 if is_same else MIN_CONTAINED_ROWS
            overlaps = shared >= enough if is_covered else shared >= MIN_OVERLAPPING_ROWS
            if overlaps and 2 * shared > len(rows) and not _recurs(part, owner, contents[part]):
                relation = "a copy of" if is_same else "part of" if is_covered else "mostly in"
                copies[part] = Copy(owner, relation, is_covered)
                containers.update([] if is_same else [owner])
        if part not in copies:
            owners.update({row: part for row in rows if row not in owners})
    return copies


def _recurs(part: Part, other: Part, contents: Contents) -> bool:
    """Whether equal rows are two facts, as the same rent in the files of two months is."""
    return part.label.is_other_period(other.label) and not contents.is_dated and not part.group
