"""A question taken apart: the files that it names, what it quotes, and what it asks for."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from pydantic import JsonValue

from wsb.worker.offline.finding import joined
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.values import values
from wsb.worker.offline.language.words import erase, operands, without

BLANK = re.compile(r"(?i)_{3,}|(?<!\w)__(?!\w)|\[(?:blank|gap|missing|value|\?+|\.{3}|…| )\]|<blank>|\?{3}")
MAX_NAME_WORDS = 40

_QUOTED = re.compile(
    r"“(.+?)”|「(.+?)」|`(.+?)`|\"(.+?)\"|(?<![A-Za-z0-9])['‘](.+?)['’](?![A-Za-z0-9])", re.DOTALL
)
_OUTERMOST_QUOTED = re.compile(_QUOTED.pattern.replace(".+?", ".+"), re.DOTALL)
_PLACEHOLDER = re.compile(r"(?<=\S) (?:\.{3}|…|\?|X{1,3}|N|BLANK)(?= \S|%)|(?:\.{3}|…| X)$")
_NAME_END = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,6}(?![A-Za-z0-9]|\.[A-Za-z])|(?<!\w)t\d+__\w+\b(?![.-]\w)")
_NAME_START = re.compile(r"(?<![A-Za-z0-9_.-])\S")
_TASK = re.compile(r"(?i)(?:\btask|\bworkspace|任务)(?:_|[\s#-]*)(?:no\.? |number )?\d+(?:['’]s)?")
_SENTENCE = re.compile(r"(?:[^.?!。？]|\.(?=\w))+")
_CLAUSE = re.compile(r"[,;:，；]|\b(?:and|then|plus|followed by|along with|together with|as well as)\b")
_FACETS = (
    ("count", cues.COUNT),
    ("count", cues.LENGTH),
    ("count", cues.ROW),
    ("file", cues.FILE),
    ("file", cues.TABLE),
    ("sheet", cues.SHEET),
    ("value", cues.VALUE),
)


@dataclass(frozen=True)
class Request:
    """Its texts all have the question's length: what is left out is made spaces."""

    question: str
    text: str
    """Without file names, the task's number, and asides such as `Round it.`"""
    prose: str
    """`text` without its quotations: the part in which cues count."""
    files: tuple[str, ...]
    quoted: tuple[str, ...]
    statement: str
    """A sentence with a blank to fill, or empty."""
    asked: tuple[str, ...]
    """Which of `file`, `sheet`, `value` and `count` it asks for, in order."""
    names_task: bool

    def says(self, *wanted: cues.Cue) -> bool:
        return any(cue.search(self.prose) for cue in wanted)

    def subject(self, *besides: cues.Cue) -> list[str]:
        """The stems of what it is about, outside its quotations."""
        return [word.stem for word in operands(without(self.prose, *besides))]

    def leaving_out(self, start: int, end: int) -> "Request":
        text = erase(self.text, start, end)
        quoted = tuple(quotation for quotation in self.quoted if quotation in text)
        return replace(self, text=text, prose=erase(self.prose, start, end), quoted=quoted)

    @property
    def literals(self) -> list[str]:
        """What it quotes; else the numbers and codes in it, longest first."""
        bare = sorted((value.text for value in values(self.prose)), key=len, reverse=True)
        return list(self.quoted) or bare

    @property
    def is_yes_or_no(self) -> bool:
        opens_with_a_verb = re.match(r"(?i)\W*(?:is|are|was|were|does|did|has|do(?! you))\b", self.question)
        is_announced = cues.YES_OR_NO.search(self.question)
        return bool(is_announced or (opens_with_a_verb and not self.says(cues.QUESTION_WORD)))

    @property
    def wants_several(self) -> bool:
        """`which files` and `how many documents` do; `which of the files` and `which one` do not."""
        heads = self.words_after(cues.WHICH, 2) + self.words_after(cues.COUNT, 2)
        return any(cues.MANY_FILES.search(head) and not cues.ONE_OF.search(head) for head in heads)

    def words_after(self, cue: cues.Cue, count: int) -> list[str]:
        return [" ".join(self.prose[match.end() :].split()[:count]) for match in cue.finditer(self.prose)]

    def compose(self, parts: Mapping[str, JsonValue]) -> JsonValue:
        """The parts in the order asked; in their own order when the question does not settle it."""
        order = [facet for facet in self.asked if facet in parts]
        return joined([parts[facet] for facet in (order if len(order) == len(parts) else parts)])


