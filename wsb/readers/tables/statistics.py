"""Find the rows of statistics, such as Mean, Max and Min, at the foot of a table."""

import re
from collections.abc import Callable

import numpy as np

from wsb.readers.tables.cells import BLANK, TEXT, Block

_Statistic = Callable[[np.ndarray], float]
_STATISTICS: dict[str, _Statistic] = {
    r"mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|平均值?": np.mean,
    r"median|中位数": np.median,
    r"max|maximum|highest|最大值?": np.max,
    r"min|minimum|lowest|最小值?": np.min,
    r"sd|std?\.? ?dev|std|standard deviation|标准差": lambda values: float(np.std(values, ddof=1)),
    r"count|n": len,
    r"range": np.ptp,
    r"sum|totals?": np.sum,
}
_LABELS = {
    re.compile(rf"(?:.+ )?(?:{words})\.?(?: .+)? ?[:：]?", re.IGNORECASE): statistic
    for words, statistic in _STATISTICS.items()
}
_ALSO_NAMES = ("max", "min", "sd", "n", "range", "count")
_MOST_ROWS = 12
_LONGEST_LABEL = 50


def statistic_rows(body: Block) -> int:
    """Count the last rows that describe the others: those from the first whose numbers bear out its label."""
    labels: list[str] = []
    for at in range(1, min(_MOST_ROWS, len(body) - 2) + 1):
        if (label := _label(body, -at)) is None:
            break
        labels.append(label)
    if not any(labels):
        return 0
    labels.reverse()
    columns = body.numbers(np.flatnonzero(body.value_columns()))
    for at, label in enumerate(labels):
        rows = len(labels) - at
        if (
            not label or _statistic(label) is np.sum
        ):  # A total has its own rules, since it may be one of several.
            continue
        agreeing = [
            _bears_out(label, column[-rows], above)
            for column in columns
            if len(above := column[:-rows][~np.isnan(column[:-rows])]) > 1 and not np.isnan(column[-rows])
        ]
        # A person named Max may tie with the best in one column.
        is_alone = not any(_statistic(later) is not np.sum for later in labels[at + 1 :] if later)
        needed = 2 if is_alone and label.lower() in _ALSO_NAMES else 1
        if sum(agreeing) >= max(needed, len(agreeing) / 2):
            return rows
    return 0


def _label(body: Block, at: int) -> str | None:
    """Return a row's only text, if that names a statistic; "" if it has no label, and None if it is data."""
    texts = [text for text, kind in zip(body.texts(at), body.kinds[at], strict=True) if kind == TEXT]
    if not texts:
        return "" if body.kinds[at, 0] == BLANK else None
    is_only = len(texts[0]) < _LONGEST_LABEL and all(len(text) == 1 for text in texts[1:])  # such as M
    return texts[0] if is_only and any(label.fullmatch(texts[0]) for label in _LABELS) else None


def _statistic(label: str) -> _Statistic:
    return next(statistic for pattern, statistic in _LABELS.items() if pattern.fullmatch(label))


def _bears_out(label: str, stated: float, above: np.ndarray) -> bool:
    statistic = _statistic(label)
    if statistic in (np.mean, np.median) and " " not in label:
        return bool(above.min() <= stated <= above.max())  # It may be weighted, or cover other rows.
    decimals = len(np.format_float_positional(stated).partition(".")[2])
    return bool(np.isclose(stated, statistic(above), rtol=1e-9, atol=0.5 * 10.0**-decimals))
