"""List, locate and fill a blank. These need no SQL, so every Builder gets the same answers."""

import pytest

from wsb.protocol.questions import ABSTAIN

EVERY_FILE = ["kiosk.json", "loan_rules.md", "loans.csv", "minutes.docx", "开放时间.txt", "stock 2025.xlsx"]


@pytest.fixture(params=["raw", "rag", "adaptive"])
def ask(ask_with, request):
    return ask_with(request.param)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which files are in this folder?", [*EVERY_FILE, "survey.pdf"]),
        ("How many files are there?", 7),
        ("How many PDF files do we have?", 1),
        ("List the documents in the notes folder.", ["开放时间.txt"]),
    ],
)
def test_it_lists_and_counts_files(ask, question, answer):
    assert ask(question).answer == answer


@pytest.mark.parametrize(
    ("question", "answer", "source"),
    [
        ('Which file contains "$74,430"?', "minutes.docx", "minutes.docx"),
        ("Which document mentions the roof grant?", "minutes.docx", "minutes.docx"),
        ("Where does 18,250 appear?", "survey.pdf", "survey.pdf"),
        ("Which files mention loans.csv?", ["loan_rules.md"], "loan_rules.md"),
        ("Which file has “座位”?", "开放时间.txt", "notes/开放时间.txt"),
        ('Fill in the blank: "A late book costs ___ a day"', "$0.40", "loan_rules.md"),
        ("Complete this: fines stop at ___% of its price.", "35", "loan_rules.md"),
        ("The Harbour branch is closed for repairs until ___.", "March 3, 2026", "loan_rules.md"),
        ("Contact: ___", "Odile Marchand", "loan_rules.md"),
        ("___ is disputed.", "Loan L-3", "minutes.docx"),
        ("In survey.pdf, what fills “Lind, 2021) to ___ a year”?", "18,250", "survey.pdf"),
        ('Complete “"idle_seconds": ___” from kiosk.json.', "90", "kiosk.json"),
        ("阅览室共有座位___个。", "240", "notes/开放时间.txt"),
        ("How much was the roof grant?", "$74,430", "minutes.docx"),
        ("How much does a late book cost?", "$0.40", "loan_rules.md"),
        ("How many days need a librarian's approval?", "20", "loan_rules.md"),
    ],
)
def test_it_locates_a_text_and_fills_a_blank(ask, question, answer, source):
    prediction = ask(question)

    assert (prediction.answer, prediction.cited) == (answer, (source,))


@pytest.mark.parametrize(
    "question",
    [
        "Which files are out of date?",
        "Which files do I need?",
        "Which files have the same owner?",
        "List all names in the documents.",
        "How many video files are there?",
        'Which file contains "99,999"?',
        'Which file contains "4,430"?',  # only as part of a longer number
        'Which file contains "Harbour"?',  # two do
        'Which file does not contain "$74,430"?',
        "Which files does loans.csv mention?",
        "Which files are mentioned in loans.csv?",
        'Does a file contain "$74,430"?',
        'Fill in "A lost book costs ___ a day".',
        'Fill in "A late book costs ___ a day", and double it.',
        'In minutes.docx, fill in "A late book costs ___ a day".',
        "A late ___ costs ___ a day",
        "How much was the roof grant in 2019?",
        "How much was the window grant?",
        "How many weeks need a librarian's approval?",
    ],
)
def test_it_abstains_unless_the_text_accounts_for_every_word(ask, question):
    assert ask(question).answer == ABSTAIN


def test_it_abstains_when_two_sentences_fill_a_blank_differently(ask_about):
    ask = ask_about(
        "raw", {"old.txt": "The gate opens for 6 hours.", "new.txt": "The gate opens for 8 hours."}
    )

    assert ask("The gate opens for ___ hours.").answer == ABSTAIN
    assert ask("For how many hours does the gate open?").answer == ABSTAIN
    assert ask("In new.txt, for how many hours does the gate open?").answer == "8"


def test_a_quotation_longer_than_a_snippet_is_lined_up_with_its_page(ask_about):
    opening = "Once the tide has turned, and " + "the wind, the rain, " * 12 + "have eased, the ferry waits"
    ask = ask_about("raw", {"ferry.txt": f"{opening} 25 minutes."})

    assert ask(f"{opening} ___ minutes.").answer == "25"


@pytest.mark.parametrize(("builder", "falls_back"), [("raw", True), ("rag", False)])
def test_reading_raw_files_counts_as_a_fallback(ask_with, builder, falls_back):
    assert ask_with(builder)("How much was the roof grant?").fallback == falls_back
