import lancedb
import pyarrow as pa
import pytest
from lancedb.index import FTS

from wsb.models.embedding import load_embedder
from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.surface.search.ranking import Ranker
from wsb.surface.search.tables import index_words, vector_column
from wsb.surface.search.words import FileNameIndex

PASSAGES = [
    {"file": "canteen.md", "text": "The canteen serves soup on Fridays."},
    {"file": "freight.md", "text": "Shipping expenses rose sharply in 2024."},
    {"file": "o'brien.md", "text": "The column net_weight is in tonnes; soup is not shipped."},
    {"file": "会议.txt", "text": "本季度的运费比去年高了很多。"},
]


@pytest.fixture(scope="module")
def ranker():
    return Ranker.of_passages(PASSAGES)


def by_meaning(table, embedder):
    return Ranker(table, vector_column(table.schema, embedder, by_host=False))


def files(hits):
    return [hit["file"] for hit in hits]


def stored(folder, rows):
    return lancedb.connect(folder).create_table("passages", rows)


def with_vectors(column):
    vectors = load_embedder(DEFAULT_EMBEDDER).embed([passage["text"] for passage in PASSAGES])
    return pa.Table.from_pylist(PASSAGES).append_column(
        column, pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    )


@pytest.mark.parametrize(
    ("query", "file"),
    [
        ("运费", "会议.txt"),
        ("expense", "freight.md"),
        ("FY2024", "freight.md"),
        ("netWeight", "o'brien.md"),
        ("freight", "freight.md"),
        ('{"fridays": (canteen AND -x^2) OR \\ ~*', "canteen.md"),
        ('"serves canteen"', "canteen.md"),
        ("canteen \ud800\x00", "canteen.md"),
    ],
)
def test_a_query_is_plain_text_in_any_spelling(ranker, query, file):
    assert files(ranker.search(query, 1)) == [file]


@pytest.mark.parametrize("query", ["", "  ", "?!", "zeppelin"])
def test_a_query_that_matches_nothing_finds_nothing(ranker, query):
    assert ranker.search(query, 5) == []


def test_a_search_keeps_to_the_given_files(ranker):
    assert files(ranker.search("canteen soup", 5, ["o'brien.md"])) == ["o'brien.md"]
    assert ranker.search("soup", 5, []) == []


def test_the_file_that_the_query_names_wins_among_equals():
    ranker = Ranker.of_passages(
        [{"file": f"report_{year}.pdf", "text": "Revenue grew.", "page": 3} for year in (2021, 2022, 2023)]
    )

    assert files(ranker.search("revenue in the FY2022 report", 1)) == ["report_2022.pdf"]


def test_another_years_report_does_not_win_by_naming_the_year():
    ranker = Ranker.of_passages(
        [
            {"file": "report_2021.pdf", "text": "Freight costs will rise, and 2022 will be dear."},
            {"file": "report_2022.pdf", "text": "The costs of freight were 412 in all."},
        ]
    )

    assert files(ranker.search("freight costs in 2022", 2)) == ["report_2022.pdf", "report_2021.pdf"]


