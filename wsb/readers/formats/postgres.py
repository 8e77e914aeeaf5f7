"""Plain PostgreSQL dumps, read without a server. Their tables keep their names and types."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from wsb.protocol.errors import InputError
from wsb.readers.formats import plain
from wsb.readers.formats.postgres_tables import Dump, TextTable
from wsb.readers.formats.postgres_types import typed
from wsb.readers.records import Part, Passage, Problem, Table
from wsb.readers.tables.stored import stored_table, with_text

HEAD_BYTES = 1_000_000

_SIGN_OF_DUMP = re.compile(
    rb"^(?:-- PostgreSQL database (?:cluster )?dump|COPY .* FROM stdin;)\r?$", re.MULTILINE
)
_CLIENT_ENCODING = re.compile(rb"^SET client_encoding = '(\w+)'", re.MULTILINE)


def read_sql(path: Path) -> Iterator[Part]:
    """Read a .sql file as a dump if it is one, or else as plain text."""
    return read_dump(path) if _SIGN_OF_DUMP.search(_head(path)) else plain.read(path)


def read_dump(path: Path) -> Iterator[Part]:
    head = _head(path)
    if head.startswith(b"PGDMP"):
        raise InputError("it is in pg_dump's custom format; `pg_restore --file` writes it as plain SQL")
    encoding = _encoding(head)
    dump = Dump(encoding)
    with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="\n") as lines:
        dump.load(lines)
    yield Passage("".join(f"{statement};\n" for statement in dump.other_statements))
    yield from (Problem("cut", reason) for reason in dump.problems)
    yield from with_text(_typed_table(name, table) for name, table in dump.tables.items() if table.types)


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(HEAD_BYTES)


def _encoding(head: bytes) -> str:
    declared = _CLIENT_ENCODING.search(head)
    name = declared[1].decode().lower() if declared else "utf8"
    return "utf-8" if name in ("utf8", "sql_ascii") else name.replace("win", "cp")


def _typed_table(table_name: str, table: TextTable) -> Table:
    columns, notes = {}, []
    for name, declared in table.types.items():
        columns[name] = table.column(name)
        if any(name not in batch.column_names for batch in table.all_batches()):
            notes.append(f"{name} is NULL where the dump leaves it to the server.")
        try:
            columns[name] = typed(columns[name], declared)
        except ValueError:
            notes.append(f"{name} is text: DuckDB has no type for all its values.")
    return stored_table(table_name, pa.table(columns), tuple(notes))
