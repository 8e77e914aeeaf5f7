"""Find the rows of statistics, such as Mean, Max and Min, at the foot of a table."""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from wsb.readers.tables import summary_words
from wsb.readers.tables.amounts import amounts_in
from wsb.readers.tables.cells import BLANK, NUMBER, TEXT, Block
from wsb.readers.tables.footnote_marks import without_mark

_Statistic = Callable[[np.ndarray], float]
_STATISTICS: dict[frozenset[str], _Statistic] = {
    summary_words.AVERAGE: np.mean,
    summary_words.MEDIAN: np.median,
    summary_words.HIGHEST: np.max,
    summary_words.LOWEST: np.min,
    summary_words.DEVIATION: lambda values: float(np.std(values, ddof=1)),
    summary_words.COUNT: len,
    summary_words.RANGE: np.ptp,
    summary_words.TOTAL: np.sum,
}
_WORD = re.compile(r"[^\s.:：(（)）]+")
_MOST_ROWS = 12
_LONGEST_LABEL = 50


def statistic_rows(body: Block) -> int:
    """Count the last rows that describe the others: those from the first whose numbers bear out its label."""
    labels: list[str] = []
    # The last rows may have remarks among their values, so their text does not count.
    texts_above = (body.kinds[: max(2, len(body) - _MOST_ROWS)] == TEXT).sum(axis=0)
    holds_values = (body.kinds >= NUMBER).sum(axis=0) > texts_above
    for at in range(1, min(_MOST_ROWS, len(body) - 2) + 1):
        if (label := _label(body, -at, holds_values)) is None:
            break
        labels.append(label)
    if all(_statistic(label) in (None, np.sum) for label in labels):
        return 0
    labels.reverse()
    columns = [amounts_in(body, column) for column in np.flatnonzero(holds_values).tolist()]
    for at, label in enumerate(labels):
        rows = len(labels) - at
        statistic = _statistic(label)
        if statistic is None or statistic is np.sum:  # A total has its own rules: it may be one of several.
            continue
        agreeing = [
            _bears_out(label, statistic, column[-rows], above)
            for column in columns
            if len(above := column[:-rows][np.isfinite(column[:-rows])]) > 1 and np.isfinite(column[-rows])
        ]
        # A person named Max may tie with the best in one column.
        is_alone = not any(_statistic(later) is not np.sum for later in labels[at + 1 :] if later)
        needed = 2 if is_alone and label in summary_words.ALSO_NAMES else 1
        if sum(agreeing) >= max(needed, len(agreeing) / 2):
            return rows
    return 0


def _label(body: Block, at: int, holds_values: np.ndarray) -> str | None:
    """Return a row's label, if that names a statistic; "" if it says nothing, and None if the row is data."""
    with_text = np.flatnonzero(body.kinds[at] == TEXT).tolist()
    if not with_text:
        return "" if body.kinds[at, 0] == BLANK else None
    texts = body.texts(at)
    first, *others = with_text
    # Among values, the row may have a remark, such as "6.5 (in May)".
    if len(texts[first]) >= _LONGEST_LABEL or not all(holds_values[c] or len(texts[c]) == 1 for c in others):
        return None
    label = " ".join(_WORD.findall(without_mark(texts[first]).lower()))
    if _statistic(label):
        return label
    return "" if first == 0 and holds_values[0] else None  # Under weeks or years, no label is data.


def _statistic(label: str) -> _Statistic | None:
    words = label.split()
    phrases = {*words, *map(" ".join, pairwise(words))}
    return next((statistic for names, statistic in _STATISTICS.items() if phrases & names), None)


def _bears_out(label: str, statistic: _Statistic, stated: float, above: np.ndarray) -> bool:
    if statistic in (np.mean, np.median) and " " not in label and label not in summary_words.ALSO_NAMES:
        return bool(above.min() <= stated <= above.max())  # It may be weighted, or cover other rows.
    decimals = len(np.format_float_positional(stated).partition(".")[2])
    return bool(np.isclose(stated, statistic(above), rtol=1e-9, atol=0.5 * 10.0**-decimals))
