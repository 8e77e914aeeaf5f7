"""Markdown: the source as written, section by section, and its tables."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from wsb.readers.formats.outline import Outline
from wsb.readers.records import Part
from wsb.readers.text import text_of

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_MARKUP = re.compile(r"[*_`\[<\\&]")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def read(path: Path) -> Iterator[Part]:
    text = yield from text_of(path)
    source = re.sub(r"\r\n?", "\n", text)
    lines = source.split("\n")
    # Front matter is blanked, or the parser would take its last line for a heading.
    tokens = _BLOCKS.parse(_FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), source))
    outline = Outline()
    done = 0
    rows: list[list[str]] = []
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and token.map and (title := _plain(tokens[at + 1].content).strip()):
            start, end = token.map
            outline.text("\n".join(lines[done:start]))
            outline.heading(int(token.tag[1]), title, as_written="\n".join(lines[start:end]))
            done = end
        elif token.type == "tr_open":
            rows.append([])
        elif token.type in ("th_open", "td_open"):
            rows[-1].append(_plain(tokens[at + 1].content))
        elif token.type == "table_close":
            outline.typed_table(rows, headed=True)
            rows = []
    outline.text("\n".join(lines[done:]))
    yield from outline.finish()


def _plain(source: str) -> str:
    """The text without its emphasis and links."""
    if not _MARKUP.search(source):
        return source
    spans = _INLINE.parseInline(source)[0].children or []
    return "".join(" " if span.content.startswith("<br") else span.content for span in spans)
