"""Cut text into passages. Joined in order, they give the text back."""

import re
from collections.abc import Iterator

CHUNK_CHARACTERS = 1000
PAGE_CHARACTERS = 6000  # a page is ranked whole: its title and its figures belong together
WHOLE_CHARACTERS = 2400  # a section or a table up to this size is not cut
TITLE_CHARACTERS = 200  # a block this short stays with the next

_BREAKS = ("\n\n", "\n", ". ", "。", " ", "，", ",")
_BEFORE_HEADING = re.compile(r"(?m)^(?=#{1,6} )")


def cut_document(text: str) -> Iterator[tuple[int | None, str]]:
    """Cut Markdown or plain text by page if it has form feeds, and else by section. Yields page and text."""
    if "\f" in text:
        for number, page in enumerate(text.split("\f"), 1):
            yield from ((number, piece) for piece in split_text(page, PAGE_CHARACTERS))
        return
    sections = [""]
    for section in _BEFORE_HEADING.split(text):
        if len(sections[-1]) > TITLE_CHARACTERS:
            sections.append("")
        sections[-1] += section
    yield from ((None, piece) for section in sections for piece, _ in split_blocks(section))


def split_text(text: str, size: int) -> Iterator[str]:
    """Cut text into pieces of up to `size` characters, each at the strongest break in its second half."""
    start = 0
    while len(text) - start > size:
        end = start + size
        for mark in _BREAKS:
            if (found := text.rfind(mark, start + size // 2, end)) >= 0:
                end = found + len(mark)
                break
        yield text[start:end]
        start = end
    if text[start:].strip():
        yield text[start:]


def split_blocks(text: str) -> Iterator[tuple[str, bool]]:
    """Cut at blank lines, so that a small table stays in one piece. Say of each piece if it is uncut."""
    groups = [""]
    for block in [text] if len(text) <= WHOLE_CHARACTERS else re.split(r"(?<=\n\n)(?!\n)", text):
        if len(groups[-1]) > TITLE_CHARACTERS and len(groups[-1]) + len(block) > CHUNK_CHARACTERS:
            groups.append("")
        groups[-1] += block
    for group in filter(str.strip, groups):
        is_whole = len(group) <= WHOLE_CHARACTERS
        yield from (
            (piece, is_whole) for piece in split_text(group, len(group) if is_whole else CHUNK_CHARACTERS)
        )
