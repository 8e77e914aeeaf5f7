"""What holds for every question, and on every Builder's surface."""

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.builders import run_builder
from wsb.protocol.questions import ABSTAIN
from wsb.surface.surface import open_surface
from wsb.worker.offline.desk import MAX_READING_TOKENS
from wsb.worker.offline.worker import OfflineWorker

PIECES = [
    *("how many", "which", "what is the", "file", "rows", "sheet", "column", "highest", "average", "top 2"),
    *(
        "distinct",
        "empty",
        "also",
        "between",
        "and",
        "over",
        "not",
        "ratio",
        "percentage of",
        "latest",
        "each",
    ),
    *("loans.csv", "stock 2025.xlsx", "minutes.docx", "Days", "Branch", "Taken", "Harbour", "L-3", "May"),
    *("21", "2025", "50%", "2025-13-45", "___", "'", '"', "“”", "?", ",", "\\", "\0", "İ", "多少", "²"),
]


@pytest.mark.parametrize(("builder", "falls_back"), [("raw", True), ("rag", False), ("fixed", False)])
def test_every_builder_gets_the_same_answers_and_raw_tools_are_a_fallback(ask_with, builder, falls_back):
    answers = {
        'Which file contains "$74,430"?': "minutes.docx",
        "How much was the roof grant?": "$74,430",
        "What is the average Days of the Hill branch in loans.csv?": 28,
        "Which publisher has the most copies?": "Wren",
    }
    predictions = [ask_with(builder)(question) for question in answers]

    assert [prediction.answer for prediction in predictions] == list(answers.values())
    assert {prediction.fallback for prediction in predictions} == {falls_back}


@pytest.mark.parametrize(
    "question",
    [
        "What is the librarians' pension rate?",
        "What is the total fine of Zed Quill?",
        "What is the branch of L-99?",
        "In loans.csv, what is the total fine for Zed Quill?",
        "In loans.csv, what is the average Days at the uptown branch?",
        "In loans.csv, what is the sum of Days where Branch is uptown?",
        "In loans.csv, how many rows from Harbour does Zed have?",
        'Which file contains "99,999"?',
        "Was the roof grant $10?",
        "Which branch had the highest growth in days?",
        "",
    ],
)
def test_it_abstains_when_the_workspace_does_not_say(ask, question):
    prediction = ask(question)

    assert (prediction.status, prediction.answer, prediction.named) == ("abstained", ABSTAIN, ())


def test_the_trace_holds_each_call_and_adds_up_to_the_tokens(ask):
    prediction = ask("What is the maximum Days in loans.csv?")

    assert [step.tool for step in prediction.trace] == ["tables", "sql", None]
    assert prediction.usage.tokens == sum(step.usage.tokens for step in prediction.trace)
    assert prediction.usage.estimated
    assert prediction.usage.calls == 0


def test_a_fault_in_the_rules_costs_one_question_and_is_reported(ask, monkeypatch, caplog):
    monkeypatch.setattr("wsb.worker.offline.worker.solve", lambda *_: 1 / 0)

    assert ask("What is the maximum Days in loans.csv?").status == "no_answer"
    assert "ZeroDivisionError" in caplog.text


def test_the_fallback_policy_is_part_of_the_fingerprint():
    assert OfflineWorker().spec.fingerprint([]) == OfflineWorker("allow").spec.fingerprint([])
    assert OfflineWorker().spec.fingerprint([]) != OfflineWorker("deny").spec.fingerprint([])


def test_quotes_in_names_and_values_stay_text(tmp_path, ask_on):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/odd.csv").write_text("Team,\"Size \"\" big\"\nx' OR '1'='1,4\nplain,30\nother,500\n")
    out = run_builder("fixed", tmp_path / "raw", tmp_path / "out", embedder="none")

    with open_surface(out) as surface:
        prediction = ask_on(surface)("In odd.csv, what is the sum of Size big where Team is “x' OR '1'='1”?")

    assert prediction.answer == 4
    assert not any(step.error for step in prediction.trace)


def test_a_table_too_long_to_read_is_not_answered_from_its_first_pages(tmp_path, ask_on):
    (tmp_path / "raw").mkdir()
    rows = "".join(f"meter {number},{number}\n" for number in range(MAX_READING_TOKENS))
    (tmp_path / "raw/meters.csv").write_text(f"Meter,Reading\n{rows}")
    (tmp_path / "out").mkdir()

    with open_surface(tmp_path / "out", workspace=tmp_path / "raw") as surface:
        prediction = ask_on(surface)("What is the maximum Reading in meters.csv?")

    assert prediction.answer == ABSTAIN
    assert prediction.usage.tokens < 1.2 * MAX_READING_TOKENS


