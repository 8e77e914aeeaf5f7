"""Embed text as unit vectors, with MiniLM on ONNX Runtime or any model on sentence-transformers."""

import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wsb.models.threads import thread_count
from wsb.models.weights import DEFAULT_EMBEDDER, ONNX_MODEL, ONNX_TOKENIZER, fetch_weights
from wsb.protocol.errors import InputError

Vectors = NDArray[np.float32]

MAX_TOKENS = 256  # where sentence-transformers cuts this model's input too
PIECES_IN_A_BATCH = 64


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one unit vector for each text. `texts` must not be empty."""


class OnnxEmbedder:
    """Embeds with the default model, one text at a time on each core.

    Texts are not batched: the quantized model scales a batch by its largest activation, so a text's vector
    would depend on its neighbours.
    """

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / ONNX_TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(folder / ONNX_MODEL), options, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        if len(texts) == 1:
            return self._embed_one(texts[0])[np.newaxis]
        with ThreadPoolExecutor(thread_count()) as pool:
            return np.stack(list(pool.map(self._embed_one, texts)))

    def _embed_one(self, text: str) -> Vectors:
        return unit_length(self._run([self._tokenizer.encode(text).ids])[0])

    def embed_pieces(self, pieces: Sequence[int]) -> Vectors:
        """Run each word piece as a text of its own. The batches are always the same, and so is the result."""
        first, last = self._tokenizer.encode("").ids
        texts = [[first, piece, last] for piece in pieces]
        batches = [
            texts[start : start + PIECES_IN_A_BATCH] for start in range(0, len(texts), PIECES_IN_A_BATCH)
        ]
        with ThreadPoolExecutor(thread_count()) as pool:
            return np.concatenate(list(pool.map(self._run, batches)))

    def _run(self, texts: Sequence[Sequence[int]]) -> Vectors:
        ids = np.array(texts, dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0].mean(axis=1), dtype=np.float32)


class LibraryEmbedder:
    """Any model that sentence-transformers can load from plain weights."""

    def __init__(self, folder: Path) -> None:
        try:
            from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found]
        except ModuleNotFoundError:
            raise InputError(
                f"The embedder {folder.name} needs: pip install 'worksurface-build[sentence-transformers]'"
            ) from None
        self._model = SentenceTransformer(str(folder), local_files_only=True)

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)


def unit_length(vectors: Vectors) -> Vectors:
    """Scale a vector, or each row of a matrix, to the length 1. Zeros stay zeros."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), dtype=np.float32)


@functools.cache
def load_embedder(weights: str) -> Embedder:
    """The embedder for a name from `weights_name`, loaded once in a process."""
    folder = fetch_weights(weights)
    return OnnxEmbedder(folder) if weights == DEFAULT_EMBEDDER else LibraryEmbedder(folder)
