"""Walk the groups of an RTF document, and collect what they show."""

import re
from dataclasses import dataclass, replace

from striprtf.striprtf import destinations

from wsb.readers.asides import aside, comment
from wsb.readers.formats.flow import Block, one_line
from wsb.readers.formats.numerals import numeral
from wsb.readers.formats.office.counting import bullet
from wsb.readers.formats.office.word_fields import link_in
from wsb.readers.formats.rtf.equations import equation
from wsb.readers.formats.rtf.fields import shown_in
from wsb.readers.formats.rtf.fonts import Fonts
from wsb.readers.formats.rtf.groups import Coded, Group, Word
from wsb.readers.formats.rtf.lists import Lists
from wsb.readers.formats.rtf.story import ROW_WORDS, RowLayout, Story
from wsb.readers.runs import Run

_PLAIN = Run("")
_MARGIN = re.compile(r"(?:header|footer)[lrf]?")
_HEADING_STYLE = re.compile(r"\s*heading ([1-9])\b", re.IGNORECASE)
_MAX_QUOTED_PIECES = 50


@dataclass
class _State:
    """What control words have set. It lasts to the end of their group."""

    story: Story
    font: int
    style: Run = _PLAIN
    is_deleted: bool = False
    table_depth: int = 0
    heading_level: int = 0
    list_number: int = 0
    list_depth: int = 0
    is_in_inner_row: bool = False


