"""Open a SQLite file that must not be changed."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path


@contextmanager
def open_sqlite(path: Path) -> Iterator[sqlite3.Connection]:
    """Open it without writing beside it. A file with a write-ahead log is copied, as replaying writes."""
    log = Path(f"{path}-wal")
    with ExitStack() as stack:
        address = f"{path.resolve().as_uri()}?immutable=1"
        if log.is_file() and log.stat().st_size:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for file in (path, log):
                shutil.copyfile(file, scratch / file.name)
            address = (scratch / path.name).as_uri()
        connection = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        connection.text_factory = lambda data: data.decode(errors="replace")
        yield connection
