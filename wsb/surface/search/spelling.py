"""Score texts by a query's words in other scripts than Latin, wherever they stand inside longer words."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wsb.surface.search.scripts import stem

MAX_WORDS = 12  # each takes a pass over all the text
STEM_WORTH = 0.7  # of the word as it was asked
DENSITY_WORTH = 0.2  # the rest is for holding the word at all


def spelled_shares(texts: pa.ChunkedArray, words: Sequence[str]) -> NDArray[np.float64]:
    """Give each text the share of the words that it holds, from 0 to 1. A rare word counts for more."""
    texts = texts.fill_null("")
    lengths = pc.binary_length(texts).to_numpy()
    shares, total = np.zeros(len(texts)), 0.0
    for word in sorted(words, key=len, reverse=True)[:MAX_WORDS]:
        counts = _counts(texts, stem(word))
        rows = np.flatnonzero(counts)
        weight = np.log(2 + len(texts) / (len(rows) or len(texts) or 1))
        total += weight
        if len(rows):
            is_exact = _counts(texts.filter(counts > 0), word) > 0
            density = counts[rows] / (counts[rows] + lengths[rows] / lengths.mean())
            held = np.where(is_exact, 1, STEM_WORTH) * (1 - DENSITY_WORTH * (1 - density))
            shares[rows] += weight * held
    return shares / (total or 1)


def _counts(texts: pa.ChunkedArray, word: str) -> NDArray[np.int32]:
    return np.asarray(pc.count_substring(texts, word, ignore_case=word != word.upper()))
