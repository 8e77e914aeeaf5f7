import pytest

from wsb.surface.file_names import FileNames

FILES = ["notes.docx", "plans/Q3 Plan.md", "5-year Budget.xlsx", "a/data.csv", "b/data.csv", "报告.txt"]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("notes.docx", "notes.docx"),
        ("t159__notes.md", "notes.docx"),
        ("notes.md", "notes.docx"),
        ("t159::notes.docx", "notes.docx"),
        ("q3 plan.MD", "plans/Q3 Plan.md"),
        ("/workspace/plans/Q3 Plan.md", "plans/Q3 Plan.md"),
        ("t7__t_5_year_budget__sheet1", "5-year Budget.xlsx"),
        ("t7__报告.md", "报告.txt"),
        ("a/data.csv", "a/data.csv"),
        ("data.csv", None),
        ("missing.md", None),
        ("", None),
    ],
)
def test_a_name_stands_for_one_raw_file_or_none(name, file):
    assert FileNames(FILES).resolve(name) == file


def test_a_repeated_name_means_the_file_in_the_questions_own_workspace():
    assert FileNames(FILES).resolve("t2__data.md", folder="b") == "b/data.csv"
