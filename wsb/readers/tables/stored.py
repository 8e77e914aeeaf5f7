"""Tables that already have names and types, as in a database."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from wsb.readers.read import MAX_CHARACTERS
from wsb.readers.records import Part, Passage, Problem, Table
from wsb.readers.tables.columns import unique_names
from wsb.readers.tables.lines import RowText

MAX_BYTES = 600_000_000
BATCH_ROWS = 10_000


def read_stored(tables: Iterable[tuple[str | None, pa.RecordBatchReader]]) -> Iterator[Part]:
    """Take rows in batches, so that the file's tables together stay within a limit."""
    room, text_room = MAX_BYTES, MAX_CHARACTERS
    for name, reader in tables:
        batches: list[pa.RecordBatch] = []
        for batch in reader:
            if room <= 0:
                rows = sum(kept.num_rows for kept in batches)
                yield Problem("cut", f"only the first {rows:,} rows of {name or 'the table'} fit in memory")
                break
            batches.append(batch)
            room -= batch.nbytes
        data = pa.Table.from_batches(batches, reader.schema).rename_columns(unique_names(reader.schema.names))
        yield Table(sheet=name, page=None, title="", notes=(), data=data)
        if text_room >= 0:  # thousands of tables would give more text than memory holds
            for part in _as_text(name, data):
                text_room -= len(part.text) if isinstance(part, Passage) else 0
                yield part


def _as_text(name: str | None, data: pa.Table) -> Iterator[Part]:
    text = RowText(name)
    text.add(data.column_names)
    for batch in data.to_batches(max_chunksize=1000):
        for row in zip(*map(_texts, batch.columns), strict=True):
            text.add(row)
        if text.is_cut:
            break
    return text.parts()


def _texts(column: pa.Array) -> list[str]:
    if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
        column = column.cast(pa.string())  # Python cannot hold every date that Arrow can.
    return ["" if value is None or isinstance(value, bytes) else str(value) for value in column.to_pylist()]
