"""Write chunks to LanceDB, with full-text indexes and vectors."""

import os
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from wsb.builders.steps.chunks import Chunk
from wsb.builders.steps.vectors import KnownVectors
from wsb.models.threads import thread_count

INDEX_NAME = "documents.lance"
MAX_PARTS = 16  # about; each takes time to write
MIN_PART_CHARACTERS = 2**17


def load_lancedb() -> None:
    """This takes seconds, so a build does it while it waits for its files to be read."""
    import lancedb  # noqa: F401


@contextmanager
def writing_index(out: Path, chunks: Sequence[Chunk], vectors: pa.Array | None) -> Iterator[None]:
    """Write the chunks, and index their words while the block runs, which LanceDB does outside Python."""
    from wsb.surface.search.tables import index_words

    if not chunks:
        yield
        return
    table = _write_chunks(out, chunks, vectors)
    with ThreadPoolExecutor(1) as beside:
        indexes = [
            beside.submit(index_words, table, name)
            for name in ("text", "heading")
            if name in table.schema.names
        ]
        yield
        for index in indexes:
            index.result()


def _write_chunks(out: Path, chunks: Sequence[Chunk], vectors: pa.Array | None) -> Any:
    """They keep their order, in which `read` gives them back."""
    import lancedb

    from wsb.surface.search.ranking import SCHEMA

    os.environ.setdefault("LANCE_CPU_THREADS", str(thread_count()))
    columns = {field.name: pa.array([getattr(c, field.name) for c in chunks], field.type) for field in SCHEMA}
    if any(chunk.heading for chunk in chunks):
        columns["heading"] = pa.array([chunk.heading for chunk in chunks])
    if any(chunk.card for chunk in chunks):
        columns["card"] = pa.array([chunk.card for chunk in chunks])
    if any(chunk.other_files for chunk in chunks):
        columns["other_files"] = pa.array([chunk.other_files for chunk in chunks], pa.list_(pa.string()))
    if vectors is not None:
        columns["vector"] = vectors
    rows = pa.table(columns)
    table = lancedb.connect(out).create_table(Path(INDEX_NAME).stem, schema=rows.schema)
    for start, end in pairwise([*_part_starts(chunks), len(chunks)]):
        # LanceDB treats a missing vector as a bad one, so tell it to store null.
        table.add(rows.slice(start, end - start), on_bad_vectors="null")
    return table


def _part_starts(chunks: Sequence[Chunk]) -> list[int]:
    """Split the rows among data files at places that their own text chooses.

    An edit then changes one data file, and the store keeps the others only once.
    """
    total = sum(len(chunk.text) for chunk in chunks)
    size = max(MIN_PART_CHARACTERS, 1 << (total // MAX_PARTS).bit_length())
    return [
        row
        for row, chunk in enumerate(chunks)
        if row == 0 or zlib.crc32(f"{chunk.file} {chunk.text}".encode()) % size < len(chunk.text)
    ]


def index_files(artifacts: Path) -> list[str]:
    """LanceDB never rewrites a file, so their names tell one index's rows from another's."""
    return sorted(path.name for path in artifacts.glob(f"{INDEX_NAME}/data/*"))


def read_chunks(artifacts: Path) -> list[Chunk]:
    """Read back what `writing_index` was given."""
    rows = _open_index(artifacts).to_arrow()
    rows = rows.select([field.name for field in fields(Chunk) if field.name in rows.column_names])
    return [Chunk(**row | {"other_files": tuple(row.get("other_files") or ())}) for row in rows.to_pylist()]


def _open_index(artifacts: Path) -> Any:
    import lancedb

    return lancedb.connect(artifacts).open_table(Path(INDEX_NAME).stem)


def read_vectors(artifacts: Path) -> KnownVectors:
    """Read the vectors of an index that `writing_index` made."""
    from wsb.surface.search.tables import stacked_vectors

    rows = _open_index(artifacts).to_arrow()
    if "vector" not in rows.column_names:
        return {}
    headings = rows["heading"].to_pylist() if "heading" in rows.column_names else [""] * len(rows)
    keys = list(zip(rows["text"].to_pylist(), headings, strict=True))
    matrix, owners = stacked_vectors(rows["vector"].combine_chunks())
    embedded, starts = np.unique(owners, return_index=True)
    return {keys[row]: vectors for row, vectors in zip(embedded, np.split(matrix, starts[1:]), strict=True)}
