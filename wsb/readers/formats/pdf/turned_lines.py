"""Rewrite the lines that have right-to-left text, as a word for each stretch between wide gaps."""

from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

import numpy as np

from wsb.readers.formats.pdf.phrases import RIGHT_TO_LEFT
from wsb.readers.formats.pdf.right_to_left import Glyph, glyphs_from_left, in_reading_order
from wsb.readers.formats.pdf.text_layer import SPACE, Character, TextLayer, written
from wsb.readers.formats.pdf.words import Word
from wsb.readers.runs import Run

# These are shares of the text's size.
_LINE_STEP = 0.6
_PHRASE_GAP = 0.7


def turned_lines(layer: TextLayer) -> Iterator[range]:
    """The words of each line that has a right-to-left letter."""
    if layer.text.isascii() or not RIGHT_TO_LEFT.search(layer.text):
        return
    words = layer.words
    firsts = pairwise(layer.character(word.start) for word in words)
    breaks = [
        at
        for at, (one, other) in enumerate(firsts, 1)
        if abs(one.baseline - other.baseline) > _LINE_STEP * max(one.size, other.size)
    ]
    for start, stop in pairwise([0, *breaks, len(words)]):
        if any(RIGHT_TO_LEFT.search(word.text) and not word.sideways for word in words[start:stop]):
            yield range(start, stop)


def turned_phrases(layer: TextLayer, line: range) -> Iterator[Word]:
    """Part a line at its wide gaps, and give the parts from the right."""
    owners = {each.index: number for number in line for each in layer.characters(number)}
    between = range(layer.starts[line[0]], layer.ends[line[-1]])
    spaces = (layer.character(at) for at in between if layer.text[at] == " ")
    characters = [each for number in line for each in layer.characters(number)]
    characters += [each for each in spaces if each.right > each.left]  # Those that PDFium adds are misplaced.
    for glyphs in reversed(_parted(glyphs_from_left(characters))):
        ordered = [each for glyph in in_reading_order(glyphs) for each in glyph]
        if printed := [each for each in ordered if each.index in owners]:
            tallest = max((layer.words[owners[each.index]] for each in printed), key=attrgetter("height"))
            word = tallest._replace(
                text=written([each.run for each in ordered]),
                left=min(each.left for each in printed),
                right=max(each.right for each in printed),
            )
            begun = [owners[each.index] for each in printed if each.index == layer.starts[owners[each.index]]]
            yield layer.with_asides(word, begun)


def _parted(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """Put in the spaces that the file leaves as gaps."""
    parts: list[list[Glyph]] = []
    edge = -np.inf
    for glyph in glyphs:
        first = glyph[0]
        gap = min(first.origin, *(each.left for each in glyph)) - edge
        if first.run.text == " " and parts:
            parts[-1].append(glyph)
            continue
        if not parts or gap > _PHRASE_GAP * first.size:
            parts.append([])
        elif gap > SPACE * first.size and parts[-1][-1][0].run.text != " ":
            parts[-1].append([Character(Run(" "), -1, edge, first.left, edge, first.baseline, first.size)])
        parts[-1].append(glyph)
        edge = max(edge, *(each.right for each in glyph))
    return parts
