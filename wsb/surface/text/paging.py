"""Number a file's text in pages, and read one."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from wsb.surface.errors import CallError, unknown_name
from wsb.surface.text.passages import Hit, Page
from wsb.surface.text.rows import header_above


class PagePart(TypedDict):
    """What one call of `read` shows."""

    hit: Hit
    header: str  # of the table that it starts in, if an earlier part has that
    page: int
    pages: int
    next: dict[str, int] | None


class _Part(NamedTuple):
    page: Page
    start: int
    end: int | None


def read(pages: Sequence[Page], page: int | None, part: int, sheet: str) -> PagePart:
    """Read a page. With a sheet, and no page of that sheet, read its first."""
    numbered = _numbered(pages)
    if not numbered:
        raise CallError("The file has no text.")
    numbers = sorted(numbered)
    if sheet:
        of_sheet = _pages_of_sheet(numbered, sheet)
        page = page if page in of_sheet else of_sheet[min(page or 1, len(of_sheet)) - 1]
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
    whole, start, end = parts[part - 1]
    text = whole.text[start:end] if end else whole.text[start:].rstrip()
    header = header_above(whole.text, start)
    return PagePart(hit=whole.hit(text), header=header, page=page, pages=numbers[-1], next=onward)


def page_to_read(pages: Sequence[Page], page: Page, at: int) -> str:
    """Say on which page, and later part of it, `read` shows a place. Empty if the file needs no number."""
    part = max(0, bisect_right(page.part_starts, at) - 1)
    if page.number:
        return f"{page.number}, part={part + 1}" if part else str(page.number)
    numbered = _numbered(pages)
    own = [number for number, parts in numbered.items() if parts[0].page is page]
    return str(own[part]) if own and len(numbered) > 1 else ""


def _numbered(pages: Sequence[Page]) -> dict[int, list[_Part]]:
    """Number the text. Real pages keep their numbers, and other text follows, one part a page."""
    numbered: dict[int, list[_Part]] = {}
    loose: list[_Part] = []
    for page in pages:
        if starts := page.part_starts:
            parts = numbered.setdefault(page.number, []) if page.number else loose
            parts += [_Part(page, *span) for span in zip(starts, [*starts[1:], None], strict=True)]
    return numbered | {number: [part] for number, part in enumerate(loose, max(numbered, default=0) + 1)}


def _pages_of_sheet(numbered: dict[int, list[_Part]], name: str) -> list[int]:
    by_sheet: dict[str, list[int]] = {}
    for number, parts in numbered.items():
        if sheet := parts[0].page.sheet:
            by_sheet.setdefault(sheet, []).append(number)
    if not by_sheet:
        raise CallError("The file has no sheets. Give a page by its number.")
    for sheet, numbers in by_sheet.items():
        if sheet.casefold().split() == name.casefold().split():
            return numbers
    raise unknown_name("sheet", name, by_sheet)
