"""Turn a page's words into lines of text and tables, in reading order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from statistics import median

import numpy as np

from wsb.readers.formats.pdf.blocks import Block, Line, PageTable
from wsb.readers.formats.pdf.phrases import RIGHT_TO_LEFT, Phrase, phrases_of
from wsb.readers.formats.pdf.reading_order import regions_of
from wsb.readers.formats.pdf.rules import Boxes
from wsb.readers.formats.pdf.ruling import Ruling
from wsb.readers.formats.pdf.tables.ruled import with_ruled_tables
from wsb.readers.formats.pdf.tables.unruled import unruled_tables
from wsb.readers.formats.pdf.text_lines import text_blocks
from wsb.readers.formats.pdf.wide_spaces import mended
from wsb.readers.formats.pdf.words import Word

_LINES_ABOVE = 4
_MOST_STAMPS = 20


def lay_out(words: Sequence[Word], drawn: Boxes) -> list[Block]:
    """`drawn` holds the boxes of the page's lines and rectangles."""
    if not _is_read_from_the_right(words):
        return _blocks(words, drawn)
    # Such a page is laid out as its mirror image.
    blocks = _blocks(_mirrored(words), drawn[:, [2, 1, 0, 3]] * np.array([-1, 1, -1, 1], np.float32))
    return [Line(_mirrored(block.words)) if isinstance(block, Line) else block for block in blocks]


def _is_read_from_the_right(words: Sequence[Word]) -> bool:
    sample = "".join(word.text for word in words[:: len(words) // 20 + 1])
    return 2 * len(RIGHT_TO_LEFT.findall(sample)) > sum(map(str.isalpha, sample))


def _mirrored(words: Sequence[Word]) -> list[Word]:
    return [word._replace(left=-word.right, right=-word.left) for word in words]


def _blocks(words: Sequence[Word], drawn: Boxes) -> list[Block]:
    if not words:
        return []
    ruling = Ruling(drawn)
    phrases = mended(phrases_of(words))
    stamps = _stamps(phrases)
    phrases = with_ruled_tables([phrase for phrase in phrases if phrase not in stamps], ruling)
    turned = [phrase for phrase in phrases if _is_turned(phrase)]
    blocks: list[Block] = []
    for lines in regions_of([phrase for phrase in phrases if not _is_turned(phrase)]):
        done = 0
        for taken, table in unruled_tables(lines, ruling):
            blocks += [*text_blocks(lines[done : taken.start]), table]
            done = taken.stop
        blocks += text_blocks(lines[done:])
    blocks += [Line(phrase.words) for phrase in turned + stamps]
    return [
        replace(block, above=_above(blocks, at)) if isinstance(block, PageTable) else block
        for at, block in enumerate(blocks)
    ]


def _is_turned(phrase: Phrase) -> bool:
    return not phrase.table and (phrase.words[0].sideways or phrase.words[-1].sideways)


def _stamps(phrases: list[Phrase]) -> list[Phrase]:
    """Large text that lies across other text, such as a watermark."""
    least = 3 * median([phrase.height for phrase in phrases])
    large = [each for each in phrases if each.height > least and each.right - each.left > least]
    return [stamp for stamp in large[:_MOST_STAMPS] if sum(_covers(stamp, each) for each in phrases) > 2]


def _covers(stamp: Phrase, phrase: Phrase) -> bool:
    return (
        stamp.top < phrase.middle < stamp.bottom and stamp.left < phrase.right and phrase.left < stamp.right
    )


def _above(blocks: list[Block], at: int) -> tuple[str, ...]:
    before = reversed(blocks[max(at - _LINES_ABOVE, 0) : at])
    return tuple(line.text for line in takewhile(lambda block: isinstance(block, Line), before))[::-1]
