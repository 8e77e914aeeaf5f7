import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.needs import need_data
from wsb.scoring.answers import score_answer, score_efficiency

ANSWER_TYPES = ("number", "list", "boolean", "string", "freeform", "abstain")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def vectors(name):
    lines = need_data(f"worksurface/{name}_vectors.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    return [json.loads(line) for line in lines]


def test_every_answer_scores_exactly_as_upstream_scored_it():
    for vector in vectors("answer"):
        assert score_answer(vector["answer_type"], vector["gold"], vector["prediction"]) == vector["score"], (
            vector
        )


def test_every_efficiency_is_exactly_upstreams():
    for vector in vectors("efficiency"):
        assert score_efficiency(vector["tokens"], vector["budget"]) == vector["score"], vector


@pytest.mark.parametrize(
    ("answer_type", "gold", "prediction", "expected"),
    [
        ("number", 41, "41.4", 1),
        ("number", 41, 42, 0),
        ("number", 4000, "$4,150", 1),
        ("number", "4,000", 4000, 1),
        ("number", "about forty", 40, 0),
        ("boolean", "false", "no", 1),
        ("boolean", "false", "yes", 0),
        ("list", ["north.csv", "south.csv"], "South.csv; west.csv", 0.5),
        ("list", ["week_1"], ["week_2"], 0),
        ("string", "depots.xlsx; 8", ["Depots.xlsx", 8.0], 1),
        ("string", "depots.xlsx; 8", "depots.xlsx, 8", 0),
        ("freeform", "ship by rail", "by rail", 0.8),
        ("number", "INSUFFICIENT_EVIDENCE", "insufficient_evidence", 1),
    ],
)
def test_each_type_has_its_rule(answer_type, gold, prediction, expected):
    assert score_answer(answer_type, gold, prediction) == pytest.approx(expected)


@pytest.mark.parametrize("prediction", ["nan", "inf", "-inf", float("nan"), float("inf"), "1e999", 10**400])
@pytest.mark.parametrize("gold", [0, 7, 2500.5, "inf"])
def test_what_is_no_finite_number_scores_zero(gold, prediction):
    assert score_answer("number", gold, prediction) == 0


def test_a_deeply_nested_prediction_is_merely_wrong():
    assert score_answer("list", ["depots.xlsx"], "[" * 100_000) == 0


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(ANSWER_TYPES), VALUES, VALUES)
def test_any_values_give_a_float_between_zero_and_one(answer_type, gold, prediction):
    score = score_answer(answer_type, gold, prediction)

    assert type(score) is float
    assert 0 <= score <= 1
