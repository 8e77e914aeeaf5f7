"""Find exact text, and show it in a snippet that can be understood alone."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple, TypedDict

from wsb.surface.text.numbers import NUMBER, Number
from wsb.surface.text.paging import page_to_read
from wsb.surface.text.passages import Page, Snippet, compact, squeeze
from wsb.surface.text.rows import MAX_ROW_CHARS, is_row, line_around

CONTEXT_CHARS = 100
LINE_CHARS = 60  # a snippet grows by up to this much at each end, to hold whole lines
SHEET_START_CHARS = 300
FIRST_OF_A_PAGE = 3  # a page's or sheet's further hits wait until the others have had theirs
MAX_COUNTED = 10_000


class Matches(TypedDict):
    snippets: list[Snippet]
    matches: int
    in_words: int  # the matches that are only a part of a word or a number
    files: list[str]


class _Match(NamedTuple):
    inside_word: bool
    start: int
    end: int


class Needle:
    """Text to find, whatever its case, its white space and the spelling of its numbers."""

    def __init__(self, text: str) -> None:
        number = Number.read(text)
        respelled = number.pattern if number else _with_any_numbers(text)
        self.pattern = re.compile("|".join(dict.fromkeys([respelled, _loosely(text)])), re.IGNORECASE)
        # What every spelling holds. Looking for these first is much quicker than the pattern.
        pieces = [number.digits] if number else NUMBER.split(text)
        self._pieces = [squeeze(piece) for piece in pieces]

    def may_be_in(self, page: Page) -> bool:
        return all(piece in page.squeezed for piece in self._pieces)


def find(files: Iterable[Sequence[Page]], text: str, k: int) -> Matches:
    """Find snippets in the pages of each file. Whole words rank above parts of words."""
    needle = Needle(text)
    ranked: list[tuple[tuple[int, bool], Sequence[Page], Page, _Match]] = []
    matching_files, matches, in_words = [], 0, 0
    for pages in files:
        of_file: list[tuple[Page, int, _Match]] = []
        for page in pages:
            # Once counting has stopped, only a file's first match is still wanted.
            if matches < MAX_COUNTED or not of_file:
                found = _matches(page, needle, max(1, MAX_COUNTED - matches))
                matches += len(found)
                in_words += sum(match.inside_word for match in found)
                of_file += [(page, turn, match) for turn, match in enumerate(_distinct(page.text, found, k))]
        of_file.sort(key=lambda place: (place[2].inside_word, place[1] >= FIRST_OF_A_PAGE))
        ranked += [
            ((turn, match[0]), pages, page, match) for turn, (page, _, match) in enumerate(of_file[:k])
        ]
        matching_files += [page.file for page, _, _ in of_file[:1]]
    ranked.sort(key=lambda place: place[0])
    snippets = [_snippet(pages, page, match) for _, pages, page, match in ranked[:k]]
    return Matches(snippets=snippets, matches=matches, in_words=in_words, files=matching_files)


def _matches(page: Page, needle: Needle, most: int) -> list[_Match]:
    """List the matches on a page. One in the name of its sheet is an empty match at the top."""
    found = islice(needle.pattern.finditer(page.text), most) if needle.may_be_in(page) else ()
    matches = [_Match(is_inside_word(page.text, *match.span()), *match.span()) for match in found]
    named = page.sheet and needle.pattern.search(page.sheet)
    return [_Match(is_inside_word(named.string, *named.span()), 0, 0), *matches] if named else matches


def _distinct(text: str, matches: list[_Match], k: int) -> list[_Match]:
    """Choose the best `k` matches, skipping any that a better one's snippet already shows."""
    chosen: dict[_Match, tuple[int, int]] = {}
    for match in sorted(matches):
        if not any(start <= match.start and match.end <= end for start, end in chosen.values()):
            chosen[match] = _shown_span(text, match)
        if len(chosen) == k:
            break
    return list(chosen)


def _shown_span(text: str, match: _Match) -> tuple[int, int]:
    """A match in a table shows its row. Any other shows the words around it."""
    if not match.end:
        return 0, _border(text, SHEET_START_CHARS, SHEET_START_CHARS)
    start, end = line_around(text, match.start)[0], line_around(text, match.end - 1)[1]
    if is_row(text[start : start + 1]) and end - start <= MAX_ROW_CHARS:
        return start, end
    left, right = match.start - CONTEXT_CHARS, match.end + CONTEXT_CHARS
    return _border(text, left, -LINE_CHARS), _border(text, right, LINE_CHARS)


def _border(text: str, at: int, reach: int) -> int:
    """Move by up to `reach` to the end of a line, or else of a word: half a number reads as another one."""
    low, high = sorted((at, at + reach))
    if low <= 0 if reach < 0 else high >= len(text):
        return 0 if reach < 0 else len(text)
    if reach < 0:
        return next((found + 1 for mark in "\n " if (found := text.rfind(mark, low, high)) >= 0), at)
    return next((found for mark in "\n " if (found := text.find(mark, low, high)) >= 0), at)


def _snippet(pages: Sequence[Page], page: Page, match: _Match) -> Snippet:
    start, end = _shown_span(page.text, match)
    # A row stands by itself. Any other snippet could be taken for all of its paragraph or table.
    mark = "" if is_row(page.text[start:end]) else "…"
    before, after = mark * (start > 0), mark * (end < len(page.text.rstrip()))
    return Snippet(
        hit=page.hit(compact(before + page.text[start:end] + after)),
        header=page.lines_above(match.start, page.text[start:end]),
        read_page=page_to_read(pages, page, match.start),
    )


def _with_any_numbers(text: str) -> str:
    words = map(_loosely, NUMBER.split(text))
    numbers = (n.pattern if (n := Number.read(each)) else _loosely(each) for each in NUMBER.findall(text))
    parts = [next(words), *(part for pair in zip(numbers, words, strict=True) for part in pair)]
    return r"\s*+".join(filter(None, parts))


def _loosely(text: str) -> str:
    """Match `text` with any white space, but none added in a Latin word and none dropped between digits."""
    pieces = re.findall(r"[A-Za-z0-9]+|\S", text)
    pattern = re.escape("".join(pieces[:1]))
    for before, after in pairwise(pieces):
        gap = r"\s++" if before[-1].isdigit() and after[0].isdigit() else r"\s*+"
        pattern += gap + re.escape(after)
    return pattern


def is_inside_word(text: str, start: int, end: int) -> bool:
    borders = (text[max(start - 1, 0) : start + 1], text[end - 1 : end + 1])
    return any(len(pair) == 2 and pair.isascii() and pair.isalnum() for pair in borders)
