"""The Worker's one job, and what holds for every question."""

import shutil
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.builders import run_builder
from tests.support.documents import write_xlsx
from wsb.protocol.questions import ABSTAIN
from wsb.questions.generated.kinds import KINDS
from wsb.questions.generated.tables import table_questions
from wsb.readers.read import read_file
from wsb.scoring.answers import score_answer
from wsb.surface.surface import open_surface
from wsb.util.code_digest import PACKAGE, code_digest
from wsb.worker.offline.tools import MAX_READING_TOKENS
from wsb.worker.offline.worker import OfflineWorker

PIECES = [
    *(
        "how many",
        "how much",
        "which",
        "what is the",
        "file",
        "files",
        "mentions",
        "rows",
        "sheet",
        "columns",
    ),
    *("highest", "average", "total", "distinct", "empty", "between", "and", "or", "over", "not", "minus"),
    *("loans.csv", "stock 2025.xlsx", "minutes.docx", "Days", "Branch", "Taken", "Harbour", "L-3", "loans"),
    *("21", "2025", "50%", "1e999", "___", "'", '"', '" "', "?", ",", "\\", "\0", "İ", "多少", "²"),
]


@pytest.fixture(scope="module")
def orchard(tmp_path_factory):
    """A tidy CSV file, and a sheet with a title and a row of totals."""
    folder, draw = tmp_path_factory.mktemp("orchard"), Random(1)
    rows = [[f"Plot {n}", draw.choice(["Pear", "Plum", "Quince"]), draw.randint(5, 900)] for n in range(40)]
    header, totals = ["Plot", "Fruit", "Crop (kg)"], ["Total", None, sum(row[2] for row in rows)]
    write_xlsx(folder / "crop.xlsx", {"Autumn": [["Crop of the autumn harvest"], [], header, *rows, totals]})
    pickers = (f"P{n},{draw.choice(['early', 'late'])},{draw.randint(1, 99) / 2}\n" for n in range(30))
    (folder / "pickers.csv").write_text("picker,shift,hours\n" + "".join(pickers))
    return folder


def share_right(orchard, out, ask_on):
    """Of the questions that `wsb questions` makes, ten of each kind about one table."""
    documents = [read_file(path, path.name) for path in sorted(orchard.iterdir())]
    questions = table_questions(documents, 10 * len(KINDS), seed=0)
    with open_surface(out, workspace=orchard) as surface:
        answers = [(question, ask_on(surface)(question.text).answer) for question in questions]
    return sum(score_answer(asked.answer_type, asked.answer, given) for asked, given in answers) / len(
        answers
    )


@pytest.mark.parametrize(("builder", "share"), [("raw", 0), ("rag", 0), ("fixed", 1), ("adaptive", 1)])
def test_it_tells_a_builder_that_read_the_tables_from_one_that_did_not(
    orchard, tmp_path, ask_on, builder, share
):
    options = {} if builder == "raw" else {"embedder": "none"}
    out = run_builder(builder, orchard, tmp_path / "out", **options)

    assert share_right(orchard, out, ask_on) == share


def test_a_builder_that_lost_rows_scores_below_one_that_kept_them(orchard, tmp_path, ask_on):
    cut = tmp_path / "cut"
    cut.mkdir()
    (cut / "crop.xlsx").write_bytes((orchard / "crop.xlsx").read_bytes())
    (cut / "pickers.csv").write_text("\n".join((orchard / "pickers.csv").read_text().splitlines()[:10]))
    out = run_builder("fixed", cut, tmp_path / "out", embedder="none")

    assert 0.4 < share_right(orchard, out, ask_on) < 0.8


@pytest.mark.parametrize("question", ["", "Why?", "What is the pension rate?", "List the files. " * 100])
def test_an_abstention_names_no_file(ask, question):
    prediction = ask(question)

    assert (prediction.status, prediction.answer, prediction.named) == ("abstained", ABSTAIN, ())


def test_the_trace_holds_each_call_and_adds_up_to_the_tokens(ask):
    prediction = ask("What is the maximum Days in loans.csv?")

    assert [step.tool for step in prediction.trace] == ["tables", "sql", "sql", None]
    assert prediction.usage.tokens == sum(step.usage.tokens for step in prediction.trace)
    assert prediction.usage.estimated
    assert prediction.usage.calls == 0


def test_an_error_in_the_rules_costs_one_question_and_is_reported(ask, monkeypatch, caplog):
    monkeypatch.setattr("wsb.worker.offline.worker.aggregate", lambda *_: 1 / 0)

    assert ask("What is the maximum Days in loans.csv?").status == "no_answer"
    assert "ZeroDivisionError" in caplog.text


def test_the_fallback_policy_is_part_of_the_fingerprint():
    assert OfflineWorker().spec.fingerprint([]) == OfflineWorker("allow").spec.fingerprint([])
    assert OfflineWorker().spec.fingerprint([]) != OfflineWorker("deny").spec.fingerprint([])


def test_the_fingerprint_follows_the_vocabulary_but_not_its_comments(tmp_path):
    def rules_after(old, new):
        package = shutil.copytree(PACKAGE, tmp_path / new / "wsb", ignore=shutil.ignore_patterns("*.pyc"))
        vocabulary = package / "worker/offline/vocabulary.py"
        assert old in vocabulary.read_text()
        vocabulary.write_text(vocabulary.read_text().replace(old, new))
        return code_digest("wsb.worker.offline.worker:OfflineWorker", package)

    assert rules_after("Grammar only", "Only grammar") == OfflineWorker().spec.prompt
    assert rules_after("biggest", "hugest") != OfflineWorker().spec.prompt


def test_it_stops_reading_a_long_file_at_its_limit(ask_about):
    ask = ask_about("raw", {"log.txt": "The meter was read.\n" * MAX_READING_TOKENS})

    prediction = ask("How much did the meter cost?")

    assert prediction.answer == ABSTAIN
    assert MAX_READING_TOKENS < prediction.usage.tokens < 1.2 * MAX_READING_TOKENS


def test_on_the_persona_track_it_keeps_to_the_question_s_folder(tmp_path, ask_on):
    for folder, weight in (("11", 5), ("12", 900)):
        (tmp_path / "raw" / folder).mkdir(parents=True)
        (tmp_path / "raw" / folder / "crates.csv").write_text(f"Crate,Weight\na,{weight}\nb,1\n")
        (tmp_path / "raw" / folder / f"note_{weight}.txt").write_text(f"Gate code 4471. Dock {weight}00.")
    out = run_builder("adaptive", tmp_path / "raw", tmp_path / "out", folders=("11", "12"), embedder="none")

    with open_surface(out, workspace=tmp_path / "raw") as surface:
        ask = ask_on(surface.within("11"))

        assert ask("List the files.").answer == ["crates.csv", "note_5.txt"]
        assert ask('Which file has "4471"?').cited == ("11/note_5.txt",)
        assert ask('Which file has "90000"?').answer == ABSTAIN
        assert ask("What is the highest weight?").answer == 5
        assert ask("What is the highest Weight in crates.csv?").cited == ("11/crates.csv",)


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=10))
def test_any_wording_gives_a_prediction_that_can_be_stored(ask, pieces):
    prediction = ask(" ".join(pieces))
    assert prediction.status != "no_answer"

    assert type(prediction).model_validate_json(prediction.model_dump_json()) == prediction
    assert set(prediction.cited) <= set(prediction.named)
