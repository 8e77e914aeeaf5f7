"""A question taken apart: the files that it names, what it quotes, and what it asks for."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from wsb.worker.offline import cues
from wsb.worker.offline.values import values
from wsb.worker.offline.words import erase, without

BLANK = re.compile(
    r"_{3,}(?![A-Za-z][\w-]*\.\w)|\[(?:blank|gap|missing|value|\?+|\.{3}|…)\]|<blank>|\?{3}", re.I
)
MAX_NAME_WORDS = 40

_QUOTED = re.compile(
    r"“(.+?)”|「(.+?)」|`(.+?)`|\"(.+?)\"|(?<![A-Za-z0-9])['‘](.+?)['’](?![A-Za-z0-9])", re.DOTALL
)
_OUTER_QUOTES = re.compile(r"“(.*)”|(?<![A-Za-z0-9])['‘](.*)['’](?![A-Za-z0-9])|\"(.*)\"|`(.*)`", re.DOTALL)
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,6}(?![A-Za-z0-9]|\.[A-Za-z])|(?<!\w)t\d+__\w+\b(?![.-]\w)")
_TASK = re.compile(r"(?:\btask|\bworkspace|任务)[\s_#-]*(?:no\.? |number )?\d+(?:['’]s)?", re.IGNORECASE)
_CLAUSE = re.compile(r"[,;:，；]|\b(?:and|then|plus|followed by|along with|together with|as well as)\b")
_FACETS = {
    "count": cues.COUNT,
    "length": cues.LENGTH,
    "file": cues.FILE,
    "sheet": cues.SHEET,
    "value": cues.VALUE,
}


@dataclass(frozen=True)
class Request:
    text: str
    """The question, with file names and the task's number made spaces."""
    prose: str
    """`text` with its quotations made spaces too: the part in which cues count."""
    files: tuple[str, ...]
    quoted: tuple[str, ...]
    statement: str
    """A sentence with a blank to fill, or empty."""
    names_task: bool

    def says(self, *wanted: cues.Cue) -> bool:
        return any(cue.search(self.prose) for cue in wanted)

    @property
    def literals(self) -> list[str]:
        """What it quotes; else the numbers and codes in it, longest first."""
        bare = sorted((value.text for value in values(self.prose)), key=len, reverse=True)
        return list(self.quoted) or bare

    @property
    def asked(self) -> list[str]:
        """Which of `file`, `sheet`, `value` and `count` it asks for, in the order of its last asking."""
        facets = [_facet(clause) for clause in _asking_clauses(self.prose)]
        return list(dict.fromkeys(facet for facet in reversed(facets) if facet))[::-1]

    @property
    def wants_several(self) -> bool:
        """`which files` and `how many documents` do; `which of the files` and `which one` do not."""
        for asking in (*cues.ASKING.finditer(self.prose), *cues.COUNT.finditer(self.prose)):
            next_words = " ".join(self.prose[asking.end() :].split()[:2])
            if cues.MANY_FILES.search(next_words) and not re.search(r"\b(?:of|one|among|in)\b", next_words):
                return True
        return False

    def compose(self, parts: Mapping[str, JsonValue]) -> JsonValue:
        """The parts in the order asked; in their own order when the question does not settle it."""
        order = [facet for facet in self.asked if facet in parts]
        return joined([parts[facet] for facet in (order if len(order) == len(parts) else parts)])


@dataclass(frozen=True)
class Finding:
    answer: JsonValue
    files: Sequence[str]
    how: str
    support: float = 1
    """The share of the question's subject that the answer accounts for."""


def joined(parts: Sequence[JsonValue]) -> JsonValue:
    return parts[0] if len(parts) == 1 else "; ".join(map(str, parts))


def parse(question: str, resolve: Callable[[str], str | None]) -> Request:
    text, files = question, []
    for start, end, file in _file_mentions(question, resolve):
        text = erase(text, start, end)
        files.append(file)
    statement = _statement(text, question)
    text = without(text, _TASK)
    quoted = (match[match.lastindex or 0].strip() for match in _QUOTED.finditer(text))
    return Request(
        text=text,
        prose=without(text.replace(statement, " " * len(statement)), _QUOTED),
        files=tuple(dict.fromkeys(files)),
        quoted=tuple(filter(None, quoted)),
        statement=statement,
        names_task=bool(_TASK.search(question)),
    )


def _file_mentions(text: str, resolve: Callable[[str], str | None]) -> Iterator[tuple[int, int, str]]:
    """A name may hold spaces, so the longest run of words before each extension that is a file wins."""
    for extension in _EXTENSION.finditer(text):
        end = extension.end()
        starts = [match.start() for match in re.finditer(r"(?<![A-Za-z0-9_.-])\S", text[:end])]
        for start in starts[-MAX_NAME_WORDS:]:
            if file := resolve(text[start:end]):
                yield start, end, file
                break


def _statement(text: str, question: str) -> str:
    """The quotation round a blank, as it was written; the whole text if the blank is not in quotes."""
    blank = BLANK.search(text)
    if not blank:
        return ""
    for quotes in (_OUTER_QUOTES, _QUOTED):
        for match in quotes.finditer(text):
            if match.start() < blank.start() < match.end():
                return question[slice(*match.span(match.lastindex or 0))]
    return without(text, _TASK)


def _asking_clauses(prose: str) -> Iterator[str]:
    """From a sentence's first asking word, each of its clauses."""
    for sentence in re.split(r"[.?!。？](?!\d)", prose):
        if opening := cues.ASKING.search(sentence):
            yield from _CLAUSE.split(sentence[opening.start() :])


def _facet(clause: str) -> str | None:
    found = [(match.start(), facet) for facet, cue in _FACETS.items() if (match := cue.search(clause))]
    if not found:
        return "value" if cues.WHICH.search(clause) else None
    return min(found)[1].replace("length", "count")
