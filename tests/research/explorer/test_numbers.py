import pytest

from wsb.research.explorer.numbers import ShownNumbers

RESULT = (
    "year | revenue | margin | change | crates\nFY2020 | 34608000000.0 | 0.127 | -5 | 1,204\n1.5e-05 [sql7]"
)


def missing(text):
    shown = ShownNumbers()
    shown.add(RESULT)
    return list(shown.missing_from(text))


@pytest.mark.parametrize(
    "text",
    [
        "Revenue was $34.6 billion in 2020.",
        "Revenue was 34,608,000,000, or $35B, or 34,608 million.",
        "The margin was 12.7%, about 13 percent, or 0.13.",
        "It fell by 5, with 1204 crates and a rate of 0.000015.",
        "1. The 10-K for Q3 names its 4th segment, (2) COVID19.",
    ],
)
def test_a_shown_number_may_be_rounded_scaled_or_written_another_way(text):
    assert missing(text) == []


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("Revenue was $34.7 billion.", ["34.7 billion"]),
        ("Revenue was $34.6 million.", ["34.6 million"]),
        ("The margin was 12.9% in 2019, and 12.9% again.", ["12.9%", "2019"]),
        ("There were 7 depots and 1,205 crates.", ["7", "1,205"]),
        ("收入为999万元", ["999"]),
    ],
)
def test_a_number_that_no_result_shows_is_flagged(text, flagged):
    assert missing(text) == flagged


def test_absurd_numbers_raise_nothing():
    assert missing("1e999 and " + "9" * 5000)[0] == "1e999"
