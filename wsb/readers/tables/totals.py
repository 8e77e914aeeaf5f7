"""Find the totals, subtotals and averages among a table's rows, which a query would count twice."""

import re

import numpy as np
from numpy.typing import NDArray

from wsb.readers.tables.amounts import amounts_in
from wsb.readers.tables.cells import BLANK, NUMBER, TEXT, Block
from wsb.readers.tables.footnote_marks import without_mark
from wsb.readers.tables.shapes import map_shapes
from wsb.readers.tables.statistics import statistic_rows
from wsb.readers.tables.summary_words import ALSO_NAMES, AVERAGE, TOTAL

# What a row's label says, as bits. It is alone if the label has no other word.
_NO_SUMMARY, _SAYS_TOTAL, _SAYS_AVERAGE, _ALONE = 0, 1, 2, 4
_LABELS_ALONE = dict.fromkeys(TOTAL, _SAYS_TOTAL) | dict.fromkeys(
    ("average", "平均", "平均值"), _SAYS_AVERAGE
)
_FIRST_WORDS_OF_TOTALS = TOTAL | {"all", "overall"}
_LAST_WORDS_OF_TOTALS = TOTAL | {"ergebnis", "итог"}
_AVERAGES = AVERAGE - ALSO_NAMES
_STARTS = {word[:3] for word in _FIRST_WORDS_OF_TOTALS | _AVERAGES}
_ENDS = {word[-3:] for word in _LAST_WORDS_OF_TOTALS | _AVERAGES}
_WORD = re.compile(r"[^\s:：(（,]+")
_LABEL_COLUMNS = 4

Mask = NDArray[np.bool_]


@np.errstate(over="ignore", invalid="ignore")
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
    labels = _labels(body)
    plainly_labelled = (labels >= _ALONE) & (text_cells == 1) & starts_with_text
    closing = np.logical_and.accumulate(plainly_labelled[::-1])[::-1]
    candidates = labels > _NO_SUMMARY
    candidates[-1] |= len(body) > 3 and not text_cells[-1] and body.kinds[-1, 0] == BLANK
    if candidates.all():
        return ~candidates
    if (candidates == closing).all():
        return np.asarray(closing)
    return np.asarray(closing | _adding_up(body, candidates, labels))


def is_total_label(text: str) -> bool:
    return _label(text) >= _ALONE


def _labels(body: Block) -> NDArray[np.int8]:
    """Classify each row by the first text columns."""
    found = np.zeros(len(body), dtype=np.int8)
    with_text = np.flatnonzero((body.kinds == TEXT).any(axis=0))
    for column in with_text[:_LABEL_COLUMNS].tolist():
        found |= map_shapes(body.column(column), _label, np.int8)
    return found


def _label(text: str) -> int:
    text = without_mark(text).lower().rstrip(" :：)）")
    if text[:3] not in _STARTS and text[-3:] not in _ENDS and text.isascii():  # most labels, and quickly
        return _NO_SUMMARY
    words = _WORD.findall(text)
    if not words:
        return _NO_SUMMARY
    if len(words) < 3 and (says := _LABELS_ALONE.get(" ".join(words)) or _LABELS_ALONE.get("".join(words))):
        return says | _ALONE
    first, last = words[0], words[-1]
    # Chinese, Japanese and Korean put no space before their two characters.
    if first in _FIRST_WORDS_OF_TOTALS or last in _LAST_WORDS_OF_TOTALS or last[-2:] in TOTAL:
        return _SAYS_TOTAL
    if " ".join(words[:2]) in TOTAL:
        return _SAYS_TOTAL
    return _SAYS_AVERAGE if first in _AVERAGES or last in _AVERAGES else _NO_SUMMARY


def _adding_up(body: Block, candidates: Mask, labels: NDArray[np.int8]) -> Mask:
    """Mark the candidates that, in most columns, hold the sum of all rows or of those since the last one."""
    columns = np.flatnonzero(body.value_columns()[1:]) + 1  # Row numbers add up too: 1 and 2 make 3.
    at = np.flatnonzero(candidates)
    has_terms = np.diff(at, prepend=-1) > 1
    may_be_average = (labels[at] & _SAYS_AVERAGE) > 0
    is_total = labels[at] != _SAYS_AVERAGE
    # An average right under a total describes the same rows.
    group = np.maximum.accumulate(np.where(has_terms, np.arange(len(at)), 0))
    agreeing, filled = np.zeros(len(at)), np.zeros(len(at))
    for column in columns.tolist():
        values = amounts_in(body, column)
        is_known = np.isfinite(values)
        is_term = is_known & ~candidates
        running, counted = np.where(is_term, values, 0).cumsum(), is_term.cumsum()
        stated, since_last = np.where(is_known, values, 0)[at], _steps(running[at])
        sums = np.array([since_last, running[at], np.full(len(at), running[-1])])
        agrees = is_total & (abs(stated - sums) <= 1e-4 * abs(sums)).any(axis=0)
        if may_be_average.any():
            terms = _steps(counted[at])[group]
            means = since_last[group] / np.maximum(terms, 1)
            agrees |= may_be_average & (terms > 1) & _rounds_to(means, stated)
            if at[0] == 0 and may_be_average[0] and counted[-1] > 2:  # An average of all may head the table.
                agrees[0] |= _rounds_to(running[-1:] / counted[-1], stated[:1])[0]
        agreeing += agrees & (stated != 0)
        filled += stated != 0
    adding_up = np.zeros(len(body), dtype=bool)
    adding_up[at] = (agreeing > 0) & (2 * agreeing >= filled)
    # In a long list, a few rows with such a label add up by chance.
    for alike in (at[is_total], at[~is_total]):
        adding_up[alike] &= 4 * adding_up[alike].sum() >= len(alike)
    return adding_up


def _steps(running: np.ndarray) -> np.ndarray:
    return np.asarray(running - np.concatenate([[0], running[:-1]]))


def _rounds_to(exact: np.ndarray, stated: np.ndarray) -> Mask:
    return np.asarray(
        np.any([abs(exact.round(digits) - stated) < 1e-6 for digits in (0, 1, 2, 3, 6)], axis=0)
    )
