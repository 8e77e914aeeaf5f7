"""Find the rows that sum up others, which a query would count twice."""

import re

import numpy as np
from numpy.typing import NDArray

from wsb.readers.tables.cells import BLANK, NUMBER, TEXT, Block
from wsb.readers.tables.columns import matches
from wsb.readers.tables.statistics import statistic_rows

_TOTAL = (
    r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|insgesamt|totale|totaal|итого"
    r"|合 *[计計]|[总小共]计|總計|汇总"
)
_SUMMARY_ALONE = rf"(?i:{_TOTAL}|average|平均值?) ?[:：]?"
_SUMMARY_IN_LABEL = (
    rf"(?i:(?:{_TOTAL})(?:[ :：(（].*)?|.*(?: (?:sub)?totals?|[合总小]计):?|all(?: .*)?|overall)"
)
_LABEL_COLUMNS = 4

Mask = NDArray[np.bool_]


def summary_rows(body: Block) -> Mask:
    """Mark the totals, and the statistics at the foot."""
    end = len(body) - statistic_rows(body)
    return np.concatenate([_total_rows(body[:end]), np.ones(len(body) - end, dtype=bool)])


def _total_rows(body: Block) -> Mask:
    """Mark the total rows: those labelled as a total that either add up or end the table.

    The row of a company named Total does neither, so it stays.
    """
    if len(body) < 2 or not (body.kinds >= NUMBER).any():
        return np.zeros(len(body), dtype=bool)
    text_cells = (body.kinds == TEXT).sum(axis=1)
    starts_with_text = body.kinds[np.arange(len(body)), (body.kinds != BLANK).argmax(axis=1)] == TEXT
    plainly_labelled = _labelled(body, _SUMMARY_ALONE) & (text_cells == 1) & starts_with_text
    closing = np.logical_and.accumulate(plainly_labelled[::-1])[::-1]
    candidates = _labelled(body, _SUMMARY_IN_LABEL) | closing
    candidates[-1] |= len(body) > 3 and not text_cells[-1] and body.kinds[-1, 0] == BLANK
    if candidates.all():
        return ~candidates
    if (candidates == closing).all():
        return closing
    return np.asarray(closing | _adding_up(body, candidates))


def is_total_label(text: str) -> bool:
    return re.fullmatch(_SUMMARY_ALONE, text) is not None


def _labelled(body: Block, pattern: str) -> Mask:
    """Mark the rows that match `pattern` in one of the first text columns."""
    found = np.zeros(len(body), dtype=bool)
    with_text = np.flatnonzero((body.kinds == TEXT).any(axis=0))
    for column in with_text[:_LABEL_COLUMNS].tolist():
        found |= matches(body.column(column), pattern).fill_null(False).to_numpy(False)
    return found


def _adding_up(body: Block, candidates: Mask) -> Mask:
    """Mark the candidates that, in most columns, hold the sum of all rows or of those since the last one."""
    amounts = np.flatnonzero(body.value_columns()[1:]) + 1  # Row numbers add up too: 1 and 2 make 3.
    at = np.flatnonzero(candidates)
    terms = np.diff(at, prepend=-1) - 1
    agreeing, filled = np.zeros(len(at)), np.zeros(len(at))
    for values in map(np.nan_to_num, body.numbers(amounts)):
        running = np.cumsum(np.where(candidates, 0, values))
        stated, since_last = values[at], np.diff(running[at], prepend=0)
        agrees = (_close(stated, since_last) & (terms > 0)) | _close(stated, running[-1])
        agreeing += (agrees | _close(stated, running[at])) & (stated != 0)
        filled += stated != 0
    adding_up = np.zeros(len(body), dtype=bool)
    adding_up[at] = (agreeing > 0) & (2 * agreeing >= filled)
    # In a long list, a few rows with such a label add up by chance.
    return adding_up if 4 * adding_up.sum() >= len(at) else np.zeros_like(adding_up)


def _close(stated: np.ndarray, summed: np.ndarray) -> Mask:
    return np.asarray(np.isclose(stated, summed, rtol=1e-4))
