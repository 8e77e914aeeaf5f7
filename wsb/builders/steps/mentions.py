"""Find known names in text, in one pass however many names there are."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, count, pairwise
from typing import Generic, TypeVar

Target = TypeVar("Target")

MAX_NAME_WORDS = 12
MAX_TARGETS_PER_NAME = 25  # a name shared by more targets is too common to link

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


def is_distinctive(name: str) -> bool:
    """Whether a name is unlikely to occur in prose by chance: a phrase or a code, not a word or number."""
    if len(name) < 3 or not any(map(str.isalpha, name)):
        return False
    words = _words(name)
    return len(words) > 1 or not words[0].isalpha()


class NameFinder(Generic[Target]):
    """Finds known names in text as whole words, ignoring case and the punctuation between words."""

    def __init__(self) -> None:
        self._targets: dict[tuple[str, ...], list[Target]] = defaultdict(list)
        self._lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)  # by a name's first two words

    def add(self, name: str, target: Target) -> None:
        words = _words(name)
        if 0 < len(words) <= MAX_NAME_WORDS:
            self._targets[words].append(target)
            self._lengths[words[:2]].add(len(words))

    def find(self, text: str) -> Iterator[Target]:
        """Yield the targets of each name in the text, once, in the order of first mention."""
        words = _words(text)
        # Few words start a name, and these iterators pass over the others outside Python.
        starts = sorted(
            (start, length)
            for size, firsts in ((1, zip(words)), (2, pairwise(words)))
            for start in compress(count(), map(self._lengths.__contains__, firsts))
            for length in self._lengths[words[start : start + size]]
        )
        names = (words[start : start + length] for start, length in starts)
        for name in dict.fromkeys(name for name in names if name in self._targets):
            if len(self._targets[name]) <= MAX_TARGETS_PER_NAME:
                yield from self._targets[name]
