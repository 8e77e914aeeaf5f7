"""Find a PDF's headings: short lines that are larger or bolder than its text, or top a page in capitals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise, takewhile
from typing import NamedTuple

from wsb.readers.asides import split_asides
from wsb.readers.formats.pdf.blocks import Block, Line
from wsb.readers.formats.pdf.calls import Reference
from wsb.readers.formats.pdf.fonts import is_bold, size_at

_MAX_CHARACTERS = 150
_MAX_ON_A_PAGE = 12
_MAX_CARRIED = 3
_LARGER = 1.12
_SMALLER = 0.85
_WRAPPED_CHARACTERS = 75  # A line as long as this goes on in the next.
_EDGE_BLOCKS = 3
_BODY_CHARACTERS = 600
_RUNNING_PAGES = 5  # A statement's title may top three pages; a running header tops more.
_SHORT_DOCUMENT_PAGES = 10
_BULLETS = "•●▪■◦–-"
_LETTERS = re.compile(r"[^\W\d_]{2}")
_NUMBER = re.compile(r"\d+")
_OPEN_END = re.compile(r"(?:[,&]|\b(?:and|or|of|the|for|to|in|on))$", re.IGNORECASE)


class Style(NamedTuple):
    size: float
    bold: bool


class StyledLine(NamedTuple):
    text: str
    style: Style | None
    """None for a table, or a line that is not in one style."""
    at_edge: bool
    """Whether it is among the first or last of its page."""


class _Heading(NamedTuple):
    text: str
    rank: Style
    """A greater one is further out."""


def styled_lines(blocks: Sequence[Block], text_page: Reference, bold_fonts: set[int]) -> list[StyledLine]:
    """Note what `headings_by_page` needs, while the page is open."""
    inner = range(_EDGE_BLOCKS, len(blocks) - _EDGE_BLOCKS)
    return [
        StyledLine(block.text, _style(block, text_page, bold_fonts), at not in inner)
        if isinstance(block, Line)
        else StyledLine("", None, False)
        for at, block in enumerate(blocks)
    ]


def headings_by_page(pages: dict[int, list[StyledLine]]) -> dict[int, str]:
    """For each page, the headings in force at its top and then those on it."""
    body, running = _body_style(chain.from_iterable(pages.values())), _running_lines(pages)
    kept = {
        number: [line for line in lines if not (line.at_edge and _pattern(line) in running)]
        for number, lines in pages.items()
    }
    found = {number: list(_headings(lines, body)) for number, lines in kept.items()}
    pages_by_rank = Counter(rank for each in found.values() for rank in {heading.rank for heading in each})
    in_force: list[_Heading] = []
    paths = {}
    for number, headings in found.items():
        if headings and any(_starts(line, headings[0]) for line in kept[number][:_EDGE_BLOCKS]):
            in_force = [each for each in in_force if each.rank > headings[0].rank]
        shown = [*in_force[-_MAX_CARRIED:], *headings[:_MAX_ON_A_PAGE]]
        paths[number] = " > ".join(dict.fromkeys(heading.text for heading in shown))
        for heading in headings:
            in_force = [each for each in in_force if each.rank > heading.rank]
            # The styles of a long document's cover would else stay in force to its end.
            if len(pages) <= _SHORT_DOCUMENT_PAGES or pages_by_rank[heading.rank] > 2:
                in_force.append(heading)
    return paths


def _style(line: Line, text_page: Reference, bold_fonts: set[int]) -> Style | None:
    first, last = line.words[0], line.words[-1]
    if first.start < 0 or last.start < 0 or first.sideways:
        return None
    bold = is_bold(text_page, first.start, bold_fonts)
    if bold and not all(is_bold(text_page, word.start, bold_fonts) for word in line.words):
        return None
    height = last.bottom - last.top
    if first.bottom - first.top > 1.5 * height:  # A drop capital.
        return None
    if bold and any(right.left - left.right > height for left, right in pairwise(line.words[2:])):
        return None  # The heads of columns. An earlier gap may follow a number, as in "Item 7."
    return Style(round(2 * size_at(text_page, first.start)) / 2, bold)


def _body_style(lines: Iterable[StyledLine], default: Style | None = None) -> Style:
    characters: Counter[Style] = Counter()
    for line in lines:
        if line.style:
            characters[line.style] += len(line.text)
    plain = {style: count for style, count in characters.items() if not style.bold}
    usual = plain if 5 * sum(plain.values()) > characters.total() else characters
    # Small print can outweigh the running text, which is no heading for being larger than that.
    common = [
        style for style, count in usual.items() if count > max(_BODY_CHARACTERS, characters.total() / 6)
    ]
    return max(common, default=default) or max(usual, key=usual.__getitem__, default=Style(0, False))


def _running_lines(pages: dict[int, list[StyledLine]]) -> set[tuple[str, Style | None]]:
    counts = Counter(
        pattern for lines in pages.values() for pattern in {_pattern(line) for line in lines if line.at_edge}
    )
    least = min(_RUNNING_PAGES, max(2, len(pages) // 2 + 1))
    return {pattern for pattern, count in counts.items() if count >= least}


def _pattern(line: StyledLine) -> tuple[str, Style | None]:
    """Page numbers aside, a running header is the same on each page. "Chapter 2" is not one."""
    is_numbered_title = line.style and line.style.size >= 13
    return line.text if is_numbered_title else _NUMBER.sub("0", line.text), line.style


def _headings(lines: list[StyledLine], body: Style) -> Iterator[_Heading]:
    least, most = sorted((body, _body_style(lines, body)))
    for style, run in groupby(lines, lambda line: line.style):
        if style is None:
            continue
        alike = list(run)
        is_at_top = alike[0] in lines[:_EDGE_BLOCKS]
        is_bolder = style.bold > most.bold and (is_at_top or style.size >= _SMALLER * least.size)
        if style.size < _LARGER * most.size and not is_bolder:
            alike = list(takewhile(lambda line: line.text.isupper(), alike)) if is_at_top else []
        texts = _unwrapped([split_asides(line.text)[0] for line in alike])
        yield from (_Heading(text, style) for text in texts if _reads_as_heading(text))


def _unwrapped(lines: list[str]) -> list[str]:
    texts: list[list[str]] = []
    for before, line in zip(["", *lines], lines, strict=False):
        if before and (line[:1].islower() or len(before) >= _WRAPPED_CHARACTERS or _OPEN_END.search(before)):
            texts[-1].append(line)
        else:
            texts.append([line])
    return list(map(" ".join, texts))


def _reads_as_heading(text: str) -> bool:
    if len(text) > _MAX_CHARACTERS or not _LETTERS.search(text) or text.endswith((",", ";")):
        return False
    is_mostly_words = 2 * sum(map(str.isdigit, text)) < len(text)
    is_remark = text.startswith("(") and text.endswith(")")
    return is_mostly_words and not is_remark and not text.split()[0].islower() and text[0] not in _BULLETS


def _starts(line: StyledLine, heading: _Heading) -> bool:
    return bool(line.text) and heading.text.startswith(line.text)