class Content:
    def __init__(self, document: Group, fonts: Fonts) -> None:
        self.margins: dict[str, None] = {}
        """The headers and footers, each once."""
        self.embedded: list[bytes] = []
        self._fonts, self._lists = fonts, Lists(document, fonts)
        self._heading_levels = {
            style.words().get("s"): int(heading[1])
            for sheet in document.find("stylesheet")
            for style in sheet
            if isinstance(style, Group) and (heading := _HEADING_STYLE.match(fonts.plain(style)))
        }
        self._layouts = {False: RowLayout(), True: RowLayout()}
        """How the row is laid out, in a table and in a table inside it."""
        self._note_counts = {False: 0, True: 0}
        self._author = ""
        self._pieces: list[str] = []
        self._comment_starts: dict[str, int] = {}

    def blocks(self, group: Group) -> list[Block]:
        story, layouts, pieces = Story(), self._layouts, self._pieces
        self._layouts, self._pieces = {False: RowLayout(), True: RowLayout()}, []
        self._walk(group, _State(story, self._fonts.default))
        self._layouts, self._pieces = layouts, pieces
        return story.finish()

    def _walk(self, group: Group, state: _State) -> None:
        for item in group:
            if isinstance(item, Word):
                self._control(*item, state)
            elif isinstance(item, Group):
                self._group(item, replace(state))
            else:
                state.story.heading_level = 0 if state.table_depth else state.heading_level
                self._pieces.append(text := self._fonts.decoded(item, state.font))
                state.story.flow.add(
                    state.style._replace(text=text, struck=state.style.struck or state.is_deleted)
                )

    def _control(self, word: str, value: int, state: _State) -> None:
        if state.list_number and word in ("par", "cell", "nestcell"):
            counted = self._lists.next_marker(state.list_number, state.list_depth)
            state.story.flow.marker = state.story.flow.marker or counted
        match word:
            case "f":
                state.font = value
            case "plain":
                state.style, state.font, state.is_deleted = (
                    Run("", link=state.style.link),
                    self._fonts.default,
                    False,
                )
            case "super" | "up":
                state.style = state.style._replace(
                    position="raised" if value > 0 else "lowered" if value else ""
                )
            case "sub" | "dn" | "nosupersub":
                state.style = state.style._replace(
                    position="lowered" if value and word != "nosupersub" else ""
                )
            case "strike" | "striked":
                state.style = state.style._replace(struck=bool(value))
            case "deleted" | "mvf":
                state.is_deleted = bool(value)
            case "v":
                state.style = state.style._replace(hidden=bool(value))
            case "pard":
                state.table_depth = state.heading_level = state.list_number = state.list_depth = 0
            case "ls":
                state.list_number = value
            case "ilvl":
                state.list_depth = value
            case "s":
                state.heading_level = self._heading_levels.get(value, 0)
            case "outlinelevel":
                state.heading_level = value + 1 if 0 <= value < 9 else 0
            case "intbl" | "itap":
                state.table_depth = value if word == "itap" else max(state.table_depth, 1)
            case "par" | "sect" | "page" | "column":
                state.story.heading_level = state.story.heading_level or state.heading_level
                state.story.end_paragraph(state.table_depth)
            case "cell" | "nestcell":
                state.story.end_cell(1 if word == "cell" else max(state.table_depth, 2))
            case "row" | "nestrow":
                state.story.end_row(
                    1 if word == "row" else max(state.table_depth, 2), self._layouts[word != "row"]
                )
            case _ if word in ROW_WORDS:
                self._layouts[state.is_in_inner_row] = self._layouts[state.is_in_inner_row].after(word, value)

    def _group(self, group: Group, state: _State) -> None:
        flow, style = state.story.flow, state.style
        match name := group.name:
            case "listtext" | "pntext":
                marker = one_line(self.blocks(group))
                flow.marker = (
                    marker if any(map(str.isalnum, marker)) and marker != "o" else bullet(marker, "")
                )
            case "footnote":
                self._footnote(group, state)
            case "atnauthor":
                self._author = self._fonts.plain(group).strip()
            case "atrfstart":
                self._comment_starts[self._fonts.plain(group)] = len(self._pieces)
            case "annotation":
                start = self._comment_starts.get(
                    "".join(map(self._fonts.plain, group.find("atnref"))), len(self._pieces)
                )
                quoted = "".join(self._pieces[start : start + _MAX_QUOTED_PIECES])
                flow.add_aside(comment(one_line(self.blocks(group)), self._author, quoted), _PLAIN)
            case "field":
                self._field(group, state)
            case "shp" | "shpgrp" | "do" | "shppict" | "pict":
                self._drawing(group, state)
            case "mmath" | "moMath" | "moMathPara":
                flow.add_apart(style._replace(text=equation(group, self._fonts)))
            case "object":
                self.embedded.append(_object_data(group))
                for result in group.find("result"):
                    self._walk(result, state)
            case "upr":
                for as_unicode in group.find("ud"):
                    self._walk(as_unicode, state)
            case "nesttableprops":
                self._walk(group, replace(state, is_in_inner_row=True))
            case _ if _MARGIN.fullmatch(name):
                if text := one_line(self.blocks(group)):
                    self.margins[f"Page {name[:6]}: {text}"] = None
            case _ if not group.is_optional and name not in destinations and name != "nonshppict":
                self._walk(group, state)

    def _footnote(self, note: Group, state: _State) -> None:
        """A note that numbers itself gets its number. A mark that was typed is already in the text."""
        is_endnote, mark = "ftnalt" in note.words(), ""
        if "chftn" in note.words() or any(
            isinstance(item, Group) and "chftn" in item.words() for item in note
        ):
            self._note_counts[is_endnote] += 1
            mark = numeral(self._note_counts[is_endnote], "i" if is_endnote else "1")
        state.story.flow.add_aside(aside("footnote", one_line(self.blocks(note)), mark), state.style)

    def _field(self, field: Group, state: _State) -> None:
        instruction = "".join(map(self._fonts.plain, field.find("fldinst")))
        if shown := shown_in(field, instruction, self._fonts):
            state.story.flow.add(state.style._replace(text=shown))
        elif instruction.split()[:1] not in (["PAGE"], ["NUMPAGES"]):
            state.style = state.style._replace(link=link_in(instruction) or state.style.link)
            for result in field.find("fldrslt"):
                self._walk(result, state)

    def _drawing(self, drawing: Group, state: _State) -> None:
        # `shprslt` repeats a shape for older readers.
        for part in drawing.find("shptxt", "dptxbxtext", "sp", "shprslt"):
            if (
                part.name == "sp"
                and "".join(map(self._fonts.plain, part.find("sn"))).strip() == "wzDescription"
            ):
                state.story.flow.add_aside(
                    aside("picture", "".join(map(self._fonts.plain, part.find("sv")))), state.style
                )
            elif part.name in ("shptxt", "dptxbxtext"):
                state.story.flow.add_text_box(self.blocks(part), state.style)


def _object_data(group: Group) -> bytes:
    """Give an object's OLE file, which is written in hexadecimal after a header."""
    digits = b"".join(item for data in group.find("objdata") for item in data if isinstance(item, Coded))
    file = re.search(rb"d0cf11e0(?:[\da-f]{2})*+", b"".join(digits.lower().split()))
    return bytes.fromhex(file[0].decode()) if file else b""
