"""Read a workbook's cells as a person sees them: 7.5%, €1,200.50, 00742 and March 2024."""

import re
import warnings
from collections.abc import Iterator
from datetime import date
from decimal import ROUND_HALF_UP, Decimal, localcontext
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from wsb.datasets.answer_types import parse_written_number
from wsb.readers.tables.lines import FormattedText
from wsb.util.progress import log

Sheets = dict[str | None, list[list[str]]]

_STORED_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e-\d+)?")
# The parts of a number format: quoted or escaped text, a currency, what shows nothing, or one character.
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|.)')
_DIGIT_PLACES = re.compile(r"[#?0][#?0,]*(?:\.[#?0]*)?,*|\.[#?0]+|General")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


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


def _shown(value: object, number_format: str) -> str | None:
    """Give a value as its format shows it. None where the stored value says the same."""
    if not (isinstance(value, date) or type(value) in (int, float)) or number_format in ("General", "@"):
        return None
    parts = _FORMAT_PART.findall(number_format)
    parts = parts[: next((at for at, part in enumerate(parts) if part[3] == ";"), None)]
    codes = "".join(part[3] for part in parts)
    if isinstance(value, date):
        has = {letter for letter in "dmy" if letter in codes.lower()}
        if has == {"m", "y"}:
            return f"{value:%B %Y}"
        return f"{value.day} {value:%B}" if has == {"d", "m"} else None
    if re.search(r"(?i)e[-+]|[?#]/", codes):
        return None
    # Quoted text is set aside, so that a 0 or a point in it is not taken for a digit's place.
    texts = ["".join(part[:3]) for part in parts if not part[3]]
    template = "".join(part[3] or "\0" for part in parts)
    number = Decimal(f"{value:.15g}")
    filled = _filled(template, abs(number))
    if filled is None:
        return None
    for text in texts:
        filled = filled.replace("\0", text, 1)
    return ("-" if number < 0 else "") + filled.strip()


def _filled(template: str, number: Decimal) -> str | None:
    places = list(_DIGIT_PLACES.finditer(template))
    if len(places) > 1:  # a code, such as 00000-0000
        digits = list(f"{number:.0f}".zfill(len(re.findall("[#0]", template))))
        filled = re.sub("[#0]", lambda _: digits.pop(0), template)
        return None if digits else filled
    if not places:
        return None
    (place,) = places
    whole, _, fraction = place[0].rstrip(",").partition(".")
    thousands = len(place[0]) - len(place[0].rstrip(","))
    number = number.scaleb(2 * template.count("%") - 3 * thousands)
    with localcontext(rounding=ROUND_HALF_UP):
        text = f"{number:{',' if ',' in whole else ''}.{len(fraction)}f}".zfill(whole.count("0"))
    if optional := len(fraction) - fraction.count("0"):
        text = re.sub(rf"0{{1,{optional}}}$", "", text).removesuffix(".")
    if whole == "General":
        text = f"{number:f}"
    before, after = template[: place.start()], template[place.end() :]
    if thousands and "\0" not in after and not after.strip():
        after = {1: " thousand", 2: " million"}.get(thousands, " billion")
    return before + text + after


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
