import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pytest

from tests.support.artifacts import declare, files_of, write, write_duckdb, write_passages, write_sqlite
from wsb.protocol.freeze import freeze
from wsb.protocol.tools import Source
from wsb.surface.surface import open_surface

SHOP = """
CREATE TABLE orders AS FROM (VALUES (1, 'Lyon', 10.10), (2, 'Oslo', 20.20)) v(id, city, "Net price");
CREATE TABLE orders_cells AS FROM (VALUES ('Orders 2031'), ('id'), ('1'), ('2')) v(A);
CREATE TABLE cities AS FROM (VALUES ('Lyon', 'FR'), ('Oslo', 'NO')) v(city, country);
CREATE TABLE stock AS FROM (VALUES (5, 'jan.csv'), (7, 'feb.csv'), (9, '/workspace/mar.csv'))
    v(n, _source_file);
CREATE VIEW located AS FROM orders JOIN cities USING (city);
CREATE VIEW french AS FROM located WHERE country = 'FR';
"""
ORDERS = {
    "name": "orders",
    "sources": ["Orders 2031.xlsx"],
    "sheet": "Q1",
    "grid_rows": 3,
    "grid": "orders_cells",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    out = tmp_path_factory.mktemp("shop")
    write_duckdb(out / "shop.duckdb", SHOP)
    tables = [ORDERS, {"name": "cities", "sources": ["geo/cities.csv"]}]
    declare(out, {"kind": "sql", "path": "shop.duckdb", "tables": tables})
    with open_surface(out) as surface:
        yield surface


def test_a_query_gives_rows_and_the_sheet_behind_them(shop):
    result = shop.call(
        "sql", query="SELECT sum(\"Net price\") AS total, DATE '2031-02-01' AS day FROM orders;"
    )

    assert result.data == {"columns": ["total", "day"], "rows": [[30.3, "2031-02-01"]], "more": False}
    assert result.text == "total | day\n30.3 | 2031-02-01\n[from Orders 2031.xlsx]"
    assert result.sources == (Source("Orders 2031.xlsx", sheet="Q1"),)


@pytest.mark.parametrize(
    ("query", "files"),
    [
        ("FROM french", ["Orders 2031.xlsx", "geo/cities.csv"]),
        ("FROM orders_cells", ["Orders 2031.xlsx"]),
        ("SELECT 'orders' AS orders FROM Cities -- orders", ["geo/cities.csv"]),
        ("WITH unused AS (FROM orders) FROM cities", ["geo/cities.csv"]),
        ("WITH orders AS (SELECT 1) FROM orders", []),
        ("WITH orders AS (FROM orders) FROM orders", ["Orders 2031.xlsx"]),
        ("WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 3) FROM r", []),
        ("SELECT (SELECT count(*) FROM main.cities)", ["geo/cities.csv"]),
        ("SELECT sum(n) FROM stock", ["mar.csv", "feb.csv", "jan.csv"]),
        ("FROM stock WHERE n = 7", ["feb.csv"]),
        ("SELECT sum(n) FROM stock s WHERE n > 0 AND s._source_file = 'jan.csv'", ["jan.csv"]),
        ("SELECT sum(n) FROM stock WHERE _source_file IN ('jan.csv', 'feb.csv')", ["feb.csv", "jan.csv"]),
        ("SELECT sum(n) FROM stock WHERE _source_file ILIKE '%MAR%'", ["mar.csv"]),
        (
            "SELECT sum(n) FROM stock WHERE _source_file = 'jan.csv' OR n > 0",
            ["mar.csv", "feb.csv", "jan.csv"],
        ),
        ("SELECT sum(n) FROM stock WHERE n > 6", ["mar.csv", "feb.csv"]),
        ("SELECT count(*) FROM stock WHERE n > 99", ["mar.csv", "feb.csv", "jan.csv"]),
        ("SELECT count(*) FROM stock WHERE n > 99 AND _source_file = 'feb.csv'", ["feb.csv"]),
        ("WITH least(m) AS (SELECT 9) SELECT sum(n) FROM stock WHERE n = (FROM least)", ["mar.csv"]),
        ("SELECT sum(n) FROM stock s JOIN range(6) r(i) ON i = n", ["jan.csv"]),
        (
            "SELECT (SELECT sum(n) FROM stock WHERE n = i) FROM range(1) r(i)",
            ["mar.csv", "feb.csv", "jan.csv"],
        ),
        ("SELECT 'invented.csv' AS _source_file FROM cities", ["geo/cities.csv"]),
    ],
)
def test_provenance_is_that_of_the_tables_really_read(shop, query, files):
    assert files_of(shop.call("sql", query=query)) == files


def test_tables_show_both_row_counts_and_keep_grids_off_the_list(shop):
    listing = shop.call("tables")

    assert [table["name"] for table in listing.data] == ["cities", "orders", "stock", "french", "located"]
    assert (
        "orders (2 rows; 3 as saved, with titles, totals and blanks; cells in orders_cells;" in listing.text
    )
    assert "Orders 2031.xlsx sheet Q1)" in listing.text
    assert '"Net price" DECIMAL(4,2)' in listing.text


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("STOCK", "stock"),
        ("t15__orders_2031.md", "orders"),
        ("t15__orders_2031__q1", "orders"),
        ("q1", "orders"),
        ("net price", "orders"),
        ("geo/", "cities"),
        ("orders_cells", "orders_cells"),
    ],
)
def test_the_filter_matches_tables_files_sheets_and_columns(shop, text, first):
    names = [table["name"] for table in shop.call("tables", filter=text).data]

    assert names[0] == first
    assert ("stock" in names) == (first == "stock")


