"""Extract the span of a document that answers a question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wsb.worker.offline.desk import Desk, Hit
from wsb.worker.offline.documents.passages import passages_about
from wsb.worker.offline.finding import Finding
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.request import BLANK, Request
from wsb.worker.offline.language.values import Value, names, values
from wsb.worker.offline.language.words import Word, akin, among, stems, topic, whole, without

ENOUGH = 0.35  # of the question's subject, in or near the sentence
ENOUGH_IF_PLACED = 0.15  # when the question names the file, or quotes a sentence with a blank
NEARBY = 0.4  # what a word counts for when it is in the passage or the file's name, but not in the sentence
MAX_CHECKED = 3

# How well a value of one kind serves when another is wanted.
_FIT: dict[str | None, dict[str, float]] = {
    "percent": {"percent": 1, "number": 0.5},
    "date": {"date": 1, "code": 0.4, "number": 0.4},
    "name": {"name": 1},
    "money": {"money": 1, "percent": 0.7, "number": 0.7},
    "number": {"number": 1, "money": 0.85, "percent": 0.7, "code": 0.3},
    None: {"label": 1, "number": 0.9, "money": 0.9, "percent": 0.9, "term": 0.9, "date": 0.8, "code": 0.8}
    | {"name": 0.7, "sentence": 0.5},
}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|(?<=[。；])|\n(?![a-z(])|(?<=,)\s*(?=\"[^\"]+\":)")
_CLAUSE_END = re.compile(r"[,;](?!\d)|[，；]")
_LABELLED = re.compile(r"^[^\s:：=]+(?: [^\s:：=]+){0,4} ?[:：=][\s*\"]*([^\n\"]{1,80}?)[\s*\",;.]*$")
_TERM = re.compile(r"`([^`]+)`")
_CAPTION = re.compile(r"\b(?:Figure|Fig\.|Table|Section|Appendix) $")
_LIST_NUMBER = re.compile(r"\d+[.)、] ?\D")


@dataclass(frozen=True)
class Sentence:
    text: str
    line: str
    """As the passage has it."""
    hit: Hit


@dataclass(frozen=True)
class Span:
    value: Value
    sentence: Sentence
    support: float
    score: float


def extract_span(request: Request, desk: Desk) -> Finding | None:
    span = best_span(request, desk)
    if not span:
        return None
    # An amount that is asked for, not quoted, is a number.
    answer = "yes" if request.is_yes_or_no else span.value.text.lstrip("€£¥￥ ")
    return Finding(answer, [span.sentence.hit.file], f"Took it from: {span.sentence.text}", span.support)


def best_span(request: Request, desk: Desk) -> Span | None:
    """Search may show what a Builder wrote about a file, so the winner must be found in the file itself."""
    files = request.files or [None]
    spans = _ranked(request, [hit for file in files for hit in passages_about(request, desk, file)])
    if not spans or not desk.has("search"):
        return next(iter(spans), None)
    for sentence in list(dict.fromkeys(span.sentence for span in spans))[:MAX_CHECKED]:
        if desk.find(sentence.line[:40], sentence.hit.file, k=1):
            return next(span for span in spans if span.sentence == sentence)
    first_page = desk.read(spans[0].sentence.hit.file, max_parts=1).parts
    return next(iter(_ranked(request, first_page)), None)


def _ranked(request: Request, hits: Sequence[Hit]) -> list[Span]:
    return sorted(_spans(request, hits), key=lambda span: -span.score)


def _spans(request: Request, hits: Sequence[Hit]) -> Iterator[Span]:
    kind = _kind_wanted(request)
    sentences = [sentence for hit in hits if _has_its_codes(request, hit) for sentence in _sentences(hit)]
    weights = _weights(request, sentences)
    enough = ENOUGH_IF_PLACED if request.files or request.statement else ENOUGH
    for sentence in sentences:
        support = _support(sentence, weights)
        for value in _candidates(sentence.text, request, kind) if support >= enough else ():
            closeness = _closeness(value, sentence.text, weights) + _unit_fit(value, sentence.text, request)
            yield Span(value, sentence, support, _FIT[kind].get(value.kind, 1) * (support + closeness))


def _has_its_codes(request: Request, hit: Hit) -> bool:
    """A question about `INC-12` is not answered from a passage about another."""
    codes = [value.text for value in values(request.prose) if value.kind == "code" and "-" in value.text]
    return all(whole(code).search(f"{hit.file} {hit.text}") for code in codes)


def _kind_wanted(request: Request) -> str | None:
    """The first cue after the last asking word decides: `how many ... rate` wants a number."""
    for text in (*re.split(r"(?i)(?=\bwhat\b|\bhow\b)", request.prose)[:0:-1], request.prose):
        found = [(match.start(), kind) for kind, cue in cues.WANTS.items() if (match := cue.search(text))]
        if found:
            return min(found)[1]
    return None


def _sentences(hit: Hit) -> Iterator[Sentence]:
    """A row of a table gives one for each cell, with the row's name and the column's."""
    header: list[str] = []
    for line in filter(None, map(str.strip, _SENTENCE_END.split(hit.text))):
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if len(cells) == len(header):
            for name, cell in zip(header[1:], cells[1:], strict=True):
                yield Sentence(f"{cells[0]} {name}: {cell}", line, hit)
        else:
            header = cells if len(cells) > 1 else []
        if not header or cells is header or len(cells) == 2:
            yield Sentence(" ".join(line.split()), line, hit)


def _weights(request: Request, sentences: Sequence[Sentence]) -> dict[str, float]:
    """Of the question's words, adding up to 1. One that many sentences share tells them apart less."""
    subject = [word.stem for word in topic(without(request.text, cues.PROSE, cues.COUNT))]
    held = [set(stems(sentence.text)) for sentence in sentences]
    rarity = {stem: max(1, sum(among(stem, known) for known in held)) ** -0.3 for stem in subject}
    return {stem: weight / sum(rarity.values()) for stem, weight in rarity.items()}


