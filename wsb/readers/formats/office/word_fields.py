"""Follow Word's fields: a code that is not shown, and then the result that is."""

import re
from dataclasses import dataclass, field

from wsb.readers.formats.office.package import Element, W, attribute, is_on, whole_number
from wsb.readers.symbol_fonts import from_symbol_font

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_SWITCHES_WITH_A_VALUE = ("\\l", "\\o", "\\t", "\\f", "\\s", "\\*")
_SIMPLE_FRACTION = re.compile(r"\\f ?\((\w+)[,;] ?(\w+)\)", re.IGNORECASE)
_SHIFTED = re.compile(r"\\s ?\\(up|do) ?\d*\(([^()]*)\)", re.IGNORECASE)
_READING_AID = re.compile(r"\\\* jc\d[^()]*\(\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\)")


@dataclass
class _Field:
    form: Element | None
    is_in_code: bool
    """It stands in the code of another field."""
    link: str
    code: list[str] = field(default_factory=list)
    has_result: bool = False


class Fields:
    """The fields that are open at a point of the text. One can run over many paragraphs."""

    def __init__(self) -> None:
        self._open: list[_Field] = []

    @property
    def is_in_code(self) -> bool:
        return bool(self._open) and self._open[-1].is_in_code

    @property
    def link(self) -> str:
        return self._open[-1].link if self._open else ""

    def add_code(self, text: str) -> None:
        if self._open:
            self._open[-1].code.append(text)

    def mark(self, mark: Element) -> str:
        """Take the mark of a field's start, middle or end. Give what Word shows there but does not store."""
        kind = mark.get(f"{W}fldCharType")
        if kind == "begin":
            is_in_code = self.is_in_code or bool(self._open and not self._open[-1].has_result)
            self._open.append(_Field(mark.find(f"{W}ffData"), is_in_code, self.link))
        elif self._open and kind == "separate" and not (current := self._open[-1]).has_result:
            current.has_result = True
            current.link = link_in("".join(current.code)) or current.link
        elif self._open and kind == "end" and not (ended := self._open.pop()).is_in_code:
            return _choice(ended.form) or ("" if ended.has_result else drawn_by("".join(ended.code)))
        return ""


def link_in(code: str) -> str:
    """Give the address of a HYPERLINK field, unless it only leads to a place in the document."""
    name, arguments, switches = _parsed(code)
    if name != "HYPERLINK" or not arguments:
        return ""
    return "#".join(filter(None, [arguments[0].replace("\\\\", "\\"), switches.get("\\l")]))


def drawn_by(code: str) -> str:
    """Give the text of a field that has no result, because Word draws it from the code."""
    name, arguments, switches = _parsed(code)
    if name == "SYMBOL" and arguments and re.fullmatch(r"[1-9]\d{1,3}|0x[\dA-Fa-f]{2}", arguments[0]):
        return from_symbol_font(chr(int(arguments[0], 0)), switches.get("\\f", ""))
    if name == "EQ":
        return _laid_out(code.strip()[2:].strip())
    return " ".join(arguments[1:]) if name == "MACROBUTTON" else ""


def _laid_out(code: str) -> str:
    """Write an EQ field. Of a word with its reading above it, only the word is kept, as in newer files."""
    if with_reading := _READING_AID.fullmatch(code):
        return with_reading[1]
    code = _SHIFTED.sub(lambda found: ("^" if found[1].lower() == "up" else "_") + f"({found[2]})", code)
    return _SIMPLE_FRACTION.sub(r" \1/\2 ", code)


def _parsed(code: str) -> tuple[str, list[str], dict[str, str]]:
    words = iter(quoted or plain for quoted, plain in _WORD.findall(code))
    name = next(words, "").upper()
    arguments, switches = [], {}
    for word in words:
        if word in _SWITCHES_WITH_A_VALUE:
            switches[word] = next(words, "")
        elif not re.fullmatch(r"\\.", word):
            arguments.append(word)
    return name, arguments, switches


def _choice(form: Element | None) -> str:
    """Give the state of an old form's tick box, or the entry chosen in its list."""
    if form is None:
        return ""
    if (box := form.find(f"{W}checkBox")) is not None:
        states = [*box.iterfind(f"{W}checked"), *box.iterfind(f"{W}default")]
        return "☒" if states and is_on(states[0]) else "☐"
    entries = dict(enumerate(each.get(f"{W}val", "") for each in form.iterfind(f"{W}ddList/{W}listEntry")))
    chosen = attribute(form, f"{W}ddList/{W}result") or attribute(form, f"{W}ddList/{W}default")
    return str(entries.get(whole_number(chosen), ""))
