import lancedb
import numpy as np
import pyarrow as pa
import pytest

from wsb.surface.search import nearest
from wsb.surface.search.nearest import VectorScan

WIDTH = 8


@pytest.mark.parametrize("held_bytes", [0, 10**6])
@pytest.mark.parametrize("several", [False, True])
def test_the_scan_agrees_with_lancedbs(tmp_path, monkeypatch, several, held_bytes):
    monkeypatch.setattr(nearest, "MAX_HELD_BYTES", held_bytes)
    monkeypatch.setattr(nearest, "ROWS_IN_A_BLOCK", 16)
    random, kind = np.random.default_rng(0), pa.list_(pa.float32(), WIDTH)
    cells = [
        None if row % 7 == 0 else random.normal(size=(1 + row % 3, WIDTH) if several else WIDTH).tolist()
        for row in range(100)
    ]
    rows = pa.table({"row": range(100), "vector": pa.array(cells, pa.list_(kind) if several else kind)})
    table = lancedb.connect(tmp_path).create_table("rows", rows.slice(0, 40), on_bad_vectors="null")
    table.add(rows.slice(40), on_bad_vectors="null")
    query = random.normal(size=WIDTH)

    cosines = VectorScan(table, "vector").nearest(query, 10, np.arange(100) >= 20)

    theirs = table.search(query).distance_type("cosine").where("row >= 20").limit(10).to_list()
    assert list(cosines) == [hit["row"] for hit in theirs]
    assert list(cosines.values()) == pytest.approx([1 - hit["_distance"] for hit in theirs], abs=1e-5)


def test_a_vector_with_no_direction_is_never_near(tmp_path):
    vectors = pa.array([[0, 0], [-1, 0], [float("inf"), 1]], pa.list_(pa.float16(), 2))
    table = lancedb.connect(tmp_path).create_table("rows", pa.table({"embedding": vectors}))

    assert VectorScan(table, "embedding").nearest([1, 0], 5, None) == {1: -1.0}
