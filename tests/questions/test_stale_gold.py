"""One folder is imported, edited and updated. The audit must name the gold that the edits made stale."""

import csv

import pytest

from wsb import Harness
from wsb.questions.generated.tables import table_questions
from wsb.readers.read import read_file
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import load_unit

TERMS = """Either party may end the agreement with {notice} days' notice. Invoices are due within 30 days.
It was signed on {signed}. The yearly fee is EUR {fee}. Claims are approved by the {approver}.
"""
ORDERS = """Order,City,Crates,Cost
A-1,Milan,4,120.5
A-2,Milan,7,80
A-3,Lyon,{crates},310
A-4,Lyon,2,45
A-5,Basel,9,99
A-6,Basel,4,12
"""
BEFORE = {
    "terms.md": TERMS.format(notice=30, signed="4 March 2024", fee="87,750", approver="controller"),
    "orders.csv": ORDERS.format(crates=3),
    "depots.csv": "City,Docks\nMilan,4\nLyon,9\nBasel,6\n",
    "site.md": "The gate opens at 6 am.",
}
AFTER = BEFORE | {
    "terms.md": TERMS.format(notice=45, signed="2024-03-04", fee="87,900", approver="director"),
    "orders.csv": ORDERS.format(crates=30) + "A-7,Milan,1,10\n",
}
# question, gold, sources, and the kind and some words of the finding
OWN = [
    ("How much notice ends the agreement?", "30 days", "terms.md", ("wrong", "45 days' notice")),
    ("When are invoices due?", "30 days", "terms.md", None),
    ("When was the agreement signed?", "March 4, 2024", "terms.md", None),
    ("What is the yearly fee?", "€87,750", "terms.md", ("wrong", "87,900")),
    ("Who approves claims?", "The controller", "", ("wrong", "director")),
    ("Is there a fee?", "yes", "terms.md", ("unchecked", "terms.md changed")),
    ("How many orders went to Milan?", "2", "orders.csv", ("wrong", "now gives 3")),
    ("How many orders went to Basel?", "2", "orders.csv", None),
    ("What was the total cost?", "666.50", "orders.csv", ("wrong", "now gives 676.5")),
    ("How many crates were in A-3?", "3", "orders.csv", ("wrong", "now gives 30")),
    ("How many crates were in A-1?", "4", "orders.csv", None),
    ("Which city got the most crates?", "Basel", "orders.csv", ("wrong", "now gives Lyon")),
    ("Which orders went to Milan?", "A-1, A-2", "orders.csv", ("wrong", "A-7")),
    ("How many docks has Lyon?", "9", "depots.csv", None),
    ("When does the gate open?", "06:00", "site.md", None),
    ("When does the gate shut?", "22:00", "site.md", ("unchecked", "not found in site.md")),
]


def save(folder, files, own):
    (folder / "desk").mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / "desk" / name).write_text(text)
    with (folder / "quiz.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("question", "answer", "sources"), *(row[:3] for row in own)])


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stale")
    harness = Harness(folder / "home")
    save(folder, BEFORE, OWN)
    harness.import_folder(folder / "desk", name="desk", questions=folder / "quiz.csv")
    harness.questions("desk", count=60)
    save(folder, AFTER, OWN)
    harness.update("desk")
    return folder, harness, harness.audit(["desk"]).findings


@pytest.mark.parametrize(("question", "expected"), [(row[0], row[3]) for row in OWN])
def test_own_gold_is_flagged_only_if_an_edit_touched_it(edited, question, expected):
    found = [(each.kind, each.reason) for each in edited[2] if each.text == question]

    assert [kind for kind, _ in found] == ([expected[0]] if expected else []), found
    assert all(expected[1] in reason for _, reason in found), found


def test_generated_gold_is_flagged_if_the_same_question_would_now_get_another_answer(edited):
    folder, harness, findings = edited
    store = Store.open(harness.home)
    unit = load_unit(store, "desk")
    documents = [read_file(folder / "desk" / name, name) for name in ("depots.csv", "orders.csv")]
    now = {
        question.text: question.answer
        for seed in range(4)
        for question in table_questions(documents, 200, seed)
    }

    asked = zip(open_questions(store, unit), open_gold(store, unit), strict=True)
    is_stale = {q.text: now[q.text] != gold.answer for q, gold in asked if q.text in now}

    assert 5 < sum(is_stale.values()) < len(is_stale) - 5
    assert {each.text for each in findings} & is_stale.keys() == {text for text in is_stale if is_stale[text]}


def test_mended_gold_is_no_longer_flagged(edited):
    folder, harness, _ = edited
    save(folder, AFTER, [(OWN[0][0], "45 days", "terms.md"), OWN[3]])

    harness.update("desk")

    assert [each.text for each in harness.audit(["desk"]) if each.question.startswith("q")] == [OWN[3][0]]