def parse(question: str, workspace: str, resolve: Callable[[str], str | None]) -> Request:
    text, files = question, []
    for start, end, file in _file_mentions(question, resolve):
        text = erase(text, start, end)
        files.append(file)
    task = [_TASK, *(re.compile(rf"(?<=[ #]){n}(?![\w%-]|[.,]\d)") for n in re.findall(r"\d\d+$", workspace))]
    statement = _statement(text, question, task)
    prose = without(text.replace(statement, " " * len(statement)), _QUOTED)
    names_task = any(pattern.search(prose) for pattern in task)
    asked = _asked(without(prose, *task))
    for pattern in task:
        for match in pattern.finditer(prose):
            text, prose = erase(text, *match.span()), erase(prose, *match.span())
    for aside in _asides(prose):
        text, prose = erase(text, *aside), erase(prose, *aside)
    quoted = (match[match.lastindex or 0].strip() for match in _QUOTED.finditer(text))
    return Request(
        question=question,
        text=text,
        prose=prose,
        files=tuple(dict.fromkeys(files)),
        quoted=tuple(filter(None, quoted)),
        statement=statement,
        asked=asked,
        names_task=names_task,
    )


def _file_mentions(text: str, resolve: Callable[[str], str | None]) -> Iterator[tuple[int, int, str]]:
    """A name may hold spaces, so the longest run of words before each extension that is a file wins."""
    for ending in _NAME_END.finditer(text):
        end = ending.end()
        starts = [match.start() for match in _NAME_START.finditer(text, 0, end)]
        for start in starts[-MAX_NAME_WORDS:]:
            if file := resolve(text[start:end]):
                yield start, end, file
                break


def _statement(text: str, question: str, task: list[re.Pattern[str]]) -> str:
    """The quotation round a blank, as it was written; the whole text if the blank is not in quotes."""
    blank = BLANK.search(text)
    for quotes in (_OUTERMOST_QUOTED, _QUOTED) if blank else (_QUOTED,):
        for match in quotes.finditer(text):
            quotation = question[slice(*match.span(match.lastindex or 0))]
            if blank and match.start() < blank.start() < match.end():
                return quotation
            if not blank and len(quotation.split()) > 3 and _PLACEHOLDER.search(quotation):
                return _PLACEHOLDER.sub(" ___", quotation, count=1)
    return without(text, *task) if blank else ""


def _asides(prose: str) -> Iterator[tuple[int, int]]:
    """Later sentences that only say how to answer."""
    for sentence in list(_SENTENCE.finditer(prose))[1:]:
        if cues.ASIDE.match(sentence[0].strip(" -\n")) and not cues.QUESTION_WORD.search(sentence[0]):
            yield sentence.span()


def _asked(prose: str) -> tuple[str, ...]:
    """A part that is asked for twice takes its later place, as in `Find the value. Give file and value.`"""
    facets = []
    for sentence in _SENTENCE.findall(prose):
        if opening := cues.ASKING.search(sentence):
            facets += [_facet(clause) for clause in _CLAUSE.split(sentence[opening.start() :])]
    return tuple(dict.fromkeys(facet for facet in reversed(facets) if facet))[::-1]


def _facet(clause: str) -> str | None:
    """What the head of a clause names."""
    asking = cues.ASKING.search(clause)
    if asking and (cues.WHEN.match(asking[0]) or cues.WHO.match(asking[0])):
        return "value"
    start = asking.start() if asking else 0
    beyond = cues.PAST_THE_HEAD.search(clause, start + 1)
    head = clause[start : beyond.start() if beyond else None]
    found = [(match.start(), facet) for facet, cue in _FACETS if (match := cue.search(head))]
    if found:
        return min(found)[1]
    return "value" if any(cue.search(head) for cue in (cues.WHICH, cues.WHAT, cues.TELLING)) else None
