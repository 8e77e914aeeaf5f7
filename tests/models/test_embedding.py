from importlib.util import find_spec

import numpy as np
import pytest

from tests.support.needs import need
from wsb.models.embedding import load_embedder
from wsb.models.threads import thread_count
from wsb.models.weights import DEFAULT_EMBEDDER, weights_name

TEXTS = [
    "How much did shipping cost last quarter?",
    "Freight expenses for the third quarter came to 412 thousand euros.",
    "The kitten sleeps on the windowsill.",
    "Each depot reports its stock, its late deliveries and its open claims every Monday. " * 40,
]


@pytest.fixture
def embedder():
    return load_embedder(DEFAULT_EMBEDDER)


def test_texts_of_like_meaning_get_close_unit_vectors(embedder):
    question, freight, kitten, _ = vectors = embedder.embed(TEXTS)

    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert question @ freight > question @ kitten + 0.3


def test_a_vector_does_not_depend_on_the_other_texts_or_the_threads(embedder, monkeypatch):
    together = embedder.embed(TEXTS)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    assert np.array_equal(embedder.embed(TEXTS[:2]), together[:2])
    assert np.array_equal(embedder.embed(TEXTS[3:]), together[3:])


def test_threads_follow_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert thread_count() == 7
    monkeypatch.setenv("OMP_NUM_THREADS", "")
    assert thread_count() >= 1


@pytest.mark.slow
def test_sentence_transformers_gives_the_same_vectors(embedder):
    need(find_spec("sentence_transformers"), "the sentence-transformers extra is not installed")
    library = load_embedder(weights_name(f"sentence-transformers/{DEFAULT_EMBEDDER}"))

    cosines = (library.embed(TEXTS) * embedder.embed(TEXTS)).sum(axis=1)

    assert cosines.min() >= 0.98
