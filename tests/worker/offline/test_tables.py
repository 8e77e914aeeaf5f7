"""Answers from tables, alone and joined with documents."""

import pytest


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the maximum Days in loans.csv?", 35),
        ("What is the highest Total Fine?", 5.6),
        ("What is the total fine?", 8.8),
        ("What is the average number of days at the Harbour branch? Round to 1 decimal place.", 23.3),
        ("How many copies did Wren send?", 20),
        ("How many different branches are there?", 3),
        ("How many rows of loans.csv have a non-empty 'Remark'?", 2),
        ("How many loans are missing a remark?", 3),
        ("What percentage of loans are from Harbour?", 60),
        ("What is the difference in days between L-3 and L-4?", 28),
    ],
)
def test_a_column_is_summarised(ask, question, answer):
    assert ask(question).answer == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many loans ran for more than 21 days?", 2),
        ("How many loans ran for 21 days or more?", 3),
        ("How many loans ran between 14 and 28 days?", 3),
        ("How many loans were taken in February 2025?", 2),
        ("How many loans were taken after 2025-01-20?", 3),
        ("How many loans are not from Harbour?", 2),
        ("How many loans does Ada O'Neil have?", 2),
        ("How many loans does Cleo have?", 1),
        ("Which title has Received below Copies?", "Maps"),
    ],
)
def test_rows_are_filtered(ask, question, answer):
    assert ask(question).answer == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which publisher has the most copies?", "Wren"),
        ("Which publisher has the highest average copies, and what is it?", "Folio; 15"),
        ("What is the most common branch?", "Harbour"),
        ("Which member was the last to have taken a loan?", "Dov Weiss"),
        ("What are the top 2 titles by copies?", ["Salt", "Tides"]),
        ("What is the branch of L-4?", "Market"),
    ],
)
def test_rows_are_grouped_ranked_and_looked_up(ask, question, answer):
    assert ask(question).answer == answer


def test_rows_are_counted_as_saved_but_a_total_row_is_no_maximum(ask):
    sheet = "the Top 3 shelves sheet of stock 2025.xlsx"

    assert ask(f"How many data rows are in {sheet}?").answer == 6
    assert ask(f"In {sheet}, how many rows have a non-empty 'Shelf survey'?").answer == 5
    assert ask(f"What is the maximum Books in {sheet}?").answer == 310


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which file has a 'Publisher' column, and how many rows does it have?", "stock 2025.xlsx; 3"),
        ("Give the number of rows and the file of the table with a 'Member' column.", "5; loans.csv"),
        ("Which sheet of stock 2025.xlsx has the most rows?", "Top 3 shelves"),
        ("How many columns does loans.csv have?", 7),
        ("What are the sheets in stock 2025.xlsx?", ["Orders", "Top 3 shelves"]),
    ],
)
def test_tables_are_found_measured_and_compared(ask, question, answer):
    assert ask(question).answer == answer


@pytest.mark.parametrize(
    ("question", "answer", "document"),
    [
        (
            "Which value in loan_rules.md is also a 'Branch' in loans.csv, and in how many rows?",
            "Harbour; 3",
            "loan_rules.md",
        ),
        (
            "Which document shares a value with 'Loan' in loans.csv? Give file, value and row count.",
            "minutes.docx; L-3; 1",
            "minutes.docx",
        ),
        ("What is the Total Fine of the loan that minutes.docx mentions?", 5.6, "minutes.docx"),
        ("According to the rules, how many loans need a librarian's approval?", 3, "loan_rules.md"),
        ("How much was the roof grant, and how many loans are from Harbour?", "$74,430; 3", "minutes.docx"),
    ],
)
def test_a_document_and_a_table_are_joined_and_both_cited(ask, question, answer, document):
    prediction = ask(question)

    assert prediction.answer == answer
    assert set(prediction.cited) == {document, "loans.csv"}


def test_a_name_outside_the_asking_sentence_is_no_filter(ask):
    assert ask("I need this for Odile. In loans.csv, what is the maximum Days?").answer == 35
