"""Read the numbers of a table before it is typed, to see whether a row sums up the others."""

import re

import numpy as np
from numpy.typing import NDArray

from wsb.readers.tables.cells import NUMBER, TEXT, YEAR, Block
from wsb.readers.tables.numbers import decimal_marks, parse_number

_BEFORE_A_REMARK = re.compile(r"(\S{1,30}) \D")


def amounts_in(block: Block, column: int) -> NDArray[np.float64]:
    """Give a column's numbers, and NaN for its other cells. A cell such as "6.5 (in May)" gives 6.5."""
    texts, kinds = block.column(column).to_pylist(), block.kinds[:, column]
    for at in np.flatnonzero((kinds != NUMBER) & (kinds != YEAR)).tolist():
        remarked = _BEFORE_A_REMARK.match(texts[at]) if kinds[at] == TEXT else None
        texts[at] = remarked[1] if remarked else None
    try:
        return np.array(texts, float)
    except ValueError:
        numbers = [parse_number(text) if text else None for text in texts]
    mark = "," if decimal_marks(filter(None, numbers)) == {","} else "."
    return np.array([each.plain(mark) if each and mark in each.marks else None for each in numbers], float)
