"""Read the runs of one Word paragraph, with the notes, text boxes and objects that hang on them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from wsb.readers.formats.flow import Block, Paragraph, as_hidden, one_line
from wsb.readers.formats.office.equations import equation_text
from wsb.readers.formats.office.graphics import GRAPHIC_NAMES, graphic_blocks
from wsb.readers.formats.office.package import Element, Member, R, W, local_name
from wsb.readers.formats.office.word_changes import Change, TrackedRun, with_whole_words
from wsb.readers.formats.office.word_fields import Fields, drawn_by, link_in
from wsb.readers.formats.office.word_notes import Notes
from wsb.readers.formats.office.word_styles import Look, Styles
from wsb.readers.runs import Run, joined
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font

_RUN, _TEXT, _PROPERTIES, _ID = f"{W}r", f"{W}t", f"{W}rPr", f"{W}id"
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES: dict[str, Change] = {"ins": "inserted", "moveTo": "inserted", "del": "deleted"}
_LONGEST_OFFSET_TEXT = 12


@dataclass
class Story:
    """A stretch of text that runs by itself: the body, a header, a note or a text box."""

    member: Member
    styles: Styles
    notes: Notes
    read_box: Callable[[Element, Member], list[Block]]
    fields: Fields = field(default_factory=Fields)
    drop_cap: str = ""
    """The large first letter of the next paragraph, which Word stores as a paragraph of its own."""


class ParagraphReader:
    def __init__(self, story: Story, style: str) -> None:
        self._story = story
        self._style = style
        self._runs: list[Run] = []
        self._changes: dict[int, Change] = {}
        self._offset: set[int] = set()
        self._ends_with_equation = False
        self.boxes: list[list[Block]] = []
        self.graphics: list[Block] = []

    def read(self, parent: Iterable[Element], change: Change = "", link: str = "") -> None:
        notes = self._story.notes
        for child in parent:
            if child.tag == _RUN:
                self._read_run(child, change, link)
                continue
            match kind := local_name(child):
                case "pPr" | "sdtPr" | "moveFrom":  # Moved text is read at its new place.
                    pass
                case "hyperlink":
                    address = self._story.member.address(child.get(f"{R}id"))
                    anchor = child.get(f"{W}anchor")
                    self.read(child, change, f"{address}#{anchor}" if address and anchor else address)
                case "fldSimple" if len(child):
                    self.read(child, change, link_in(child.get(f"{W}instr", "")) or link)
                case "fldSimple":
                    self._add(Run(drawn_by(child.get(f"{W}instr", ""))), change)
                case "oMath" | "oMathPara":
                    self._add_equation(child, change)
                case "commentRangeStart":
                    notes.start_comment(child.get(_ID, ""))
                case "commentRangeEnd":
                    notes.end_comment(child.get(_ID, ""))
                case _:
                    self.read(child, "deleted" if change == "deleted" else _CHANGES.get(kind, change), link)

    def text(self) -> str:
        runs = self._runs
        if self._offset and all(at in self._offset or run.text.isspace() for at, run in enumerate(runs)):
            runs = [run._replace(position="") for run in runs]  # There is no baseline to be raised from.
        if "deleted" in self._changes.values():
            tracked = [TrackedRun(run, self._changes.get(at, "")) for at, run in enumerate(runs)]
            runs = list(with_whole_words(tracked))
        return joined(runs)

    def _read_run(self, run: Element, change: Change, link: str) -> None:
        story = self._story
        look = story.styles.look(next(run.iterchildren(_PROPERTIES), None), self._style)
        for child in run:
            tag = child.tag
            if tag == _PROPERTIES:
                continue
            match kind := "t" if tag == _TEXT else local_name(child):
                case "t" | "delText":
                    text = from_private_use(from_symbol_font(child.text or "", look.font))
                    self._add_text(text, look, change, link)
                case "sym":
                    self._add_text(_symbol(child), look, change, link)
                case "instrText" | "delInstrText":
                    story.fields.add_code(child.text or "")
                case "fldChar":
                    self._add_text(story.fields.mark(child), look, change, link)
                case "footnoteReference" | "endnoteReference":
                    has_own_mark = child.get(f"{W}customMarkFollows") in ("1", "true", "on")
                    mark = _rest_of_run(child) if has_own_mark else None
                    note = story.notes.footnote(
                        kind.removesuffix("Reference"), child, mark, change == "deleted"
                    )
                    self._add(Run(note and f" {note}", struck=look.struck, hidden=look.hidden), change)
                    if has_own_mark:
                        return
                case "commentReference":
                    note = story.notes.comment(child.get(_ID, ""))
                    self._add(Run(note and f" {note}"), "")
                case "ruby":
                    for base in child.iterfind(f"{W}rubyBase"):
                        self.read(base, change, link)
                case _ if kind in _CHARACTERS:
                    self._add_text(_CHARACTERS[kind], look._replace(position=""), change, link)
                case _ if change != "deleted":
                    self._read_drawing(child, look.hidden)

    def _add_text(self, text: str, look: Look, change: Change, link: str) -> None:
        fields = self._story.fields
        if not text or fields.is_in_code:
            return
        position = look.position
        if look.is_offset:
            self._offset.add(len(self._runs))
            position = position if len(text) <= _LONGEST_OFFSET_TEXT else ""
        self._add(Run(text, position, look.struck, look.hidden, link or fields.link), change)
        if change != "deleted":
            self._story.notes.texts.append(text)

    def _add(self, run: Run, change: Change) -> None:
        if not run.text:
            return
        if self._ends_with_equation and run.text[0].isalnum():
            self._runs.append(Run(" "))
        self._ends_with_equation = False
        if change:
            self._changes[len(self._runs)] = change
        self._runs.append(run)

    def _add_equation(self, equation: Element, change: Change) -> None:
        follows_a_number = self._runs and self._runs[-1].text[-1].isdigit()
        self._add(Run(" " * bool(follows_a_number) + equation_text(equation)), change)
        self._ends_with_equation = True

    def _read_drawing(self, element: Element, hidden: bool) -> None:
        kind = local_name(element)
        if kind == "txbxContent":
            self.boxes.append(_marked(self._story.read_box(element, self._story.member), hidden))
        elif kind == "textpath":  # WordArt, and watermarks
            self.boxes.append(_marked([Paragraph(element.get("string", ""))], hidden))
        elif kind in GRAPHIC_NAMES:
            blocks = _marked(list(graphic_blocks(element, self._story.member)), hidden)
            if kind in ("chart", "relIds"):
                self.graphics += blocks
            else:
                self._add(Run(one_line(blocks)), "")
        else:
            hidden = hidden or "visibility:hidden" in element.get("style", "")
            for child in element:
                hidden = hidden or child.get("hidden") in ("1", "true")  # on the properties, which come first
                self._read_drawing(child, hidden)


def _marked(blocks: list[Block], hidden: bool) -> list[Block]:
    return [as_hidden(block) for block in blocks] if hidden else blocks


def _symbol(symbol: Element) -> str:
    code = symbol.get(f"{W}char", "")
    is_character = re.fullmatch(r"(?![dD][89a-fA-F]..)[\da-fA-F]{1,4}", code)
    return from_symbol_font(chr(int(code, 16)), symbol.get(f"{W}font", "")) if is_character else ""


def _rest_of_run(reference: Element) -> str:
    return "".join(each.text or _symbol(each) for each in reference.itersiblings())
