import csv
import statistics
from random import Random

import pytest

from tests.support.documents import write_xlsx
from wsb.questions.generated.columns import SourceColumn
from wsb.questions.generated.tables import table_questions
from wsb.readers.read import read_file

DEPOTS = [
    {"Depot": "Lyon", "Country": "France", "Docks": 4},
    {"Depot": "Basel", "Country": "Switzerland", "Docks": 9},
    {"Depot": "Venlo", "Country": "Netherlands", "Docks": 6},
]


def orders(seed):
    draw = Random(seed)
    return [
        {
            "Order": f"A-{number}",
            "Depot": draw.choice(DEPOTS)["Depot"],
            "Crates": draw.choice([None, *range(1, 9)]),
            "Cost": draw.randrange(100_000, 900_000) / 100,
        }
        for number in range(24)
    ]


def save(path, rows):
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)


def grid(records):
    return [list(records[0]), *(list(record.values()) for record in records)]


def ask(folder, count=80, seed=0):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return table_questions(
        [read_file(path, path.relative_to(folder).as_posix()) for path in paths], count, seed
    )


def expected(rows, kind, column=None, by=None, value=None, on=None):
    """The answer from the records that were written, by other code than the product's."""
    if kind == "join":
        depot = next(row[on] for row in rows if row[by] == value)
        return next(row[column] for row in DEPOTS if row[on] == depot)
    rows = [row for row in rows if column is None or row[column] is not None]

    def numbers(label):
        return [row[column] for row in rows if by is None or row[by] == label]

    def best(score):
        first, second, *_ = sorted({row[by] for row in rows}, key=score, reverse=True)
        assert score(first) != score(second)
        return first

    return {
        "look_up": lambda: numbers(value)[0],
        "difference": lambda: numbers(value[0])[0] - numbers(value[1])[0],
        "sum": lambda: sum(numbers(value)),
        "average": lambda: statistics.mean(numbers(value)),
        "highest": lambda: best(numbers),
        "lowest": lambda: best(lambda label: -numbers(label)[0]),
        "largest_group": lambda: best(lambda label: sum(numbers(label))),
        "count": lambda: sum(row[by] == value for row in rows),
        "distinct": lambda: len({row[by] for row in rows}),
        "count_above": lambda: sum(row[column] >= value for row in rows),
        "list_above": lambda: sorted(row[by] for row in rows if row[column] >= value),
    }[kind]()


@pytest.mark.parametrize("seed", range(3))
def test_gold_of_every_kind_follows_from_the_cells_of_a_messy_file(tmp_path, seed):
    tables = {"orders.csv": orders(seed), "depots.xlsx": DEPOTS}
    header, *body = grid([row | {"Cost": f"${row['Cost']:,.2f}"} for row in tables["orders.csv"]])
    total = ["Total", "", "", f"${sum(row['Cost'] for row in tables['orders.csv']):,.2f}"]
    save(tmp_path / "orders.csv", [["Orders"], [], header, *body, total, [], ["Source: the order book"]])
    write_xlsx(tmp_path / "depots.xlsx", {"Depots": grid(DEPOTS)})

    made = ask(tmp_path, seed=seed)

    assert len({question.text for question in made}) == 80
    assert len({question.recipe["kind"] for question in made}) == 12
    for question in made:
        answer = sorted(question.answer) if question.answer_type == "list" else question.answer
        assert answer == pytest.approx(expected(tables[question.evidence[0]["file"]], **question.recipe))
        assert all(item["file"] in question.text for item in question.evidence)


def test_the_seed_decides_the_questions(tmp_path):
    save(tmp_path / "orders.csv", grid(orders(0)))

    assert ask(tmp_path, 10, seed=1) == ask(tmp_path, 10, seed=1) != ask(tmp_path, 10, seed=2)


def test_namesakes_are_told_apart_by_folder_and_sheet(tmp_path):
    for year in ("2024", "2025"):
        (tmp_path / year).mkdir()
        write_xlsx(tmp_path / year / "depots.xlsx", {"Spring": grid(DEPOTS), "Autumn": grid(DEPOTS)})

    made = ask(tmp_path, 20)

    assert len(made) == 20
    for question in made:
        assert 'the sheet "{sheet}" of {file}'.format(**question.evidence[0]) in question.text


