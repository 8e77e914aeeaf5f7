import pyarrow as pa

from wsb.builders.steps.cards import CARD_CHARACTERS, table_cards
from wsb.builders.steps.survey import Survey
from wsb.builders.steps.workspace_map import LEAST_CHARACTERS, draw_map
from wsb.readers.records import Document, Grid, Table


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


def test_spellings_of_one_value_are_kept_announced_and_listed_together(database):
    cells = ["yes"] * 3 + ["no"] * 2 + ["YES", "Yes "]

    (table,) = store(database, {"votes.csv": {"vote": cells}})

    assert rows(database, "FROM votes") == [(cell,) for cell in cells]
    assert table.columns[0].values == ("yes", "YES", "Yes ", "no")
    assert table.notes == ("\"vote\" varies in case or spacing: 'yes'/'YES'/'Yes '.",)


def test_a_card_and_a_map_stay_short_however_much_there_is(database):
    files = {f"file {n}.csv": {f"measure {n} {m}": [m] for m in range(80)} for n in range(40)}
    survey = Survey("", dict.fromkeys(files, ()), store(database, files))

    assert draw_map(survey).startswith("40 files, 40 SQL tables")
    assert len(draw_map(survey)) <= LEAST_CHARACTERS
    assert all(len(card.text) <= CARD_CHARACTERS + 2 for card in table_cards(survey))


def test_a_map_of_thousands_of_files_names_folders_and_the_largest_tables(database):
    loads = {"depot": ["Faro", "Porto"] * 20, "kg": list(range(40))}
    tables = store(database, {"ops/loads.csv": loads, "ops/tiny.csv": {"x": [1]}})
    scans = [
        f"{team}/{year}/scan {n}.pdf"
        for team in ("hr", "legal")
        for year in range(2020, 2025)
        for n in range(500)
    ]

    drawn = draw_map(Survey("", dict.fromkeys([*scans, "ops/loads.csv", "ops/tiny.csv"], ()), tables))

    assert drawn.startswith("5002 files, 2 SQL tables")
    assert "legal/2024/ (500 pdf)" in drawn
    assert "ops/ loads.csv, tiny.csv" in drawn
    assert "loads(depot=Faro|Porto, kg) 40 rows" in drawn
    assert len(drawn) < 1500
