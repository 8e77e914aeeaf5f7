"""Find or build the full-text indexes and the vector column of a LanceDB table."""

from dataclasses import dataclass
from typing import Any

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS
from numpy.typing import NDArray

from wsb.models.embedding import Embedder, Vectors, load_embedder
from wsb.models.weights import DEFAULT_EMBEDDER, weights_folder, weights_name
from wsb.util.progress import log


@dataclass(frozen=True)
class VectorColumn:
    name: str
    width: int
    embedder: Embedder | None  # None if the host embeds the queries
    is_english: bool = False  # the model is known to make nothing of other scripts


def index_words(table: Any, column: str) -> None:
    """Add a full-text index that splits Chinese and snake_case. One worker keeps its ties in row order."""
    table.create_index(column, config=FTS(base_tokenizer="icu/split", num_workers=1))


def indexed_columns(table: Any) -> list[str]:
    return sorted({index.columns[0] for index in table.list_indices() if index.index_type == "FTS"})


def indexed_copy(rows: pa.Table) -> Any:
    """Index rows in an in-memory table. This is for artifacts with no usable index, which stay read-only."""
    table = lancedb.connect("memory://").create_table(
        "passages", rows.replace_schema_metadata(), on_bad_vectors="null"
    )
    index_words(table, "text")
    return table


def vector_widths(schema: pa.Schema) -> dict[str, int]:
    """Find the columns of vectors. A row may hold one vector or several."""
    return {field.name: width for field in schema if (width := _vector_width(field.type))}


def vector_column(schema: pa.Schema, embedder_name: str | None, *, by_host: bool) -> VectorColumn | None:
    """Find the column whose vectors fit the named model."""
    widths = vector_widths(schema)
    if not widths or not embedder_name:
        return None
    if by_host:
        name = "vector" if "vector" in widths else next(iter(widths))
        return VectorColumn(name, widths[name], None)
    embedder = _local_embedder(embedder_name)
    if embedder is not None:
        width = embedder.embed(["width"]).shape[1]
        for name in widths:
            if widths[name] == width:
                return VectorColumn(name, width, embedder, _is_default(embedder_name))
    log.warning("Searching by words alone: no model here matches the vectors of %r.", embedder_name)
    return None


def stacked_vectors(cells: pa.Array) -> tuple[Vectors, NDArray[np.int64]]:
    """Give a column's vectors as a matrix, and for each of them the row that holds it."""
    rows = np.arange(len(cells))
    if pa.types.is_list(cells.type):
        rows = np.repeat(rows, cells.value_lengths().fill_null(0).to_numpy())
        cells = cells.flatten()
    values = cells.flatten().to_numpy(zero_copy_only=False)  # without those of a null vector
    matrix = values.astype(np.float32, copy=False).reshape(-1, cells.type.list_size)
    return matrix, rows[cells.is_valid().to_numpy(zero_copy_only=False)]


def _vector_width(kind: pa.DataType) -> int | None:
    vector = kind.value_type if pa.types.is_list(kind) else kind
    if pa.types.is_fixed_size_list(vector) and pa.types.is_floating(vector.value_type):
        return int(vector.list_size)
    return None


def _is_default(embedder: str) -> bool:
    return embedder.rpartition("/")[2].lower() == DEFAULT_EMBEDDER.lower()


def _local_embedder(name: str) -> Embedder | None:
    """Load the default embedder or one that is already on disk. An artifact cannot download another."""
    if _is_default(name):
        return load_embedder(DEFAULT_EMBEDDER)
    weights = weights_name(name)
    return load_embedder(weights) if weights and weights_folder(weights).is_dir() else None
