"""Divide text into paragraphs and tables, and those into sentences and rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wsb.surface.text.rows import MAX_ROW_CHARS, ends_sentence, is_figures, is_row

Span = tuple[int, int]

LONGEST_SENTENCE = 400  # a longer one is cut between words
PROSE_LINE_CHARS = 80  # below a table, a line this long starts something else
TABLE_ROWS = 3

_LINE = re.compile(r"(?m)^[^\S\n]*(\S.*)")
_SENTENCE = re.compile(
    rf"(?s)\S.{{20,{LONGEST_SENTENCE}}}?(?:(?<!\b[A-Z])[.!?](?=\s+[^a-z\s]|\s*\Z)|[。！？；])"
    rf"|\S.{{0,{LONGEST_SENTENCE}}}(?=\s|\Z)|\S{{1,{LONGEST_SENTENCE}}}"
)


class Block(NamedTuple):
    """A paragraph or a table, with the headings above it."""

    pieces: list[Span]  # its sentences, or its lines
    is_table: bool

    @property
    def span(self) -> Span:
        return self.pieces[0][0], self.pieces[-1][1]


def lines_of(text: str) -> list[Span]:
    return [(line.start(1), line.start(1) + len(line[1].rstrip())) for line in _LINE.finditer(text)]


def blocks_of(text: str) -> list[Block]:
    return [_block(text, lines) for lines in _runs(text)]


def _runs(text: str) -> Iterator[list[Span]]:
    """Group lines up to a full stop. A table has none, so it ends at a blank line or where prose begins."""
    run: list[Span] = []
    spans = lines_of(text)
    lines = [text[start:end] for start, end in spans]
    for span, before, line, after in zip(spans, ["", *lines], lines, [*lines[1:], ""], strict=False):
        # A long line that a row follows may be the first half of that row's label.
        is_prose = (
            len(line) > PROSE_LINE_CHARS and not _is_data(line) and (line[-1] in ".:" or not _is_data(after))
        )
        is_below_table = run and is_row(before) and text.count("\n", run[-1][1], span[0]) > 1
        if is_below_table or (run and is_prose and _is_data(before)):
            yield run
            run = []
        run.append(span)
        if ends_sentence(line):
            yield run
            run = []
    if run:
        yield run


def _is_data(line: str) -> bool:
    return is_row(line) or is_figures(line)


def _block(text: str, lines: list[Span]) -> Block:
    if sum(_is_data(text[start:end]) for start, end in lines) >= TABLE_ROWS:
        return table_block(text, lines)
    return Block(_sentences(text, (lines[0][0], lines[-1][1])), is_table=False)


def table_block(text: str, lines: list[Span]) -> Block:
    pieces = (_sentences(text, line) if line[1] - line[0] > MAX_ROW_CHARS else [line] for line in lines)
    return Block([piece for line in pieces for piece in line], is_table=True)


def _sentences(text: str, span: Span) -> list[Span]:
    return [sentence.span() for sentence in _SENTENCE.finditer(text, *span)]
