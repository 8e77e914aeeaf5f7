"""Choose which chunks get vectors, and embed them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, takewhile
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from wsb.builders.progress import counted
from wsb.builders.steps.chunks import Chunk
from wsb.models.embedding import Vectors, load_embedder, unit_length
from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.readers.places import place_of
from wsb.surface.search.scripts import MARKS
from wsb.surface.search.words import STOP_WORDS
from wsb.surface.text.cutting import CHUNK_CHARACTERS

EMBEDDED_CHUNKS_PER_TABLE = 3  # later rows embed much like the first; word search still finds them
BATCH_SIZE = 128
HEADING_WEIGHT = 0.25
CONDENSED_WORDS = 70

_LETTERS = re.compile(rf"[^\W\d_](?:[^\W\d_]++|[{MARKS}])+")

KnownVectors = Mapping[tuple[str, str], Vectors]
"""The vectors of chunks, by their text and heading."""


class ChunkEmbedder(Protocol):
    def count(self, chunk: Chunk) -> int:
        """The most vectors that it gives the chunk."""

    def embed(self, chunks: Sequence[Chunk]) -> list[Vectors]:
        """Give each chunk a matrix, with a row for each of its vectors."""


class ByWords:
    """Gives a chunk one vector: the sum of its words' and, less so, of its heading's."""

    @cached_property
    def _embed_words(self) -> Callable[[list[str]], Vectors]:
        from wsb.models.word_vectors import WordVectors

        return WordVectors().embed

    def count(self, chunk: Chunk) -> int:
        return 1

    def embed(self, chunks: Sequence[Chunk]) -> list[Vectors]:
        vectors = (
            self._embed_words(_words(chunk.text)) + HEADING_WEIGHT * self._embed_words(_words(chunk.heading))
            for chunk in chunks
        )
        return [unit_length(vector[np.newaxis])[: int(vector.any())] for vector in vectors]


class ByModel:
    """Runs the whole model on each chunk, or with `condensed` on its distinct words."""

    def __init__(self, weights: str, *, condensed: bool) -> None:
        self._weights, self._condensed = weights, condensed

    def count(self, chunk: Chunk) -> int:
        return len(self._texts(chunk))

    def embed(self, chunks: Sequence[Chunk]) -> list[Vectors]:
        texts = [self._texts(chunk) for chunk in chunks]
        vectors = load_embedder(self._weights).embed([text for of_chunk in texts for text in of_chunk])
        return np.split(vectors, list(accumulate(map(len, texts)))[:-1])

    def _texts(self, chunk: Chunk) -> list[str]:
        return condense(chunk.text) if self._condensed or chunk.card else [chunk.text]


def chunk_embedder(weights: str, *, is_structured: bool) -> ChunkEmbedder:
    by_words = is_structured and weights == DEFAULT_EMBEDDER
    return ByWords() if by_words else ByModel(weights, condensed=is_structured)


class Embedded(NamedTuple):
    column: pa.Array | None
    """A skipped chunk is null; if any has several vectors, each row is a list. None if none has any."""
    past_limit: int


def embed_chunks(
    chunks: Sequence[Chunk],
    embedder: ChunkEmbedder,
    data_files: Collection[str],
    max_vectors: int | None,
    known: KnownVectors,
) -> Embedded:
    queue = _in_turns(chunks, data_files)
    rows = queue
    if max_vectors is not None:
        before = accumulate((embedder.count(chunks[row]) for row in queue), initial=0)
        rows = queue[: sum(1 for _ in takewhile(lambda count: count < max_vectors, before))]
    return Embedded(_embed_rows(chunks, rows, embedder, known), len(queue) - len(rows))


def embed_cards(chunks: Sequence[Chunk], weights: str, known: KnownVectors) -> pa.Array | None:
    """Make the column of an index whose cards have changed. Other chunks keep the vectors that they had."""
    rows = [row for row, chunk in enumerate(chunks) if chunk.card or (chunk.text, chunk.heading) in known]
    return _embed_rows(chunks, rows, chunk_embedder(weights, is_structured=True), known)


def _embed_rows(
    chunks: Sequence[Chunk], rows: Sequence[int], embedder: ChunkEmbedder, known: KnownVectors
) -> pa.Array | None:
    keys = {row: (chunks[row].text, chunks[row].heading) for row in sorted(rows)}
    new = {key: chunks[row] for row, key in keys.items() if key not in known}
    made = counted(_in_batches(list(new.values()), embedder), "embedding", len(new))
    vectors = {**known, **dict(zip(new, made, strict=True))}
    by_row = {row: vectors[key] for row, key in keys.items() if len(vectors[key])}
    return _column(by_row, len(chunks)) if by_row else None


def _in_turns(chunks: Sequence[Chunk], data_files: Collection[str]) -> list[int]:
    """List the rows that are worth a vector. Files take turns, so a long one cannot use up a limit."""
    seen: Counter[tuple[str, str | None]] = Counter()
    queue = []
    for row, chunk in enumerate(chunks):
        turn = 0 if chunk.card else seen[chunk.file, chunk.sheet]
        seen[chunk.file, chunk.sheet] += not chunk.card
        if place_of(chunk.sheet).path_in(chunk.file) not in data_files or turn < EMBEDDED_CHUNKS_PER_TABLE:
            queue.append((turn, row))
    return [row for _, row in sorted(queue)]


def _in_batches(chunks: Sequence[Chunk], embedder: ChunkEmbedder) -> Iterator[Vectors]:
    for start in range(0, len(chunks), BATCH_SIZE):
        yield from embedder.embed(chunks[start : start + BATCH_SIZE])


def _column(by_row: Mapping[int, Vectors], rows: int) -> pa.Array:
    stacked = np.concatenate(list(by_row.values()))
    vectors = pa.FixedSizeListArray.from_arrays(stacked.ravel(), stacked.shape[1])
    if len(vectors) > len(by_row):
        vectors = pa.ListArray.from_arrays(np.cumsum([0, *map(len, by_row.values())]), vectors)
    positions = {row: position for position, row in enumerate(by_row)}
    return vectors.take(pa.array([positions.get(row) for row in range(rows)], pa.int64()))


def _words(text: str) -> list[str]:
    """Figures and grammar are most of a long text's tokens, and little of its subject."""
    return [word for word in _LETTERS.findall(text.lower()) if word not in STOP_WORDS]


def condense(text: str) -> list[str]:
    """Reduce a text to its distinct words, in runs that are short enough for a model. Keep a short text."""
    words = list(dict.fromkeys(_words(text)))
    if not words or len(text) <= CHUNK_CHARACTERS // 3:
        return [text[: CHUNK_CHARACTERS // 3]]
    runs = -(-len(words) // CONDENSED_WORDS)
    length = -(-len(words) // runs)
    return [" ".join(words[start : start + length]) for start in range(0, len(words), length)]
