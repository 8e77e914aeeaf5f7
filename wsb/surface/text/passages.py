"""Passages, and the pages that they join into."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from string import digits
from typing import NotRequired, TypedDict

from wsb.readers.asides import HIDDEN_SHEET
from wsb.readers.places import place_of
from wsb.surface.text.numbers import WIDE_DIGITS
from wsb.surface.text.rows import header_above

SHORTEST_OVERLAP, LONGEST_OVERLAP = 20, 1_000
PART_CHARS = 4_000
LAST_PART_CHARS = 5_000  # so that a few last lines do not cost a call of their own

_NUMBER_MARKS = str.maketrans(WIDE_DIGITS, digits, ",.'’，．")


class Hit(TypedDict):
    file: str
    page: int | None
    sheet: str | None
    text: str
    other_files: NotRequired[tuple[str, ...]]  # of a card that rests on several


class Snippet(TypedDict):
    """A hit, with what a reader needs to make sense of it."""

    hit: Hit
    header: str  # of the table that it starts in; empty if it is no row, or shows the header itself
    read_page: str  # the page that `read` shows it on, if the file has several


class Page:
    """All the text of one page or sheet, or of a file that has neither."""

    def __init__(self, file: str, number: int | None, sheet: str | None, text: str) -> None:
        self.file, self.number, self.sheet, self.text = file, number, sheet, text
        self.inner = place_of(sheet).inner

    @cached_property
    def squeezed(self) -> str:
        return squeeze(self.text)

    @cached_property
    def part_starts(self) -> list[int]:
        """Where each part that `read` shows begins. A blank page has none."""
        end = len(self.text.rstrip())
        starts = [len(self.text) - len(self.text.lstrip("\r\n"))] if end else []
        while starts and end - starts[-1] > LAST_PART_CHARS:
            earliest, latest = starts[-1] + PART_CHARS // 2, starts[-1] + PART_CHARS
            breaks = (self.text.rfind(mark, earliest, latest) + 1 for mark in "\n ")
            starts.append(next((at for at in breaks if at), latest))
        return starts

    def lines_above(self, at: int, shown: str) -> str:
        """Give what an excerpt at `at` lacks: its table's header, and that its sheet is hidden."""
        lines = [compact(header_above(self.text, at))]
        if self.text.startswith(mark := f"[{HIDDEN_SHEET}]"):
            lines.insert(0, mark)
        return "\n".join(line for line in lines if line not in compact(shown))

    def hit(self, text: str) -> Hit:
        return Hit(file=self.file, page=self.number, sheet=self.sheet, text=text)


def pages_by_file(passages: Iterable[Hit]) -> dict[str, list[Page]]:
    """Join passages back into pages, so that a phrase can be found across the border between two."""
    grouped: dict[tuple[str, int | None, str | None], list[str]] = {}
    for passage in passages:
        grouped.setdefault((passage["file"], passage["page"], passage["sheet"]), []).append(passage["text"])
    pages: dict[str, list[Page]] = {}
    for (file, number, sheet), texts in grouped.items():
        text = texts[0] + "".join(_continuation(before, after) for before, after in pairwise(texts))
        pages.setdefault(file, []).append(Page(file, number, sheet, text))
    return pages


def _continuation(before: str, after: str) -> str:
    """Return `after` without its overlap with `before`. A chunk that ends in white space has none."""
    if before[-1:].isspace():
        return after
    tail = before[-LONGEST_OVERLAP:]
    start = tail.find(after[:SHORTEST_OVERLAP], 1) if len(after) >= SHORTEST_OVERLAP else -1
    while start >= 0 and not after.startswith(tail[start:]):
        start = tail.find(after[:SHORTEST_OVERLAP], start + 1)
    return after[len(tail) - start :] if start >= 0 else f"\n{after}"


def squeeze(text: str) -> str:
    """Drop what differs between two spellings of one thing: case, white space and the marks in a number."""
    return "".join(text.casefold().split()).translate(_NUMBER_MARKS)


def compact(text: str) -> str:
    """Remove padding and blank lines, which only cost tokens."""
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
