"""Word documents."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from lxml.etree import tostring

from wsb.readers.asides import aside, split_asides
from wsb.readers.formats.flow import Block, FlowTable, Paragraph, add_blocks, one_line
from wsb.readers.formats.office.counting import BULLET, list_item
from wsb.readers.formats.office.graphics import graphic_blocks
from wsb.readers.formats.office.kinds import is_zipped, true_suffix
from wsb.readers.formats.office.old_word import as_docx
from wsb.readers.formats.office.old_word.word_95 import read_word_95
from wsb.readers.formats.office.package import (
    Element,
    Member,
    Package,
    R,
    W,
    attribute,
    is_on,
    local_name,
)
from wsb.readers.formats.office.word_notes import Notes
from wsb.readers.formats.office.word_numbering import Numbering
from wsb.readers.formats.office.word_paragraphs import ParagraphReader, Story
from wsb.readers.formats.office.word_styles import Styles
from wsb.readers.formats.office.word_tables import word_table
from wsb.readers.formats.outline import ONLY_PICTURES, Outline
from wsb.readers.read import file_parts
from wsb.readers.records import Part

_PARAGRAPH, _PROPERTIES = f"{W}p", f"{W}pPr"
_LONGEST_DROP_CAP = 3


def read(path: Path) -> Iterator[Part]:
    if (suffix := true_suffix(path)) and not suffix.startswith(".doc"):
        yield from file_parts(path, suffix)
    elif is_zipped(path):
        yield from _read_docx(path)
    elif docx := as_docx(path):
        yield from _read_docx(docx)
    else:
        yield from read_word_95(path)


def _read_docx(file: Path | BytesIO) -> Iterator[Part]:
    with ZipFile(file) as archive:
        package = Package(archive)
        yield from _Document(package.main()).parts()
        yield from package.later_parts


class _Document:
    def __init__(self, main: Member) -> None:
        if main.root.tag != f"{W}document":
            raise BadZipFile("it holds no Word document")
        self._main = main
        self._settings = main.related_root("settings")
        self._styles = Styles(main.related_root("styles"))
        self._numbering = Numbering(main.related_root("numbering"))
        self._notes = Notes(main, self._settings, lambda note, member: one_line(self._story(note, member)))

    def parts(self) -> Iterator[Part]:
        body = self._story(self._main.root, self._main)
        if not body and any(link.kind == "image" for link in self._main.links.values()):
            yield ONLY_PICTURES
        strays = [Paragraph(comment) for comment in self._notes.comments_with_no_place()]
        # Headers and footers stand apart, as they belong under no heading.
        for blocks in (body, [*strays, *self._headers_and_footers()]):
            outline = Outline()
            add_blocks(outline, blocks)
            yield from outline.finish()

    def _headers_and_footers(self) -> Iterator[Block]:
        """Give each once, and none that is only a page number."""
        sections = list(self._main.root.iter(f"{W}sectPr"))
        is_shown = {
            "first": any(is_on(section.find(f"{W}titlePg")) for section in sections),
            "even": is_on(self._settings.find(f"{W}evenAndOddHeaders")),
        }
        references = (
            each
            for section in sections
            for each in section.iterchildren(f"{W}headerReference", f"{W}footerReference")
        )
        ordered = sorted(references, key=lambda each: not is_shown.get(each.get(f"{W}type", ""), True))
        seen = {""}
        for reference in ordered:
            kind = local_name(reference).removesuffix("Reference")
            with self._main.package.reporting_damage(f"a page {kind}"):
                member = self._main.linked(reference.get(f"{R}id"))
                text = one_line(self._story(member.root, member))
                if text not in seen and not (text.isdecimal() and b"PAGE" in tostring(member.root)):
                    seen.add(text)
                    line = f"Page {kind}: {text}"
                    yield Paragraph(
                        line if is_shown.get(reference.get(f"{W}type", ""), True) else aside("hidden", line)
                    )

    def _story(self, parent: Element, member: Member) -> list[Block]:
        return self._blocks(parent, Story(member, self._styles, self._notes, self._story), is_deleted=False)

    def _blocks(self, parent: Element, story: Story, is_deleted: bool) -> list[Block]:
        blocks: list[Block] = []
        for child in parent:
            match "p" if child.tag == _PARAGRAPH else local_name(child):
                case "p" | "oMathPara":
                    blocks += self._paragraph(child, story, is_deleted)
                case "tbl":
                    blocks.append(
                        word_table(child, lambda cell, gone: self._blocks(cell, story, gone or is_deleted))
                    )
                case "altChunk":
                    blocks += graphic_blocks(child, story.member)
                case "commentRangeStart":
                    self._notes.start_comment(child.get(f"{W}id", ""))
                case "commentRangeEnd":
                    self._notes.end_comment(child.get(f"{W}id", ""))
                case "tcPr" | "sdtPr" | "sectPr" | "moveFrom":
                    pass
                case kind:
                    blocks += self._blocks(child, story, is_deleted or kind == "del")
        return blocks

    def _paragraph(self, element: Element, story: Story, is_deleted: bool) -> Iterator[Block]:
        properties = next(element.iterchildren(_PROPERTIES), None)
        style = self._styles.paragraph(properties)
        reader = ParagraphReader(story, style.name)
        reader.read(element if element.tag == _PARAGRAPH else [element], "deleted" if is_deleted else "")
        text, story.drop_cap = story.drop_cap + reader.text(), ""
        if len(text) <= _LONGEST_DROP_CAP and attribute(properties, f"{W}framePr", f"{W}dropCap") in (
            "drop",
            "margin",
        ):
            story.drop_cap = text
            return
        self._notes.texts.append(" ")
        has_words = bool(split_asides(text)[0].strip())
        label, depth = "", 0
        if style.list_id and (has_words or not (is_deleted or self._is_gone(properties, style.name))):
            label, depth = self._numbering.next_label(style)
        # Beside no words, a text box is the page's own text, as in a brochure.
        following = [
            block for box in reader.boxes for block in box if not has_words or isinstance(block, FlowTable)
        ]
        if has_words and reader.boxes:
            boxes = (one_line(block for block in box if isinstance(block, Paragraph)) for box in reader.boxes)
            text = " ".join(filter(None, [text.rstrip(), *(aside("text box", box) for box in boxes)]))
        if text.strip() or label not in ("", BULLET):
            yield Paragraph(list_item(label, text, depth), style.heading_level if has_words else 0)
        yield from following
        yield from reader.graphics
        if properties is not None and next(properties.iterchildren(f"{W}sectPr"), None) is not None:
            self._notes.next_section()

    def _is_gone(self, properties: Element | None, style: str) -> bool:
        """Say whether a paragraph's end is deleted, hidden or a section break, so that it takes no number."""
        mark = None if properties is None else properties.find(f"{W}rPr")
        if mark is not None and next(mark.iterchildren(f"{W}del", f"{W}moveFrom"), None) is not None:
            return True
        ends_section = properties is not None and properties.find(f"{W}sectPr") is not None
        return ends_section or self._styles.look(mark, style).hidden
