import pytest

from wsb.builders.steps.mentions import MAX_TARGETS_PER_NAME, NameFinder, is_distinctive


@pytest.mark.parametrize(
    ("name", "distinctive"),
    [("D-9", True), ("Ship Mode", True), ("上海仓库", True), ("Total", False), ("2024-01", False)],
)
def test_only_phrases_and_codes_are_worth_looking_for(name, distinctive):
    assert is_distinctive(name) is distinctive


def test_names_match_as_whole_words_in_any_case_and_punctuation():
    names = NameFinder()
    for name in ("ship_mode", "D-9", "上海仓库"):
        names.add(name, name)

    assert list(names.find("由上海仓库发货。The Ship Mode of D-90, and ship-mode.")) == [
        "上海仓库",
        "ship_mode",
    ]


def test_a_name_that_many_things_share_points_at_none():
    names = NameFinder()
    for number in range(MAX_TARGETS_PER_NAME + 1):
        names.add("README.md", number)

    assert list(names.find("See README.md.")) == []
