"""Write one cell as its number format and its fonts show it."""

import re

from wsb.readers.asides import aside
from wsb.readers.formats.workbooks.details import Cell, written

_DIGITS = re.compile(r"-?\d[\d,.]*")
# Where new words follow the old ones directly, a space sets them apart.
_AFTER_STRUCK = re.compile(r"(\[struck out: [^\[\]]*\])(?=\S)")


def holds_number(shown: str, stored: str) -> bool:
    """Whether the stored digits need not be repeated, as with 7.5 in "7.50 kg"."""
    found = _DIGITS.search(shown)
    return found is not None and stored == (found[0].rstrip("0").rstrip(".") if "." in found[0] else found[0])


def as_code(value: object, cell: Cell) -> str | None:
    number_format = cell.style.number_format
    if number_format and isinstance(value, int | float) and value >= 0 and value % 1 == 0:
        return number_format.shown(value) if number_format.section_for(value).is_code else None
    return None


def in_fonts(cell: Cell, stored: object, value: str, shown: str) -> tuple[str, str]:
    """Give a cell's value and its text, with what its fonts mean written out."""
    pieces = [(text, font or cell.style.font) for text, font in cell.runs or [(shown, None)]]
    if not isinstance(stored, str) or cell.value is not None:
        return ("", aside("struck out", shown)) if pieces[0][1].struck else (value, shown)
    # Raising all of a cell only makes its letters small.
    if len({font.position for text, font in pieces if text.strip()}) < 2:
        pieces = [(text, font._replace(position="")) for text, font in pieces]
    current = written(piece for piece in pieces if not piece[1].struck)
    return re.sub("  +", " ", current).strip(), _AFTER_STRUCK.sub(r"\1 ", written(pieces))
