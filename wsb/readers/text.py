"""Bytes to text."""

import csv
import io
from pathlib import Path

from charset_normalizer import from_bytes

from wsb.protocol.errors import InputError


def decode(data: bytes) -> str:
    """The text of a whole file, without its byte order mark."""
    match = from_bytes(data).best()
    if match is None:
        raise InputError("it is not text in any known encoding; save it as UTF-8")
    return str(match)


def read_rows(path: Path) -> dict[str | None, list[list[str]]]:
    """The cells of a CSV file or of each sheet of a workbook, as text. A CSV file's key is None."""
    if path.suffix.lower() in (".csv", ".tsv"):
        lines = io.StringIO(decode(path.read_bytes()), newline="")
        return {None: list(csv.reader(lines, delimiter="\t" if path.suffix == ".tsv" else ","))}
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_path(path)
    return {
        name: [
            [str(cell).removesuffix(".0") for cell in row]
            for row in book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        ]
        for name in book.sheet_names
    }
