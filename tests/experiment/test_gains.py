import random

import pytest

from wsb.experiment.gains import gain_of, is_worth_keeping
from wsb.experiment.wording import gain_in_words
from wsb.protocol.results import Score
from wsb.protocol.usage import Usage

BLANK = Score(
    question="",
    workspace="",
    answer=0,
    evidence=None,
    recall=None,
    efficiency=1,
    utility=0,
    usage=Usage(),
    seconds=0,
    fallback=False,
)


def scores(marks, trials=1):
    """`marks` has a list for each workspace. All trials agree, as at temperature 0."""
    return [
        BLANK.but(workspace=f"w{workspace}", question=f"q{number}", trial=trial, answer=float(mark))
        for workspace, own in enumerate(marks)
        for number, mark in enumerate(own)
        for trial in range(trials)
    ]


def gain(before, after, trials=1, average="micro", new_builds=False):
    return gain_of(scores(before, trials), scores(after, trials), {}, average, new_builds=new_builds)


def test_repeated_trials_of_a_few_won_questions_are_not_enough():
    found = gain([[0] * 5 + [1] * 15], [[1] * 20], trials=5)
    assert not is_worth_keeping(found)
    assert "may be chance" in gain_in_words(found)


def test_a_gain_in_few_workspaces_is_kept_and_claims_only_their_questions():
    found = gain([[0, 0, 0, 0, 1]] * 2, [[1] * 5] * 2)
    assert is_worth_keeping(found)
    assert "better on these questions, but too few workspaces" in gain_in_words(found)


@pytest.mark.parametrize(("workspaces", "is_kept", "words"), [(5, False, "Too few"), (6, True, "across")])
def test_new_builds_are_judged_by_workspace(workspaces, is_kept, words):
    found = gain([[0] * 9] * workspaces, [[1] * 9] * workspaces, new_builds=True)
    assert is_worth_keeping(found) == is_kept
    assert words in gain_in_words(found)


def test_a_stratified_score_that_falls_is_not_kept_for_winning_more_questions():
    before, after = [[0] * 20 + [1] * 20, [1]], [[1] * 40, [0]]
    assert is_worth_keeping(gain(before, after))
    stratified = gain(before, after, average="macro")
    assert (stratified.before, stratified.after) == (0.75, 0.5)
    assert not is_worth_keeping(stratified)


@pytest.mark.parametrize("new_builds", [False, True])
def test_a_useless_change_is_kept_at_most_once_in_forty(new_builds):
    chance, experiments = random.Random(0), 400

    def draw():
        """New builds give all the questions of a workspace the same luck."""
        skills = [chance.random() if new_builds else 0.5 for _ in range(7)]
        return [[chance.random() < skill for _ in range(2 + 2 * new_builds)] for skill in skills]

    kept = sum(is_worth_keeping(gain(draw(), draw(), new_builds=new_builds)) for _ in range(experiments))
    assert kept <= experiments / 40
