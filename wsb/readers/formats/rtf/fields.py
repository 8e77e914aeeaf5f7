"""Read the fields of RTF whose result is not stored as text: check boxes, lists, symbols and fractions."""

import re

from wsb.readers.formats.rtf.fonts import Fonts
from wsb.readers.formats.rtf.groups import Group
from wsb.readers.symbol_fonts import from_symbol_font

_LINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\"]\S*))')
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,3})\b(?:.{0,40}?\\f\s*"([^"]*)")?')
_FRACTION = re.compile(r"\\f\s?\((\w+)[,;](\w+)\)", re.IGNORECASE)
_UNANSWERED = 25  # The field then shows its default.


def link_in(instruction: str) -> str:
    link = _LINK.match(instruction)
    return link[1] or link[2] if link else ""


def shown_in(field: Group, instruction: str, fonts: Fonts) -> str:
    kind, _, rest = instruction.strip().partition(" ")
    if symbol := _SYMBOL.match(instruction):
        return from_symbol_font(chr(int(symbol[1])), symbol[2] or "")
    if kind.upper() == "EQ":
        return _FRACTION.sub(r" \1/\2 ", rest)
    if kind not in ("FORMCHECKBOX", "FORMDROPDOWN"):
        return ""
    settings: dict[str, int] = {}
    for form in field.find("formfield"):
        for group in (form, *(item for item in form if isinstance(item, Group))):
            settings |= group.words()
    answer = settings.get("ffres", _UNANSWERED)
    answer = settings.get("ffdefres", 0) if answer == _UNANSWERED else answer
    if kind == "FORMCHECKBOX":
        return " ☒ " if answer else " ☐ "
    return dict(enumerate(map(fonts.plain, field.find("ffl")))).get(answer, "")
