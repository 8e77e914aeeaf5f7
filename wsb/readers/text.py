"""Bytes to text, and small tabular files to rows of text."""

from pathlib import Path

from charset_normalizer import from_bytes

from wsb.protocol.errors import InputError
from wsb.readers.read import read_file

MAX_BYTES = 300_000_000


def decode(data: bytes) -> str:
    """The text of a whole file, without its byte order mark."""
    match = from_bytes(data).best()
    if match is None:
        raise InputError("it is not text in a known encoding, nor a format that can be read")
    return str(match)


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB; split it, or save it as Parquet")
    return decode(path.read_bytes())


def read_rows(path: Path) -> dict[str | None, list[list[str]]]:
    """The cells of a CSV file or of each sheet of a workbook, as saved. A CSV file's key is None."""
    document = read_file(path, path.name)
    for problem in document.problems:
        if problem.kind == "unread":
            raise InputError(f"{path} cannot be read: {problem.reason}")
    return {
        grid.sheet: [[cell or "" for cell in row.values()] for row in grid.data.to_pylist()]
        for grid in document.grids
    }
