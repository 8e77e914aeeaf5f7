import pytest

from tests.support.results import make_unit
from tests.support.simulation import Benchmark
from wsb.protocol.units import Workspace
from wsb.scoring.groups import workspace_groups
from wsb.scoring.statistics import Sample


def sample(*values):
    return Sample(totals=values, weights=(1,) * len(values))


def test_intervals_hold_the_truth_and_equal_builders_are_seldom_called_different():
    for rates in Benchmark(workspaces=30, size_spread=1.2).rates(repeats=500).values():
        assert 0.92 <= rates["covered"] <= 0.98
        assert 0.92 <= rates["difference_covered"] <= 0.98
        assert rates["called_different"] <= 0.07


@pytest.mark.parametrize("values", [(), (0.4,)])
def test_under_two_groups_there_is_no_interval_or_p_value(values):
    assert sample(*values).interval() is None
    assert sample(*values).p_value() is None


@pytest.mark.parametrize(("values", "margin"), [((0.4, 0.5, 0.6), 0.2484), ((0.4, 0.5, 0.5, 0.6), 0.1299)])
def test_very_few_groups_get_students_interval(values, margin):
    interval = sample(*values).interval()

    assert (interval.low, interval.high) == pytest.approx((0.5 - margin, 0.5 + margin), abs=1e-3)


def test_a_difference_in_two_groups_of_a_hundred_has_a_narrow_interval_around_zero():
    interval = sample(1, 1, *[0] * 98).interval(lowest=-1)

    assert -0.05 < interval.low < 0 < interval.high < 0.1


def test_an_interval_stays_within_the_possible():
    interval = sample(0, 0, 1, 1).interval()

    assert (interval.low, interval.high) == (0, 1)


def test_the_same_sample_always_gives_the_same_figures():
    values = [(number * 7 % 11 - 4) / 10 for number in range(20)]

    assert sample(*values).interval(-1) == sample(*values).interval(-1)
    assert sample(*values).p_value() == sample(*values).p_value()


def test_few_groups_get_the_exact_p_value():
    assert sample(0.1, 0.2, 0.3, 0.1, 0.2, 0.3).p_value() == 2 / 64
    assert sample(3, 2, -1).p_value() == 4 / 8
    assert sample(0, 0, 0).p_value() == 1


def test_a_sampled_p_value_is_small_but_never_zero():
    assert 0 < sample(*[0.2] * 40).p_value() < 0.001


def test_workspaces_that_share_a_file_form_one_group_however_it_is_named():
    units = [
        make_unit("a", files={"x.md": "first"}),
        make_unit("c", files={"z.md": "second"}),
        make_unit("b", files={"copy.md": "first", "deep/y.md": "second"}),
        make_unit("d", files={"x.md": "other"}),
    ]

    assert workspace_groups(units) == {"a": "a", "b": "a", "c": "a", "d": "d"}


def test_empty_files_join_nothing():
    units = [make_unit(name, files={"__init__.py": ""}) for name in "ab"]

    assert workspace_groups(units) == {"a": "a", "b": "b"}


def test_the_workspaces_of_a_persona_unit_are_grouped_by_their_own_folders():
    files = {"t1/a.md": "shared", "t12/a.md": "own", "t2/sub/b.md": "shared"}
    workspaces = tuple(Workspace(id=name, folder=name) for name in ("t1", "t12", "t2"))

    groups = workspace_groups([make_unit("persona", files=files, workspaces=workspaces)])

    assert groups == {"t1": "t1", "t12": "t12", "t2": "t1"}
