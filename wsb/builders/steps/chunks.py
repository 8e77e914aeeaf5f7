"""Cut passages into the rows of the search index. Joined in order, they give the text back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from wsb.readers.records import Passage
from wsb.surface.text.cutting import CHUNK_CHARACTERS, PAGE_CHARACTERS, split_blocks, split_text
from wsb.surface.text.rows import is_row

TOP_ROWS = 2
MAX_TITLE_CHARACTERS = 70


@dataclass(frozen=True)
class Chunk:
    text: str
    file: str
    page: int | None = None
    sheet: str | None = None
    heading: str = ""
    """The heading above the text. It has an index of its own, so its words count more."""
    card: bool = False
    """True if the text describes a table and is not the file's own."""
    other_files: tuple[str, ...] = ()
    """Of a card that rests on several files."""


def even_chunks(file: str, passages: tuple[Passage, ...]) -> Iterator[Chunk]:
    """Cut chunks of about one size, as a usual RAG pipeline does. None spans two pages or sheets."""
    for (page, sheet), run in groupby(passages, lambda passage: (passage.page, passage.sheet)):
        for text in split_text("".join(_with_newline(passage.text) for passage in run), CHUNK_CHARACTERS):
            yield Chunk(text, file, page, sheet)


def structured_chunks(file: str, passages: tuple[Passage, ...]) -> Iterator[Chunk]:
    """Cut a chunk for each page, slide or section, with its headings."""
    for passage in passages:
        paged = passage.page is not None
        whole = _with_newline(passage.text)
        for text, is_whole in (
            ((piece, False) for piece in split_text(whole, PAGE_CHARACTERS)) if paged else split_blocks(whole)
        ):
            if paged:
                heading = _page_headings(passage.heading, text)
            else:
                heading = passage.heading or _top_rows(passage.sheet, text, is_whole)
            yield Chunk(text, file, passage.page, passage.sheet, heading)


def _with_newline(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _top_rows(sheet: str | None, text: str, is_whole: bool) -> str:
    """Give a sheet's name, and the title and header of a table that is all in the chunk."""
    rows = [row for row in text.splitlines() if row][:TOP_ROWS] if is_whole and is_row(text) else []
    return "\n".join(filter(None, [sheet, *rows]))[:CHUNK_CHARACTERS]


def _page_headings(marked: str, page: str) -> str:
    """Give a page's lines and cells in title case, and the first other heading that its reader saw on it.

    The rest of `marked` is mostly inherited from earlier pages, or bold sentences, which blur the subject.
    """
    titles = [cell for cell in map(str.strip, re.split(r"[|\n]", page)) if _is_title(cell)]
    others = [heading for heading in marked.split(" > ") if heading in page and heading not in titles]
    return "\n".join(filter(None, [*others[:1], *titles])) or marked


def _is_title(line: str) -> bool:
    """Whether it is short, in title case, and has no digits."""
    if not line[:1].isupper() or len(line) > MAX_TITLE_CHARACTERS or line[-1] in ".,;:":
        return False
    words = line.split()
    capitalised = sum(word[0].isupper() for word in words)
    return 2 * capitalised > len(words) and not any(character.isdigit() for character in line)
