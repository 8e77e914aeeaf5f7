from itertools import combinations

import pytest

from wsb.report.charts import Axis, Chart, Dot, Line


@pytest.mark.parametrize("values", [[], [0], [0.0004], [3, 97], [-12, 40], [1_234_567]])
def test_an_axis_covers_its_values_with_a_few_ticks(values):
    axis = Axis.linear("x", values)

    assert 2 <= len(axis.ticks) <= 8
    assert all(0 <= axis.share(value) <= 1 for value in values)


def test_a_logarithmic_chart_leaves_out_zeros():
    line = Line("free", 0, [(1, 0), (10, 10), (100, 1000)])
    chart = Chart("", Axis.log("x", [1, 100]), Axis.log("y", [0, 10, 1000]), lines=[line])

    assert chart.path(line) == "261.0,272.0 460.0,14.0"


def test_the_names_of_dots_in_one_place_neither_overlap_nor_leave_the_chart():
    dots = [Dot(name, 0, 10, 5) for name in ("raw", "fixed", "a very long name of a run " * 3)]

    labels = Chart("", Axis.linear("x", [10]), Axis.linear("y", [10]), dots=dots).labels()

    assert not any(a.overlaps(b) for a, b in combinations(labels, 2))
    assert all(0 <= label.left < label.right <= Chart.width for label in labels)
