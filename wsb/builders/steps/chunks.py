"""Cut passages into the rows of the search index. Joined in order, they give the text back."""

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
            heading = passage.heading or (
                _title_lines(text) if paged else _top_rows(passage.sheet, text, is_whole)
            )
            yield Chunk(text, file, passage.page, passage.sheet, heading)


def _with_newline(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _top_rows(sheet: str | None, text: str, is_whole: bool) -> str:
    """Give a sheet's name, and the title and header of a table that is all in the chunk."""
    rows = [row for row in text.splitlines() if row][:TOP_ROWS] if is_whole and is_row(text) else []
    return "\n".join(filter(None, [sheet, *rows]))[:CHUNK_CHARACTERS]


def _title_lines(page: str) -> str:
    """Guess a page's headings, which a PDF does not mark: short lines in title case, with no digits."""
    return "\n".join(line for line in map(str.strip, page.splitlines()) if _is_title(line))


def _is_title(line: str) -> bool:
    if not line[:1].isupper() or len(line) > MAX_TITLE_CHARACTERS or line[-1] in ".,;:":
        return False
    words = line.split()
    capitalised = sum(word[0].isupper() for word in words)
    return 2 * capitalised > len(words) and not any(character.isdigit() for character in line)
