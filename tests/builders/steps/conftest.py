import pytest

from wsb.builders.steps.database import new_database
from wsb.readers.read import read_file


@pytest.fixture
def database(tmp_path):
    with new_database(tmp_path) as database:
        yield database


@pytest.fixture
def stored(database, tmp_path):
    """Save texts under their paths, read them, and store their tables."""

    def store_files(files):
        tables = []
        for name, text in files.items():
            path = tmp_path / "workspace" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            tables += database.store(read_file(path, name))
        return tables

    return store_files
