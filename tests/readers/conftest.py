import pytest

from tests.support.pdfs import pdf
from wsb.readers.read import read_file


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read the file."""

    def save_and_read(content, name="file.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, name)

    return save_and_read


@pytest.fixture
def table(read):
    """The one table in a file that is read without any problem."""

    def only_table(content, name="file.csv"):
        document = read(content, name)
        assert document.problems == ()
        (found,) = document.tables
        return found

    return only_table


@pytest.fixture
def pdf_text(read):
    """The text of a PDF of one page, which `tests.support.pdfs.pdf` writes, and which has no problem."""

    def text_of(content, **parts):
        document = read(pdf(content, **parts), "a.pdf")
        assert document.problems == ()
        (page,) = document.passages
        return page.text

    return text_of
