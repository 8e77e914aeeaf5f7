"""Files, folders and the questions file are moved between updates."""

import shutil
from pathlib import Path

import openpyxl
import pytest

from wsb import Harness
from wsb.protocol.changes import moves_between
from wsb.protocol.errors import InputError
from wsb.run.folders import changes_in_folder
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import load_unit

QUIZ = """question,answer,source
When does the gate open?,06:00,site.md
How many docks has Lyon?,9,depots.csv
Who holds the key?,The porter,site.md
"""
FILES = {
    "notes/site.md": "The gate opens at 6 am. The porter holds the key.",
    "data/depots.csv": "City,Docks\nMilan,4\nLyon,9\nBasel,6\n",
    "old/depots.csv": "Town,Bays\nGraz,1\nLinz,2\nWels,5\n",
    "faq.md": QUIZ.replace(",", " "),
}


@pytest.fixture
def harness(tmp_path, monkeypatch):
    for name, text in (FILES | {"quiz.csv": QUIZ}).items():
        (tmp_path / "desk" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "desk" / name).write_text(text)
    monkeypatch.chdir(tmp_path / "desk")
    harness = Harness(tmp_path / "home")
    harness.import_folder(Path.cwd(), name="desk", questions=Path("quiz.csv"))
    return harness


def stored(harness):
    store = Store.open(harness.home)
    return store, load_unit(store, "desk")


def files(harness):
    return {file.path for file in stored(harness)[1].files}


def asked(harness):
    return list(zip(open_questions(*stored(harness)), open_gold(*stored(harness)), strict=True))


def write_quiz(name, text):
    if not name.endswith(".xlsx"):
        return Path(name).write_text(text)
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append(line.split(","))
    return book.save(name)


@pytest.mark.parametrize(
    ("name", "docks"), [("quiz_v2.csv", 9), ("notes/quiz.csv", 9), ("test.csv", 10), ("notes/exam.xlsx", 10)]
)
def test_a_moved_questions_file_stays_out_and_is_followed(harness, name, docks):
    shutil.copy("quiz.csv", "spare.csv")
    harness.update("desk")
    Path("quiz.csv").unlink()
    write_quiz(name, QUIZ.replace(",9,", f",{docks},"))

    done = harness.update("desk")

    assert (done.questions_changed, done.questions_problem) == (docks != 9, None)
    assert files(harness) == FILES.keys() and not changes_in_folder(*stored(harness))
    write_quiz(name, "question,answer\nHow many bays has Graz?,1\n")
    assert harness.update("desk").questions_changed
    assert len(asked(harness)) == 1 and files(harness) == FILES.keys()


def test_a_questions_file_that_cannot_be_followed_stays_out_and_is_asked_for(harness):
    Path("quiz.csv").rename("a.csv")
    Path("b.csv").write_text(QUIZ + "What is half typed?")
    Path("faq.md").write_text(FILES["faq.md"] + "The questions were taken from here.")

    done = harness.update("desk")

    assert "--questions FILE" in str(done) and "a.csv, b.csv" in done.questions_problem
    harness.import_folder(Path.cwd(), name="desk")
    assert files(harness) == FILES.keys() and len(asked(harness)) == 3
    with pytest.raises(InputError, match="does not exist"):
        harness.update("desk", questions="c.csv")
    harness.update("desk", questions="a.csv")
    assert str(harness.update("desk")) == "desk is up to date."


def test_the_audit_follows_a_file_that_is_edited_and_then_moved_and_quotes_its_words(harness):
    Path("notes/site.md").write_text(FILES["notes/site.md"].replace("6 am", "7 am"))
    harness.update("desk")
    for old, new in [("notes", "memos"), ("memos/site.md", "memos/yard.md")]:
        Path(old).rename(new)
        harness.update("desk")

        (reason,) = (each.reason for each in harness.audit(["desk"]) if each.kind == "wrong")
        assert "said 'The gate opens at 6 am.'" in reason and new in reason


def test_generated_questions_follow_their_files_or_are_named_as_lost(harness, caplog):
    harness.questions("desk", count=8)
    before = [(q.text, gold.files) for q, gold in asked(harness) if gold.generated]
    Path("data").rename("tables")
    Path("old/depots.csv").rename("old/bays.csv")

    harness.update("desk")

    def moved(text, bays):
        return text.replace("data/", "tables/").replace("old/depots.csv", bays)

    assert len({sources for _, sources in before}) == 2
    assert [(q.text, gold.files) for q, gold in asked(harness) if gold.generated] == [
        (moved(text, "old/bays.csv"), (moved(source, "old/bays.csv"),)) for text, (source,) in before
    ]
    assert not harness.audit(["desk"]).flagged and "source is gone" not in caplog.text
    Path("old/bays.csv").rename("../bays.csv")
    harness.update("desk")
    assert "(old/bays.csv). `wsb questions desk`" in caplog.text
    Path("../bays.csv").rename("tables/bays.csv")
    harness.update("desk")
    assert all(gold.files for _, gold in asked(harness))


def test_a_file_has_moved_only_if_one_new_file_can_be_it():
    before = {"a/1/x.csv": "same", "a/2/x.csv": "same", "a/edited.md": "e", "twin.md": "t", "kept.md": "k"}
    after = {"b/1/x.csv": "same", "b/2/x.csv": "same", "b/edited.md": "f", "c.md": "t", "d.md": "t"}

    moves = moves_between(before, after | {"kept.md": "k", "copy.md": "k"})

    assert moves == {f"a/{name}": f"b/{name}" for name in ("1/x.csv", "2/x.csv", "edited.md")}


def test_a_wrong_folder_is_refused_and_nothing_changes(harness):
    with pytest.raises(InputError, match=r"1 of the 4 files.*wsb import folder notes --name desk"):
        harness.update("desk", folder="notes")

    assert str(harness.update("desk")) == "desk is up to date."
