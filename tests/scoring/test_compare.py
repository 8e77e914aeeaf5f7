from dataclasses import replace

import pytest

from tests.support.results import digest, make_result, make_score
from wsb.protocol.errors import InputError, WsbError
from wsb.scoring.compare import choose_pair, compare, paired_difference


def varied(run, gain=0.0, workspaces=8, **changes):
    """Workspaces that differ far more from each other than the Builders do."""
    values = {f"w{number}": [number / 10 + gain, 0.1] for number in range(workspaces)}
    return make_result(run, values, **changes)


def with_cards(result, units, **changes):
    parts = [
        replace(part, scorecards=(part.scorecards[0].but(**changes),)) if part.unit.id in units else part
        for part in result.units
    ]
    return replace(result, units=tuple(parts))


def test_pairing_finds_a_small_steady_gain_that_separate_intervals_hide():
    comparison = compare(varied("new", gain=0.04), varied("old"))

    difference = comparison.micro["utility"]
    assert comparison.a.interval().low < comparison.b.interval().high
    assert (comparison.verdict, difference.mean) == ("better", pytest.approx(0.02))
    assert (difference.won, difference.lost, difference.tied, difference.p_value) == (8, 0, 8, 2 / 256)
    assert compare(varied("old"), varied("new", gain=0.04)).verdict == "worse"


def test_a_result_does_not_differ_from_itself():
    comparison = compare(varied("one"), varied("two"))

    assert (comparison.verdict, comparison.micro["utility"].p_value, comparison.won) == ("unclear", 1, ())


def test_many_wins_in_one_workspace_prove_nothing():
    rest = {f"w{number}": [0.5] for number in range(9)}

    comparison = compare(
        make_result("a", rest | {"big": [1] * 90}), make_result("b", rest | {"big": [0] * 90})
    )

    assert (len(comparison.won), comparison.verdict) == (90, "unclear")


@pytest.mark.parametrize("workspaces", [1, 5])
def test_under_six_workspaces_are_too_few_to_tell(workspaces):
    assert compare(varied("a", 0.5, workspaces), varied("b", 0, workspaces)).verdict == "too_few_workspaces"


def test_questions_won_and_lost_come_largest_first():
    comparison = compare(make_result("a", {"w": [0.6, 1, 0]}), make_result("b", {"w": [0.5, 0, 1]}))

    assert [outcome.question for outcome in comparison.won] == ["q1", "q0"]
    assert [(outcome.question, outcome.difference) for outcome in comparison.lost] == [("q2", -1)]


def test_trials_are_averaged_before_pairing_and_groups_are_honoured():
    a = [make_score("q", name, value, trial=trial) for name in "xy" for trial, value in ((1, 1), (2, 0))]
    b = [make_score("q", name, 0.25) for name in "xy"]

    difference = paired_difference(a, b, groups={"x": "x", "y": "x"})

    assert (difference.mean, difference.won, difference.groups, difference.interval) == (0.25, 2, 1, None)


def test_only_units_with_the_same_questions_are_compared_and_the_rest_are_named():
    edited = with_cards(varied("b", workspaces=7), {"w0"}, question_set=digest("edited"))

    comparison = compare(varied("a"), edited)

    assert comparison.left_out == ("w0", "w7")
    assert comparison.a.questions == comparison.b.questions == 12
    assert comparison.a.costs.build.seconds == 12


@pytest.mark.parametrize(
    ("other", "error", "message"),
    [
        (make_result("b", {"elsewhere": [1]}), InputError, "no questions in common"),
        (make_result("b", {"w0": [1, None]}), WsbError, "b is incomplete"),
        (varied("b", track="persona"), InputError, "Tracks are never mixed"),
        (with_cards(varied("b"), {"w0"}, scorer="judged"), InputError, "the same judge"),
    ],
)
def test_what_cannot_be_compared_is_refused(other, error, message):
    with pytest.raises(error, match=message):
        compare(varied("a"), other)


def test_the_pair_under_the_same_worker_and_track_is_chosen():
    offline, served, persona = varied("a", model=None), varied("a"), varied("a", track="persona")

    assert choose_pair([offline, persona, served], [varied("b")])[0] is served
    assert choose_pair([offline], [varied("b")])[0] is offline
    assert choose_pair([served, persona], [served, persona], "persona") == (persona, persona)


def test_an_ambiguous_pair_says_how_to_choose():
    workers, tracks = [varied("a", model=None), varied("a")], [varied("a"), varied("a", track="demo")]

    with pytest.raises(InputError, match="RUN:WORKER: model/scripted, offline"):
        choose_pair(workers, workers)
    with pytest.raises(InputError, match="--track: demo, task"):
        choose_pair(tracks, tracks)
    with pytest.raises(InputError, match="Both need results on dab"):
        choose_pair(tracks, tracks, "dab")
