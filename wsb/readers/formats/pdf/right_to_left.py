"""Put Arabic and Hebrew in reading order, from where their glyphs stand.

PDFium's own order turns ligatures, brackets and Latin phrases around, and some programs' words too.
"""

import re
import unicodedata
from bisect import bisect_right
from itertools import groupby

from wsb.readers.formats.pdf.phrases import RIGHT_TO_LEFT
from wsb.readers.formats.pdf.text_layer import Character

Glyph = list[Character]
"""The characters that one shape stands for, in reading order."""

# A line is matched as a letter for each glyph: Latin, Right-to-left, Number, Separator, Dash, Terminator,
# Bracket or Other. This undoes Unicode's bidirectional algorithm, which parts numbers at a dash in Arabic.
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": "S", "ES": "D", "ET": "T"}
_RUN = r"(?:{0})?L(?:[^RB]*[LN]T?|O?B[^RB]*B)*|{0}"
_HEBREW_UNTURNED = re.compile(_RUN.format("T?N+(?:[SD]N+)*T?"))
_ARABIC_UNTURNED = re.compile(_RUN.format("NNNNDNNDNN|N+(?:SN+)*T?"))
_QUOTED = re.compile(r"R(?:[^L]*R)?")
_ARABIC = re.compile("[\u0600-\u08ff\ufb50-\ufefc]")
_IN_ORDER = re.compile("ل[اأإآ]|ا?لله")
_BRACKETS = {bracket: pair for pair in ("()", "[]", "{}") for bracket in pair}


def glyphs_from_left(characters: list[Character]) -> list[Glyph]:
    marks = [each for each in characters if unicodedata.category(each.run.text) == "Mn"]
    letters = [each for each in characters if unicodedata.category(each.run.text) != "Mn"] or marks
    letters.sort(key=lambda each: (round(each.origin, 2), each.run.text != " "))
    shapes = groupby(letters, lambda each: (round(each.origin, 2), each.run.text == " "))
    glyphs = [_ligature(list(alike)) for _, alike in shapes]
    origins = [glyph[0].origin for glyph in glyphs]
    for mark in marks if marks is not letters else ():
        glyphs[max(0, bisect_right(origins, mark.middle) - 1)].append(mark)
    return glyphs


def in_reading_order(glyphs: list[Glyph]) -> list[Glyph]:
    kinds = "".join(map(_kind, glyphs))
    letters = re.sub("[^LR]", "", kinds)
    is_latin = letters[:1] == letters[-1:] == "L" or letters.count("L") > 2 * letters.count("R")
    if not (is_latin and letters.count("L") >= letters.count("R")):
        return _turned(glyphs, kinds) if "R" in kinds else glyphs
    ordered = list(glyphs)
    for match in _QUOTED.finditer(kinds):
        ordered[slice(*match.span())] = _turned(glyphs[slice(*match.span())], match[0])
    return ordered


def _ligature(characters: list[Character]) -> Glyph:
    text = "".join(each.run.text for each in characters)
    if not RIGHT_TO_LEFT.match(text) or _IN_ORDER.fullmatch(text):
        return characters
    return sorted(characters, key=lambda each: (each.left, each.index), reverse=True)


def _kind(glyph: Glyph) -> str:
    character = glyph[0].run.text
    return "B" if character in _BRACKETS else _KINDS.get(unicodedata.bidirectional(character), "O")


def _turned(glyphs: list[Glyph], kinds: str) -> list[Glyph]:
    """Read from the right, but numbers and Latin phrases from their left."""
    is_arabic = any(_ARABIC.match(glyph[0].run.text) for glyph in glyphs)
    ordered = list(glyphs)
    for match in (_ARABIC_UNTURNED if is_arabic else _HEBREW_UNTURNED).finditer(kinds):
        ordered[slice(*match.span())] = glyphs[slice(*match.span())][::-1]
    ordered.reverse()
    _face_brackets([glyph[0] for glyph in ordered])
    return ordered


def _face_brackets(characters: list[Character]) -> None:
    """A file may name a bracket by its shape or by its meaning, so go by the words around it."""
    text = " " + "".join(each.run.text for each in characters) + " "
    is_open = False
    for before, character, after in zip(text, characters, text[2:], strict=False):
        if pair := _BRACKETS.get(character.run.text):
            starts, ends = before == " ", after in " .,:;،"
            is_open = starts if starts != ends else not is_open
            character.restyle(text=pair[0] if is_open else pair[1])
