"""Write the text between a page's tables: each value on its label's line, and each paragraph whole."""

from collections.abc import Iterator
from itertools import pairwise

from wsb.readers.formats.pdf.blocks import Block, Line
from wsb.readers.formats.pdf.phrases import Phrase, words_in_order
from wsb.readers.formats.pdf.reading_order import Lines, flow, is_under


def text_blocks(lines: Lines) -> Iterator[Block]:
    if any(len(line) > 1 for line in lines):
        prose = _in_paragraphs(lines)
        pieces = [piece for line in lines for piece in _pieces(line, prose)]
        lines = _block_by_block(pieces) if len(pieces) > len(lines) else lines
    for line in lines:
        yield line[0].table or Line(words_in_order(line))


def _in_paragraphs(lines: Lines) -> set[Phrase]:
    """The phrases that were drawn one under the other, and read as running text."""
    stacks: list[list[Phrase]] = []
    for phrase in sorted((phrase for line in lines for phrase in line), key=lambda phrase: phrase.order):
        if stacks and stacks[-1][-1].is_wordy and is_under(phrase, stacks[-1][-1]):
            stacks[-1].append(phrase)
        else:
            stacks.append([phrase])
    return {phrase for stack in stacks if 3 * flow(stack) >= len(stack) for phrase in stack}


def _pieces(line: list[Phrase], prose: set[Phrase]) -> Lines:
    """Cut a line where two blocks of text merely stand side by side."""
    pieces = [line[:1]]
    for before, phrase in pairwise(line):
        gap = (phrase.left - before.right) / before.height
        is_unrelated = gap > 0.8 and phrase.order != before.order + 1 and not before.text.endswith(":")
        is_block = (
            phrase in prose or (before in prose and phrase.is_wordy) or phrase.words[0].text.endswith(":")
        )
        is_label = gap > 3 and ":" in phrase.text and phrase.text[0].isalpha()
        if before.table or phrase.table or (is_unrelated and len(before.text) > 4 and (is_block or is_label)):
            pieces.append([phrase])
        else:
            pieces[-1].append(phrase)
    return pieces


def _block_by_block(pieces: Lines) -> Lines:
    """A piece that was drawn right after the one above it is read right after it."""
    blocks: list[Lines] = []
    block_of: dict[int, Lines] = {}
    for piece in pieces:
        block = block_of.get(piece[0].order - 1)
        if not block or not any(is_under(piece[0], above) for above in block[-1]):
            blocks.append(block := [])
        block.append(piece)
        block_of |= {phrase.order: block for phrase in piece}
    return [piece for block in blocks for piece in block]
