from pathlib import Path

import pytest

from wsb.datasets.demo.units import demo_drafts
from wsb.datasets.entries import read_entries
from wsb.datasets.evidence import gold_pages, with_questions
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.units import Workspace

FILES = ["a.pdf", "b.pdf", "c.csv", "Smith, Jones.pdf", "scan.pdf", "scan page 3.pdf", "page 2 of b.pdf"]


def gold_of(path):
    draft = UnitDraft("w", "task", "", {name: Path(name) for name in FILES}, [Workspace(id="w")])
    (gold,) = with_questions(draft, read_entries(path)).gold
    return gold


def places(path):
    gold = gold_of(path)
    assert not gold.unmapped
    return {file: [page for span in gold_pages(gold).get(file, []) for page in span] for file in gold.files}


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        *(
            (f"a.pdf{page}", {"a.pdf": [3]})
            for page in (
                "#page=3",
                "#page=3&zoom=9",
                " p. 3",
                ", page 3",
                " (Pg 3)",
                " - p3.",
                ":3",
                " 第3页",
            )
        ),
        ("page 3 of a.pdf", {"a.pdf": [3]}),
        ("a.pdf, pp. 3–5, 9, c.csv", {"a.pdf": [3, 4, 5, 9], "c.csv": []}),
        ("a.pdf pages 108-10; b.pdf p. 1 and 4", {"a.pdf": [108, 109, 110], "b.pdf": [1, 4]}),
        ("a.pdf p. 1 and b.pdf p. 2, p. 5", {"a.pdf": [1], "b.pdf": [2, 5]}),
        ("Smith, Jones.pdf, p. 2", {"Smith, Jones.pdf": [2]}),
        (["scan page 3", "page 2 of b.pdf"], {"scan page 3.pdf": [], "page 2 of b.pdf": []}),
        ("scan page 3.pdf p. 7", {"scan page 3.pdf": [7]}),
        ([{"file": "a.pdf", "page": 3.0}, {"file": "a.pdf", "Pages": [5, "7-8"]}], {"a.pdf": [3, 5, 7, 8]}),
        ({"path": "a.pdf", "page_number": "3"}, {"a.pdf": [3]}),
        ('[{"file": "a.pdf", "page": 3}]', {"a.pdf": [3]}),
        ([{"file": "a.pdf", "page": page} for page in (None, 0, -1, True, "A-3", {})], {"a.pdf": []}),
    ],
)
@pytest.mark.parametrize("field", ["sources", "gold_evidence"])
def test_pages_beside_a_source_are_kept(write, field, sources, expected):
    assert places(write("q.jsonl", [{"question": "A?", "answer": 1, field: sources}])) == expected


@pytest.mark.parametrize(
    ("sources", "page", "expected"),
    [
        ("a.pdf", "p. 3-4", {"a.pdf": [3, 4]}),
        ("a.pdf", "3; 7", {"a.pdf": [3, 7]}),
        ("a.pdf; b.pdf", "3; 7", {"a.pdf": [3], "b.pdf": [7]}),
        ("c.csv; a.pdf", "3", {"c.csv": [], "a.pdf": [3]}),
        ("c.csv, a.pdf", "3", {"c.csv": [], "a.pdf": [3]}),
        ("a.pdf", "see annex 2", {"a.pdf": []}),
    ],
)
def test_a_page_column_goes_with_the_sources(write, sources, page, expected):
    assert places(write("q.csv", f'Question,Answer,Source,Page no.\nA?,1,"{sources}","{page}"\n')) == expected


def test_an_empty_page_column_leaves_the_gold_as_it_was(write):
    without = gold_of(write("q.csv", "question,answer,source\nA?,1,a.pdf\n"))

    assert gold_of(write("r.csv", "question,answer,source,page\nA?,1,a.pdf,n/a\n")) == without


def test_the_demo_gives_a_page_for_every_pdf_in_its_gold():
    golds = [gold for draft in demo_drafts() for gold in draft.gold]
    pdfs = [(file, gold) for gold in golds for file in gold.files if file.endswith(".pdf")]

    assert pdfs and all(file in gold_pages(gold) for file, gold in pdfs)
