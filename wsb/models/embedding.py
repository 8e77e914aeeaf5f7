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
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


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


@functools.cache
def load_embedder(weights: str) -> Embedder:
    """The embedder for a name from `weights_name`, loaded once in a process."""
    folder = fetch_weights(weights)
    return OnnxEmbedder(folder) if weights == DEFAULT_EMBEDDER else LibraryEmbedder(folder)
