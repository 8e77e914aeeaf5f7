import pytest

from wsb.surface.text.finding import find
from wsb.surface.text.passages import Page


def found(text, wanted):
    return find([[Page("a.md", None, None, text)]], wanted, 10)


@pytest.mark.parametrize("wanted", ["1,207.50", "1207.5", "$1,207.5", "1.207,50", "paid 1207.500 in"])
@pytest.mark.parametrize(
    "written", ["1207.5", "1,207.50", "1.207,5", "1 207,50", "1'207.50", "1.2075E+03", "１２０７．５０"]
)
def test_a_number_is_found_however_either_is_spelled(wanted, written):
    assert found(f"We paid {written} in May.", wanted)["matches"] == 1


@pytest.mark.parametrize(
    ("wanted", "written"),
    [("1,207.50", "11207.5"), ("1,207.50", "1207.55"), ("1207", "1.207"), ("1.2", "1,200"), ("007", "7")],
)
def test_another_number_is_not_found(wanted, written):
    assert found(f"We paid {written} in May.", wanted)["matches"] == 0


def test_matches_inside_longer_numbers_are_counted_apart():
    matches = found("| 0.2 |\n| 0.25 |\n| 470.29 |", "0.2")

    assert (matches["matches"], matches["in_words"]) == (3, 2)


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("| Stock list |\n\n| part | n |\n| nut | 1 |\n| bolt | 412 |", "| part | n |"),
        ("| part | n |\n| nut | 1 |\n\n| pin | 2 |\n| bolt | 412 |", "| part | n |"),
        ("| a | b |\n| 1 | 2 |\n\n| Tools |\n| tool | 2030 |\n| saw | 412 |", "| tool | 2030 |"),
        (
            "| Part |  | Stock |\n| name | size | n |\n| bolt | M4 | 412 |",
            "| Part | | Stock |\n| name | size | n |",
        ),
        ("Sales rose.\nYear 2031 2030\n" + "Other costs 10 11\n" * 20 + "Freight 412 388", "Year 2031 2030"),
        ("From 2030 to 2031 all went well.\n" + "Other costs 10 11\n" * 20 + "Freight 412 388", ""),
    ],
)
def test_a_row_comes_with_the_header_of_its_own_table(text, header):
    assert found(text, "412")["snippets"][0]["header"] == header
