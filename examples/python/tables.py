"""A Builder that loads each CSV file into SQLite, and says which file each table came from."""

import csv
import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path


def build(workspace, out, unit=None):
    sources = {}
    with closing(sqlite3.connect(out / "tables.sqlite")) as database:
        for path in sorted(workspace.rglob("*.csv")):
            with path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
                rows = [row for row in csv.reader(stream) if row]
            if rows:
                table = new_name(path.stem, sources)
                load(database, table, rows[0], rows[1:])
                sources[table] = [path.relative_to(workspace).as_posix()]
        database.commit()
    artifacts = [{"kind": "sql", "path": "tables.sqlite", "tables": sources}] if sources else []
    (out / "surface.json").write_text(json.dumps(artifacts))


def load(database, table, header, rows):
    columns = []
    for title in header:
        columns.append(new_name(title, columns))
    # NUMERIC stores what looks like a number as one, and leaves other text alone.
    definitions = ", ".join(f'"{column}" NUMERIC' for column in columns)
    database.execute(f'CREATE TABLE "{table}" ({definitions})')
    padded = ([cell or None for cell in (row + [""] * len(columns))[: len(columns)]] for row in rows)
    database.executemany(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(columns))})', padded)


def new_name(text, taken):
    name = re.sub(r"\W+", "_", text.lower()).strip("_") or "unnamed"
    while name in taken:
        name += "_"
    return name


if __name__ == "__main__":
    build(Path(os.environ["WSB_WORKSPACE"]), Path(os.environ["WSB_OUT"]))
