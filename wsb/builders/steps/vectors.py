"""Choose which chunks get vectors, and embed them."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from wsb.builders.steps.chunks import Chunk
from wsb.models.embedding import Embedder, Vectors
from wsb.util.progress import log, progress

EMBEDDED_CHUNKS_PER_TABLE = 3  # later rows embed much like the first; word search still finds them
BATCH_SIZE = 128


def embed_chunks(
    chunks: Sequence[Chunk], embedder: Embedder, data_files: Collection[str], max_vectors: int
) -> pa.Array:
    """Make the vector column. A skipped chunk is null; if any has several vectors, each row is a list."""
    chosen = _choose_texts(chunks, data_files, max_vectors)
    by_text = _embed_each_once([text for texts in chosen.values() for text in texts], embedder)
    stacked = np.stack([by_text[text] for texts in chosen.values() for text in texts])
    vectors = pa.FixedSizeListArray.from_arrays(stacked.ravel(), stacked.shape[1])
    if len(vectors) > len(chosen):
        offsets = np.cumsum([0, *(len(texts) for texts in chosen.values())])
        vectors = pa.ListArray.from_arrays(offsets, vectors)
    positions = {row: position for position, row in enumerate(chosen)}
    return vectors.take(pa.array([positions.get(row) for row in range(len(chunks))], pa.int64()))


def _choose_texts(
    chunks: Sequence[Chunk], data_files: Collection[str], max_vectors: int
) -> dict[int, list[str]]:
    """Choose the texts to embed for each row. Files take turns, so a long one cannot use up the limit."""
    seen: Counter[tuple[str, str | None]] = Counter()
    queue = []
    for row, chunk in enumerate(chunks):
        turn = 0 if chunk.card else seen[chunk.file, chunk.sheet]
        seen[chunk.file, chunk.sheet] += not chunk.card
        if chunk.file not in data_files or turn < EMBEDDED_CHUNKS_PER_TABLE:
            queue.append((turn, row))
    chosen: dict[int, list[str]] = {}
    count = 0
    for _, row in sorted(queue):
        if count >= max_vectors:
            log.warning("%d chunks are past max_vectors, and found by words alone.", len(queue) - len(chosen))
            break
        chosen[row] = chunks[row].texts_to_embed()
        count += len(chosen[row])
    return chosen


def _embed_each_once(texts: Sequence[str], embedder: Embedder) -> dict[str, Vectors]:
    distinct = list(dict.fromkeys(texts))
    batches = [distinct[start : start + BATCH_SIZE] for start in range(0, len(distinct), BATCH_SIZE)]
    by_text: dict[str, Vectors] = {}
    with progress("Embedding", len(batches)) as advance:
        for batch in batches:
            by_text.update(zip(batch, embedder.embed(batch), strict=True))
            advance()
    return by_text
