"""Number a file's text in pages, and read one."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from wsb.readers.places import Place, place_of
from wsb.surface.errors import CallError, unknown_name
from wsb.surface.text.inner_files import inner_files, pages_within, scope_named, scopes_named
from wsb.surface.text.passages import Hit, Page


class PagePart(TypedDict):
    """What one call of `read` shows."""

    hit: Hit
    header: str  # of the table that it starts in, if an earlier part has that
    page: int
    pages: int
    next: dict[str, int] | None
    scope: str  # the inner file whose pages are counted; empty if those of the whole file are
    holds: list[str]  # on a first page, the files further inside


class _Part(NamedTuple):
    page: Page
    start: int
    end: int | None


def read(pages: Sequence[Page], page: int | None, part: int, sheet: str) -> PagePart:
    """Read a page. With a sheet, and no page of that sheet, read its first.

    `sheet` may name an inner file, whose pages are then counted by themselves.
    """
    scope, sheet = _place_meant(pages, sheet)
    pages = pages_within(pages, scope)
    numbered = _numbered(pages, scope)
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
    header = whole.lines_above(start, text)
    holds = [each for each in inner_files(pages) if each != scope] if (page, part) == (numbers[0], 1) else []
    return PagePart(
        hit=whole.hit(text),
        header=header,
        page=page,
        pages=numbers[-1],
        next=onward,
        scope=scope,
        holds=holds,
    )


def _place_meant(pages: Sequence[Page], name: str) -> Place:
    inner, sheet = place_of(name)
    is_a_sheet = any(_is_same(place_of(page.sheet).sheet, sheet) for page in pages)
    if sheet and not inner and not is_a_sheet and scopes_named(pages, sheet):
        inner, sheet = sheet, ""
    return Place(scope_named(pages, inner), sheet)


def page_to_read(pages: Sequence[Page], page: Page, at: int) -> str:
    """Say on which page, and later part of it, `read` shows a place. Empty if the file needs no number."""
    part = max(0, bisect_right(page.part_starts, at) - 1)
    if page.number:
        return f"{page.number}, part={part + 1}" if part else str(page.number)
    numbered = _numbered(pages_within(pages, page.inner), page.inner)
    own = [number for number, parts in numbered.items() if parts[0].page is page]
    return str(own[part]) if own and len(numbered) > 1 else ""


def _numbered(pages: Sequence[Page], scope: str) -> dict[int, list[_Part]]:
    """Number the text. The scope's real pages keep their numbers, and the rest follows, one part a page."""
    numbered: dict[int, list[_Part]] = {}
    loose: list[_Part] = []
    for page in pages:
        if starts := page.part_starts:
            parts = numbered.setdefault(page.number, []) if page.number and page.inner == scope else loose
            parts += [_Part(page, *span) for span in zip(starts, [*starts[1:], None], strict=True)]
    return numbered | {number: [part] for number, part in enumerate(loose, max(numbered, default=0) + 1)}


def _pages_of_sheet(numbered: dict[int, list[_Part]], name: str) -> list[int]:
    by_sheet: dict[str, list[int]] = {}
    for number, parts in numbered.items():
        if sheet := place_of(parts[0].page.sheet).sheet:
            by_sheet.setdefault(sheet, []).append(number)
    if not by_sheet:
        raise CallError("The file has no sheets. Give a page by its number.")
    for sheet, numbers in by_sheet.items():
        if _is_same(sheet, name):
            return numbers
    raise unknown_name("sheet", name, by_sheet)


def _is_same(sheet: str, name: str) -> bool:
    return sheet.casefold().split() == name.casefold().split()
