"""Cut a sheet into its tables and the text around them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wsb.readers.tables.cells import BLANK, DATE, NUMBER, TEXT, Block
from wsb.readers.tables.headers import SAMPLE_ROWS, rows_above_header, starts_with_header
from wsb.readers.tables.totals import is_total_label

_NOTE = re.compile(
    r"[*†‡#※]|```|\(?\d\) |\[\d\]|(?:data )?(?:sources?|notes?|units?|quelle)\b"
    r"|(?:generated|exported|printed|prepared|checked|approved|updated)(?::| (?:by|on|at|from)\b)"
    r"|(?:注|备注|说明|来源|数据来源|单位|制表人?)\s*\d?[:：]|\(\d+ rows?\b",
    re.IGNORECASE,
)


class Region(NamedTuple):
    block: Block
    is_table: bool


def regions(block: Block) -> Iterator[Region]:
    """Yield the tables and text of a block from top to bottom, and side-by-side tables from left to right."""
    parts = _side_by_side(block)
    if len(parts) > 1:
        for part in parts:
            yield from regions(part)
        return
    for region in _stacked(block):
        if region.is_table and 0 < len(region.block) < len(block):
            yield from regions(region.block.trimmed())
        elif len(region.block):
            yield region


def reads_as_note(line: str) -> bool:
    is_sentence = line.endswith((".", "。")) and len(line) > 30
    return bool(_NOTE.match(line)) or is_sentence or len(line) > 120


def _side_by_side(block: Block) -> list[Block]:
    """Split at the blank columns that separate two tables, but not at spacing within one."""
    positions = np.array(block.cells.positions)[block.columns]
    edges = [0, *(np.flatnonzero(np.diff(positions) > 1) + 1), len(positions)]
    starts = [0]
    for start, end in pairwise(edges[1:]):
        if _are_separate_tables(block.kinds[:, starts[-1] : start], block.kinds[:, start:end]):
            starts.append(start)
    if len(starts) == 1:
        return [block]
    return [block.trimmed(slice(start, end)) for start, end in pairwise([*starts, len(positions)])]


def _are_separate_tables(left: np.ndarray, right: np.ndarray) -> bool:
    left_rows, right_rows = left.any(axis=1), right.any(axis=1)
    if 2 * (left_rows & right_rows).sum() <= (left_rows | right_rows).sum():
        return True
    if left.shape[1] == 1 or right.shape[1] == 1:
        return False
    has_own_labels = 2 * np.isin(right[:, 0], (TEXT, DATE)).sum() > right_rows.sum()
    both_have_amounts = (left[:, 1:] == NUMBER).any() and (right == NUMBER).any()
    end_apart = np.flatnonzero(left_rows)[-1] != np.flatnonzero(right_rows)[-1]
    return bool(has_own_labels and (both_have_amounts or end_apart))


def _stacked(block: Block) -> Iterator[Region]:
    start = end = 0  # The rows of the table that is being gathered.
    for band_start, band_end in _bands(block):
        top = band_start + rows_above_header(block[band_start:band_end])
        if top == band_end:
            continue
        if start == end or not _continues(block[start:end], block[top:band_end], captioned=top > end):
            end = _without_footnotes(block, start, end)
            yield Region(block[start:end], is_table=True)
            yield Region(block[end:top], is_table=False)
            start = top
        end = band_end
    end = _without_footnotes(block, start, end)
    yield Region(block[start:end], is_table=True)
    yield Region(block[end:], is_table=False)


def _bands(block: Block) -> Iterator[tuple[int, int]]:
    """Split into runs of rows: at blank rows, and where a caption and a new header directly follow data."""
    steps = np.diff(block.rows)
    double_spaced = len(steps) > 5 and np.mean(steps > 1) > 0.9
    starts = np.flatnonzero(steps > (2 if double_spaced else 1)) + 1
    has_values = block.kinds.max(axis=1) >= NUMBER
    counts = block.counts()
    captions = has_values[:-3] & (counts[1:-2] == 1) & ~has_values[1:-2] & ~has_values[2:-1] & has_values[3:]
    new_tables = [
        at + 1 for at in np.flatnonzero(captions).tolist() if _is_header_over_row(block[at + 2 : at + 4])
    ]
    return pairwise(sorted({0, *starts.tolist(), *new_tables, len(block)}))


def _is_header_over_row(pair: Block) -> bool:
    return bool(pair.counts()[0] > 1 and (pair.kinds[0][pair.kinds[1] != BLANK] == TEXT).all())


def _continues(table: Block, band: Block, captioned: bool) -> bool:
    """Whether rows after a gap are more of the table above."""
    gap = band.rows[0] - table.rows[-1] - 1
    table, band = table[:SAMPLE_ROWS], band[:SAMPLE_ROWS]
    if table.texts(0) == band.texts(0):
        return not captioned
    table_columns, band_columns = table.kinds.any(axis=0), band.kinds.any(axis=0)
    if (band_columns & ~table_columns).any():
        return False
    if len(table) == 1:
        is_header_alone = table.counts()[0] > 1 and starts_with_header(table)
        return bool(is_header_alone and (not starts_with_header(band) or not band.value_columns().any()))
    held_values = table[1:].value_columns()
    if (held_values & (band.kinds == TEXT).any(axis=0) & ~(band.kinds >= NUMBER).any(axis=0)).any():
        return False
    if band[1:].value_columns().any():
        return not starts_with_header(band) or not band.kinds[0][band[1:].value_columns()].any()
    if held_values.any() and band.value_columns().any():
        return True
    same_shape = (band_columns == table_columns).all() or len(band) == 1
    return bool(same_shape and not captioned and gap == 1)


def _without_footnotes(block: Block, start: int, end: int) -> int:
    """Return where the table ends, leaving out the notes under its last row."""
    table = block[start:end]
    is_list = not (table.counts() > 1).any()
    has_values = (table.kinds >= NUMBER).any()
    first = end
    while first > max(start + 1, end - SAMPLE_ROWS) and _may_be_footnote(block, first - 1, has_values):
        first -= 1
    for at in range(first, end):
        line, is_lone = block.line(at), np.count_nonzero(block.kinds[at]) == 1
        if is_list:  # In a single column, only a blank row tells a note from a value.
            if block.rows[at] > block.rows[at - 1] + 1 and reads_as_note(line):
                return at
        elif _NOTE.match(line) or (is_lone and (reads_as_note(line) or _is_total(block, at - 1))):
            return at
    return end


def _may_be_footnote(block: Block, at: int, table_has_values: np.bool_) -> bool:
    kinds = block.kinds[at]
    is_signature = table_has_values and kinds.max() == TEXT and re.search("[:：]", block.line(at))
    return bool(np.count_nonzero(kinds) == 1 or is_signature)


def _is_total(block: Block, at: int) -> bool:
    return is_total_label(block.line(at).partition(" | ")[0])
