"""A question, split into the files that it names, its quotations and its other words."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from wsb.worker.offline.vocabulary import FILLERS
from wsb.worker.offline.words import Word, words_of

MAX_WORDS_IN_A_FILE_NAME = 16

_QUOTATION = re.compile(r"""(?s)(?<!\w)(?:"(.+?)"|“(.+?)”|'(.+?)'|‘(.+?)’|`(.+?)`)(?!\w)""")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,7}\b")
_NAME_START = re.compile(r"""(?<![^\s"“'‘`(])\S""")


@dataclass(frozen=True)
class Request:
    text: str
    words: tuple[Word, ...]  # without the names of files
    files: dict[str, Word]  # each file's path, and where the question names it

    @property
    def file(self) -> str | None:
        return next(iter(self.files), None)

    def says(self, phrases: Collection[str]) -> bool:
        spoken = f" {' '.join(word.plain for word in self.words)} "
        return any(f" {phrase} " in spoken for phrase in phrases)

    def content(self, *known: Collection[str]) -> list[Word]:
        """The words that remain to be accounted for, after fillers and these."""
        return [word for word in self.words if not any(word.plain in group for group in (FILLERS, *known))]


def parse(text: str, resolve: Callable[[str], str | None]) -> Request:
    """`resolve` gives the path of the file that a name stands for."""
    quotations = [
        Word(match[match.lastindex or 0], *match.span(), is_quoted=True)
        for match in _QUOTATION.finditer(text)
    ]
    files = {
        path: name
        for path, name in _file_names(text, resolve)
        if not any(
            _overlap(name, quotation) and len(quotation.text) > len(name.text) for quotation in quotations
        )
    }
    words = [_marked(word, text) for word in words_of(text)]
    words = quotations + [word for word in words if not any(_overlap(word, other) for other in quotations)]
    words = [word for word in words if not any(_overlap(word, name) for name in files.values())]
    return Request(text, tuple(sorted(words, key=lambda word: word.start)), files)


def _file_names(text: str, resolve: Callable[[str], str | None]) -> Iterator[tuple[str, Word]]:
    """A name may hold spaces, so the longest that stands for a file wins."""
    for end in (extension.end() for extension in _EXTENSION.finditer(text)):
        starts = [match.start() for match in _NAME_START.finditer(text, 0, end)]
        for start in starts[-MAX_WORDS_IN_A_FILE_NAME:]:
            if path := resolve(text[start:end]):
                yield path, Word(text[start:end], start, end)
                break


def _marked(word: Word, text: str) -> Word:
    opens_a_sentence = text[: word.start].rstrip()[-1:] in ("", ".", "?", "!", ":")
    return replace(word, is_name=word.text[0].isupper() and word.text != "I" and not opens_a_sentence)


def _overlap(one: Word, other: Word) -> bool:
    return one.start < other.end and other.start < one.end
