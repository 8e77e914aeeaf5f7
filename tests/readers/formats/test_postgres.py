import datetime
from decimal import Decimal

import pytest

from tests.support.artifacts import write
from tests.support.loaded import loaded_tables
from wsb.readers.formats import postgres_tables

DUMP = r"""--
-- PostgreSQL database dump
--
\restrict abc
SET client_encoding = 'UTF8';
CREATE TABLE public."Ports" (
    id integer NOT NULL, -- it's the key; really
    name character varying(40) DEFAULT 'a, b);'::character varying,
    fee numeric(6,2),
    tags text[],
    facts jsonb,
    opened date,
    CONSTRAINT positive CHECK ((id > 0))
);
COPY public."Ports" (id, name, fee, tags, facts, opened) FROM stdin;
1|Gda\305\204sk\t\\N|12.50|{"a,b",NULL}|null|2024-02-29
2||\N|{}|\N|\N
\.
""".replace("|", "\t")
ROWS = [
    (1, "Gdańsk\t\\N", Decimal("12.50"), ["a,b", None], "null", datetime.date(2024, 2, 29)),
    (2, "", None, [], None, None),
]


def rows_of(table):
    return [tuple(row.values()) for row in table.data.to_pylist()]


def test_a_dumps_tables_keep_their_names_values_and_types(tmp_path):
    ports = loaded_tables(write(tmp_path / "dump.sql", DUMP))["Ports"]

    assert list(ports.types.values()) == ["INTEGER", "VARCHAR", "DECIMAL(6,2)", "VARCHAR[]", "JSON", "DATE"]
    assert [tuple(row.values()) for row in ports.rows] == ROWS


@pytest.mark.parametrize("saved", ["\ufeff" + DUMP, DUMP.replace("\n", "\r\n"), DUMP[DUMP.index("CREATE") :]])
def test_a_dump_reads_the_same_however_it_was_saved(table, saved):
    assert rows_of(table(saved, "dump.sql")) == ROWS


def test_a_dump_is_read_in_the_encoding_that_it_declares(table):
    saved = DUMP.replace("UTF8", "WIN1250").replace(r"\305\204", "ń").encode("cp1250")

    assert rows_of(table(saved, "dump.sql")) == ROWS


def test_an_ordinary_script_is_text(read):
    script = "CREATE TABLE ports (id int);\nINSERT INTO ports VALUES (1);\nSELECT 'unclosed"

    document = read(script, "setup.sql")

    assert (document.passages[0].text, document.tables, document.problems) == (script, (), ())


def test_rows_may_come_as_inserts(table):
    script = r"""
        create table if not exists Ports (Id serial primary key, name text, deep bool);
        insert into ports values (-1, 'it''s;
-- two lines', TRUE), (2, E'\u00e9\'\\\n'::text, null) on conflict do nothing;
        /* a ' comment; */ insert into ports (name, id) values ('', 3)"""

    assert rows_of(table(script, "ports.pgdump")) == [
        (-1, "it's;\n-- two lines", True),
        (2, "é'\\\n", None),
        (3, "", None),
    ]


def test_a_value_that_duckdb_cannot_hold_keeps_its_column_as_text(table):
    found = table(DUMP.replace("12.50", "NaN"), "dump.sql")

    assert found.data["fee"].to_pylist() == ["NaN", None] and found.notes[0].startswith("fee is text")


@pytest.mark.parametrize(
    ("saved", "rows", "reason"),
    [
        (DUMP[: DUMP.index("{}")], 1, "it ends in the middle of a table's rows"),
        (DUMP.replace("\t{}", ""), 1, "a row of Ports has 5 values for 6 columns"),
        (DUMP + 'INSERT INTO "Ports" (name) VALUES (\'cut', 2, "it ends in the middle of a statement"),
        (DUMP + 'INSERT INTO "Ports" (opened) VALUES (now());', 2, "rows of Ports that an INSERT computes"),
        (DUMP + 'DELETE FROM "Ports";', 2, "its DELETE statements were not applied"),
    ],
)
def test_what_could_not_be_loaded_is_reported_and_the_rest_is_kept(read, saved, rows, reason):
    document = read(saved, "dump.sql")

    assert rows_of(document.tables[0]) == ROWS[:rows]
    assert document.problems[0].kind == "cut" and document.problems[0].reason.startswith(reason)


def test_reading_stops_at_the_limit_on_memory(read, monkeypatch):
    monkeypatch.setattr(postgres_tables, "MAX_BYTES", 10**6)
    rows = f"{'x' * 100}\n" * 30_000

    document = read(f"COPY notes (text) FROM stdin;\n{rows}\\.\n", "dump.sql")

    assert document.tables[0].data.num_rows == 10_000
    assert document.problems[0].reason == "only 1 MB fit in memory, ending in notes"
