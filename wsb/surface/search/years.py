"""Tell the editions of a yearly report apart. Their text is much the same, but for the name and the cover."""

import re
from collections.abc import Mapping
from typing import NamedTuple, Self

COVER_CHARACTERS = 1500
ALIKE_COVERS = 0.6  # the share of their words that two editions' covers have in common

_START = r"(?<![a-z\d])"
_YEAR = re.compile(
    rf"(?:(?<!\d)|(?<={_START}[QH][1-4]))((?:19|20)\d\d)(?!\d)"
    rf"|{_START}(?:[FC]Y ?'?|[1-4]Q'?|[QH][1-4] ?')(\d\d)(?!\d)",
    re.IGNORECASE,
)
_LETTERS = re.compile(r"[^\W\d_]+")


class Cover(NamedTuple):
    years: list[str]
    words: frozenset[str]

    @classmethod
    def of(cls, first_page: str) -> Self:
        text = first_page[:COVER_CHARACTERS]
        return cls(years_in(text), frozenset(_LETTERS.findall(text.lower())))


def years_in(text: str) -> list[str]:
    """List the years in full, however they are written: 2023, FY23, 2Q23 or Q22023."""
    return [whole or f"20{short}" for whole, short in _YEAR.findall(text)]


def other_editions(asked: set[str], covers: Mapping[str, Cover]) -> set[str]:
    """Choose the files whose cover is like another's, but for a year where that one has an asked year."""
    likely = [cover for cover in covers.values() if asked.intersection(cover.years)]
    return {
        file for file, cover in covers.items() if any(_gives_way(cover, other, asked) for other in likely)
    }


def _gives_way(cover: Cover, other: Cover, asked: set[str]) -> bool:
    # A cover has other years too, such as that of a law, which every edition repeats.
    pairs = zip(cover.years, other.years, strict=False)
    own, others = next((pair for pair in pairs if pair[0] != pair[1]), ("", ""))
    if others not in asked or own in asked:
        return False
    return len(cover.words & other.words) >= ALIKE_COVERS * len(cover.words | other.words)
