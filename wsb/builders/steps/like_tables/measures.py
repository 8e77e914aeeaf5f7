"""Tell apart like tables that measure different things, such as fires and the acres that they burned."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath

from wsb.builders.steps.like_tables.contents import Contents
from wsb.builders.steps.like_tables.labels import read_label
from wsb.builders.steps.like_tables.parts import Part
from wsb.surface.search.words import singular_words

MAX_SCALE_GAP = 20  # between the typical amounts of two tables that have the same keys

_MEASURES = singular_words(
    "count number total average mean median percent percentage pct rate ratio share capita index "
    "thousands millions billions usd eur gbp dollars euros acres hectares kg tonnes tons litres gallons "
    "miles km hours minutes kwh weight volume quantity price cost revenue income expense profit tax "
    "returns refunds imports budget actual forecast target"
)
_SAYS_NO_MEASURE = re.compile(r"value|amount|total|annual|figure")

Series = list[Part]


def split_by_measure(contents: Mapping[Part, Contents]) -> list[Series]:
    found = [list(contents)]
    with_units = sorted({key for part in contents for key, column in part.columns.items() if column.unit})
    units: list[Callable[[Part], Hashable]] = [partial(_unit, key) for key in with_units]
    for evidence in (*units, _measure_in_name, _measure_in_title):
        found = [series for parts in found for series in _split(parts, evidence)]
    found = [series for parts in found for series in _split_by_folder(parts)]
    return [series for parts in found for series in _split_in_doubt(parts, contents)]


def repeats_keys(parts: Sequence[Part], contents: Mapping[Part, Contents]) -> bool:
    """Whether tables on different subjects give amounts for the same things, so only the file tells which."""
    keys = [
        set[int]().union(*(contents[part].keys for part in series if contents[part].scale))
        for series in _by_subject(parts)
    ]
    counts = Counter(key for held in keys for key in held)
    return 2 * sum(2 * sum(counts[key] > 1 for key in held) > len(held) for held in keys) >= len(keys)


def _split(parts: Iterable[Part], evidence: Callable[[Part], Hashable]) -> list[Series]:
    """Group by `evidence`. Parts that give None go with the others, if those agree."""
    groups: dict[Hashable, Series] = defaultdict(list)
    parts = list(parts)
    for part in parts:
        groups[evidence(part)].append(part)
    return [parts] if len(groups.keys() - {None}) < 2 else list(groups.values())


def _unit(key: str, part: Part) -> Hashable:
    return (part.columns[key].unit or None) if key in part.columns else None


def _measure_in_name(part: Part) -> Hashable:
    return part.label.subject & _MEASURES if part.label.subject else None


def _measure_in_title(part: Part) -> Hashable:
    return frozenset(singular_words(part.table.title)) & _MEASURES if part.table.title else None


def _split_by_folder(parts: Series) -> list[Series]:
    """Split by folder when the folders repeat the same file names, as `sales/` and `stock/` may."""
    folders = _split(parts, lambda part: read_label(str(PurePosixPath(part.table.file).parent)).subject)
    names = [{PurePosixPath(part.table.file).name for part in held} for held in folders]
    return folders if len(set.intersection(*names)) > 1 else [parts]


def _by_subject(parts: Iterable[Part]) -> list[Series]:
    return _split(parts, lambda part: part.label.subject | read_label(part.table.title).subject or None)


def _split_in_doubt(parts: Series, contents: Mapping[Part, Contents]) -> list[Series]:
    """Split where the subjects may be measures or places. Many of one scale are taken for places."""
    subjects = _by_subject(parts)
    if len(subjects) < 2 or not repeats_keys(parts, contents):
        return [parts]
    scales = sorted(filter(None, (max(contents[part].scale for part in series) for series in subjects)))
    is_apart = any(larger > MAX_SCALE_GAP * smaller for smaller, larger in pairwise(scales))
    if len(subjects) > 2:
        return subjects if is_apart and not _header_names_measure(parts[0]) else [parts]
    titles = {read_label(part.table.title).subject for part in parts if part.table.title}
    return subjects if is_apart or len(titles) > 1 or not _header_names_measure(parts[0]) else [parts]


def _header_names_measure(part: Part) -> bool:
    """Whether a column of numbers has a name that says more than a period or "value"."""
    numbers = [key for key, column in part.columns.items() if column.kind in ("integer", "number")]
    words = {word for key in numbers for word in read_label(part.name_of(key)).subject}
    return not all(map(_SAYS_NO_MEASURE.fullmatch, words))
