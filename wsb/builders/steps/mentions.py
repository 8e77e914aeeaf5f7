"""Find known names in text, in one pass however many names there are."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

Target = TypeVar("Target")

MAX_NAME_WORDS = 12
MAX_TARGETS_PER_NAME = 25  # a name shared by more targets is too common to link

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


def is_distinctive(name: str) -> bool:
    """Whether a name is unlikely to occur in prose by chance: a phrase or a code, not a word or number."""
    words = _words(name)
    if len(name) < 3 or not any(character.isalpha() for character in name):
        return False
    return len(words) > 1 or not words[0].isalpha()


class NameFinder(Generic[Target]):
    """Finds known names in text as whole words, ignoring case and the punctuation between words."""

    def __init__(self) -> None:
        self._targets: dict[tuple[str, ...], list[Target]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)

    def add(self, name: str, target: Target) -> None:
        words = _words(name)
        if 0 < len(words) <= MAX_NAME_WORDS:
            self._targets[words].append(target)
            self._lengths[words[0]].add(len(words))

    def find(self, text: str) -> Iterator[Target]:
        """Yield the targets of each name in the text, once, in the order of first mention."""
        words = _words(text)
        names = (
            words[start : start + length]
            for start, word in enumerate(words)
            if word in self._lengths
            for length in sorted(self._lengths[word])
        )
        for name in dict.fromkeys(name for name in names if name in self._targets):
            if len(self._targets[name]) <= MAX_TARGETS_PER_NAME:
                yield from self._targets[name]
