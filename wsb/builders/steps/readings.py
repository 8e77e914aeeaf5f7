"""Read a unit's files and store their tables. A file that the last build read is not opened again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import duckdb
import pyarrow as pa

from wsb.builders.progress import counted
from wsb.builders.steps.database import DatabaseWriter, StoredTable
from wsb.builders.steps.index import load_lancedb
from wsb.builders.steps.memory import Memory
from wsb.protocol.digests import key_of
from wsb.protocol.host_faults import raise_if_host_fault
from wsb.protocol.units import HashedFile
from wsb.readers.choice import COMPRESSED_SUFFIXES
from wsb.readers.places import place_of
from wsb.readers.pool import read_files
from wsb.readers.records import Document, Passage, Problem
from wsb.readers.unpacking import unread_inside
from wsb.util.progress import log

DATA_FILE_ROWS = 200  # with this many rows in its tables, a file is data whatever its format


@dataclass(frozen=True)
class Reading:
    passages: tuple[Passage, ...]
    tables: tuple[StoredTable, ...]
    problems: tuple[Problem, ...]
    data_files: tuple[str, ...]
    """The inner files whose text is rows of a table rather than prose. "" stands for the file itself."""

    @property
    def table_names(self) -> list[str]:
        return [name for table in self.tables for name in (table.name, table.grid) if name]


def read_unit(
    workspace: Path, files: Sequence[HashedFile], database: DatabaseWriter | None, memory: Memory
) -> Iterator[tuple[str, Reading]]:
    """Yield each file's path and reading, in the order of paths, on which the names of tables depend."""
    keys = _keys(files)
    known = {
        file: reading
        for file, key in keys.items()
        if (reading := memory.find(Reading, key))
        and all(database and database.names.has_old_table(name) for name in reading.table_names)
    }
    if database:
        database.names.drop_old_tables(but={name for each in known.values() for name in each.table_names})
    if known:
        log.info("Reusing %d of %d files.", len(known), len(keys))
    new = [file for file in keys if file not in known]
    with closing(read_files(workspace, new, meanwhile=load_lancedb)) as read:
        documents = counted(read, "reading files", len(new))
        for file, key in keys.items():
            if reading := known.get(file):
                is_lasting = True
                if database:
                    reading = replace(reading, tables=tuple(database.keep(file, reading.tables)))
            else:
                reading, is_lasting = _store(next(documents), database, key)
            if is_lasting:
                memory.keep(Reading, key, reading)
            yield file, reading
        next(documents, None)  # counts the last file as done


def _keys(files: Sequence[HashedFile]) -> dict[str, str]:
    """A reader sees only bytes and a suffix, so a renamed file keeps its key. Each copy has its own."""
    copies: Counter[tuple[str, str]] = Counter()
    keys = {}
    for file in sorted(files, key=lambda file: file.path):
        path = PurePosixPath(file.path)
        is_compressed = (
            path.suffix.lower() in COMPRESSED_SUFFIXES.split()
        )  # Its name is the inner file's too.
        contents = file.sha256, path.name if is_compressed else path.suffix.lower()
        keys[file.path] = key_of("file", *contents, copies[contents])
        copies[contents] += 1
    return keys


def _store(document: Document, database: DatabaseWriter | None, key: str) -> tuple[Reading, bool]:
    """Also say whether the reading holds for as long as the bytes do. After a failure, it may not."""
    tables: list[StoredTable] = []
    failures = []
    try:
        for table in database.store(document) if database else ():
            failures += [Problem("cut", table.cut)] if table.cut else []
            # Another try may store other rows.
            tables.append(replace(table, version=key_of(key, len(tables), table.rows)))
    except (duckdb.Error, pa.ArrowException) as error:
        raise_if_host_fault(error)
        cause = str(error).partition("\n")[0]
        failures.append(Problem("cut", f"A table could not be stored: {cause}"))
    is_lasting = not failures and not any(
        problem.kind == "unread" or unread_inside(problem.reason) or document.path in problem.reason
        for problem in document.problems
    )
    return Reading(
        document.passages, tuple(tables), (*document.problems, *failures), _data_files(document)
    ), is_lasting


def _data_files(document: Document) -> tuple[str, ...]:
    rows: Counter[str] = Counter()
    for table in document.tables:
        rows[place_of(table.sheet).inner] += table.data.num_rows
    paged = {place_of(passage.sheet).inner for passage in document.passages if passage.page}
    long = {inner for inner, count in rows.items() if count >= DATA_FILE_ROWS} - paged
    return tuple(sorted(long | {place_of(grid.sheet).inner for grid in document.grids}))
