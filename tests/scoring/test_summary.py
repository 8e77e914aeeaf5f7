import json

import pytest

from tests.support.results import make_part, make_result, make_score, make_unit, result_of, simulated_result
from wsb.protocol.usage import Price, Usage
from wsb.scoring.costs import break_even
from wsb.scoring.summary import Summary, summarize

NO_MEANS = dict.fromkeys(("answer", "evidence", "efficiency", "utility"))


def costs(build_tokens, question_tokens):
    build, score = (
        {"usage": Usage(prompt_tokens=build_tokens)},
        {"usage": Usage(prompt_tokens=question_tokens)},
    )
    return summarize(make_result("run", {"a": [1]}, build=build, score=score)).costs


def test_micro_weighs_questions_and_macro_weighs_workspaces():
    summary = summarize(make_result("fixed", {"large": [1, 1, 1], "small": [0]})).as_json()

    assert summary["micro"] == dict.fromkeys(NO_MEANS, 0.75)
    assert summary["macro"] == dict.fromkeys(NO_MEANS, 0.5)
    expected = {"run": "fixed", "builder": "fixed", "worker": "model", "track": "task", "questions": 4}
    assert expected.items() <= summary.items()


def test_an_incomplete_result_has_no_means():
    summary = summarize(
        make_result("rag", {"a": [1, None], "b": [1]}, problems=("The key is spent.",))
    ).as_json()

    assert (summary["complete"], summary["scored"], summary["problems"]) == (False, 2, ["The key is spent."])
    assert summary["micro"] == summary["macro"] == NO_MEANS
    assert summary["intervals"] == summary["by_workspace"] == {}


@pytest.mark.parametrize("values", [{}, {"a": []}, {"a": [None]}, {"a": [1, 0]}, {"a": [0], "b": [0]}])
def test_too_little_to_average_still_gives_plain_json(values):
    summary = summarize(make_result("rag", values), Price(prompt=1, completion=1))

    assert Summary.model_validate_json(json.dumps(summary.model_dump(), allow_nan=False)) == summary


def test_evidence_is_averaged_over_the_questions_that_have_some():
    scores = [make_score("q1", "a", 1), make_score("q2", "a", 0, evidence=None, recall=None)]

    assert summarize(result_of("run", [make_part(make_unit("a", 2), scores)])).micro.evidence == 1
    assert summarize(make_result("run", {"a": [1]}, score={"evidence": None})).micro.evidence is None


def test_workspaces_that_all_share_a_file_have_no_interval():
    parts = [
        make_part(make_unit(name, files={"rules.md": "the same"}), [make_score("q", name, value)])
        for name, value in {"a": 0, "b": 1}.items()
    ]

    summary = summarize(result_of("run", parts))

    assert (summary.workspaces, summary.groups, summary.interval()) == (2, 1, None)


def test_trials_give_a_spread_and_do_not_narrow_the_interval():
    def repeated(trials):
        parts = [
            make_part(make_unit(name), [make_score("q", name, value, trial=trial) for trial in trials])
            for name, value in {"a": 0.4, "b": 0.5, "c": 0.6, "d": 0.55, "e": 0.45}.items()
        ]
        return summarize(result_of("run", parts, trials=len(trials)))

    assert repeated([1, 2, 3]).interval().low == pytest.approx(repeated([1]).interval().low)
    assert repeated([1]).spread is None
    assert repeated([1, 2, 3]).spread.utilities == pytest.approx((0.5, 0.5, 0.5))


def test_pass_at_1_is_stratified_by_dataset():
    passes = {"shop": {"q1": [1, 1], "q2": [1, 0], "q3": [0, 0]}, "films": {"q1": [1, 1]}}
    parts = []
    for dataset, queries in passes.items():
        scores = [
            make_score(query, dataset, passed, trial=trial)
            for query, trials in queries.items()
            for trial, passed in enumerate(trials, 1)
        ]
        parts.append(make_part(make_unit(dataset, len(queries)), scores))

    summary = summarize(result_of("run", parts, trials=2, track="dab"))

    assert summary.pass_at_1 == 0.75
    assert summary.spread.utilities == (0.75, 0.5)
    assert summary.spread.deviation == pytest.approx(0.1768, abs=1e-4)
    assert summarize(result_of("run", parts, trials=2)).pass_at_1 is None


def test_each_breakdown_adds_up_to_the_whole():
    summary = summarize(simulated_result("run", 0.5, trials=2))

    for slices in (summary.by_type, summary.by_persona, summary.by_workspace):
        assert len(slices) > 1
        assert sum(part.questions for part in slices.values()) == 60
        assert sum(part.questions * part.utility for part in slices.values()) == pytest.approx(
            60 * summary.micro.utility
        )


def test_costs_are_one_build_and_a_share_for_each_question():
    result = make_result("run", {"a": [1, 1], "b": [1]}, build={"usage": Usage(prompt_tokens=500_000)})

    summary = summarize(result, Price(prompt=1, completion=11), builder_price=Price(prompt=5, completion=0))

    hundred = next(point.total for point in summary.amortisation if point.questions == 100)
    assert (hundred.tokens, hundred.seconds, hundred.money) == pytest.approx((1_100_000, 104, 5.2))
    assert summarize(result).costs.total(100).money is None


@pytest.mark.parametrize(
    ("a", "b", "cheaper", "questions"),
    [
        ((10_000, 500), (0, 1500), "a", 10),
        ((10_001, 500), (0, 1500), "a", 11),
        ((0, 1500), (10_000, 500), "b", 10),
        ((0, 500), (10, 1500), "a", None),
        ((10, 500), (0, 500), "b", None),
        ((10, 500), (10, 500), None, None),
    ],
)
def test_break_even_is_the_first_count_at_which_the_dearer_build_has_paid(a, b, cheaper, questions):
    crossing = break_even(costs(*a), costs(*b), "tokens")

    assert (crossing.cheaper, crossing.questions) == (cheaper, questions)
