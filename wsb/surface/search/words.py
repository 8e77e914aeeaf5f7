"""Split queries and file names into the words to search for."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import PurePosixPath

from wsb.surface.search.scripts import IDEOGRAPHS, MARKS, has_ideographs
from wsb.surface.search.years import years_in
from wsb.surface.text.numbers import NUMBER, Number

MAX_QUERY_CHARACTERS = 2000

# Full-text indexes keep the words with which questions are asked. Documents seldom use them, so
# they would count as rare and weigh more than the subject of the question.
_QUESTION_WORDS = (
    "what which who whom whose when where why how do does did has have had were been can could should "
    "would i me we us our you your its any about from so than please"
)
_FUNCTION_WORDS = (
    "a an and are as at be but by for if in into is it no not of on or that the their this to was with"
)
STOP_WORDS = frozenset(f"{_QUESTION_WORDS} {_FUNCTION_WORDS}".split())

_PART = re.compile(rf"[{IDEOGRAPHS}]|(?:[^\W\d_{IDEOGRAPHS}]+[{MARKS}]*)+|\d+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
WORD = re.compile(rf"(?:[^\W_]+[{MARKS}]*)+")
_YEAR = re.compile(r"(?:19|20)\d\d")


def plain_query(query: str) -> str:
    """Cut a query to its limit and compose its accents. Replace lone surrogates, which no library takes."""
    return unicodedata.normalize("NFC", query[:MAX_QUERY_CHARACTERS].encode(errors="replace").decode())


def split_words(text: str) -> list[str]:
    """Split into words, also inside a name: `netSales_FY2024` gives net, sales, fy and 2024."""
    return [part.lower() for part in _PART.findall(_CAMEL_JOINT.sub(" ", unicodedata.normalize("NFC", text)))]


def search_terms(query: str) -> str:
    """Return the query's significant words, with the parts of compound names and of numbers."""
    words = WORD.findall(query)
    significant = [word for word in words if word.isupper() or word.lower() not in STOP_WORDS] or words
    terms = [word.lower() for word in significant]
    terms += [part for word in significant if not has_ideographs(word) for part in split_words(word)]
    terms += [spelling for text in NUMBER.findall(query) for spelling in _spellings(text)]
    return " ".join(dict.fromkeys([*terms, *years_in(query)]))


def _spellings(text: str) -> list[str]:
    """List the words that an index makes of a number, with and without thousands marks."""
    number = Number.read(text)
    if not number or _YEAR.fullmatch(text):
        return []
    return [number.whole, *number.groups]


class FileNameIndex:
    """Scores files by the query's words in their paths. A word that every path has counts for nothing."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = frozenset(files)
        self._files_by_word: dict[str, set[str]] = defaultdict(set)
        for file in self.files:
            for word in _words_and_years(file.removesuffix(PurePosixPath(file).suffix)):
                self._files_by_word[word].add(file)
        names = [set(WORD.findall(PurePosixPath(file).stem.lower())) for file in self.files]
        self._shared_names = {word for word in set.intersection(*names or [set()]) if not word.isdecimal()}
        self.dated_files = {
            file for word, named in self._files_by_word.items() if _YEAR.fullmatch(word) for file in named
        }

    def scores(self, query: str, among: Iterable[str] | None) -> dict[str, float]:
        files = self.files if among is None else self.files.intersection(among)
        scores: dict[str, float] = defaultdict(float)
        for word in sorted(_words_and_years(query) & self._files_by_word.keys()):
            named = self._files_by_word[word] & files
            if len(named) < len(files):
                for file in named:
                    scores[file] += math.log(len(files) / len(named))
        return scores

    def without_shared_name(self, query: str) -> str:
        """Drop from a query what every file is named for, such as their company, as it singles out none."""
        words = [*WORD.finditer(query)]
        spans = [word.span() for word in words if self._is_shared(word[0])]
        spans += [(a.start(), b.end()) for a, b in pairwise(words) if self._is_shared(a[0] + b[0])]
        rest = list(query)
        for start, end in spans:
            rest[start:end] = " " * (end - start)
        text = "".join(rest)
        return text if any(len(word) > 1 and word.isalpha() for word in _singulars(text)) else query

    def _is_shared(self, word: str) -> bool:
        return word.lower() in self._shared_names

    def of_other_years(self, query: str, among: Iterable[str] | None) -> set[str]:
        """List the files named for other years than the query's, if any file is named for one of those."""
        asked = set(years_in(query)) & self._files_by_word.keys()
        wanted = set().union(*(self._files_by_word[year] for year in asked))
        if not wanted or (among is not None and wanted.isdisjoint(among)):
            return set()
        return self.dated_files - wanted


def files_named_in(files: Iterable[str], query: str) -> set[str]:
    """Choose the files whose name the query spells out. Words that all in a folder share may be left out."""
    by_folder: dict[PurePosixPath, dict[str, list[str]]] = defaultdict(dict)
    for file in files:
        by_folder[PurePosixPath(file).parent][file] = _singulars(PurePosixPath(file).stem)
    asked = _singulars(query)
    named = set()
    for names in by_folder.values():
        shared = set.intersection(*map(set, names.values())) if len(names) > 2 else set()
        for file, words in names.items():
            own = " ".join(word for word in words if word not in shared)
            if own and (set(words) <= set(asked) or f" {own} " in f" {' '.join(asked)} "):
                named.add(file)
    return named


def singular_words(text: str) -> set[str]:
    return set(_singulars(text))


def _words_and_years(text: str) -> set[str]:
    return singular_words(text).union(years_in(text))


def _singulars(text: str) -> list[str]:
    words = (word for word in split_words(text) if word not in STOP_WORDS)
    return [singular for word in words if (singular := word.removesuffix("s"))]
