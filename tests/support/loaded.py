"""A database file's tables as a Builder stores them, read back from DuckDB."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from wsb.builders.steps.database import new_database
from wsb.readers.read import read_file


class Loaded(NamedTuple):
    types: dict
    rows: list


def loaded_tables(path):
    """By the name that each has in its file, which is None for a collection."""
    document = read_file(path, path.name)
    assert not document.problems
    tables = {}
    with tempfile.TemporaryDirectory() as out, new_database(Path(out)) as database:
        database.connection.execute("SET TimeZone = 'UTC'")
        for table in database.store(document):
            rows = database.connection.table(table.name)
            types = dict(zip(rows.columns, map(str, rows.types), strict=True))
            tables[table.sheet] = Loaded(types, rows.to_arrow_table().to_pylist())
    return tables