def test_within_a_folder_its_own_tables_are_listed(shop):
    assert [table["name"] for table in shop.within("geo").call("tables").data] == [
        "cities",
        "french",
        "located",
    ]
    assert [table["name"] for table in shop.within("geo").call("tables", filter="_source").data] == ["stock"]


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("FROM order_s", "Closest: orders"),
        ("SELECT price FROM orders", '"Net price"'),
        ("SELECT o.price FROM orders o", '"Net price"'),
        ("SELECT Net price 2 FROM orders", "double quotes"),
        ("PRAGMA table_info(orders)", "DESCRIBE"),
        ("PIVOT orders ON city USING count(*)", "ON column IN ("),
        ("SELECT mentions(city, id) FROM orders", "single quotes"),
        ("SELECT mentions('geo/cities.csv', id) FROM orders", "no text of"),
    ],
)
def test_an_error_says_how_to_recover(shop, query, hint):
    result = shop.call("sql", query=query)

    assert result.error
    assert hint in result.text


@pytest.mark.parametrize(
    "query", ["DESCRIBE orders", "SHOW TABLES", "FROM information_schema.columns", "FROM sqlite_master"]
)
def test_the_usual_ways_to_ask_for_a_schema_work(shop, query):
    assert shop.call("sql", query=query).data["rows"]


@pytest.mark.parametrize(
    "query",
    [
        "CREATE TEMP TABLE memo AS SELECT 1",
        "SELECT 1; CREATE TABLE memo (a INT)",
        "SET VARIABLE memo = 1",
        "WITH gone AS (DELETE FROM orders RETURNING *) FROM gone",
        "FROM enable_logging()",
        "FROM query('SELECT 1')",
    ],
)
def test_nothing_is_kept_between_calls(shop, query):
    assert shop.call("sql", query=query).error
    assert shop.call("sql", query="FROM memo").error
    assert shop.call("sql", query="SELECT count(*), getvariable('memo') FROM orders").data["rows"] == [
        [2, None]
    ]


def test_long_results_are_cut_and_say_how_to_go_on(shop):
    tall = shop.call("sql", query="FROM range(1000000000)")
    wide = shop.call("sql", query="SELECT repeat('x', 1000000) FROM range(9)")

    assert (len(tall.data["rows"]), tall.data["more"]) == (50, True)
    assert "OFFSET 50" in tall.text
    assert wide.data["more"]
    assert len(wide.text) < 10_000
    assert all(row[0] in wide.text for row in wide.data["rows"])


def test_a_result_a_little_longer_than_a_cut_one_is_shown_whole(shop):
    result = shop.call("sql", query="FROM range(58)")

    assert (len(result.data["rows"]), result.data["more"]) == (58, False)


def test_the_filter_does_not_match_inside_a_word(out):
    write_duckdb(out / "a.duckdb", "CREATE TABLE fires (rootCause TEXT); CREATE TABLE rain (mm INT)")
    declare(out, {"path": "a.duckdb", "tables": [{"name": "rain", "description": "Low because of drought"}]})

    with open_surface(out) as surface:
        assert [table["name"] for table in surface.call("tables", filter="cause").data] == ["fires"]


def test_a_columns_values_are_matched_against_a_document(out):
    write(out / "parts.csv", "name,price\nHex bolt,1207.5\nbolt cutter,207.5\n螺母,7\nO'Ring,12\nnut,0.2\n")
    memo = "Ordered: HEX\nBOLTS? No, the hex  bolt at $1,207.50, an o'ring, 和螺母. Walnut is 0.25 off."
    write_passages(out / "p.jsonl", {"file": "Bo's memo.md", "text": memo})
    declare(out, {"path": "parts.csv", "sources": "parts.xlsx"}, {"path": "p.jsonl"})
    query = "SELECT name FROM parts WHERE mentions('Bo''s memo.md', {})"

    with open_surface(out) as surface:
        by_name, by_price = (surface.call("sql", query=query.format(column)) for column in ("name", "price"))

    assert by_name.data["rows"] == [["Hex bolt"], ["螺母"], ["O'Ring"]]
    assert by_price.data["rows"] == [["Hex bolt"]]
    assert files_of(by_price) == ["parts.xlsx", "Bo's memo.md"]


def test_a_folders_many_files_are_named_by_a_pattern(out):
    write(out / "t.csv", "n,_source_file\n" + "".join(f"{n},sales/{n}_eu.csv\n" for n in range(22)))

    with open_surface(out) as surface:
        assert surface.call("sql", query="SELECT sum(n) FROM t").text.endswith(
            "[from sales/*_eu.csv (22 files)]"
        )


