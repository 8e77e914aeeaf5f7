"""Aggregate one of the Builder's SQL tables."""

import duckdb
import pytest

from wsb.protocol.questions import ABSTAIN
from wsb.surface.surface import open_surface

LOANS = {
    "How many rows are in loans.csv?": 5,
    "How many loans went to the Harbour branch?": 3,
    "How many loans are not from Harbour?": 2,
    "Count the rows where Branch is Hill or Market.": 2,
    "How many loans have Days of at least 21 and a Total Fine under 3?": 2,
    "How many loans have more than 21 days?": 2,
    "How many loans have Days between 14 and 21?": 2,
    "In loans.csv, how many rows have an empty Remark?": 3,
    "In loans.csv, how many rows have a Remark that is not blank?": 2,
    "How many different members are there?": 4,
    "What is the sum of Total Fine for Ada O'Neil?": 5.6,
    "What is the sum of the total fines of loans?": 8.8,
    "On average, how many days does a Harbour loan take?": pytest.approx(70 / 3),
    "What is the lowest Days, excluding Market?": 14,
    "What is the branch of L-4?": "Market",
    "What is the member where Days is 28?": "Ben Ito",
    "Which member has the highest Total Fine?": "Ada O'Neil",
    "Which branch has the highest average days?": "Hill",
    "Which branch has the most rows?": "Harbour",
    "List the branches.": ["Harbour", "Hill", "Market"],
    "Which members have Days over 25?": ["Ada O'Neil", "Ben Ito"],
    "What is the difference in days between L-1 and L-3?": 21,
    "What are the days of L-1 minus those of L-3?": -21,
    'Which file has a column "Remark"?': "loans.csv",
    "How many columns does loans.csv have?": 7,
}
STOCK = {
    "What columns does the Orders sheet of stock 2025.xlsx have?": [
        "Title",
        "Publisher",
        "Copies",
        "Received",
    ],
    'In the sheet "Top 3 shelves", what is the total of Books?': 523,
    'How many rows does the table "Shelf survey" have?': 3,
    "Which publisher has the highest total copies?": "Wren",
    "How many orders are there?": 3,
}


@pytest.mark.parametrize("question", [*LOANS, *STOCK])
def test_it_answers_from_the_table_that_accounts_for_every_word(ask, question):
    prediction = ask(question)

    assert prediction.answer == (LOANS | STOCK)[question]
    assert prediction.cited == ("loans.csv" if question in LOANS else "stock 2025.xlsx",)


@pytest.mark.parametrize(
    "question",
    [
        "What is the total fine of Zed Quill?",
        "What is the average Days at the uptown branch?",
        "What is the average Days in 2024?",
        "What is the average Days of overdue loans?",
        "What is the average Days for each branch?",
        "What is the sum of Days by branch?",
        "What is the second highest Days?",
        "What is the median Days?",
        "What % of loans are from Harbour?",
        "How many loans are from Hill and Market?",
        "How many loans are from Hill or have Days over 30?",
        "How many loans are from the US?",
        "How many members are there?",  # five rows, but four people
        "Which branches have a sum of Days over 30?",
        "Which publisher has the most copies?",  # Folio in one order, Wren in all
        "Which has the highest Days?",
        "Where is the highest Days?",
        "What is the highest Days, and which member has it?",
        "What are the Days of Harbour?",
        "What is the sum of Member?",
        "Is the branch of L-4 Market?",
        "How many columns are in stock 2025.xlsx?",  # it has two sheets
        "How many rows are in absent.csv?",
        "How many rows are in loans.csv and stock 2025.xlsx?",
    ],
)
def test_it_abstains_when_a_word_is_left_over_or_two_readings_differ(ask, question):
    assert ask(question).answer == ABSTAIN


def test_a_unit_may_be_left_out_of_a_column_s_name_but_no_other_word(ask_about):
    ask = ask_about("fixed", {"crates.csv": "crate_id,weight_kg,unit cost\nc1,40,3\nc2,2,5\nc3,-7,9\n"})

    assert ask("What is the total weight?").answer == 35
    assert ask("How many crates have a weight below -5 kg?").answer == 1
    assert ask("What is the highest unit cost with over 1 weight?").answer == 5
    assert ask("What is the total cost?").answer == ABSTAIN


def test_rows_are_not_counted_for_a_noun_that_a_column_counts(ask_about):
    ask = ask_about("fixed", {"visitors.csv": "Year,Gate,Count\n2023,East,40\n2024,East,75\n2024,West,5\n"})

    assert ask("How many visitors came in 2024?").answer == ABSTAIN
    assert ask("How many rows does visitors.csv have for 2024?").answer == 2


def test_it_does_not_take_one_row_or_the_whole_table_for_a_part_of_it(ask_about):
    rows = "Year,Town,Calls\n2023,Ayr,5\n2023,Ayr,5\n2024,Oban,7\n"
    ask = ask_about("fixed", {"fire, flood and other call outs.csv": rows})

    assert ask("What is the total of calls?").answer == 17
    assert ask("What is the total of flood calls?").answer == ABSTAIN
    assert ask("What are the calls for Ayr?").answer == ABSTAIN
    assert ask("Which year had the most calls?").answer == ABSTAIN


def test_tables_that_disagree_need_their_file_named(ask_about):
    ask = ask_about("adaptive", {"may.csv": "Pier,Boats\na,1\nb,2\n", "june.csv": "Pier,Boats\na,10\nb,20\n"})

    assert ask("What is the sum of Boats?").answer == ABSTAIN
    assert ask("What is the sum of Boats in june.csv?").answer == 30


def test_quotes_in_names_and_values_stay_text(ask_about):
    ask = ask_about("fixed", {"odd.csv": "Team,\"Size \"\" big\"\nx' OR '1'='1,4\nplain,30\nother,500\n"})

    prediction = ask("In odd.csv, what is the sum of Size big where Team is “x' OR '1'='1”?")

    assert prediction.answer == 4
    assert not any(step.error for step in prediction.trace)


@pytest.mark.parametrize("name", ["well log", "2025", "order"])
def test_a_builder_s_own_database_is_queried_whatever_its_tables_are_named(tmp_path, ask_on, name):
    with duckdb.connect(tmp_path / "own.duckdb") as database:
        rows = "(VALUES ('North', '40'), ('South', '175'), ('Total', '215')) t(well, depth)"
        database.execute(f'CREATE TABLE "{name}" AS FROM {rows}')
        database.execute("CREATE TABLE seen AS SELECT 'wells.csv' AS _source_file")

    with open_surface(tmp_path) as surface:
        ask = ask_on(surface)

        assert ask("Which well has the greatest depth?").answer == "Total"
        assert ask("Which well has the greatest depth, ignoring the total row?").answer == "South"


def test_one_table_over_several_files_is_narrowed_to_the_file_that_is_named(tmp_path, ask_on):
    (tmp_path / "all.csv").write_text("port,tonnes,_source_file\nOslo,412,q3.xlsx\nLyon,97,q4.xlsx\n")

    with open_surface(tmp_path) as surface:
        prediction = ask_on(surface)("What is the sum of tonnes in q4.xlsx?")

    assert (prediction.answer, prediction.cited) == (97, ("q4.xlsx",))
