import pytest

from wsb.surface.outline import outline


def test_a_few_files_are_named_under_their_folders():
    files = ["a.md", "hr/pay.csv", "hr/2031/leave.csv"]

    assert outline(files, 100) == "a.md\nhr/ pay.csv\n 2031/ leave.csv"


def test_what_names_share_is_spelled_once_when_room_is_short():
    files = [f"survey_results_{town}.csv" for town in ("Faro", "Lyon", "Oslo, east")]

    assert outline(files, 60) == 'survey_results_{Faro, Lyon, "Oslo, east"}.csv'


@pytest.mark.parametrize("chars", [200, 1000])
@pytest.mark.parametrize(("folders", "depth"), [(1, 0), (3, 1), (50, 2), (2500, 1), (2500, 12)])
def test_any_tree_fits_its_room_and_says_something(folders, depth, chars):
    files = [f"drive/{f'team {n % folders}/' * depth}report {n}.pdf" for n in range(5000)]

    text = outline(files, chars)

    assert text.startswith("drive/") and "pdf" in text
    assert len(text) <= chars
