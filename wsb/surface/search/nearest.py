"""Find the rows whose vectors are nearest to a query's, by comparing it with every one."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsb.models.embedding import Vectors, unit_length
from wsb.surface.search.tables import stacked_vectors

MAX_HELD_BYTES = 600 * 10**6
ROWS_IN_A_BLOCK = 4096


class _Block(NamedTuple):
    vectors: Vectors
    rows: NDArray[np.int64]
    """The position in the table of each vector's row. A row may have several."""


class VectorScan:
    """Holds a column's vectors in memory, where a scan is far quicker than LanceDB's, unless it is huge."""

    def __init__(self, table: Any, column: str) -> None:
        self._table, self._column, self._count = table, column, table.count_rows()

    def nearest(self, query: Any, depth: int, among: NDArray[np.bool_] | None) -> dict[int, float]:
        """Give the cosines of the `depth` nearest rows, by their positions. `among` marks those to try."""
        direction = unit_length(np.asarray(query, np.float32))
        cosines = np.full(self._count, -np.inf, np.float32)
        for block in self._read() if self._held is None else self._held:
            np.maximum.at(cosines, block.rows, np.einsum("vw,w->v", block.vectors, direction))
        rows = np.flatnonzero(np.isfinite(cosines) & (True if among is None else among))
        if len(rows) > depth:
            rows = rows[cosines[rows] >= np.partition(cosines[rows], -depth)[-depth]]
        rows = rows[np.argsort(-cosines[rows], kind="stable")[:depth]]
        return dict(zip(rows.tolist(), cosines[rows].tolist(), strict=True))

    @cached_property
    def _held(self) -> list[_Block] | None:
        blocks, size = [], 0
        for block in self._read():
            blocks.append(block)
            if (size := size + block.vectors.nbytes) > MAX_HELD_BYTES:
                return None
        return blocks

    def _read(self) -> Iterator[_Block]:
        start = 0
        for batch in self._table.search().select([self._column]).limit(None).to_batches(ROWS_IN_A_BLOCK):
            vectors, rows = stacked_vectors(batch[self._column])
            has_direction = np.isfinite(vectors).all(axis=1) & vectors.any(axis=1)
            yield _Block(unit_length(vectors[has_direction]), start + rows[has_direction])
            start += len(batch)
