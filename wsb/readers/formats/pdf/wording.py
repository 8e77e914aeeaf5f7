"""Write a page's words with what was found of them: raised marks, struck-out text, links and comments."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from wsb.readers.formats.pdf.text_layer import PLAIN, SPACE, TextLayer, is_generated, written
from wsb.readers.formats.pdf.turned_lines import turned_lines, turned_phrases
from wsb.readers.formats.pdf.words import Word, is_beside
from wsb.readers.runs import Run

_VOWEL_SIGN = 0.45  # Its greatest width, as a share of the text's size.
_KERNING = 0.2  # How far two letters may overlap, as a share of their height.
_MOST_MARKS_IN_A_COLUMN = 100
_CAPITALISED = re.compile(r"[A-Z](?:\r\n)?[a-z]")  # A title may touch its number.
_RESPELLED = re.compile("[\xad\ud800-\udfff\ufb00-\ufdff\ufe70-\ufefc]+")
_SPACE_IN_INDIC_TEXT = re.compile("[\u0900-\u0dff] (?=[\u0900-\u0dff])")


def finished_words(layer: TextLayer) -> list[Word]:
    """Words that must stay together become one, so that laying out the page cannot part or turn them."""
    words = list(layer.words)
    rewritten = {line.start: (line.stop, list(turned_phrases(layer, line))) for line in turned_lines(layer)}
    taken = {number for start, (stop, _) in rewritten.items() for number in range(start, stop)}
    rewritten |= {each.start: (each.stop, [_phrase(layer, each)]) for each in _styled_phrases(layer, taken)}
    for number in layer.asides:
        words[number] = layer.with_asides(words[number], [number])
    pieces, done = [], 0
    for start, (stop, phrases) in sorted(rewritten.items()):
        pieces += [words[done:start], phrases]
        done = stop
    words = list(chain(*pieces, words[done:]))
    if marks := {word for _, phrases in rewritten.values() for word in phrases if word.text.startswith("^")}:
        words = _with_marks_joined(words, marks)
    if not layer.text.isascii() and _RESPELLED.search(layer.text):
        words = [word._replace(text=_RESPELLED.sub(_respelled, word.text)) for word in words]
    return [word for word in words if word.text] if "\xad" in layer.text else words


def _with_marks_joined(words: list[Word], marks: set[Word]) -> list[Word]:
    """A raised mark that was drawn apart from its word joins the word that it touches."""
    by_left: dict[int, list[Word]] = defaultdict(list)
    for mark in marks:
        for near in range(round(mark.left) - 1, round(mark.left) + 2):
            by_left[near].append(mark)
    joined, taken = [], set()
    for word in words:
        for mark in by_left.get(round(word.right), [])[:_MOST_MARKS_IN_A_COLUMN]:
            if word not in marks and mark not in taken and word.top < mark.bottom < word.bottom:
                taken.add(mark)
                joined.append(word._replace(text=word.text + mark.text, right=mark.right))
                break
        else:
            joined.append(word)
    return [word for word in joined if word not in taken]


def _respelled(match: re.Match[str]) -> str:
    """Join the halves of a character, and turn ligatures and presentation forms into letters."""
    whole = match[0].replace("\xad", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join(each if each > "\uffff" else unicodedata.normalize("NFKC", each) for each in whole)


def _styled_phrases(layer: TextLayer, taken: set[int]) -> Iterator[range]:
    """Each stretch of styled words, with the word that a raised mark belongs to."""
    split = _split_syllables(layer) | _split_by_line_ends(layer)
    styled = {number - 1 for number in split} | split
    styled |= {
        number for number, word in layer.looked_at.items() if any(each.run[1:] != PLAIN for each in word)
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


def _split_by_line_ends(layer: TextLayer) -> set[int]:
    """Words that follow a line end which PDFium made up between touching letters, as where Chrome kerns."""
    before, after = layer.last_boxes[:-1], layer.first_boxes[1:]
    gap, height = after[:, 0] - before[:, 2], before[:, 3] - before[:, 1]
    middle = (after[:, 1] + after[:, 3]) / 2
    touches = (
        (-_KERNING * height < gap)
        & (gap < SPACE * height)
        & (before[:, 1] < middle)
        & (middle < before[:, 3])
    )
    numbers = np.flatnonzero(touches & (layer.codes[layer.ends[:-1]] == ord("\r"))) + 1
    return {
        number
        for number in numbers.tolist()
        if _is_level(layer, number)
        and not (_CAPITALISED.match(layer.text, layer.starts[number]) or _is_spaced(layer, number))
    }


def _is_level(layer: TextLayer, number: int) -> bool:
    before, after = (
        layer.character(int(layer.ends[number - 1]) - 1),
        layer.character(int(layer.starts[number])),
    )
    return abs(before.baseline - after.baseline) < 0.05 * before.size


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
    return after.left - before.right > SPACE * max(before.size, after.size)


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
    phrase = Word(written(runs), left, top, right, bottom, start, words[0].sideways)
    return layer.with_asides(phrase, list(numbers))
