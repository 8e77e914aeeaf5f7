"""Write chunks to LanceDB, with full-text indexes and vectors."""

import os
from collections.abc import Sequence
from pathlib import Path

import lancedb
import pyarrow as pa

from wsb.builders.steps.chunks import Chunk
from wsb.models.threads import thread_count
from wsb.surface.search.ranking import SCHEMA
from wsb.surface.search.tables import index_words

INDEX_NAME = "documents.lance"


def write_index(out: Path, chunks: Sequence[Chunk], vectors: pa.Array | None) -> None:
    """Write the chunks and index their words. They keep their order, in which `read` gives them back."""
    os.environ.setdefault("LANCE_CPU_THREADS", str(thread_count()))
    columns = {field.name: pa.array([getattr(c, field.name) for c in chunks], field.type) for field in SCHEMA}
    if any(chunk.heading for chunk in chunks):
        columns["heading"] = pa.array([chunk.heading for chunk in chunks])
    if any(chunk.card for chunk in chunks):
        columns["card"] = pa.array([chunk.card for chunk in chunks])
    if vectors is not None:
        columns["vector"] = vectors
    # LanceDB treats a missing vector as a bad one, so tell it to store null.
    table = lancedb.connect(out).create_table(Path(INDEX_NAME).stem, pa.table(columns), on_bad_vectors="null")
    for column in ("text", "heading"):
        if column in columns:
            index_words(table, column)