def test_a_database_that_names_no_sources_is_still_queried(tmp_path, ask_on):
    with duckdb.connect(tmp_path / "own.duckdb") as database:
        database.execute("CREATE TABLE wells AS FROM (VALUES ('North', 40), ('South', 75)) t(well, depth)")

    with open_surface(tmp_path) as surface:
        prediction = ask_on(surface)("Which well has the greatest depth?")

    assert (prediction.answer, prediction.cited) == ("South", ())


def test_on_the_persona_track_it_keeps_to_the_question_s_folder(tmp_path, ask_on):
    for folder, weight in (("11", 5), ("12", 900)):
        (tmp_path / "raw" / folder).mkdir(parents=True)
        (tmp_path / "raw" / folder / "crates.csv").write_text(f"Crate,Weight\na,{weight}\nb,1\n")
        (tmp_path / "raw" / folder / f"note_{weight}.txt").write_text(f"Gate code 4471. Dock {weight}00.")
    out = run_builder("adaptive", tmp_path / "raw", tmp_path / "out", folders=("11", "12"), embedder="none")

    with open_surface(out, workspace=tmp_path / "raw") as surface:
        ask = ask_on(surface.within("11"), workspace="11")

        assert ask("Which files are needed?").answer == ["crates.csv", "note_5.txt"]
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


def test_a_canonical_name_that_fits_two_files_means_the_document(tmp_path, ask_on):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/plan.txt").write_text("We will plant 640 oaks.")
    (tmp_path / "raw/plan.csv").write_text("Note\nWe will plant 75 oaks.\n")
    (tmp_path / "out").mkdir()

    with open_surface(tmp_path / "out", workspace=tmp_path / "raw") as surface:
        prediction = ask_on(surface)("In t7__plan.md, complete 'We will plant ___ oaks.'")

    assert (prediction.answer, prediction.cited) == ("640", ("plan.txt",))


def test_a_blank_between_the_word_task_and_a_number_is_still_a_blank(tmp_path, ask_on):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/plan.txt").write_text("The pruning task takes 3 days in spring.")
    (tmp_path / "out").mkdir()

    with open_surface(tmp_path / "out", workspace=tmp_path / "raw") as surface:
        assert ask_on(surface)("The pruning task ___ 3 days in spring.").answer == "takes"


@pytest.mark.parametrize("name", ["well log", "2025", "order"])
def test_a_table_is_queried_whatever_its_builder_named_it(tmp_path, ask_on, name):
    with duckdb.connect(tmp_path / "own.duckdb") as database:
        rows = "(VALUES ('North', 40), ('South', 75)) t(well, depth)"
        database.execute(f'CREATE TABLE "{name}" AS FROM {rows}')

    with open_surface(tmp_path) as surface:
        assert ask_on(surface)("Which well has the greatest depth?").answer == "South"


def test_a_table_of_nothing_but_file_names_is_passed_over(tmp_path, ask_on):
    with duckdb.connect(tmp_path / "own.duckdb") as database:
        database.execute("CREATE TABLE seen AS SELECT 'wells.csv' AS _source_file")

    with open_surface(tmp_path) as surface:
        assert ask_on(surface)("Which has the most in wells.csv?").answer == ABSTAIN


@pytest.mark.parametrize("builder", ["raw", "fixed"])
def test_a_ratio_to_zero_is_no_answer(ask_with, builder):
    prediction = ask_with(builder)("In loans.csv, what is the ratio of Days to Total Fine for L-1?")

    assert prediction.answer == ABSTAIN


def test_percentages_of_a_workbook_are_numbers_in_its_text_too(tmp_path, ask_on):
    (tmp_path / "raw").mkdir()
    (tmp_path / "out").mkdir()
    book = openpyxl.Workbook()
    for row in [["Seed", "Yield"], ["oat", 0.05], ["rye", 0.25]]:
        book.active.append(row)
    book.active["B2"].number_format = book.active["B3"].number_format = "0%"
    book.save(tmp_path / "raw/trial.xlsx")

    with open_surface(tmp_path / "out", workspace=tmp_path / "raw") as surface:
        assert ask_on(surface)("What is the average Yield in trial.xlsx?").answer == 0.15
        assert ask_on(surface)('Which file contains "25%"?').answer == "trial.xlsx"
