import unicodedata

import lancedb
import pyarrow as pa
import pytest

from wsb.models.embedding import load_embedder
from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.surface.search.ranking import Ranker
from wsb.surface.search.relevance import Relevance
from wsb.surface.search.tables import VectorColumn, vector_column

TEXTS = {
    "hindi": "कर्मचारियों का वेतन जुलाई में बढ़ाया जाएगा।",
    "tamil": "ஊழியர்களின் சம்பளம் ஜூலையில் உயரும்.",
    "korean": "서울 사무실에서는 월요일에 회의를 엽니다.",
    "thai": "พนักงานจะได้รับเงินเดือนในวันจันทร์ถัดไป",
    "japanese": "エレベーターの点検は火曜日に行われます。",
    "arabic": "سيعقد الاجتماع بالمكتب الرئيسي.",
    "hebrew": "הפגישה תתקיים במשרד הראשי.",
    "russian": "Зарплату сотрудникам повысят летом.",
    "english": "The meeting is in the main office, and salaries rise in July.",
}
QUERIES = [
    ("वेतन", "hindi"),
    ("कर्मचारी", "hindi"),
    ("சம்பளம்", "tamil"),
    ("회의", "korean"),
    ("회의는 언제입니까?", "korean"),
    (unicodedata.normalize("NFD", "사무실"), "korean"),
    ("Where is the office meeting, 회의?", "korean"),
    ("วันจันทร์", "thai"),
    ("จ่ายเงินเดือนวันไหน", "thai"),
    ("エレベーター", "japanese"),
    ("المكتب", "arabic"),
    ("המשרד", "hebrew"),
    ("ЗАРПЛАТА", "russian"),
]
ROWS = [{"file": file, "text": text} for file, text in TEXTS.items()]


@pytest.fixture(scope="module")
def rankers():
    """By words alone, with the default embedder, and with an embedder that is not known to be English."""
    embedder = load_embedder(DEFAULT_EMBEDDER)
    vectors = embedder.embed(list(TEXTS.values()))
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    rows = pa.Table.from_pylist(ROWS).append_column("vector", column)
    table = lancedb.connect("memory://").create_table("passages", rows)
    return [
        Ranker.of_passages(ROWS),
        Ranker(table, vector_column(table.schema, DEFAULT_EMBEDDER, by_host=False)),
        Ranker(table, VectorColumn("vector", vectors.shape[1], embedder)),
    ]


@pytest.mark.parametrize(("query", "file"), QUERIES)
def test_a_word_in_another_script_finds_its_text_first_with_or_without_an_embedder(rankers, query, file):
    assert [ranker.search(query, 3)[0]["file"] for ranker in rankers] == [file] * 3


@pytest.mark.parametrize(("query", "file"), QUERIES)
def test_an_excerpt_is_cut_around_such_a_word(query, file):
    found = Relevance(query, list(TEXTS.values())).in_texts
    assert {name for name, held in zip(TEXTS, found, strict=True) if held} - {"english"} == {file}


def test_the_english_embedder_offers_nothing_for_a_word_that_it_cannot_know(rankers):
    assert rankers[1].search("냉장고", 3) == []


def test_a_search_in_some_files_stays_in_them(rankers):
    assert rankers[0].search("회의", 3, files=["thai", "english"]) == []
