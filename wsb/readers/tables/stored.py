"""Read tables that already have names and types, as in a database."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from wsb.readers.read import MAX_CHARACTERS, table_batches
from wsb.readers.records import Part, Passage, Table, TableSource
from wsb.readers.tables.columns import unique_names
from wsb.readers.tables.lines import RowText

MAX_BYTES = 600_000_000
TABLE_SHARE = 0.25  # of the room that is left, so that the tables after a large one have rows too
BATCH_ROWS = 10_000


def read_stored(sources: Iterable[tuple[str | None, TableSource]]) -> Iterator[Part]:
    """Read a file's tables within one memory limit. A large one keeps its first rows and its source."""
    return with_text(_within_limit(sources))


def stored_table(
    name: str | None, data: pa.Table, notes: tuple[str, ...] = (), source: TableSource | None = None
) -> Table:
    data = data.rename_columns(unique_names(data.column_names))
    return Table(sheet=name, page=None, title="", notes=notes, data=data, source=source)


def with_text(tables: Iterable[Table]) -> Iterator[Part]:
    room = MAX_CHARACTERS
    for table in tables:
        yield table
        if room >= 0:  # thousands of tables would give more text than memory holds
            for part in _as_text(table):
                room -= len(part.text) if isinstance(part, Passage) else 0
                yield part


def _within_limit(sources: Iterable[tuple[str | None, TableSource]]) -> Iterator[Table]:
    room = MAX_BYTES
    for name, source in sources:
        data, is_whole = _first_rows(source, room * TABLE_SHARE)
        room -= data.nbytes
        yield stored_table(name, data, source=None if is_whole else source)


def _first_rows(source: TableSource, room: float) -> tuple[pa.Table, bool]:
    """Read rows until they fill `room` bytes, and say whether those were all."""
    kept: list[pa.RecordBatch] = []
    for batch in table_batches(source):
        if room <= 0 and batch.num_rows:
            return pa.Table.from_batches(kept, batch.schema), False
        kept.append(batch)
        room -= batch.nbytes
    return pa.Table.from_batches(kept), True


def _as_text(table: Table) -> Iterator[Part]:
    text = RowText(table.sheet)
    text.add(table.data.column_names)
    for batch in table.data.to_batches(max_chunksize=1000):
        for row in zip(*map(_texts, batch.columns), strict=True):
            text.add(row)
        if text.is_cut:
            break
    text.is_cut |= table.source is not None
    return text.parts()


def _texts(column: pa.Array) -> list[str]:
    if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
        column = column.cast(pa.string())  # Python cannot hold every date that Arrow can.
    return ["" if value is None or isinstance(value, bytes) else str(value) for value in column.to_pylist()]
