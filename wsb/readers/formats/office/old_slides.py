"""PowerPoint 97-2003 decks, as office-oxide reads them."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from office_oxide import Document
from olefile import OleFileIO

from wsb.protocol.errors import InputError
from wsb.readers.formats.flow import Block, FlowCell, FlowTable, Paragraph
from wsb.readers.formats.office.old_shapes import CellShape, losses_on, slides_in, tables_on
from wsb.readers.formats.office.slide_parts import Shape, Slide, deck_parts
from wsb.readers.records import Part, Problem
from wsb.readers.runs import Run, joined
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font

Node = dict[str, Any]

_POSITIONS: dict[str, Literal["raised", "lowered"]] = {"superscript": "raised", "subscript": "lowered"}
_OBJECT = re.compile(r"(?:Embedded|Linked) (?!video|sound)")
_STREAMS = ("PP97_DUALSTORAGE/PowerPoint Document", "PowerPoint Document")
_MASTER = "Slide Master"  # office-oxide gives a master's words as a last slide of this name.


def read_ppt(path: Path) -> Iterator[Part]:
    with OleFileIO(path) as container:
        # PowerPoint 97 could save a deck twice in one file, for itself and for PowerPoint 95.
        name = next(filter(container.exists, _STREAMS), None)
        if not name or (name == _STREAMS[-1] and container.exists("Header")):
            raise InputError("it is no deck, or one from PowerPoint 95 or earlier; save it as pptx")
        slides = slides_in(container.openstream(name).read())
    with Document.from_bytes(path.read_bytes(), "ppt") as deck:
        content: Node = deck.to_ir()
    sections = content["sections"]
    if len(sections) > 1 and sections[-1]["title"] == _MASTER:
        sections[0]["elements"] += sections.pop()["elements"]
    tables = _Tables(cells for slide in slides for cells in tables_on(slide))
    for section in sections:
        section["elements"] = list(tables.put_together(section["elements"]))
    yield from deck_parts(_slide(number, section) for number, section in enumerate(sections, 1))
    losses = sorted({loss for slide in slides for loss in losses_on(slide)})
    if any(_OBJECT.match(node.get("alt_text") or "") for section in sections for node in section["elements"]):
        losses.append("equations or embedded files")
    if losses:
        yield Problem("cut", f"these were not read: {', '.join(losses)}; save it as pptx")
    if content["metadata"].get("text_truncated"):
        yield Problem("cut", "some of its text is missing from the file; restore it, or save it again")


class _Tables:
    """office-oxide gives most tables as loose paragraphs. They are known again by their words."""

    def __init__(self, tables: Iterable[list[CellShape]]) -> None:
        self._by_words = {
            tuple(text for cell in cells for text in cell.paragraphs): cells for cells in tables
        }
        self._lengths: dict[str, set[int]] = {}
        for words in filter(None, self._by_words):
            self._lengths.setdefault(words[0], set()).add(len(words))

    def put_together(self, nodes: list[Node]) -> Iterator[Node]:
        nodes = [node for node in nodes if node["type"] != "paragraph" or _bare_words(node)]
        words, at = tuple(map(_bare_words, nodes)), 0
        while at < len(nodes):
            lengths = self._lengths.get(words[at], ())
            length = max((each for each in lengths if words[at : at + each] in self._by_words), default=0)
            cells = self._by_words[words[at : at + length]] if length else []
            yield _table(cells, iter(nodes[at : at + length])) if cells else nodes[at]
            at += length or 1


def _bare_words(node: Node) -> str:
    spans = node["content"] if node["type"] == "paragraph" else []
    return "".join(word for span in spans for word in span.get("text", "").split())


def _table(cells: Sequence[CellShape], paragraphs: Iterator[Node]) -> Node:
    lefts, tops = sorted({cell.left for cell in cells}), sorted({cell.top for cell in cells})
    rows: dict[int, dict[tuple[int, int], Node]] = {top: {} for top in tops}
    for number, cell in enumerate(cells):
        rows[cell.top][cell.left, number] = {
            "content": [next(paragraphs) for _ in cell.paragraphs],
            "col_span": bisect_left(lefts, cell.right) - bisect_left(lefts, cell.left),
            "row_span": bisect_left(tops, cell.bottom) - bisect_left(tops, cell.top),
        }
    return {
        "type": "table",
        "rows": [{"cells": [row[place] for place in sorted(row)]} for row in rows.values()],
    }


def _slide(number: int, section: Node) -> Slide:
    nodes = section["elements"]
    title = next((node for node in nodes if node["type"] == "heading"), None)
    blocks = _blocks(node for node in nodes if node is not title)
    return Slide(
        number,
        _text(title) if title else "",
        [Shape(blocks)] if blocks else [],
        notes=_blocks(section.get("speaker_notes") or []),
        comments=[],
        hidden=bool(section.get("hidden")),
        has_picture=any(node["type"] == "image" for node in nodes),
    )


def _blocks(nodes: Iterable[Node]) -> list[Block]:
    blocks: list[Block] = []
    for node in nodes:
        match node["type"]:
            case "paragraph" | "heading" if (text := _text(node)).strip():
                blocks.append(Paragraph(text))
            case "table":
                blocks.append(FlowTable([[_cell(cell) for cell in row["cells"]] for row in node["rows"]]))
    return blocks


def _cell(cell: Node) -> FlowCell:
    return FlowCell(_blocks(cell["content"]), cell["col_span"], cell["row_span"])


def _text(paragraph: Node) -> str:
    return joined(_run(span) for span in paragraph["content"])


def _run(span: Node) -> Run:
    if span["type"] != "text":
        return Run("\n" if span["type"] == "line_break" else "")
    link = span.get("hyperlink") or ""
    return Run(
        from_private_use(from_symbol_font(span["text"], span.get("font_name") or "")),
        _POSITIONS.get(span.get("vertical_align", "")) or "",
        link="" if link.startswith("#") else link,
    )
