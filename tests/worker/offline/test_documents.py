"""Answers from files' names and text."""

import pytest

ALL_FILES = {
    *("kiosk.json", "loan_rules.md", "loans.csv", "minutes.docx"),
    *("stock 2025.xlsx", "survey.pdf", "开放时间.txt"),
}


@pytest.mark.parametrize(
    "question",
    ["Which files does Task 42 need?", "I start on job 42 tomorrow. What should I have ready?"],
)
def test_the_files_are_listed_and_all_cited(ask, question):
    prediction = ask(question)

    assert set(prediction.answer) == ALL_FILES
    assert len(prediction.cited) == len(ALL_FILES)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many input documents are there?", 7),
        ("How many PDF files are in this folder?", 1),
        ("List the files under notes.", ["开放时间.txt"]),
        ("Which files does loan_rules.md refer to?", ["loans.csv"]),
        ("What is the name of the file that mentions loans.csv?", "loan_rules.md"),
    ],
)
def test_files_are_counted_narrowed_and_followed(ask, question, answer):
    assert ask(question).answer == answer


@pytest.mark.parametrize(
    ("question", "file"),
    [
        ('Which file contains "$74,430"?', "minutes.docx"),
        ("Where does 18,250 come from?", "survey.pdf"),
        ("哪个文件包含“240”？", "notes/开放时间.txt"),
        ("Which document is about the roof grant?", "minutes.docx"),
    ],
)
def test_what_is_sought_is_traced_to_one_file(ask, question, file):
    prediction = ask(question)

    assert prediction.answer == file.rpartition("/")[2]
    assert prediction.cited == (file,)


def test_a_whole_value_in_prose_beats_a_cell_and_a_part_of_a_longer_number(ask):
    assert ask('Which input has "20"?').answer == "loan_rules.md"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("In t42__loan_rules.md, complete 'A late book costs ___ a day'.", "$0.40"),
        ("In survey.pdf, what fills “rose (Okoro et al., ___; Lind”?", "2019"),
        ("From survey.pdf, fill in: Lind, 2021) to [blank] a year", "18,250"),
        ('Complete “"idle_seconds": ___” from kiosk.json.', "90"),
        ("开放时间.txt: “阅览室共有座位___个。”", "240"),
        ("Complete 'The ___ branch is closed for repairs'.", "Harbour"),
        ('What comes right after "fines stop at" in loan_rules.md?', "35%"),
    ],
)
def test_a_blank_is_filled_as_the_file_has_it(ask, question, answer):
    assert ask(question).answer == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("At what percentage of the price do fines stop?", "35%"),
        ("How much was the roof grant?", "$74,430"),
        ("Until when is the branch closed for repairs, according to the rules?", "March 3, 2026"),
        ("Who is the contact in loan_rules.md?", "Odile Marchand"),
        ("阅览室有多少个座位？", "240"),
        ("Was the roof grant $74,430?", "yes"),
    ],
)
def test_a_span_of_the_kind_asked_for_is_extracted(ask, question, answer):
    assert ask(question).answer == answer
