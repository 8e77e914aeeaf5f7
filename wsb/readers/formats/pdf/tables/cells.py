"""Make the cells of a line from its phrases, and tell figures from words."""

import re
from itertools import groupby, pairwise

from wsb.readers.formats.pdf.phrases import Phrase
from wsb.readers.formats.pdf.words import LINE_END_HYPHEN, Word

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩]|USD|EUR|GBP|CHF)"
_FIGURE = re.compile(
    rf"(?!\(?{_CURRENCY} ?'?000\)?$)"  # "£000" is the unit of a column.
    rf"[-–−+(<>~≤≥± ]{{0,3}}(?:{_CURRENCY} ?)?[-–−( ]{{0,3}}(?:[.,]?\d[\d.,' ]*(?<!,)|[-–—−]+)"
    rf"[ )%]{{0,4}}(?:{_CURRENCY}|[CD][Rr]|[-kKmMxX]|bn|bps|pts?)?[*†‡ ]*(?:\^\S+)?"
    r"(?:± ?[\d.,]+%?|\([-–−\d.,% ]+\))?|[†‡#*]|(?i:n[/.]?[am]\.?)|\d\d?:\d\d(?::\d\d)?"
)
_YEAR = re.compile(r"(?:19|20)\d\d[*†‡ ]*(?:\^\S+|\(\d\))?")
_LIST_MARK = re.compile(
    r"[^\w\s$€£¥%#]|o|\^\S+|[(\[]?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]{2,4})[.)\]]|\([a-z]{2,3}\)|\d+(?:\.\d+)+\."
)
_BULLET = re.compile("[•◦▪■●○‣∙·\ue000-\uf8ff]")
_LONE_CURRENCY = re.compile(rf"\(?{_CURRENCY}\(?")
_SIGNS = frozenset("$€£¥₹₩")
_ENDING = re.compile(r"\)?%\)?|\)|\^\S+|[*!]+")
_LEADER = re.compile(r"(?: ?[.·…]){4,}|…{2,}|(?: \.){2,3}$")
_FIRST_DOT = re.compile(r"[^.]{4,}\.")  # A word with the first dot of a leader, unlike "Inc." and "U.S."
_DRAWN_WITH_TEXT = re.compile(r"[-=_─+ ]{3,}")
_WHOLE_FIGURE = re.compile(r"[-−($€£]{0,2}\d+[.,]\d[\d.,]*[)%]{0,2}")
_NEEDS_PARTING = re.compile(r"[.,]\d+[)%]* [-−($€£]{0,2}\d|\. ?\. ?\. ?\.|……|[\d)%—] [$€£¥₹₩](?: [\d(—–-]|$)")
_LOOSE_END = re.compile(rf"(?<=\d) (?=\))|(?<={LINE_END_HYPHEN}) ")


class Cell:
    """Text on one line of a table, and the first and last columns that it stands in."""

    __slots__ = ("first", "is_figure", "last", "left", "phrase", "right", "text")

    def __init__(self, phrase: Phrase) -> None:
        self.phrase, self.text, self.left, self.right = phrase, phrase.text, phrase.left, phrase.right
        self.is_figure = is_figure(phrase.text)
        self.first = self.last = 0

    @property
    def is_amount(self) -> bool:
        """A year may head a column. Other figures seldom do."""
        return self.is_figure and not _YEAR.fullmatch(self.text)


class TableLine:
    __slots__ = ("bottom", "cells", "height", "middle", "top")

    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells
        typical = cells[len(cells) // 2].phrase
        self.top, self.middle, self.bottom, self.height = (
            typical.top,
            typical.middle,
            typical.bottom,
            typical.height,
        )


def has_amounts(line: TableLine) -> bool:
    return len(line.cells) > 1 and (
        line.cells[-1].is_amount or any(cell.is_amount for cell in line.cells[1:])
    )


def are_years(cells: list[Cell]) -> bool:
    """Whether these could head columns, as 2030 and 2031 do. 2000 and 1950 are more likely amounts."""
    if not all(_YEAR.fullmatch(cell.text) for cell in cells):
        return False
    years = sorted({int(cell.text[:4]) for cell in cells})
    return len(years) > 1 and all(later - year <= 10 for year, later in pairwise(years))


def is_figure(text: str) -> bool:
    return len(text) < 30 and _FIGURE.fullmatch(text) is not None


def is_amount(text: str) -> bool:
    return is_figure(text) and not _YEAR.fullmatch(text)


def is_list_mark(text: str) -> bool:
    return _LIST_MARK.fullmatch(text) is not None


def is_typed_rule(line: list[Phrase]) -> bool:
    return all(_DRAWN_WITH_TEXT.fullmatch(phrase.text) for phrase in line)


def cells_of(line: list[Phrase]) -> list[Cell]:
    """Leaders part cells, and a lone sign, bracket or bullet joins what it belongs to."""
    phrases: list[Phrase] = []
    for phrase in line:
        phrases += (
            _parted(phrase) if len(phrase.words) > 1 and _NEEDS_PARTING.search(phrase.text) else [phrase]
        )
    phrases = phrases or line
    signs_follow = phrases[-1].text in _SIGNS
    joined = phrases[:1]
    for phrase in phrases[1:]:
        before = joined[-1]
        if _belong_together(before, phrase, signs_follow):
            joined[-1] = before.plus(phrase)
        else:
            joined.append(phrase)
    return [Cell(phrase) for phrase in joined]


def cell_text(texts: list[str]) -> str:
    text = " ".join(texts)
    if ".." in text or ". ." in text or not text.isascii() or " )" in text:
        text = _LOOSE_END.sub("", _LEADER.sub(" ", text)).replace(LINE_END_HYPHEN, "-")
    return text.strip()


def _belong_together(before: Phrase, after: Phrase, signs_follow: bool) -> bool:
    gap = (after.left - before.right) / before.height
    if after.text in _SIGNS:
        return signs_follow and before.text[-1].isdigit()
    if len(before.text) < 4:
        if _LONE_CURRENCY.fullmatch(before.text) and not before.text.isalpha():
            return is_figure(after.text) or after.text[0].isdigit()
        if _BULLET.fullmatch(before.text):
            return gap < 3 and len(after.text) > 1
    if _ENDING.fullmatch(after.text):
        return gap < 2 and (is_figure(before.text) or after.text[0] == "^") and before.text[-1] != "%"
    is_mark = after.height < 0.8 * before.height and len(after.text) < 8
    return gap < (0.6 if is_mark else 0.15) and not (is_figure(before.text) and is_figure(after.text))


def _parted(phrase: Phrase) -> list[Phrase]:
    has_leader = _LEADER.search(phrase.text)
    if not has_leader and len(phrase.words) > 3 and phrase.words[-1].text.isalpha():
        return [phrase]
    parts: list[list[Word]] = []
    for kind, alike in groupby(phrase.words, lambda word: _kind(word.text)):
        words = list(alike)
        if all(_WHOLE_FIGURE.fullmatch(word.text) for word in words):
            parts += [[word] for word in words]
        elif kind != "leader" or not has_leader:
            parts.append(words)
        elif parts and _FIRST_DOT.fullmatch(parts[-1][-1].text):
            parts[-1][-1] = parts[-1][-1]._replace(text=parts[-1][-1].text[:-1])
    return [Phrase.of(words, phrase.order) for words in parts]


def _kind(text: str) -> str:
    return "sign" if text in _SIGNS else "word" if text.strip(".·…") else "leader"
