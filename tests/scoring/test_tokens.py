import tracemalloc

import numpy as np
import pytest

from tests.support.results import make_result, make_score, spending
from wsb.protocol.usage import Usage
from wsb.scoring.budgets import with_budget
from wsb.scoring.compare import compare
from wsb.scoring.summary import summarize
from wsb.scoring.token_difference import token_difference
from wsb.scoring.tokens import mean_split

HARD_AND_EASY = [1000, 9000, 2000, 7000, 1500, 4000, 3000, 8500]
LEANER = [tokens - 400 - 20 * number for number, tokens in enumerate(HARD_AND_EASY)]


def scores_taking(tokens, **changes):
    return [
        make_score(f"q{number}", "w", 1, usage=Usage(prompt_tokens=int(each)), **changes)
        for number, each in enumerate(tokens)
    ]


def test_one_workspace_gets_an_interval_over_its_questions_and_the_verdict_stays():
    lean, heavy = spending("lean", {"w": LEANER}), spending("heavy", {"w": HARD_AND_EASY})

    comparison = compare(lean, heavy)

    gap = comparison.tokens
    assert (gap.a, gap.b, gap.mean, gap.p_value) == (4030, 4500, -470, 2 / 256)
    assert (gap.verdict, gap.over, gap.samples) == ("fewer", "questions", 8)
    assert -540 < gap.interval.low < -470 < gap.interval.high < -400
    assert comparison.verdict == "too_few_workspaces"
    assert compare(heavy, lean).tokens == -gap


def test_with_six_workspaces_a_saving_in_one_of_them_proves_nothing():
    rest = {name: [1000] for name in "abcde"}

    gap = compare(spending("a", rest | {"w": [500] * 40}), spending("b", rest | {"w": [900] * 40})).tokens

    assert (gap.verdict, gap.over, gap.samples) == ("unclear", "workspaces", 6)


def test_more_trials_of_a_few_questions_give_no_verdict():
    a, b = ([s for trial in range(9) for s in scores_taking([n] * 3, trial=trial)] for n in (100, 900))

    gap = token_difference(a, b, {})

    assert (gap.mean, gap.verdict, gap.samples) == (-800, "too_few_questions", 3)


def test_a_failed_build_is_no_saving():
    failed = scores_taking([0, 0], cause="no_surface")
    partly = [failed[0], scores_taking([500, 700])[1]]

    assert token_difference(failed, scores_taking([500, 600]), {}) is None
    assert token_difference(partly, scores_taking([500, 600]), {}).mean == 100


def test_the_interval_over_questions_holds_the_truth_with_long_tailed_tokens():
    rng = np.random.default_rng(0)
    truth = 600 * np.exp(0.6**2 / 2) - 1000 * np.exp(0.6**2 / 2)

    def holds():
        a, b = (scores_taking(typical * rng.lognormal(0, 0.6, 12)) for typical in (600, 1000))
        return truth in token_difference(a, b, {}).interval

    assert 0.92 <= np.mean([holds() for _ in range(300)]) <= 0.99


def test_thousands_of_questions_take_little_memory():
    a, b = scores_taking(range(2000)), scores_taking(range(0, 4000, 2))

    tracemalloc.start()
    gap = token_difference(a, b, {})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert gap.verdict == "fewer"
    assert peak < 100e6


def test_the_parts_add_up_to_the_tokens_of_each_run_and_to_their_difference():
    a, b = spending("a", {"w": [1000, 2000]}, (300, 200)), spending("b", {"w": [3000, 3000]}, (700, 0))

    comparison = compare(a, b)

    assert comparison.a.token_split == {"harness": 300, "notes": 200, "results": 150, "rest": 850}
    gaps = {part: gap.mean for part, gap in comparison.token_split.items()}
    assert gaps == {"harness": -400, "notes": 200, "results": -150, "rest": -1150}
    assert comparison.tokens.mean == -1500


def test_there_is_no_split_unless_every_answer_that_took_tokens_has_one():
    split, plain = spending("a", {"w": [1000]}, (300, 200)), spending("b", {"w": [1000]})

    assert (summarize(plain).token_split, compare(split, plain).token_split) == (None, None)
    assert mean_split(split.scores + plain.scores) is None
    assert mean_split(split.scores + scores_taking([0]))["harness"] == 150


def test_the_curve_counts_right_answers_at_or_under_each_limit_out_of_all_answers():
    result = spending("a", {"w": [87, 1200, 1201, 1300, 50]}, wrong={"q4"})

    curve = summarize(result).as_json()["right_within"]

    assert curve == [{"tokens": n, "share": share} for n, share in ((87, 0.2), (1200, 0.4), (1300, 0.8))]


def test_a_partly_right_answer_is_not_on_the_curve():
    assert summarize(make_result("a", {"w": [0.9]})).right_within == ()


def test_efficiency_keeps_its_value_and_is_also_given_over_the_questions_with_a_budget():
    a, b = (spending(run, {"w": [n, 9000]}, budget={"q0": 1000}) for run, n in (("a", 1000), ("b", 1500)))

    comparison = compare(a, b)

    summary = comparison.a
    assert (summary.budgeted, summary.budgeted_efficiency, summary.micro.efficiency) == (1, 0.5, 0.75)
    assert (comparison.budgeted_efficiency.mean, comparison.micro["efficiency"].mean) == (0.25, 0.125)


@pytest.mark.parametrize(
    ("efficiencies", "kept"), [([1, 1, 0], []), ([0.8, 0], [0.8, 0]), ([1, 0.8], [0.8]), ([0], [0])]
)
def test_older_scores_show_a_budget_by_their_efficiency(efficiencies, kept):
    scores = [make_score(f"q{number}", "w", value) for number, value in enumerate(efficiencies)]

    assert [score.efficiency for score in with_budget(scores)] == kept
