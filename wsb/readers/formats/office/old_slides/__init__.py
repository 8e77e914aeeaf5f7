"""PowerPoint 97-2003 decks. Libraries for this format drop tables, comments and whole text boxes."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from olefile import OleFileIO

from wsb.readers.asides import comment
from wsb.readers.formats.flow import Block, Paragraph, one_line
from wsb.readers.formats.office.old_slides.drawings import Drawing
from wsb.readers.formats.office.old_slides.records import Kind, Record, stored_records
from wsb.readers.formats.office.old_slides.texts import Texts
from wsb.readers.formats.office.ole_objects import embedded_parts
from wsb.readers.formats.office.package import MAX_UNPACKED_BYTES
from wsb.readers.formats.office.slide_parts import Shape, Slide, deck_parts
from wsb.readers.records import Part, Problem

_SLIDES, _MASTERS, _NOTES = range(3)  # the deck's lists
_SHOWS_MASTER, _IS_HIDDEN = 0x1, 0x4
_FOOTERS_OF_SLIDES, _FOOTERS_OF_NOTES = 3, 4
_FOOTERS_BY_FLAGS = {0x05: 0, 0x10: 1, 0x20: 2}  # a typed date, the header and the footer


def read_ppt(path: Path) -> Iterator[Part]:
    with OleFileIO(path) as container:
        deck = _Deck(*stored_records(container))
    yield from deck_parts(deck.slides())
    if deck.has_struck_text:
        yield Problem("cut", "some of its text is struck out, and is not marked so; save it as pptx")
    yield from embedded_parts(deck.objects())


class _Deck:
    def __init__(self, deck: Record, unread: dict[int, Record]) -> None:
        self._deck, self._unread, self._texts = deck, unread, Texts(deck)
        self._masters, self._notes = (
            {entry.number(12): (entry, texts) for entry, texts in self._listed(each)}
            for each in (_MASTERS, _NOTES)
        )
        self._footers = {each.instance: each for each in deck.children(Kind.FOOTERS)}
        self.has_struck_text = False

    def slides(self) -> Iterator[Slide]:
        for number, listed in enumerate(self._listed(_SLIDES), 1):
            slide, drawing = self._read(*listed)
            settings = slide.first(Kind.SLIDE_SETTINGS)
            hidden = bool(slide.first(Kind.SHOW_SETTINGS).number(10, 2) & _IS_HIDDEN)
            shapes = [shape for shape in drawing.shapes if shape.blocks]
            title = next((shape for shape in shapes if shape.role == "title" and not shape.hidden), None)
            shapes = [shape for shape in shapes if shape is not title]
            margins = _footers(
                next(slide.children(Kind.FOOTERS), self._footers.get(_FOOTERS_OF_SLIDES, Record()))
            )
            margins = [] if any(shape.role == "ftr" for shape in shapes) else margins
            if not hidden and settings.number(20, 2) & _SHOWS_MASTER:
                margins += self._blocks(self._masters, settings.number(12), roles=("",))
            notes = self._blocks(self._notes, settings.number(16), roles=("", "body"))
            notes += _footers(self._footers.pop(_FOOTERS_OF_NOTES, Record()))
            yield Slide(
                number,
                one_line(title.blocks) if title else "",
                [*shapes, Shape(margins, role="ftr")],
                notes=notes,
                comments=[
                    comment(each.words().get(1, ""), each.words().get(0, ""))
                    for each in slide.find(Kind.COMMENT)
                ],
                hidden=hidden,
                has_picture=drawing.has_picture,
            )

    def objects(self) -> Iterator[bytes]:
        for each in self._deck.find(Kind.OBJECT):
            stored, data = self._unread.pop(each.number(16), Record()), b""
            with suppress(zlib.error):
                is_packed = stored.instance
                data = (
                    zlib.decompressobj().decompress(stored.data[4:], MAX_UNPACKED_BYTES) if is_packed else b""
                )
            yield data or bytes(stored.data)

    def _listed(self, which: int) -> list[tuple[Record, list[Record]]]:
        """Give the entries of a list, each with the records of its texts."""
        entries: list[tuple[Record, list[Record]]] = []
        for listed in self._deck.children(Kind.SLIDE_LIST):
            for record in listed.children() if listed.instance == which else ():
                if record.kind == Kind.SLIDE_ENTRY:
                    entries.append((record, []))
                elif entries:
                    entries[-1][1].append(record)
        return entries

    def _read(self, entry: Record, texts: list[Record]) -> tuple[Record, Drawing]:
        slide = self._unread.pop(entry.number(0), Record())
        drawing = Drawing(slide, self._texts.among(texts), self._texts)
        self.has_struck_text |= drawing.has_struck_text
        return slide, drawing

    def _blocks(
        self, pages: dict[int, tuple[Record, list[Record]]], name: int, roles: tuple[str, ...]
    ) -> list[Block]:
        """Give the words of a master or a page of notes, the first time that it is asked for."""
        shapes = self._read(*pages.pop(name))[1].shapes if name in pages else []
        return [
            block for shape in shapes if shape.role in roles and not shape.hidden for block in shape.blocks
        ]


def _footers(footers: Record) -> list[Block]:
    flags, words = footers.first(Kind.FOOTER_SETTINGS).number(2, 2), footers.words()
    shown = (words.get(role) for bits, role in _FOOTERS_BY_FLAGS.items() if flags & bits == bits)
    return [Paragraph(text) for text in shown if text]
