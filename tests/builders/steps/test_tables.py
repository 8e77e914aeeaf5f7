from datetime import date

import pyarrow as pa
import pytest

from wsb.builders.steps.cards import table_cards
from wsb.builders.steps.database import new_database
from wsb.builders.steps.joins import find_joins
from wsb.builders.steps.survey import Survey
from wsb.builders.steps.unions import union_groups, unite
from wsb.builders.steps.workspace_map import MAX_MAP_CHARACTERS, draw_map
from wsb.readers.records import Document, Grid, Table


@pytest.fixture
def database(tmp_path):
    with new_database(tmp_path) as database:
        yield database


def store(database, files):
    documents = [
        Document(path, tables=(Table(None, None, "", (), pa.table(columns)),))
        for path, columns in files.items()
    ]
    return [table for document in documents for table in database.store(document)]


def rows(database, query):
    return database.connection.execute(query).fetchall()


def test_table_names_are_distinct_and_need_no_quotes(database):
    paths = ["order.csv", "2024 Q1.csv", "a/Stock.csv", "b/stock.csv", "运费.csv", '"; --.csv']
    tables = store(database, {path: {"n": [number]} for number, path in enumerate(paths)})

    assert [table.name for table in tables] == ["t_order", "t_2024_q1", "stock", "stock_2", "运费", "t"]
    assert [rows(database, f"SELECT n FROM {table.name}") for table in tables] == [[(n,)] for n in range(6)]


def test_a_databases_table_keeps_its_own_name_while_that_is_free(database):
    facts = Table("facts", None, "", (), pa.table({"n": [1]}))
    documents = [Document(path, tables=(facts,)) for path in ("acme.db", "zenith.sqlite")]

    names = [table.name for document in documents for table in database.store(document)]

    assert names == ["facts", "zenith__facts"]


def test_a_sheet_with_no_table_is_stored_as_saved(database):
    grid = Grid("Notes", pa.table({"A": ["x", "1"], "B": ["X", "2"], "D": [None, "3"]}))

    (table,) = database.store(Document("book.xlsx", grids=(grid,)))

    assert [column.name for column in table.columns] == ["x", "X_2", "D"]
    assert rows(database, "FROM book") == [("1", "2", "3")]


def test_a_view_unites_columns_in_any_order_case_and_type(database):
    tables = store(
        database,
        {
            "sales jan.csv": {"Item": ["bolt"], "Kg": [2]},
            "o'hare sales.csv": {"kg": [2.5], "item": ["nut"]},
            "stock.csv": {"item": ["nut"], "shelf": ["A"]},
        },
    )

    (union,) = (unite(database, group) for group in union_groups(tables))

    assert union.name == "all_sales"
    assert rows(database, "SELECT item, kg, _source_file FROM all_sales ORDER BY kg") == [
        ("bolt", 2, "sales jan.csv"),
        ("nut", 2.5, "o'hare sales.csv"),
    ]


def test_a_column_left_blank_in_one_file_stays_a_number_in_the_view(database):
    blank = pa.array([None], pa.string())
    files = {"jan.csv": {"item": ["a"], "kg": blank}, "feb.csv": {"item": ["b", "c"], "kg": [9, 10]}}

    union = unite(database, store(database, files))

    assert rows(database, f"SELECT max(kg), sum(kg) FROM {union.name}") == [(10, 19)]


def test_a_column_of_years_in_one_file_and_dates_in_another_is_text_in_the_view(database):
    files = {"a.csv": {"item": ["a"], "year": [2024]}, "b.csv": {"item": ["b"], "year": [date(2025, 1, 2)]}}

    union = unite(database, store(database, files))

    assert rows(database, f"SELECT year FROM {union.name} ORDER BY 1") == [("2024",), ("2025-01-02",)]


@pytest.mark.parametrize(
    ("paths", "views"),
    [
        (["sales/a.csv", "sales/b.csv", "returns/a.csv", "returns/b.csv"], ["all_sales", "all_returns"]),
        (["north/sales.csv", "south/sales.csv"], ["all_sales"]),
    ],
)
def test_parallel_folders_get_a_view_each(database, paths, views):
    tables = store(database, {path: {"item": ["nut"], "kg": [1]} for path in paths})

    assert [unite(database, group).name for group in union_groups(tables)] == views


def test_joins_need_shared_values_and_for_integers_a_fitting_name(database):
    tables = store(
        database,
        {
            "orders.csv": {
                "id": [1, 2, 3, 4],
                "customer_id": [1, 1, 2, 3],
                "quantity": [1, 2, 2, 3],
                "ships from": ["D-7", "D-7", "D-9", "D-9"],
            },
            "customers.csv": {"id": [1, 2, 3], "name": ["Ada", "Bo", "Cy"]},
            "depots.csv": {"code": ["D-7", "D-8", "D-9"], "name": ["Porto", "Faro", "Braga"]},
        },
    )

    assert set(map(str, find_joins(database, tables, []))) == {
        "orders.customer_id = customers.id",
        'orders."ships from" = depots.code',
    }


def test_a_card_and_a_map_stay_short_however_much_there_is(database):
    files = {f"file {n}.csv": {f"measure {n} {m}": [m] for m in range(80)} for n in range(40)}
    survey = Survey("", dict.fromkeys(files, ()), store(database, files))

    assert "40 files (40 csv); 40 SQL tables" in draw_map(survey)
    assert len(draw_map(survey)) <= MAX_MAP_CHARACTERS
    assert all(len(card.text) < 1200 and "more columns" in card.text for card in table_cards(survey))