def test_odd_values_are_valid_json_and_stay_in_their_cell(shop):
    result = shop.call("sql", query="SELECT 'nan'::DOUBLE a, NULL b, 'x | y' c, [1] d, 0.1::DOUBLE + 0.2 e")

    assert json.dumps(result.data["rows"], allow_nan=False) == '[["nan", null, "x | y", "[1]", 0.3]]'
    assert 'nan | NULL | "x | y"' in result.text


def test_threads_get_their_own_answers(shop):
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda number: shop.call("sql", query=f"SELECT {number}"), range(40))

    assert [result.data["rows"] for result in results] == [[[number]] for number in range(40)]


def test_all_formats_are_recognised_and_can_be_joined(out):
    write_duckdb(out / "a.db", "CREATE TABLE a AS SELECT 1 id, 'a.xlsx' _source_file")
    write_sqlite(
        out / "b.db",
        """CREATE TABLE b (id, mixed, _source_file);
        INSERT INTO b VALUES (1, 2, 'b.xlsx'), (2, 'x', 'b.xlsx');
        CREATE VIEW b_view AS SELECT id, mixed FROM b; CREATE TABLE a (other);""",
    )
    duckdb.execute(f"COPY (SELECT 1 id, 'c.xlsx' _source_file) TO '{out}/c.parquet'")
    write(out / "2031 [d].csv", "id,code,serial,_source_file\n1,007,12345678901234567891,d.xlsx\n")
    query = (
        "SELECT mixed, code, serial FROM a JOIN b_view USING (id) JOIN c USING (id) JOIN t_2031_d USING (id)"
    )

    with open_surface(out) as surface:
        result = surface.call("sql", query=query)
        names = [table["name"] for table in surface.call("tables").data]
        assert all(not surface.call("sql", query=f"FROM {name}").error for name in names)

    assert result.data["rows"] == [["2", "007", 12345678901234567891]]
    assert files_of(result) == ["a.xlsx", "b.xlsx", "c.xlsx", "d.xlsx"]
    assert "b_db.main.a" in names


def test_columns_that_tables_share_are_spelled_once(out):
    columns = "(order_number INT, delivery_town TEXT)"
    write_duckdb(
        out / "orders.duckdb",
        "".join(f"CREATE TABLE {name} {columns};" for name in ("east", "west", "returns", "swaps"))
        + "INSERT INTO east VALUES (1, 'Ely'); INSERT INTO west VALUES (2, 'Bath');"
        + "CREATE VIEW orders AS SELECT *, 'east.csv' AS _source_file FROM east"
        + " UNION ALL SELECT *, 'west.csv' FROM west",
    )
    sources = {name: f"{name}.csv" for name in ("east", "west", "returns", "swaps")}
    write(out / "surface.json", json.dumps([{"path": "orders.duckdb", "tables": sources}]))

    with open_surface(out) as surface:
        listing = surface.call("tables")

    assert "_source_file VARCHAR\n  - east (1 row; east.csv)\n  - west (1 row; west.csv)" in listing.text
    assert "swaps (0 rows; swaps.csv)\n  same columns as returns" in listing.text
    assert listing.text.count("delivery_town") == 2
    assert all(table["columns"][1]["name"] == "delivery_town" for table in listing.data)


def test_many_tables_are_listed_with_their_columns_in_pages(out):
    script = "".join(f"CREATE TABLE sales_of_region_number_{n} (amount INT);" for n in range(200))
    write_duckdb(out / "many.duckdb", script)

    with open_surface(out) as surface:
        first, second = surface.call("tables"), surface.call("tables", page=2)

    assert all(table["columns"] for table in first.data + second.data)
    assert first.text.endswith("more: page=2")
    assert len({table["name"] for table in first.data + second.data}) == 200


def test_logs_are_replayed_without_changing_a_read_only_folder(out, tmp_path):
    with (
        duckdb.connect(tmp_path / "a.duckdb") as duck,
        closing(sqlite3.connect(tmp_path / "b.sqlite")) as lite,
    ):
        duck.execute("CREATE TABLE a AS SELECT 1 x")
        lite.executescript("PRAGMA journal_mode = WAL; CREATE TABLE b AS SELECT 2 y")
        for name in ("a.duckdb", "a.duckdb.wal", "b.sqlite", "b.sqlite-wal"):
            shutil.copy(tmp_path / name, out)
    before = freeze(out)
    for path in out.iterdir():
        path.chmod(0o444)
    out.chmod(0o555)

    with open_surface(out) as surface:
        assert surface.call("sql", query="FROM a, b").data["rows"] == [[1, 2]]

    assert freeze(out) == before


def test_a_closed_surface_lets_go_of_its_database(out):
    write_duckdb(out / "a.duckdb", "CREATE TABLE a AS SELECT 1 x")
    with open_surface(out) as surface:
        pass
    write_duckdb(out / "a.duckdb", "UPDATE a SET x = 2")

    assert "closed" in surface.call("sql", query="FROM a").text
    with open_surface(out) as again:
        assert again.call("sql", query="FROM a").data["rows"] == [[2]]
