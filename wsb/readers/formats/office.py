"""Word documents and PowerPoint decks, in the old binary formats too."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from office_oxide import Document

from wsb.readers.formats.outline import Cell, Outline
from wsb.readers.records import Part, Problem
from wsb.util.text import some_of

OfficeNode = dict[str, Any]


def read_word(path: Path) -> Iterator[Part]:
    outline = Outline()
    for section in _sections(path, zipped="docx", binary="doc"):
        for node in _blocks(section):
            if node.get("type") == "heading":
                outline.heading(node["level"], _text(node))
            else:
                _add(outline, node)
    yield from outline.finish()


def read_slides(path: Path) -> Iterator[Part]:
    textless = []
    for number, slide in enumerate(_sections(path, zipped="pptx", binary="ppt"), 1):
        outline = Outline(page=number)
        title = slide.get("title") or ""
        outline.heading(1, title)
        blocks = list(_blocks(slide))
        for node in blocks:
            if node.get("type") != "heading" or _text(node).split() != title.split():
                _add(outline, node)
        if any(node.get("type") == "image" for node in blocks) and not _text(slide).strip():
            textless.append(str(number))
        yield from outline.finish()
    if textless:
        yield Problem(
            "cut", f"slides with only pictures were not read ({some_of(textless)}); save it as PDF, for OCR"
        )


def _sections(path: Path, zipped: Literal["docx", "pptx"], binary: Literal["doc", "ppt"]) -> list[OfficeNode]:
    data = path.read_bytes()
    with Document.from_bytes(data, zipped if data.startswith(b"PK") else binary) as document:
        sections: list[OfficeNode] = document.to_ir()["sections"]
    return sections


def _children(node: OfficeNode) -> Iterator[OfficeNode]:
    """Yield a node's children under any key, as headers, notes and text boxes each have their own."""
    for value in node.values():
        if isinstance(value, dict):
            yield value
        elif isinstance(value, list):
            yield from (item for item in value if isinstance(item, dict))


def _blocks(node: OfficeNode) -> Iterator[OfficeNode]:
    for child in _children(node):
        if child.get("type") in ("heading", "paragraph", "table", "list", "image", "code_block"):
            yield child
        else:
            yield from _blocks(child)


def _add(outline: Outline, node: OfficeNode) -> None:
    if node["type"] == "table":
        rows = [row["cells"] for row in node["rows"]]
        outline.table(
            [[Cell(_text(cell), cell["col_span"], cell["row_span"]) for cell in row] for row in rows]
        )
    else:
        outline.text(_text(node))


def _text(node: OfficeNode) -> str:
    match node.get("type"):
        case "text":
            return str(node["text"])
        case "line_break":
            return "\n"
        case "code_block":
            return str(node["content"])
        case "paragraph" | "heading":
            return "".join(map(_text, _children(node)))
        case "list":
            items = enumerate(map(_text, node["items"]), node.get("start_number") or 1)
            is_numbered = node.get("ordered")
            return "\n".join(f"{number}. {item}" if is_numbered else f"- {item}" for number, item in items)
        case _:
            return "\n".join(filter(None, map(_text, _children(node))))
