import pytest

from tests.support.toolbox import TextToolbox
from wsb.protocol.answers import Step
from wsb.protocol.tools import Source
from wsb.worker.citations import cite

SHOWN = ["2025/sales.xlsx", "notes.docx", "staff, Porto.txt", "plan.md"]
TOOLBOX = TextToolbox(dict.fromkeys([*SHOWN, "2024/sales.xlsx", "old plan.md", "unseen.pdf"], ""))
STEPS = [Step(tool="find", sources=tuple(map(Source, SHOWN)))]


@pytest.mark.parametrize(
    ("named", "cited"),
    [
        (["notes.docx", "NOTES.DOCX", "t159__notes.md"], ["notes.docx"]),
        (["sales.xlsx"], ["2025/sales.xlsx"]),
        (["staff, Porto.txt"], ["staff, Porto.txt"]),
        (["notes.docx#page=2", "sales.xlsx [Q3]"], ["notes.docx", "2025/sales.xlsx"]),
        (["notes.docx; plan.md."], ["notes.docx", "plan.md"]),
    ],
)
def test_a_file_that_was_shown_is_cited_under_any_of_its_names(named, cited):
    assert list(cite(named, STEPS, TOOLBOX)) == cited


@pytest.mark.parametrize(
    "name",
    [
        "unseen.pdf",
        "2024/sales.xlsx",
        "2024/sales.xlsx p. 2",
        "old plan.md",
        "footnotes.docx",
        "invented.md",
        "",
        "*",
    ],
)
def test_a_file_that_no_result_showed_is_not_cited(name):
    assert cite([name], STEPS, TOOLBOX) == ()


def test_a_file_that_was_shown_but_not_named_is_not_cited():
    assert cite([], STEPS, TOOLBOX) == ()


def test_a_file_that_the_notes_name_counts_as_shown():
    toolbox = TextToolbox(TOOLBOX.texts, notes=">unseen.pdf, and a sales.xlsx for each year")

    assert cite(["unseen.pdf", "2024/sales.xlsx", "old plan.md"], [], toolbox) == ("unseen.pdf",)


@pytest.mark.parametrize("name", ["eu/*.csv", "eu/*.csv (2 files)", "eu/", "data/eu"])
def test_a_pattern_or_a_folder_stands_for_the_files_of_the_result_that_gave_it(name):
    summed = ["data/eu/a.csv", "data/eu/b.csv"]
    steps = [
        Step(tool="search", sources=(Source("data/eu/c.csv"),)),
        Step(tool="sql", result="[from data/eu/*.csv (2 files)]", sources=tuple(map(Source, summed))),
    ]

    assert list(cite([name], steps, TOOLBOX)) == summed


def test_a_folder_stands_for_those_of_its_files_that_were_shown():
    assert cite(["2025", "2024/"], STEPS, TOOLBOX) == ("2025/sales.xlsx",)


def test_a_file_that_kept_its_hex_prefix_is_cited_without_it_unless_a_namesake_was_shown_too():
    first, second = files = ["0123456789abcdef_plan.md", "fedcba9876543210_plan.md"]
    toolbox = TextToolbox(dict.fromkeys(files, ""))

    def cited_after(*shown):
        return cite(["plan.md"], [Step(tool="find", sources=tuple(map(Source, shown)))], toolbox)

    assert (cited_after(second), cited_after(first, second)) == ((second,), ())