def test_scaled_numbers_ids_and_years_are_never_added_or_compared(tmp_path):
    rows = [
        [name, f"${n}M", 7000 + n, 2000 + n, n * n] for n, name in enumerate(["Ash", "Elm", "Oak", "Yew"], 1)
    ]
    save(tmp_path / "losses.csv", [["Site", "Loss", "SiteId", "Year", "Trees"], *rows])

    assert {question.recipe["column"] for question in ask(tmp_path)} == {"Trees"}


LABELS = {
    "customerid": [17, 4, 250, 31],
    "Customer": [17, 4, 250, 31],
    "Invoice #": [17, 4, 250, 31],
    "Order No.": [17, 4, 250, 31],
    "acct_num": [17, 4, 250, 31],
    "Postcode": [2134, 10115, 75001, 8001],
    "Mobile": [1715550134, 491715550, 15550199, 1715550777],
    "Latitude": [45.76, 47.56, 51.37, 45.07],
    "created_at": [17, 4, 250, 31],
    "Version": [1.2, 2.1, 1.9, 3.4],
    "seen": [1700000000, 1700086411, 1712000950, 1690000003],
    "start_ms": [1700000000123, 1700086411456, 1712000950789, 1690000003000],
    "time": [1700000000.5, 1700086411.25, 1712000950.75, 1690000003.5],
    "Shipped": [20240304, 20231130, 20240115, 20240620],
    "Founded": [1987, 2004, 1999, 2021],
    "Pos": [1, 2, 3, 4],
    "Ort": [10115, 80331, 20095, 50667],
    "Contact": [4155550134, 2125550187, 3105550102, 6175550199],
    "Owner": [1004, 1017, 1004, 1032],
}
AMOUNTS = {
    "Amount paid": [17, 4, 250, 31],
    "Unpaid": [17, 4, 250, 31],
    "Orders": [17, 4, 250, 31],
    "Number of calls": [17, 4, 250, 31],
    "Response time": [17, 4, 250, 31],
    "Order qty": [1, 2, 3, 4],
    "Salary": [52310, 61475, 48020, 75990],
    "Visits": [10115, 80331, 20095, 50667],
    "Net (EUR)": [10115, 80331, 20095, 50667],
    "Rent": [1950, 2010, 1990, 2075],
    "Revenue": [1700000000, 1700086411, 1712000950, 1690000003],
    "2024": [10115, 80331, 20095, 50667],
}


def test_numbers_that_name_or_date_a_row_are_told_from_amounts_by_heading_and_by_values():
    columns = LABELS | AMOUNTS

    assert [name for name, values in columns.items() if SourceColumn(name, values).is_quantity] == [*AMOUNTS]


def test_a_row_that_sums_the_others_leaves_only_questions_about_named_rows(tmp_path):
    rows = [["Europe", 100], ["France", 20], ["Spain", 45], ["Italy", 35]]
    save(tmp_path / "visits.csv", [["Area", "Visits"], *rows])

    assert {question.recipe["kind"] for question in ask(tmp_path)} == {"look_up", "difference"}


def test_a_column_with_two_spellings_of_a_value_is_not_counted(tmp_path):
    rows = [row | {"Depot": "LYON" if n == 0 else row["Depot"]} for n, row in enumerate(orders(0))]
    save(tmp_path / "orders.csv", grid(rows))

    made = ask(tmp_path, 30)

    assert made and not [question for question in made if "Depot" in question.text]


def test_a_table_too_long_to_be_kept_as_text_is_still_asked_about_in_full(tmp_path):
    rows = [row | {"Order": f"B-{n}", "Remark": "word " * 600} for n, row in enumerate(orders(0) * 60)]
    save(tmp_path / "orders.csv", grid(rows))
    assert read_file(tmp_path / "orders.csv", "orders.csv").problems

    counts = [question for question in ask(tmp_path, 9) if question.recipe["kind"] == "count"]

    assert counts and all(question.answer == expected(rows, **question.recipe) for question in counts)


def test_a_table_is_asked_about_if_only_its_text_was_cut_but_not_if_its_rows_were(tmp_path, monkeypatch):
    save(tmp_path / "orders.csv", grid(orders(0)))

    monkeypatch.setattr("wsb.readers.tables.lines.MAX_CHARACTERS", 100)
    assert ask(tmp_path, count=3)

    monkeypatch.setattr("wsb.readers.tables.grids.MAX_COLUMNS", 3)
    assert not ask(tmp_path, count=3)
