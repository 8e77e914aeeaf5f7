import json

import pytest

from tests.support.needs import need_data
from tests.support.scripted import ScriptedServer, fault
from wsb.protocol.errors import InputError
from wsb.scoring.agreement import Confusion, measure_agreement
from wsb.scoring.judge import Judge
from wsb.scoring.labels import LabelledAnswer, read_labelled

LINE = '{"question": "Where?", "gold_answer": "Leeds", "prediction": "York", "correct": false}'


def labelled(*predictions):
    return [
        LabelledAnswer(f"line {n}", "Where?", "Leeds", text, True) for n, text in enumerate(predictions, 1)
    ]


def test_kappa_discounts_agreement_by_chance():
    confusion = Confusion(right_passed=20, right_failed=5, wrong_passed=10, wrong_failed=15)

    assert (confusion.accuracy, confusion.kappa) == pytest.approx((0.7, 0.4))
    assert Confusion(right_passed=9, right_failed=0, wrong_passed=0, wrong_failed=0).kappa is None


def test_a_judge_that_passes_everything_is_no_better_than_chance():
    answers = read_labelled(need_data("judge/financebench_labelled.jsonl"))

    with ScriptedServer('{"met": [true]}') as server:
        measured = measure_agreement(answers, Judge(server.chat()))

    assert (measured.accuracy, measured.kappa, measured.confusion.wrong_passed) == (0.5, 0, 100)
    assert all("correct" not in json.loads(request.last) for request in server.requests)


def test_one_unusable_verdict_withholds_the_figures_and_keeps_the_other_verdicts():
    with ScriptedServer(lambda request: "Hm." if "Hull" in request.last else '{"met": [false]}') as server:
        measured = measure_agreement(labelled("Hull", "Leeds"), Judge(server.chat()))

    assert (measured.complete, measured.accuracy, measured.disagreements) == (False, None, ("line 2",))
    assert "no usable verdict" in measured.problems[0]


def test_an_outage_stops_the_asking():
    with ScriptedServer(fault(401, "bad key")) as server:
        measured = measure_agreement(labelled(*map(str, range(100))), Judge(server.chat()))

    assert (measured.complete, measured.confusion.total, len(measured.problems)) == (False, 0, 1)
    assert len(server.requests) < 50


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels.jsonl", LINE),
        ("labels.jsonl", f"\ufeff\r\n{LINE}\r\n\r\n"),
        ("labels.csv", "question,gold_answer,prediction,correct\nWhere?,Leeds,York,FALSE\n"),
        (
            "labels.CSV",
            "Our labels;;;\r\n\r\nCorrect;Question;Gold answer;Prediction\r\nNo;Where?;Leeds;York\r\n;;;\r\n",
        ),
    ],
)
def test_labels_are_read_however_they_were_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())

    (item,) = read_labelled(tmp_path / name)

    assert (item.question, item.gold_answer, item.prediction, item.correct) == (
        "Where?",
        "Leeds",
        "York",
        False,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no labelled answers"),
        (f"{LINE}\n{LINE[:20]}", "line 2 is not a JSON object"),
        ('{"question": "Where?", "correct": true}', "line 1 lacks gold_answer, prediction"),
        (LINE.replace("false", '"partly"'), "line 1 has 'partly'"),
    ],
)
def test_a_bad_file_of_labels_names_the_fault(tmp_path, text, message):
    (tmp_path / "labels.jsonl").write_text(text)

    with pytest.raises(InputError, match=message):
        read_labelled(tmp_path / "labels.jsonl")
