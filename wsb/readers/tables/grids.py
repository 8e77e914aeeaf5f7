"""Gather rows of text into columns, using memory only for columns that hold something."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import pyarrow as pa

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
    height = filled_height = 0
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
            column.append(_as_array(filled[position]) if position in filled else blank)
        if filled:
            filled_height = height + next(end for end in range(len(batch), 0, -1) if any(batch[end - 1]))
        height += len(batch)
    columns = {
        position: pa.concat_arrays(chunks.pop(position))[:filled_height] for position in sorted(chunks)
    }
    return columns, list(cuts.values())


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


def _as_array(cells: Row) -> pa.Array:
    return pa.array(cells if all(cells) else [cell or None for cell in cells], pa.string())


def _letters(position: int) -> str:
    before, last = divmod(position, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
