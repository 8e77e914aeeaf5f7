import random

import pytest

from wsb.research.explorer.checking import check_figures
from wsb.research.explorer.evidence import Evidence
from wsb.research.explorer.shown import Shown


def table(columns, *rows, query="", notes=""):
    text = "\n".join(" ".join(map(str, row)) for row in [[columns], *rows])
    return Shown(Evidence("sql", query, text, (), columns.split(), rows), notes)


def printed(text, code=""):
    return Shown(Evidence("python", code, text))


def flagged(text, shown):
    return list(check_figures(text, [shown]).unsupported)


YEARS = table(
    "year closed revenue_millions margin change crates",
    ["FY2019", "2019-12-28", 31904.0, 0.094, 11, 950],
    ["FY2020", "2020-12-26", 40109.0, 0.127, -5, 1204],
    ["FY2021", "2021-12-25", 47664.0, 0.181, 1.5e-05, 1377],
)
DOLLARS = table("revenue", [34608000000.0])
PROSE = printed("Sales rose 12% at 45 stores, to $3.2 billion. On 14 March 2021 (27) staff left.")
_draw = random.Random(1)
ORDERS = table(
    "id day quantity price amount",
    *(
        [n, f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}", _draw.randint(1, 99), round(price, 2), round(price * 90)]
        for n in range(1, 51)
        for price in [_draw.uniform(10, 99)]
    ),
)


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        (DOLLARS, "Revenue was $34.6 billion, or 34,608,000,000, or $35B, or 34,608 million."),
        (DOLLARS, "It was over $34 billion: 34,600,000,000, or 346亿."),
        (YEARS, "Revenue was $47.7 billion in 2021, or $48bn, or $47,664 million, or $47,664,000,000."),
        (YEARS, "Revenue went from 40.1 to 47.7 billion, with margins of 9-18%."),
        (YEARS, "The margin was 12.7%, about 13 percent, or 0.13."),
        (YEARS, "It fell by 5, with about 1,400 crates, then 1,204, and a rate of 0.000015."),
        (YEARS, "The year closed on December 26, 2020, that is 26 Dec 2020 or 2020-12-26."),
        (YEARS, "1. The 10-K for Q3 names its 4th segment, (2) COVID19."),
        (table("revenue", [47664.0]), "Revenue was $47.7 billion."),
        (table("revenue", [1204.0], notes="revenue: in millions"), "Revenue was $1.2 billion."),
        (table("r", [3.0], query="SELECT revenue / 1e9 AS r"), "Revenue was $3 billion."),
        (table("x", [37.0], query="SELECT round(100.0 * late / n) AS x"), "37% were late."),
        (table("wet", [37], notes="wet: relative humidity, %"), "Humidity was 37%."),
        (table("name value", ["GrossMarginPct", 55]), "The gross margin was 55%."),
        (table("n", [8], query="SELECT count(*) n WHERE days > 30"), "8 stays passed 30 days."),
        (table("length", [5]), "It is 5 m long."),
        (printed("growth: 19\n0.4312"), "It grew 19%, and 43% were late."),
        (PROSE, "Sales rose 12 percent, to $3,200 million, and 27 staff left in 2021."),
    ],
)
def test_a_shown_figure_may_be_rounded_scaled_or_written_another_way(shown, text):
    assert flagged(text, shown) == []


@pytest.mark.parametrize(
    "text",
    [
        "Revenue rose from $31.9 billion to $47.7 billion, by $15.8 billion or 49%.",
        "Revenue rose 18.8% to $47.7 billion.",
        "At 1,377 crates it was 1.4 times the 950 of 2019, which was 31% fewer.",
        "The margin went from 9.4% to 18.1%, up 8.7 percentage points, or 870 bps.",
        "Over 3 years there were 3,531 crates, and the last year's 1,377 were 39% of them.",
    ],
)
def test_a_figure_may_follow_from_those_beside_it(text):
    assert flagged(text, YEARS) == []


@pytest.mark.parametrize(
    ("shown", "text", "wrong"),
    [
        (DOLLARS, "Revenue was $34.7 billion, or $34.6 million.", ["34.7 billion", "34.6 million"]),
        (YEARS, "Revenue was $47.7 million, or 50,000.", ["47.7 million", "50,000"]),
        (YEARS, "The margin was 12.9% in 2018, and 12.9% again.", ["12.9%", "2018"]),
        (YEARS, "There were 28 depots and 1,205 crates, 11% of them late.", ["28", "1,205", "11%"]),
        (YEARS, "Revenue rose from $31.9 billion to $47.7 billion, by 52%.", ["52%"]),
        (YEARS, "收入为999万元", ["999万"]),
        (table("stores", [45]), "They earned $45 million, $45m or 45K.", ["45 million", "45m", "45K"]),
        (PROSE, "Sales were $3.2 million, and 45% of stores lost 14 staff.", ["3.2 million", "45%", "14"]),
    ],
)
def test_a_figure_that_the_round_does_not_bear_out_is_flagged(shown, text, wrong):
    assert flagged(text, shown) == wrong


def test_a_passage_that_repeats_a_cell_does_not_hide_its_neighbours():
    checked = check_figures("It rose 19% to $47.7 billion.", [printed("We made $47.7 billion."), YEARS])

    assert (checked.unsupported, checked.rests_on) == ((), (0,))


def whole_percentages_passed(sentence, shown):
    return [number for number in range(1, 100) if not flagged(sentence.format(number), shown)]


def test_ids_days_counts_and_prices_are_no_percentages():
    assert whole_percentages_passed("{}% of orders were late.", ORDERS) == []
    assert whole_percentages_passed("The margin was {}%.", YEARS) == [9, 13, 18]


def test_few_percentages_follow_by_chance_from_the_figures_beside_them():
    sentence = "Revenue went from $31.9 billion to $47.7 billion, by {}%."

    assert len(whole_percentages_passed(sentence, YEARS)) <= 10


@pytest.mark.parametrize("shown", [YEARS, ORDERS])
@pytest.mark.parametrize(
    ("form", "most"), [("{:.1f}%", 99), ("${:.1f} billion", 99), ("{:,.0f}", 99_999), ("${:.2f}", 999)]
)
def test_a_random_figure_is_nearly_always_flagged(shown, form, most):
    draw = random.Random(2)
    made_up = [form.format(draw.uniform(1, most)) for _ in range(300)]

    assert sum(not flagged(f"It was {figure}.", shown) for figure in made_up) <= 0.05 * len(made_up)


def test_any_rounding_of_a_shown_amount_passes():
    draw = random.Random(3)
    for _ in range(200):
        millions, share, places = draw.uniform(1e3, 1e6), draw.random(), draw.randint(0, 3)
        text = f"${millions / 1e3:,.{places}f} billion, ${millions:,.0f}M and {share:.{places}%}"
        assert flagged(text, table("usd_millions part", [millions, share])) == []


def test_absurd_numbers_raise_nothing():
    shown = table("x", [1e308], [0], [float("nan")], [None], ["9" * 5000], [[1, 2]], ["1e-999"])

    assert flagged("0 and 1e999 and 1e308 and 1e-999, so 7%", shown) == ["1e999", "7%"]
