"""What we load from a dump is handed back to a real server, which compares it with its own rows."""

import json
import math

import pyarrow as pa
import pytest

from tests.support.loaded import loaded_tables
from tests.support.needs import need_data
from tests.support.servers import postgres_server

pytestmark = pytest.mark.slow

# A column's type in PostgreSQL, the type that it must get, and its values.
COLUMNS = [
    (
        "text",
        "VARCHAR",
        [r"E'a\tb\nc\r\n\\ \b\f\013'", r"'\N'", r"'\.'", "''", "'NULL'", "'it''s; --é 北 😀'"],
    ),
    ("text", "VARCHAR", [r"E'x;\n-- y\n\\.\n$$ /*'", "' 007 '", r"E'\u2028\u0085\x1c'"]),
    ("character(4)", "VARCHAR", ["'ab'"]),
    ("smallint", "SMALLINT", ["-32768"]),
    ("integer", "INTEGER", ["2147483647", "-1"]),
    ("bigint", "BIGINT", ["9007199254740993", "-9223372036854775807"]),
    ("real", "FLOAT", ["0.1", "'NaN'", "3e38"]),
    ("double precision", "DOUBLE", ["0.30000000000000004", "'-Infinity'", "5e-324", "1e308"]),
    ("numeric(12, 2)", "DECIMAL(12,2)", ["1234567890.12", "-0.5"]),
    ("numeric", "DECIMAL(38,15)", ["12345678901234567890.123456789012345", "-7"]),
    ("numeric", "VARCHAR", ["'NaN'", "1.5"]),
    ("numeric", "VARCHAR", ["1e60"]),
    ("boolean", "BOOLEAN", ["true", "false"]),
    ("date", "DATE", ["'0001-01-01'", "'2024-02-29'"]),
    ("date", "VARCHAR", ["'0044-03-15 BC'", "'infinity'"]),
    ("time", "TIME", ["'23:59:59.999999'"]),
    ("timestamp(3)", "TIMESTAMP", ["'1969-12-31 23:59:59.123'"]),
    ("timestamptz", "TIMESTAMP WITH TIME ZONE", ["'2024-03-31 02:30:00.5-07'", "'1800-01-01 00:00+00'"]),
    ("interval", "INTERVAL", ["'1 year 2 mons -3 days 04:05:06.7'", "'-00:00:01'", "'100 hours'"]),
    ("bytea", "BLOB", [r"'\x00ff5c'", "''"]),
    ("uuid", "VARCHAR", ["'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"]),
    ("mood", "VARCHAR", ["'so so'"]),
    ("json", "JSON", [r"""E'{"a":\n [1, {"b": "\\"\\\\"}]}'""", """'"text"'"""]),
    ("jsonb", "JSON", ["""'{"é": [null, 1.5]}'""", "'[]'"]),
    ("text[]", "VARCHAR[]", [r"""ARRAY['a,b', 'NULL', NULL, '', ' "q" \ {x}', E'l\nm']""", "'{}'"]),
    ("integer[]", "INTEGER[][]", ["'{{1,2},{3,NULL}}'", "'{}'"]),
    ("integer[]", "VARCHAR", ["'{1}'", "'{{1}}'"]),
    ("integer[]", "VARCHAR", ["'[0:1]={1,2}'"]),
    ("numeric[]", "DECIMAL(38,2)[]", ["'{1.25,3}'"]),
    ("timestamp[]", "TIMESTAMP[]", ["""'{"2020-01-02 03:04:05"}'"""]),
]
OTHER_TABLES = """
    CREATE SCHEMA "Sales";
    CREATE TABLE "Sales"."Odd; ""name"" (x)" ("Order, no" serial PRIMARY KEY, "check" text DEFAULT 'a,b)'
        CHECK ("check" <> ';'));
    INSERT INTO "Sales"."Odd; ""name"" (x)" DEFAULT VALUES;
    CREATE TABLE empty (n int NOT NULL);
    CREATE TABLE loads (n int) PARTITION BY RANGE (n);
    CREATE TABLE loads_low PARTITION OF loads FOR VALUES FROM (0) TO (10);
    CREATE TABLE loads_high PARTITION OF loads FOR VALUES FROM (10) TO (99);
    INSERT INTO loads VALUES (1), (50);
    CREATE TABLE ports (name text);
    CREATE TABLE hubs (cranes int) INHERITS (ports);
    INSERT INTO hubs VALUES ('Porto', 3);
    CREATE FUNCTION refill() RETURNS void LANGUAGE plpgsql AS $$
    BEGIN NULL;
    INSERT INTO empty VALUES (1);
    END $$;
"""


@pytest.fixture(scope="module")
def server():
    names = ", ".join(f"c{position} {declared}" for position, (declared, _, _) in enumerate(COLUMNS))
    rows = [", ".join([*values, *["NULL"] * 7][row] for _, _, values in COLUMNS) for row in range(7)]
    inserts = "".join(f"INSERT INTO awkward VALUES ({row});\n" for row in rows)
    with postgres_server() as started:
        started.run("createdb", "ours")
        started.sql("postgres", "ALTER DATABASE ours SET TimeZone = 'Asia/Kolkata'")
        started.sql("ours", f"CREATE TYPE mood AS ENUM ('so so'); CREATE TABLE awkward ({names}); {inserts}")
        started.sql("ours", OTHER_TABLES)
        yield started


def as_json(value, kind):
    if kind == "JSON" and value is not None:
        return json.loads(value)
    if isinstance(value, pa.MonthDayNano):
        return f"{value.months} mons {value.days} days {value.nanoseconds // 1000} microseconds"
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def differing_rows(server, database, name, table):
    """The rows that only one side has."""
    quoted = ".".join('"{}"'.format(part.replace('"', '""')) for part in name.split("."))
    rows = [
        {column: as_json(row[column], kind) for column, kind in table.types.items()} for row in table.rows
    ]
    ours = f"json_populate_recordset(NULL::{quoted}, $rows${json.dumps(rows, default=str)}$rows$)"
    mine, theirs = (f"SELECT to_jsonb(t) FROM {source} t" for source in (ours, quoted))
    return server.sql(database, f"({mine} EXCEPT ALL {theirs}) UNION ALL ({theirs} EXCEPT ALL {mine})")


@pytest.mark.parametrize("style", [[], ["--column-inserts"], ["--rows-per-insert=3"]], ids=str)
def test_every_value_of_a_dump_is_the_servers(server, tmp_path, style):
    server.run("pg_dump", *style, "--file", tmp_path / "dump.sql", "ours")

    tables = loaded_tables(tmp_path / "dump.sql")

    assert list(tables["awkward"].types.values()) == [kind for _, kind, _ in COLUMNS]
    assert len(tables) == 8
    for name, table in tables.items():
        assert differing_rows(server, "ours", name, table) == "", name


@pytest.mark.parametrize(
    ("dataset", "name"), [("bookreview", "books_info"), ("googlelocal", "business_description")]
)
def test_every_value_of_a_real_dump_is_the_servers(server, dataset, name):
    dump = need_data(f"dab/query_{dataset}/query_dataset/{name}.sql")
    server.run("createdb", dataset)
    server.run("psql", "-X", "--file", dump, dataset)
    table = loaded_tables(dump)[name]

    assert differing_rows(server, dataset, name, table) == ""
    table.rows[0][next(iter(table.types))] += "!"
    assert differing_rows(server, dataset, name, table) != ""
