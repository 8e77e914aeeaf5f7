"""Exact search and paging over text, wherever that text came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import TypedDict

from wsb.surface.errors import CallError

PART_CHARS = 4_000
CONTEXT_CHARS = 100
SHORTEST_OVERLAP, LONGEST_OVERLAP = 20, 1_000
MAX_COUNTED = 10_000


class Hit(TypedDict):
    file: str
    page: int | None
    sheet: str | None
    text: str


class Matches(TypedDict):
    hits: list[Hit]
    matches: int
    files: list[str]


class PagePart(TypedDict):
    """What one call of `read` shows. Text with no pages of its own is cut into numbered ones."""

    hit: Hit
    page: int
    pages: int
    next: dict[str, int] | None


class Page:
    """All the text of one page or sheet, or of a file that has neither."""

    def __init__(self, file: str, number: int | None, sheet: str | None, text: str) -> None:
        self.file, self.number, self.sheet, self.text = file, number, sheet, text

    @cached_property
    def squeezed(self) -> str:
        return _squeeze(self.text)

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


def find(pages: Iterable[Page], text: str, k: int) -> Matches:
    """Find snippets around `text`, ignoring case and white space. Whole words rank above parts of words."""
    pattern, needle = _pattern(text), _squeeze(text)
    spans: dict[str, list[tuple[bool, Page, int, int]]] = {}
    matches = 0
    for page in pages:
        # Once counting has stopped, only a file's first match is still wanted.
        if (matches >= MAX_COUNTED and page.file in spans) or needle not in page.squeezed:
            continue
        found = [match.span() for match in islice(pattern.finditer(page.text), max(1, MAX_COUNTED - matches))]
        matches += len(found)
        for inside_word, start, end in _distinct_matches(page.text, found, k):
            spans.setdefault(page.file, []).append((inside_word, page, start, end))
    ranked = []
    for of_file in spans.values():
        for turn, (inside_word, page, start, end) in enumerate(sorted(of_file, key=lambda span: span[0])[:k]):
            ranked.append(((turn, inside_word), (page, start, end)))
    ranked.sort(key=lambda item: item[0])
    return Matches(hits=[_snippet(*place) for _, place in ranked[:k]], matches=matches, files=list(spans))


def _distinct_matches(text: str, spans: list[tuple[int, int]], k: int) -> list[tuple[bool, int, int]]:
    """Choose the best `k` matches, skipping any that a better one's snippet already shows."""
    chosen: list[tuple[bool, int, int]] = []
    for inside_word, start, end in sorted((_inside_word(text, *span), *span) for span in spans):
        if all(abs(start - other) > CONTEXT_CHARS for _, other, _ in chosen):
            chosen.append((inside_word, start, end))
        if len(chosen) == k:
            break
    return chosen


def _squeeze(text: str) -> str:
    return "".join(text.casefold().split())


def _pattern(text: str) -> re.Pattern[str]:
    """Match `text` with any white space, but none added in a Latin word and none dropped between digits."""
    pieces = re.findall(r"[A-Za-z0-9]+|\S", text)
    pattern = re.escape(pieces[0])
    for before, after in pairwise(pieces):
        gap = r"\s++" if before[-1].isdigit() and after[0].isdigit() else r"\s*+"
        pattern += gap + re.escape(after)
    return re.compile(pattern, re.IGNORECASE)


def _inside_word(text: str, start: int, end: int) -> bool:
    borders = (text[max(start - 1, 0) : start + 1], text[end - 1 : end + 1])
    return any(len(pair) == 2 and pair.isascii() and pair.isalnum() for pair in borders)


def _snippet(page: Page, start: int, end: int) -> Hit:
    left, right = max(0, start - CONTEXT_CHARS), end + CONTEXT_CHARS
    before, after = page.text[left:start], page.text[end:right]
    # Half a word or number at either end would read as another one.
    if left:
        before = "…" + re.sub(r"^[!-~]{0,30}\s", "", before)
    if right < len(page.text):
        after = re.sub(r"\s[!-~]{0,30}\Z", "", after) + "…"
    return page.hit(compact(before + page.text[start:end] + after))


def compact(text: str) -> str:
    """Remove padding and blank lines, which only cost tokens."""
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def read(pages: Sequence[Page], page: int | None, part: int) -> PagePart:
    numbered = _numbered(pages)
    if not numbered:
        raise CallError("The file has no text.")
    numbers = sorted(numbered)
    page = page or numbers[0]
    following = next((number for number in numbers if number > page), None)
    if page not in numbered:
        hint = f"The next with text is {following}." if following else f"The last is {numbers[-1]}."
        raise CallError(f"No text on page {page}. {hint}")
    parts = numbered[page]
    if part > len(parts):
        raise CallError(f"Page {page} has {len(parts)} part(s).")
    onward = {"page": following} if following else None
    if part < len(parts):
        onward = {"page": page, "part": part + 1}
    return PagePart(hit=parts[part - 1], page=page, pages=numbers[-1], next=onward)


def _numbered(pages: Sequence[Page]) -> dict[int, list[Hit]]:
    """Number the text for `read`. Real pages keep their numbers, and other text follows, one part a page."""
    numbered: dict[int, list[Hit]] = {}
    loose: list[Hit] = []
    for page in pages:
        if page.text.strip():
            parts = numbered.setdefault(page.number, []) if page.number else loose
            parts.extend(page.hit(text) for text in _parts(page.text.strip("\r\n").rstrip()))
    return numbered | {number: [hit] for number, hit in enumerate(loose, max(numbered, default=0) + 1)}


def _parts(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > PART_CHARS:
        earliest, latest = start + PART_CHARS // 2, start + PART_CHARS
        breaks = (text.rfind(mark, earliest, latest) + 1 for mark in "\n ")
        end = next((at for at in breaks if at), latest)
        yield text[start:end]
        start = end
    yield text[start:]
