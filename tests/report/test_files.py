import csv

import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from tests.scoring.test_written import answered, gold_of
from tests.support.results import answered_part, make_unit, ranked, result_of, result_saying, simulated_result
from wsb.protocol.questions import Question
from wsb.report.markdown import results_markdown
from wsb.report.rows import write_csv, write_parquet
from wsb.scoring.summary import summarize


def csv_rows(results, folder):
    write_csv(results, folder / "rows.csv")
    with (folder / "rows.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_csv_and_parquet_have_a_row_for_each_answer_and_give_back_the_summary(tmp_path):
    result = simulated_result("fixed", 0.5, trials=2)

    write_parquet([result], tmp_path / "rows.parquet")

    typed, text = pq.read_table(tmp_path / "rows.parquet").to_pylist(), csv_rows([result], tmp_path)
    assert len(typed) == len(text) == 120
    assert [row["utility"] for row in typed] == [float(row["utility"]) for row in text]
    assert sum(row["utility"] for row in typed) / 120 == pytest.approx(summarize(result).micro.utility)
    first = {
        "worker": "model/scripted",
        "question_id": "q0",
        "gold_answer": "200",
        "gold_files": '["freight_0.xlsx"]',
    }
    assert first.items() <= typed[0].items()


@pytest.mark.parametrize(
    "formula", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1+1", "\r=1+1", "＝1+1"]
)
def test_a_formula_stays_text_in_csv_and_is_unchanged_in_parquet(tmp_path, formula):
    result = result_saying(formula)

    (row,) = csv_rows([result], tmp_path)
    write_parquet([result], tmp_path / "rows.parquet")

    assert row["run"] == row["question"] == row["prediction"] == f"'{formula}"
    assert not any(cell.startswith(formula) for cell in row.values())
    assert pq.read_table(tmp_path / "rows.parquet")["prediction"].to_pylist() == [formula]


@pytest.mark.parametrize("text", ["-12.5", '华东, "north"\nsouth'])
def test_other_text_comes_through_csv_unchanged(tmp_path, text):
    assert csv_rows([result_saying(text)], tmp_path)[0]["prediction"] == text


@pytest.mark.parametrize(("typed", "value"), [("7.5%", "7.5"), ("€3,300.00", "3300"), ("30 days", "30 days")])
def test_gold_is_given_as_a_value_and_as_it_was_typed(tmp_path, typed, value):
    case = Question(id="q", text="How much?", workspace="w"), gold_of("How much?", typed), answered("1")

    (row,) = csv_rows([result_of("x", [answered_part(make_unit("w"), [case])])], tmp_path)

    assert (row["gold_answer"], row["gold_as_typed"]) == (value, typed)


def test_markdown_ranks_and_holds_no_question():
    text = results_markdown(ranked(simulated_result("raw", 0.1), simulated_result("fixed", 0.9)))

    assert text.index("| 1. fixed |") < text.index("| 2. raw |")
    assert "Worker: model/scripted" in text
    assert "| Build + 1,000 questions |" in text
    assert "tonnes" not in text


@pytest.mark.parametrize(
    "name", ["a|b *c* _d_ `e` [f](g) <b>h</b> &amp; \\", "1. first", "- first", "> first"]
)
def test_markup_in_a_name_stays_text_in_markdown(name):
    tokens = MarkdownIt().enable("table").parse(results_markdown(ranked(result_saying(name))))

    shown = ["".join(child.content for child in token.children) for token in tokens if token.children]
    assert name in shown
    assert any(text.startswith(f"{name} has a utility of") for text in shown)
