"""Markdown: the source as written, section by section, and its tables."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from wsb.readers.asides import aside
from wsb.readers.formats.flow import FlowTable, add_typed_table, one_line
from wsb.readers.formats.html.page import blocks_of
from wsb.readers.formats.html.parsing import parsed
from wsb.readers.formats.outline import Outline
from wsb.readers.records import Part
from wsb.readers.text import text_of

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").enable("strikethrough")
_MARKUP = re.compile(r"[*_`\[<\\&~]")
_STYLING_TAG = re.compile(r"</\w|<(?:br|img|input)\b", re.IGNORECASE)  # `List<int>` holds none
_FOOTNOTE_MARK = re.compile(r"\[\^([^\[\]\s]{1,30})\]")
_FOOTNOTE = re.compile(rf"^{_FOOTNOTE_MARK.pattern}: *(.{{1,300}})", re.MULTILINE)
_RAISED = re.compile(r"(?<=[\w)])\^([^\s^]{1,12})\^")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def read(path: Path) -> Iterator[Part]:
    text = yield from text_of(path)
    outline = Outline()
    add_markdown(outline, text)
    yield from outline.finish()


def add_markdown(outline: Outline, text: str) -> None:
    source = re.sub(r"\r\n?", "\n", text)
    lines = source.split("\n")
    # Front matter is blanked, or the parser would take its last line for a heading.
    tokens = _BLOCKS.parse(_FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), source))
    notes = dict(_FOOTNOTE.findall(source))
    done = 0
    rows: list[list[str]] = []
    for at, token in enumerate(tokens):
        if (
            token.type == "heading_open"
            and token.map
            and (title := _noted(tokens[at + 1].content, notes).strip())
        ):
            start, end = token.map
            outline.text("\n".join(lines[done:start]))
            outline.heading(int(token.tag[1]), title, as_written="\n".join(lines[start:end]))
            done = end
        elif token.type == "tr_open":
            rows.append([])
        elif token.type in ("th_open", "td_open"):
            rows[-1].append(_noted(tokens[at + 1].content, notes))
        elif token.type == "table_close":
            outline.typed_table(rows, headed=True)
            rows = []
        elif token.type == "html_block" and "<table" in token.content.lower():
            for table in blocks_of(parsed(token.content)):
                if isinstance(table, FlowTable):
                    add_typed_table(outline, table)
    outline.text("\n".join(lines[done:]))


def _noted(source: str, notes: dict[str, str]) -> str:
    """Give a heading's or a cell's words, with each footnote in place of its mark."""

    def written(mark: re.Match[str]) -> str:
        if mark[1] in notes:
            return " " + aside("footnote", notes[mark[1]], mark[1])
        return f"^[{mark[1]}]" if mark[1].isdecimal() else mark[0]

    return _FOOTNOTE_MARK.sub(written, _plain(source))


def _plain(source: str) -> str:
    """The text without its emphasis and links, and with raised and struck-out text marked."""
    source = source if "`" in source else _RAISED.sub(r"<sup>\1</sup>", source)
    if not _MARKUP.search(source):
        return source
    spans = _INLINE.parseInline(source)[0].children or []
    if not any(
        span.type == "s_open" or (span.type == "html_inline" and _STYLING_TAG.match(span.content))
        for span in spans
    ):
        return "".join(span.content for span in spans)
    return one_line(blocks_of(parsed(_INLINE.renderInline(source))))
