"""Embed text as the sum of its words' vectors, which is far cheaper than running the model.

Each word piece goes through the default model once, alone. The sums lie in that model's space, so a query
is still embedded by the whole model.
"""

import functools
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from tokenizers import Tokenizer

from wsb.models.embedding import OnnxEmbedder, Vectors, unit_length
from wsb.models.weights import DEFAULT_EMBEDDER, ONNX_TOKENIZER, WORD_VECTORS, fetch_weights
from wsb.util.files import replacing
from wsb.util.progress import log

REMEMBERED_WORDS = 200_000


class WordVectors:
    def __init__(self) -> None:
        folder = fetch_weights(DEFAULT_EMBEDDER)
        kept = folder / WORD_VECTORS
        self._table = np.asarray(np.load(kept, mmap_mode="r")) if kept.is_file() else _work_out_table()
        tokenizer = _tokenizer()
        self._pieces = functools.lru_cache(REMEMBERED_WORDS)(
            lambda word: tokenizer.encode(word, add_special_tokens=False).ids
        )

    def embed(self, words: Iterable[str]) -> Vectors:
        """Give a unit vector, or zeros if the model knows none of the words."""
        counts: dict[int, int] = {}
        for word, count in Counter(words).items():
            for piece in self._pieces(word):
                counts[piece] = counts.get(piece, 0) + count
        # The root keeps a word that is repeated down a table from drowning the others.
        weights = np.sqrt(np.array(list(counts.values()), np.float32))
        return unit_length(np.einsum("p,pw->w", weights, self._table[list(counts)]))


def keep_word_vectors() -> None:
    """Store the table beside the model. If that folder is read-only, each build works it out again."""
    kept = fetch_weights(DEFAULT_EMBEDDER) / WORD_VECTORS
    if kept.exists():
        return
    with suppress(OSError), replacing(kept) as partial, partial.open("wb") as stream:
        log.info("Working out the word vectors of %s. This is done once.", DEFAULT_EMBEDDER)
        np.save(stream, _work_out_table())
        partial.chmod(0o644)  # a sandbox's user is another


def _work_out_table() -> Vectors:
    """Make a row for each word piece. That of a number, a mark or an unknown word is zeros."""
    vocabulary = _tokenizer().get_vocab()
    pieces = sorted(number for piece, number in vocabulary.items() if piece.removeprefix("##").isalpha())
    vectors = OnnxEmbedder(fetch_weights(DEFAULT_EMBEDDER)).embed_pieces(pieces)
    table = np.zeros((len(vocabulary), vectors.shape[1]), np.float32)
    # Lone words all lean one way, which would make every sum much the same.
    table[pieces] = unit_length(vectors - vectors.mean(axis=0))
    return table


def _tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(fetch_weights(DEFAULT_EMBEDDER) / ONNX_TOKENIZER))
    tokenizer.no_padding()
    return tokenizer
