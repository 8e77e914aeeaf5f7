"""Find a table's real header, which may lie under a title and take several rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wsb.readers.tables import numbers
from wsb.readers.tables.cells import BLANK, DATE, NUMBER, TEXT, YEAR, Block

SAMPLE_ROWS = 60
_MOST_HEADER_ROWS = 3
_UNIT = re.compile(
    rf"[(\[（].*[)\]）]|(?:in )?(?:{numbers.CURRENCY}|{numbers.UNIT}|{numbers.ONE_LETTER_UNIT})|-+"
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Blank where the file gives no name."""
    height: int
    notes: tuple[str, ...] = ()
    groups: Sequence[str] = ()
    """For each column, what the rows above its own name say."""
    units: Sequence[str] = ()


def rows_above_header(block: Block) -> int:
    """How many of the first rows are titles or details of the export."""
    if len(block.columns) == 1:
        return 0
    block = block[:SAMPLE_ROWS]
    counts = block.counts()
    several = [int(at) for at in np.flatnonzero(counts > 1)]
    if not several:
        return len(block)
    width = np.percentile(counts[len(counts) // 2 :], 75, method="higher")
    top = next((at for at in several if not _is_detail(block, at, width)), several[0])
    if not starts_with_header(block[top:]):
        return next((at for at in several if at < top and not _is_label(block, at)), top)
    while top and _names_groups(block, top - 1):
        top -= 1
    return top


def starts_with_header(block: Block) -> bool:
    """Whether the first row is a header. It is not if it holds values like those below it."""
    first, body = block.kinds[0], block[1:SAMPLE_ROWS]
    values = first >= NUMBER
    if not values.any():
        return True
    if not len(body):
        return False
    titled = (first == TEXT) & body.value_columns()
    if titled.any() and (titled.sum() >= values.sum() or not (body.kinds[:, titled] == TEXT).any()):
        return True
    like_body = 2 * (body.kinds == first).sum(axis=0) > len(body)
    periods = np.isin(first, (YEAR, DATE)) & ~like_body
    return bool(periods[values].all()) or _counts_up(block)


def read_header(block: Block, known: bool) -> Header:
    """Read the header rows of a table. `known` means that the file marks its first row as a header."""
    block = block[:SAMPLE_ROWS]
    if not known and not starts_with_header(block):
        return Header([""] * len(block.columns), 0)
    height = 1
    while height < min(_MOST_HEADER_ROWS, len(block) - 1) and _divides_groups(block, height):
        height += 1
    paths = _paths(block[:height])
    names, note = _names(paths, block[:height])
    groups = [" ".join(path[:-1]) for path in paths]
    if height + 1 < len(block) and _gives_units(block, height):
        units = block.texts(height)
        listed = "; ".join(f"{name}: {unit}" for name, unit in zip(names, units, strict=True) if unit)
        return Header(
            names, height + 1, (note, f"Units: {listed}"), groups, [u.strip("()[]-") for u in units]
        )
    return Header(names, height, (note,), groups)


def _is_label(block: Block, at: int) -> bool:
    """Whether a row holds labels and values, such as "Company: | Acme | Year: | 2021"."""
    labels = [text.endswith((":", "：")) for text in block.texts(at) if text]
    return labels[0] and not all(labels)


def _is_detail(block: Block, at: int, width: float) -> bool:
    filled = np.flatnonzero(block.kinds[at])
    is_pair = filled.tolist() == [0, 1] and width > 2
    return is_pair or 2 * len(filled) <= width or _is_label(block, at) or _is_dated_title(block, at)


def _is_dated_title(block: Block, at: int) -> bool:
    """Whether a row is a title such as "Sales report | 2024" or "Run: today | By: Kari", above a header."""
    kinds, below = block.kinds[at], block[at + 1 :]
    if np.count_nonzero(kinds) != 2 or kinds[0] != TEXT or len(below) < 2:
        return False
    is_dated = kinds.max() >= YEAR or re.search("[:：]", block.line(at))
    over_header = (below.kinds[0] == TEXT).all() and below[1:].value_columns().any()
    return bool(is_dated and over_header and not block.spans(at))


def _names_groups(block: Block, at: int) -> bool:
    """Whether a narrow row above the header names groups of columns."""
    kinds = block.kinds[at]
    filled = np.flatnonzero(kinds)
    if block.rows[at] + 1 != block.rows[at + 1] or (kinds == NUMBER).any() or _is_label(block, at):
        return False
    if _is_dated_title(block, at):
        return False
    if len(filled) == 1:
        return bool(filled[0] > 0 and (block.spans(at) or block.kinds[at + 1, 0] == BLANK))
    if any(re.search("[:：]", text) for text in block.texts(at)):
        return False
    return bool(block.spans(at)) or filled[-1] >= len(filled) or block.kinds[at + 1, 0] == BLANK


def _counts_up(block: Block) -> bool:
    """Whether the first row numbers its columns, such as "Month | 1 | 2 | 3"."""
    texts = block.texts(0)[1:]
    if len(texts) < 3 or block.kinds[0, 0] >= NUMBER:
        return False
    return any(texts == [str(start + step) for step in range(len(texts))] for start in (0, 1))


def _divides_groups(block: Block, at: int) -> bool:
    """Whether a row tells apart columns that the row above leaves unnamed or names alike."""
    above, row = block.texts(at - 1), block.texts(at)
    shared = [
        column
        for column in range(1, len(row))
        if row[column] and any(above[:column]) and above[column] in ("", above[column - 1])
    ]
    if not shared or not starts_with_header(block[at:]):
        return False
    over_values = block[at + 1 :].value_columns()
    return bool(over_values[shared].any() or block.spans(at - 1) or block.kinds[at, 0] == BLANK)


def _gives_units(block: Block, at: int) -> bool:
    over_values = block.kinds[at][block[at + 1 :].value_columns()]
    if not over_values.any() or (block.kinds[at] >= NUMBER).any():
        return False
    is_unit = [_UNIT.fullmatch(text) is not None for text in block.texts(at) if text]
    return all(is_unit) or (TEXT in over_values and 2 * sum(is_unit) > len(is_unit))


def _paths(header: Block) -> list[list[str]]:
    """List each column's headings, from the top row down."""
    levels = [_spread(header, at) for at in range(len(header))]
    return [list(dict.fromkeys(filter(None, parts))) or [""] for parts in zip(*levels, strict=True)]


def _names(paths: list[list[str]], header: Block) -> tuple[list[str], str]:
    """Return the column names and a note. Group names become prefixes if needed, or else go in the note."""
    own = [path[-1] for path in paths]
    if len(set(own)) < len(own) or (header.kinds >= NUMBER).any():
        return [" ".join(path) for path in paths], ""
    groups: dict[str, list[str]] = {}
    for *group, name in paths:
        groups.setdefault(" ".join(group), []).append(name)
    listed = "; ".join(f"{group}: {', '.join(names)}" for group, names in groups.items() if group)
    return own, listed and f"Groups of columns: {listed}"


def _spread(header: Block, at: int) -> list[str]:
    """Repeat each group name over its merged cells or, if merges were not saved, the blanks to its right."""
    texts, spans = header.texts(at), header.spans(at)
    named_below = np.count_nonzero(header.kinds[at + 1 :], axis=0)
    group, group_end = "", -1
    for column, index in enumerate(header.columns):
        position = header.cells.positions[index]
        if texts[column]:
            group, group_end = texts[column], spans.get(position, -1)
        elif position <= group_end or (not spans and named_below[column]):
            texts[column] = group
    return texts
