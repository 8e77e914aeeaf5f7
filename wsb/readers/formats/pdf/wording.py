"""Write a page's words with what was found of them: raised marks, struck-out text, links and comments."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, pairwise
from operator import attrgetter

import numpy as np

from wsb.readers.formats.pdf.phrases import RIGHT_TO_LEFT
from wsb.readers.formats.pdf.right_to_left import Glyph, glyphs_from_left, in_reading_order
from wsb.readers.formats.pdf.text_layer import Character, TextLayer, is_generated
from wsb.readers.formats.pdf.words import Word, is_beside
from wsb.readers.runs import Run, joined

# These are shares of the text's size.
_SPACE = 0.17
_VOWEL_SIGN = 0.45
_LINE_STEP = 0.6
_PHRASE_GAP = 0.7
_RESPELLED = re.compile("[\xad\ud800-\udfff\ufb00-\ufdff\ufe70-\ufefc]+")
_SPACE_IN_INDIC_TEXT = re.compile("[\u0900-\u0dff] (?=[\u0900-\u0dff])")
_PLAIN = Run("")[1:]


def finished_words(layer: TextLayer) -> list[Word]:
    """Words that must stay together become one, so that laying out the page cannot part or turn them."""
    words = list(layer.words)
    rewritten = {line.start: (line.stop, list(_turned_phrases(layer, line))) for line in _turned_lines(layer)}
    taken = {number for start, (stop, _) in rewritten.items() for number in range(start, stop)}
    rewritten |= {each.start: (each.stop, [_phrase(layer, each)]) for each in _styled_phrases(layer, taken)}
    for number in layer.asides:
        words[number] = _with_asides(words[number], layer, [number])
    pieces, done = [], 0
    for start, (stop, phrases) in sorted(rewritten.items()):
        pieces += [words[done:start], phrases]
        done = stop
    words = list(chain(*pieces, words[done:]))
    if not layer.text.isascii() and _RESPELLED.search(layer.text):
        words = [word._replace(text=_RESPELLED.sub(_respelled, word.text)) for word in words]
    return [word for word in words if word.text] if "\xad" in layer.text else words


def _respelled(match: re.Match[str]) -> str:
    """Join the halves of a character, and turn ligatures and presentation forms into letters."""
    whole = match[0].replace("\xad", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join(each if each > "\uffff" else unicodedata.normalize("NFKC", each) for each in whole)


def _styled_phrases(layer: TextLayer, taken: set[int]) -> Iterator[range]:
    """Each stretch of styled words, with the word that a raised mark belongs to."""
    split = _split_syllables(layer)
    styled = {number - 1 for number in split} | split
    styled |= {
        number for number, word in layer.looked_at.items() if any(each.run[1:] != _PLAIN for each in word)
    }
    shifted = {number for number in styled if all(each.run.position for each in layer.characters(number))}
    end = 0
    for number in sorted(styled - taken):
        if number < end:
            continue
        leans_back = number in shifted and number > end and number - 1 not in taken
        start = number - 1 if leans_back and _follows(layer, number) else number
        end = number + 1
        while end < len(layer.words) and end not in taken and (end in split or _follows(layer, end)):
            if end not in styled and not (end - 1 in shifted and start == number) and _is_spaced(layer, end):
                break
            end += 1
        yield range(start, end)


def _split_syllables(layer: TextLayer) -> set[int]:
    """Words of Indic scripts that follow a space which PDFium made up in the middle of a word."""
    if layer.text.isascii():
        return set()
    starts = [match.end() for match in _SPACE_IN_INDIC_TEXT.finditer(layer.text)]
    numbers = np.searchsorted(layer.starts, starts).tolist()
    return {number for number in numbers if not _is_spaced(layer, number)}


def _follows(layer: TextLayer, number: int) -> bool:
    return is_beside(layer.words[number - 1], layer.words[number], 0.6)


def _is_spaced(layer: TextLayer, number: int) -> bool:
    """Whether a space comes before the word. PDFium makes up a line end after raised text."""
    between = range(layer.ends[number - 1], layer.starts[number])
    if not all(is_generated(layer.handle, index) for index in between):
        return True
    before, after = layer.characters(number - 1)[-1], layer.characters(number)[0]
    if before.run.position == after.run.position and layer.text[between.start] == " ":
        # Chrome names the text of a whole syllable, and PDFium measures only the first of its glyphs.
        is_syllable = layer.character(between.start).origin == before.origin
        return not (is_syllable and 0 <= after.origin - before.right < _VOWEL_SIGN * before.size)
    return after.left - before.right > _SPACE * max(before.size, after.size)


def _phrase(layer: TextLayer, numbers: range) -> Word:
    runs: list[Run] = []
    for number in numbers:
        runs += [Run(" ")] if runs and _is_spaced(layer, number) else []
        runs += [each.run for each in layer.characters(number)]
    words = layer.words[numbers.start : numbers.stop]
    ordinary = (
        each.index for number in numbers for each in layer.characters(number) if not each.run.position
    )
    start = next(ordinary, words[0].start)
    _, top, _, bottom = layer.boxes_at([start])[0].tolist()
    left, right = min(word.left for word in words), max(word.right for word in words)
    phrase = Word(_written(runs), left, top, right, bottom, start, words[0].sideways)
    return _with_asides(phrase, layer, list(numbers))


def _written(runs: list[Run]) -> str:
    """A space takes the style that its two neighbours share."""
    for at in range(1, len(runs) - 1):
        if runs[at].text == " ":
            styles = zip(runs[at - 1][1:], runs[at + 1][1:], _PLAIN, strict=True)
            runs[at] = Run._make([" ", *(one if one == other else plain for one, other, plain in styles)])
    return " ".join(joined(runs).split())


def _with_asides(word: Word, layer: TextLayer, numbers: list[int]) -> Word:
    asides = [aside for number in numbers for aside in layer.asides.get(number, ())]
    if not asides:
        return word
    text = word.text.rstrip(",.;:") if asides[-1].startswith("[link") else word.text
    return word._replace(text=" ".join([text, *asides]).lstrip() + word.text[len(text) :])


def _turned_lines(layer: TextLayer) -> Iterator[range]:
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


def _turned_phrases(layer: TextLayer, line: range) -> Iterator[Word]:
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
                text=_written([each.run for each in ordered]),
                left=min(each.left for each in printed),
                right=max(each.right for each in printed),
            )
            begun = [owners[each.index] for each in printed if each.index == layer.starts[owners[each.index]]]
            yield _with_asides(word, layer, begun)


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
        elif gap > _SPACE * first.size and parts[-1][-1][0].run.text != " ":
            parts[-1].append([Character(Run(" "), -1, edge, first.left, edge, first.baseline, first.size)])
        parts[-1].append(glyph)
        edge = max(edge, *(each.right for each in glyph))
    return parts
