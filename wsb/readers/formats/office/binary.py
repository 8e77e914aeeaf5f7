"""Word documents and PowerPoint decks in the old binary formats, as office-oxide reads them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from office_oxide import Document

from wsb.readers.asides import aside, comment
from wsb.readers.formats.flow import Block, FlowCell, FlowTable, Paragraph, add_blocks, one_line
from wsb.readers.formats.office.counting import BULLET, list_item
from wsb.readers.formats.office.slide_parts import Shape, Slide, deck_parts
from wsb.readers.formats.outline import Outline
from wsb.readers.records import Part, Problem
from wsb.readers.runs import Run, joined
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font
from wsb.readers.tables.lines import row_line

Node = dict[str, Any]

_POSITIONS: dict[str, Literal["raised", "lowered"]] = {"superscript": "raised", "subscript": "lowered"}
_MARGINS = [f"{pages}{kind}" for kind in ("header", "footer") for pages in ("", "first_page_", "even_page_")]
_OBJECT = re.compile(r"(?:Embedded|Linked) (?!video|sound)")
# The setting that makes a character an inserted symbol (sprmCSymbol), its font, and its private-use code.
_INSERTED_SYMBOL = re.compile(rb"\x09\x6a.\x00[\x21-\xff]\xf0", re.DOTALL)
# The start of the record of a comment (Comment10Container), and of the first text in it.
_SLIDE_COMMENT = re.compile(rb"\x0f\x00\xe0\x2e.{6}\xba\x0f", re.DOTALL)
_MASTER = "Slide Master"  # office-oxide gives a master's words as a last slide of this name.


def read_doc(path: Path) -> Iterator[Part]:
    data = path.read_bytes()
    document = _document(data, "doc")
    nodes = [node for section in document["sections"] for node in section["elements"]]
    lists = [node for node in nodes if node["type"] == "list" and node.get("ordered")]
    # The formats of numbers are not given, nor whether a list goes on from an earlier one.
    can_number = len(lists) == 1 and not any(item.get("nested") for item in lists[0]["items"])
    for node in lists:
        node["ordered"] = can_number
    has_nested = any("nested tables" in warning for warning in document["metadata"].get("warnings") or [])
    uneven = [node for node in nodes if node["type"] == "table" and _is_uneven(node, has_nested)]
    for node in uneven:
        node["type"] = "loose_rows"
    for blocks in (_blocks(nodes), [*_notes(nodes), *_headers_and_footers(document["sections"])]):
        outline = Outline()
        add_blocks(outline, blocks)
        yield from outline.finish()
    losses = ["list numbers"] if lists and not can_number else []
    losses += ["inserted symbols such as µ"] if _INSERTED_SYMBOL.search(data) else []
    losses += ["columns of nested tables or uneven rows"] if uneven or has_nested else []
    yield from _problems(document, losses, "docx")


def read_ppt(path: Path) -> Iterator[Part]:
    data = path.read_bytes()
    document = _document(data, "ppt")
    sections = document["sections"]
    if len(sections) > 1 and sections[-1]["title"] == _MASTER:
        sections[0]["elements"] += sections.pop()["elements"]
    yield from deck_parts(_slide(number, section) for number, section in enumerate(sections, 1))
    yield from _problems(document, ["comments"] if _SLIDE_COMMENT.search(data) else [], "pptx")


def _document(data: bytes, binary_format: Literal["doc", "ppt"]) -> Node:
    with Document.from_bytes(data, binary_format) as document:
        content: Node = document.to_ir()
    return content


def _problems(document: Node, losses: list[str], newer_format: str) -> Iterator[Problem]:
    nodes = [node for section in document["sections"] for node in section["elements"]]
    if any(_OBJECT.match(node.get("alt_text") or "") for node in nodes):
        losses = [*losses, "equations or embedded files"]
    if losses:
        yield Problem("cut", f"these were not read: {', '.join(losses)}; save it as {newer_format}")
    if document["metadata"].get("text_truncated"):
        yield Problem("cut", "some of its text is missing from the file; restore it, or save it again")


def _slide(number: int, section: Node) -> Slide:
    nodes = section["elements"]
    title = next((node for node in nodes if node["type"] == "heading"), None)
    blocks = _blocks((node for node in nodes if node is not title), with_headings=False)
    return Slide(
        number,
        _text(title) if title else "",
        [Shape(blocks)] if blocks else [],
        notes=_blocks(section.get("speaker_notes") or []),
        comments=[],
        hidden=bool(section.get("hidden")),
        has_picture=any(node["type"] == "image" for node in nodes),
    )


def _notes(nodes: list[Node]) -> Iterator[Block]:
    """Give footnotes, endnotes and comments, whose places in the text are not known."""
    counts: Counter[str] = Counter()
    for note in (node for node in nodes if node["type"] in ("footnote", "endnote")):
        text = one_line(_blocks(note["content"]))
        counts[note["marker"]] += 1
        if note["marker"] == "comment":
            yield Paragraph(comment(text, note.get("author") or ""))
        else:
            yield Paragraph(aside("footnote", text, str(counts[note["marker"]])))


def _headers_and_footers(sections: list[Node]) -> Iterator[Block]:
    texts = (
        (name.rpartition("_")[2], one_line(_blocks(section[name]["content"])))
        for name in _MARGINS
        for section in sections
        if section.get(name)
    )
    return (Paragraph(f"Page {kind}: {text}") for kind, text in dict.fromkeys(texts) if text)


def _blocks(nodes: Iterable[Node], with_headings: bool = True) -> list[Block]:
    blocks: list[Block] = []
    for node in nodes:
        match node["type"]:
            case "paragraph" | "heading" if (text := _text(node)).strip():
                blocks.append(Paragraph(text, node.get("level", 0) if with_headings else 0))
            case "list":
                blocks.append(Paragraph("\n".join(_items(node))))
            case "text_box":
                blocks.append(Paragraph(aside("text box", one_line(_blocks(node["content"])))))
            case "table":
                blocks.append(FlowTable([[_cell(cell) for cell in row["cells"]] for row in node["rows"]]))
            case "loose_rows":
                blocks.append(Paragraph("\n".join(map(_loose_row, node["rows"]))))
    return blocks


def _is_uneven(table: Node, may_be_nested: bool) -> bool:
    """Say whether a row is short. It is not given if such a row starts late or ends early."""
    rows = [row["cells"] for row in table["rows"]]
    if any(cell["row_span"] > 1 for row in rows for cell in row) and not may_be_nested:
        return False
    widths = [sum(cell["col_span"] for cell in row) for row in rows]
    widest, most_cells = max(widths, default=0), max(map(len, rows), default=0)
    return any(
        width < widest and (may_be_nested or 1 < len(row) < most_cells)
        for row, width in zip(rows, widths, strict=True)
    )


def _loose_row(row: Node) -> str:
    """The cells of a nested table come as paragraphs of one cell."""
    return row_line(
        [one_line([block]) for cell in row["cells"] for block in _blocks(cell["content"]) or [Paragraph("")]]
    )


def _cell(cell: Node) -> FlowCell:
    return FlowCell(_blocks(cell["content"]), cell["col_span"], cell["row_span"])


def _items(node: Node, depth: int = 0) -> Iterator[str]:
    for number, item in enumerate(node["items"], node.get("start_number") or 1):
        label = f"{number}." if node.get("ordered") and not depth else BULLET
        yield list_item(label, one_line(_blocks(item["content"])), depth)
        if item.get("nested"):
            yield from _items(item["nested"], depth + 1)


def _text(paragraph: Node) -> str:
    return joined(_run(span) for span in paragraph["content"])


def _run(span: Node) -> Run:
    if span["type"] != "text":
        return Run("\n" if span["type"] == "line_break" else "")
    link = span.get("hyperlink") or ""
    return Run(
        from_private_use(from_symbol_font(span["text"], span.get("font_name") or "")),
        _POSITIONS.get(span.get("vertical_align", "")) or "",
        struck=bool(span.get("strikethrough")),
        link="" if link.startswith("#") else link,
    )