@pytest.mark.parametrize("year", ["2022", "FY22", "FY '22", "4Q22", "Q42022"])
def test_a_report_with_no_year_in_its_name_is_told_by_its_cover(year):
    cover = "Annual report under the Harbours Act 1964 for the year {}, with bonds due in 2022"
    ranker = Ranker.of_passages(
        [
            {"file": "a.pdf", "page": 1, "text": cover.format(2021)},
            {"file": "a.pdf", "page": 2, "text": "Freight costs will rise, and 2022 will be dear."},
            {"file": "b.pdf", "page": 1, "text": cover.format(2022)},
            {"file": "b.pdf", "page": 2, "text": "The costs of freight were 412 in all."},
            {"file": "memo.pdf", "page": 1, "text": "A memo of 2019 on what freight costs will be in 2022."},
        ]
    )

    hits = [hit["file"] for hit in ranker.search(f"freight costs in {year}", 3)]
    assert hits.index("a.pdf") > max(hits.index("b.pdf"), hits.index("memo.pdf"))


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("staff costs in the P&L", 2),
        ("By the income statement, what were staff costs?", 2),
        ("staff costs owed, by the balance sheet", 3),
        ("staff costs in the statement of comprehensive income", 4),
        ("off-balance sheet staff costs", 1),
    ],
)
def test_a_financial_statement_is_found_by_any_of_its_names(tmp_path, query, page):
    pages = {
        "Notes > Off-Balance Sheet Items": "Staff costs: see the income statement, P&L and balance sheet.",
        "Consolidated Statements of Operations": "| Wages | 410 |",
        "Accounts > Statement of Financial Position (continued)": "| Wages payable | 35 |",
        "Statements of Comprehensive Incom e": "| Pensions | 12 |",
    }
    rows = [
        {"file": "report.pdf", "page": number, "heading": heading, "text": f"{heading}\n{text}"}
        for number, (heading, text) in enumerate(pages.items(), 1)
    ]
    table = stored(tmp_path, pa.Table.from_pylist(rows))
    for column in ("text", "heading"):
        index_words(table, column)

    assert Ranker(table, None).search(query, 1)[0]["page"] == page


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("North Port fees in 2031", "fees in 2031"),
        ("fees at NORTHPORT", "fees at"),
        ("north quay", "north quay"),
        ("North Port", "North Port"),
    ],
)
def test_the_name_that_all_files_share_is_no_part_of_what_a_query_means(query, subject):
    names = FileNameIndex(["NorthPort_2031_report.pdf", "NorthPort_2031_fees.pdf"])

    assert names.without_shared_name(query).strip() == subject


def test_one_place_does_not_take_every_hit():
    crowd = [{"file": "log.txt", "text": "pallet damaged"}] * 10
    ranker = Ranker.of_passages([*crowd, {"file": "claim.txt", "text": "pallet damaged badly"}])

    assert "claim.txt" in files(ranker.search("damaged pallet", 3))


def test_a_match_in_an_indexed_heading_counts(tmp_path):
    terms = {"Invoices": "Within 30 days.", "Refunds": "Within 14 days."}
    table = stored(
        tmp_path, [{"file": "a.md", "text": text, "heading": name} for name, text in terms.items()]
    )
    index_words(table, "text")
    index_words(table, "heading")

    assert Ranker(table, None).search("days for a refund", 1)[0]["text"] == "Within 14 days."


def test_a_table_without_an_index_is_searched_by_meaning_and_left_unchanged(tmp_path):
    table = stored(tmp_path, with_vectors("embedding"))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    hits = by_meaning(table, DEFAULT_EMBEDDER).search("lunch menu", 1)

    assert files(hits) == ["canteen.md"]
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_an_embedder_that_is_not_here_is_not_downloaded(tmp_path, monkeypatch, caplog):
    table = stored(tmp_path, with_vectors("vector"))
    monkeypatch.setenv("WSB_MODELS", str(tmp_path / "models"))

    assert files(by_meaning(table, "someone/else").search("Fridays", 5)) == ["canteen.md"]
    assert "words alone" in caplog.text
    assert not (tmp_path / "models").exists()


def test_chinese_is_found_under_an_index_that_cannot_split_it(tmp_path):
    table = stored(tmp_path, PASSAGES)
    table.create_index("text", config=FTS())

    assert files(Ranker(table, None).search("运费", 5)) == ["会议.txt"]


def test_a_long_page_with_all_the_words_is_not_crowded_out_by_short_rows_with_one():
    short = [{"file": f"{word}{n}.md", "text": word} for word in ("ferry", "toll") for n in range(150)]
    page = {"file": "page.pdf", "text": "The ferry toll is four crowns. " + "Other words follow. " * 200}

    assert files(Ranker.of_passages([*short, page]).search("ferry toll", 1)) == ["page.pdf"]
