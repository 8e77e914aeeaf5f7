"""Gather rows of text into columns, using memory only for columns that hold something."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.records import Grid, Problem

MAX_COLUMNS = 2000
MAX_CELLS = 40_000_000
_BATCH_ROWS = 2000
_BATCH_CELLS = 1_000_000

Row = Sequence[str]


def gather(rows: Iterable[Row]) -> tuple[dict[int, pa.Array], list[Problem]]:
    """Return the non-blank columns by position, down to the last filled row, and what had to be cut."""
    chunks: dict[int, list[pa.Array]] = {}
    cuts: dict[str, Problem] = {}
    height = 0
    for batch in _batches(rows):
        if height * len(chunks) > MAX_CELLS:
            cuts["rows"] = Problem("cut", f"only the first {height:,} rows were read; split the file")
            break
        filled = {at: cells for at, cells in enumerate(zip_longest(*batch, fillvalue="")) if any(cells)}
        new = [position for position in filled if position not in chunks]
        room = MAX_COLUMNS - len(chunks)
        if len(new) > room:
            cuts["columns"] = Problem("cut", f"the table holds only {MAX_COLUMNS:,} of the filled columns")
        chunks |= {position: [pa.nulls(height, pa.string())] for position in new[:room]}
        blank = pa.nulls(len(batch), pa.string())
        for position, column in chunks.items():
            column.append(pa.array(filled[position], pa.string()) if position in filled else blank)
        height += len(batch)
    columns = {position: _joined(chunks.pop(position)) for position in sorted(chunks)}
    last = max((pc.indices_nonzero(column.is_valid())[-1].as_py() for column in columns.values()), default=0)
    return {position: column[: last + 1] for position, column in columns.items()}, list(cuts.values())


def as_grid(sheet: str | None, columns: dict[int, pa.Array]) -> Grid:
    return Grid(sheet, pa.table({_letters(position): column for position, column in columns.items()}))


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    cells = 0
    for row in rows:
        batch.append(row)
        cells += len(row)
        if len(batch) == _BATCH_ROWS or cells >= _BATCH_CELLS:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _joined(chunks: list[pa.Array]) -> pa.Array:
    column = pa.concat_arrays(chunks)
    return pc.if_else(pc.equal(column, ""), None, column)


def _letters(position: int) -> str:
    before, last = divmod(position, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
