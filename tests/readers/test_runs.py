import pytest

from wsb.readers.asides import aside, split_asides, without_asides
from wsb.readers.runs import Run, joined


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        ([Run("10"), Run("1", "raised"), Run("2", "raised"), Run(" cycles")], "10^12 cycles"),
        ([Run("2"), Run("n+1", "raised")], "2^(n+1)"),
        ([Run("3"), Run("2", "raised"), Run("5")], "3^(2)5"),
        ([Run("2"), Run("nd", "raised"), Run(" Acme"), Run("™", "raised")], "2nd Acme™"),
        ([Run("H"), Run("2", "lowered"), Run("O")], "H2O"),
        ([Run("log"), Run("2", "lowered"), Run("8")], "log_(2)8"),
        ([Run("101"), Run("2", "lowered")], "101_2"),
        ([Run("is "), Run("6", struck=True), Run("0 ", struck=True), Run("55")], "is [struck out: 60] 55"),
        ([Run("draft", hidden=True)], "[hidden: draft]"),
        (
            [Run("the form ", link="https://x.example/f"), Run("now")],
            "the form [link: https://x.example/f] now",
        ),
        ([Run("ada@x.example", link="mailto:ada@x.example")], "ada@x.example"),
    ],
)
def test_a_style_that_changes_the_meaning_is_written_out(runs, text):
    assert joined(runs) == text


def test_an_aside_comes_off_whole_whatever_it_holds():
    comment = aside("comment", "see [3]:\nlater", "by A: B")
    assert split_asides(f"12 {comment} kg") == ("12 kg", [comment])
    assert split_asides("a [sic] b") == ("a [sic] b", [])


def test_a_table_keeps_its_values_and_notes_its_asides():
    rows = [["Item", "Fee"], ["Repair [link: https://x.example]", "[struck out: 60]55"]]
    assert without_asides(rows) == (
        [["Item", "Fee"], ["Repair", "55"]],
        "Not among the values: Repair [struck out: 60]",
    )


@pytest.mark.parametrize(("before", "after"), [("1", ",250.5"), ("1,2", "50.5")])
def test_a_comment_that_ends_inside_a_number_follows_it(before, after):
    runs = [Run(f"Pay {before}"), Run(" [comment: Why?]"), Run(f"{after}, net.")]

    assert joined(runs) == "Pay 1,250.5 [comment: Why?], net."