def _share(text: str, weights: dict[str, float]) -> float:
    held = set(stems(text))
    return sum(weight for stem, weight in weights.items() if among(stem, held))


def _support(sentence: Sentence, weights: dict[str, float]) -> float:
    inside = _share(sentence.text, weights)
    if not inside:
        return 0
    return inside + NEARBY * (_share(f"{sentence.hit.file} {sentence.hit.text}", weights) - inside)


def _candidates(sentence: str, request: Request, kind: str | None) -> list[Value]:
    """What the question does not say itself; for yes or no, a sentence with all that it does say."""
    everything = Value("sentence", sentence.strip("#*- "), len(sentence), len(sentence))
    if request.is_yes_or_no:
        agrees = request.literals and all(whole(text).search(sentence) for text in request.literals)
        return [everything] if agrees else []
    found = [value for value in values(sentence) if not _is_numbering(value, sentence)]
    found += [*names(sentence), everything]
    found += [Value("term", match[1], *match.span(1)) for match in _TERM.finditer(sentence)]
    found += [Value("label", match[1], *match.span(1)) for match in _LABELLED.finditer(sentence)]
    return [
        value for value in found if value.kind in _FIT[kind] and not whole(value.text).search(request.text)
    ]


def _is_numbering(value: Value, sentence: str) -> bool:
    """As in `2. Enter the page` and `see Figure 3`."""
    return bool(_CAPTION.search(sentence[: value.start]) if value.start else _LIST_NUMBER.match(sentence))


def _closeness(value: Value, sentence: str, weights: dict[str, float]) -> float:
    """Higher when the question's words stand next to the value, and in its clause."""
    left, right = sentence[: value.start], sentence[value.end :]
    before, after = topic(left)[::-1], topic(right)
    pull = sum(_pull(stem, before, after) * weight for stem, weight in weights.items())
    clause = f"{_CLAUSE_END.split(left)[-1]} {_CLAUSE_END.split(right)[0]}"
    return 0.5 * pull + 0.3 * _share(clause, weights)


def _pull(stem: str, before: Sequence[Word], after: Sequence[Word]) -> float:
    """A value more often follows its subject than leads it."""
    distances = [index + 1.0 for index, word in enumerate(before) if akin(stem, word.stem)]
    distances += [index + 1.5 for index, word in enumerate(after) if akin(stem, word.stem)]
    return 1 / min(distances) if distances else 0


def _unit_fit(value: Value, sentence: str, request: Request) -> float:
    """`how many days` is best answered by a number before `days`, and badly by one before `hours`."""
    marker = BLANK.search(request.text) or cues.COUNT.search(request.prose)
    wanted = topic(request.text[marker.end() :]) if marker else []
    following = sentence[value.end :].lstrip(" *-")
    if wanted and among(wanted[0].stem, stems(following)[:1]):
        return 0.25
    return -0.25 if wanted and cues.UNIT.match(following) and not request.says(cues.UNIT) else 0
