"""Write a stretch of an old Word file's text as the paragraphs and tables of a docx."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from wsb.readers.formats.office.old_word.file import WordFile, number_at, text_at
from wsb.readers.formats.office.old_word.settings import Code, Settings, Styles, tags, value
from wsb.readers.formats.office.old_word.tables import with_tables

_END_OF_PARAGRAPH = re.compile(r"[\r\a\f]")
_WORDS_OR_SIGN = re.compile(r"[^\x00-\x1f]+|.", re.DOTALL)
_SIGNS = {"\t": "<w:tab/>", "\v": "<w:br/>", "\f": "<w:br/>", "\x0e": "<w:br/>", "\x1e": "<w:noBreakHyphen/>"}
_FIELD_MARKS = {"\x13": "begin", "\x14": "separate", "\x15": "end"}
_OBJECT = re.compile(r" *(?:EMBED|LINK|CONTROL) +([\w.]{1,100})")
_FORM_OFFSET = 72  # from the start of a form field's data to its flags (FFData)
_TICK_BOX, _LIST_OF_CHOICES, _UNANSWERED = 1, 2, 25


class Stories:
    def __init__(self, file: WordFile, styles: Styles) -> None:
        self._file, self._styles = file, styles
        self._in_code: list[bool] = []
        """For each open field, whether its result is still to come."""
        self.section_ends: dict[int, str] = {}
        self.in_runs: dict[int, str] = {}
        """What hangs on the character at a place, such as a footnote or a text box."""
        self.before_runs: dict[int, str] = {}

    def xml(self, places: range) -> str:
        self._in_code = []
        return with_tables(self._paragraphs(places.start, min(places.stop, len(self._file.text))))

    def _paragraphs(self, start: int, stop: int) -> Iterator[tuple[str, str, Settings]]:
        text = self._file.text
        marks = (mark.start() for mark in _END_OF_PARAGRAPH.finditer(text, start, stop))
        # A page break is the same character as the end of a section, but ends no paragraph.
        ends = [at for at in marks if text[at] != "\f" or at in self.section_ends]
        for end in [*ends, stop] if start < stop and stop - 1 not in ends[-1:] else ends:
            last = min(end, stop - 1)
            style, stored = self._file.paragraph_settings(last)
            settings = self._styles.paragraph(style, stored)
            properties = self._properties(settings, style, last)
            yield f"<w:p>{properties}{''.join(self._runs(start, end, style))}</w:p>", text[last], settings
            start = end + 1

    def _properties(self, settings: Settings, style: int, mark: int) -> str:
        mark_settings, look = self._styles.character(style, self._file.character_settings(mark)[0])
        xml = "<w:rPr><w:del/></w:rPr>" if value(mark_settings, Code.DELETED) else look
        if Code.OUTLINE_LEVEL in settings:
            xml += tags(outlineLvl=value(settings, Code.OUTLINE_LEVEL))
        if list_use := abs(value(settings, Code.LIST)):
            xml += f"<w:numPr>{tags(numId=list_use, ilvl=value(settings, Code.LIST_LEVEL))}</w:numPr>"
        if value(settings, Code.DROP_CAP) & 7:
            xml += '<w:framePr w:dropCap="drop"/>'
        return f"<w:pPr>{xml}{self.section_ends.pop(mark, '')}</w:pPr>"

    def _runs(self, start: int, stop: int, style: int) -> Iterator[str]:
        while start < stop:
            stored, end = self._file.character_settings(start)
            settings, look = self._styles.character(style, stored)
            change = (
                "del" if value(settings, Code.DELETED) else "ins" if value(settings, Code.INSERTED) else ""
            )
            for at, text in self._pieces(start, min(end, stop)):
                run = f"<w:r>{look}{self.in_runs.pop(at, '')}{self._content(text, at, settings)}</w:r>"
                yield self.before_runs.pop(at, "") + (f"<w:{change}>{run}</w:{change}>" if change else run)
            start = end

    def _pieces(self, start: int, stop: int) -> Iterator[tuple[int, str]]:
        """Split a run at its signs, and where something hangs on it."""
        for found in _WORDS_OR_SIGN.finditer(self._file.text, start, stop):
            inside = range(found.start() + 1, found.end())
            cuts = [at for at in inside if at in self.before_runs or at in self.in_runs]
            for first, after in zip([found.start(), *cuts], [*cuts, found.end()], strict=True):
                yield first, self._file.text[first:after]

    def _content(self, text: str, at: int, settings: Settings) -> str:
        if text in _FIELD_MARKS:
            return self._field_mark(_FIELD_MARKS[text], at)
        if text == "\x01" and value(settings, Code.IS_FORM):
            return f"<w:t>{escape(_choice(self._file.data, value(settings, Code.DATA_OFFSET)))}</w:t>"
        if self._in_code and self._in_code[-1]:
            return f"<w:instrText>{escape(text)}</w:instrText>"
        if (symbol := settings.get(Code.SYMBOL)) and not text.strip("("):  # The bracket stands in for it.
            font = quoteattr(self._styles.fonts.get(number_at(symbol, 0), ""))
            return f'<w:sym w:font={font} w:char="{number_at(symbol, 2):X}"/>' * len(text)
        return _SIGNS.get(text) or f"<w:t>{escape(text)}</w:t>"

    def _field_mark(self, kind: str, at: int) -> str:
        xml = f'<w:fldChar w:fldCharType="{kind}"/>'
        if kind != "begin":
            self._in_code[-1:] = [False] if kind == "separate" and self._in_code else []
            return xml
        self._in_code.append(True)
        program = _OBJECT.match(self._file.text, at + 1)
        return f'<OLEObject ProgID="{program[1]}"/>{xml}' if program else xml


def _choice(data: bytes, offset: int) -> str:
    """Give the state of a form's tick box, or the entry chosen in its list."""
    at = offset + _FORM_OFFSET
    if data[at - 4 : at] != b"\xff" * 4:  # A link keeps other data in the same way.
        return ""
    answer, kind = divmod(number_at(data, at) & 0x7F, 4)
    at = text_at(data, at + 6)[1] + 2  # past its name
    answer, at = number_at(data, at) if answer == _UNANSWERED else answer, at + 2
    if kind != _LIST_OF_CHOICES:
        return ("☒" if answer else "☐") if kind == _TICK_BOX else ""
    for _ in range(5):  # its format, two help texts and two macros
        at = text_at(data, at)[1] + 2
    count, entry, at = number_at(data, at + 2), "", at + 6
    for _ in range(answer + 1 if answer < min(count, _UNANSWERED) else 0):
        entry, at = text_at(data, at)
    return entry
