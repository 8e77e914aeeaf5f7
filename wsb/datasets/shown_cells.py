"""Read a workbook's cells as a person sees them: 7.5%, €1,200.50, 00742 and March 2024."""

import re
import warnings
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree
from zipfile import ZipFile

from wsb.datasets.answer_types import parse_written_number
from wsb.util.progress import log

Sheets = dict[str | None, list[list[str]]]

_STORED_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e-\d+)?")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class FormattedText(str):
    """A cell whose display differs from its stored value."""

    shown: str

    def __new__(cls, stored: str, shown: str) -> Self:
        cell = super().__new__(cls, stored)
        cell.shown = shown
        return cell


def with_shown_text(path: Path, sheets: Sheets) -> Sheets:
    """Make each cell whose format changes its meaning a `FormattedText`."""
    suffix = path.suffix.lower()
    try:
        if suffix in (".xls", ".ods"):
            for name, texts in _xls_texts(path) if suffix == ".xls" else _ods_texts(path):
                _pair_in_order(sheets.get(name, []), texts)
        else:
            _apply_formats(path, sheets)
    except Exception as error:  # the values have been read, by a more tolerant library
        log.warning("The number formats in %s cannot be read (%s), so 7.5%% may be 0.075.", path, error)
    return sheets


def _apply_formats(path: Path, sheets: Sheets) -> None:
    from openpyxl import load_workbook

    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            for row, cells in zip(sheets.get(sheet.title, []), sheet.iter_rows(), strict=False):
                for at, cell in enumerate(cells[: len(row)]):
                    if shown := _shown(cell.value, cell.number_format):
                        row[at] = FormattedText(row[at], shown)


def _shown(value: object, code: str) -> str | None:
    """Give a value as its format shows it. None where the stored value says the same."""
    from wsb.readers.formats.workbooks.number_formats import parse_format

    if code in ("General", "@") or isinstance(value, bool) or not isinstance(value, date | int | float):
        return None
    number_format = parse_format(code)
    if isinstance(value, date):
        has = {letter for letter in "dmy" if letter in number_format.sections[0].codes}
        if has == {"m", "y"}:
            return f"{value:%B %Y}"
        return f"{value.day} {value:%B}" if has == {"d", "m"} else None
    return number_format.shown(value)


def _pair_in_order(rows: list[list[str]], texts: list[str]) -> None:
    """Pair a sheet's filled cells with the texts that they show, and keep those that are the same number."""
    filled = [(row, at) for row in rows for at, cell in enumerate(row) if cell.strip()]
    for (row, at), text in zip(filled, [text for text in texts if text.strip()], strict=True):
        shown = parse_written_number(text)
        if shown is not None and _STORED_NUMBER.fullmatch(row[at]):
            stored = float(row[at]) * (100 if "%" in text else 1)
            if abs(shown - stored) <= 0.5:  # or else it is in another country's notation
                row[at] = FormattedText(row[at], text)


def _xls_texts(path: Path) -> Iterator[tuple[str, list[str]]]:
    from office_oxide import Document

    with Document.open(str(path)) as book:
        for sheet in book.to_ir()["sections"]:
            rows = (row for table in sheet["elements"] for row in table.get("rows", []))
            yield sheet["title"], [_text_in(cell) for row in rows for cell in row["cells"]]


def _text_in(element: dict[str, Any]) -> str:
    return element.get("text") or "".join(map(_text_in, element.get("content", [])))


def _ods_texts(path: Path) -> Iterator[tuple[str, list[str]]]:
    with ZipFile(path) as archive:
        content = ElementTree.fromstring(archive.read("content.xml"))
    for sheet in content.iter(f"{_ODS}table"):
        texts: list[str] = []
        for row in sheet.iter(f"{_ODS}table-row"):
            line: list[str] = []
            for cell in row:
                if text := "".join(piece for part in cell.iterfind("{*}p") for piece in part.itertext()):
                    line += [text] * int(cell.get(f"{_ODS}number-columns-repeated", 1))
            texts += line * int(row.get(f"{_ODS}number-rows-repeated", 1))
        yield sheet.get(f"{_ODS}name", ""), texts
