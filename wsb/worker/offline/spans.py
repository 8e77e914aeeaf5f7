"""Extract the span of a document that answers a question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wsb.worker.offline import cues
from wsb.worker.offline.desk import Desk, Hit
from wsb.worker.offline.request import BLANK, Finding, Request
from wsb.worker.offline.values import Value, names, values
from wsb.worker.offline.words import Word, akin, among, stems, topic, whole, without

ENOUGH = 0.3  # of the question's subject, in or near the sentence
NEARBY = 0.4  # what a word counts for when it is in the passage or the file's name, but not in the sentence
MAX_KEYWORDS = 4

# How well a value of one kind serves when another is wanted.
_FIT = {
    "percent": {"percent": 1, "number": 0.5},
    "date": {"date": 1, "code": 0.4, "number": 0.4},
    "name": {"name": 1},
    "money": {"money": 1, "number": 0.7},
    "number": {"number": 1, "money": 0.85, "percent": 0.7, "code": 0.3},
    None: {"number": 0.9, "money": 0.9, "percent": 0.9, "date": 0.8, "code": 0.8, "label": 1},
}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|(?<=[。；])|\n(?![a-z(])|(?<=,)\s*(?=\"[^\"]+\":)")
_LABELLED = re.compile(r"^[^:：=]{2,40}[:：=][\s*\"]*([^\n\"]{1,80}?)[\s*\",;.]*$")


@dataclass(frozen=True)
class Sentence:
    text: str
    hit: Hit


def extract_span(request: Request, desk: Desk) -> Finding | None:
    kind = _kind_wanted(request)
    subject = [word.stem for word in topic(without(request.text, cues.PROSE, cues.COUNT))]
    sentences = [sentence for hit in _passages(request, desk) for sentence in _sentences(hit)]
    weights = _weights(subject, sentences)
    ranked = []
    for sentence in sentences:
        support = _support(sentence, weights)
        for value in _candidates(sentence.text, request, kind) if support >= ENOUGH else ():
            fit = _FIT[kind].get(value.kind, 0.2)
            ranked.append(
                (fit * (support + _closeness(value, sentence, request, weights)), support, value, sentence)
            )
    if not ranked:
        return None
    _, support, value, sentence = max(ranked, key=lambda entry: entry[0])
    return Finding(value.text, [sentence.hit.file], f"Took it from: {sentence.text}", support)


def passages_about(request: Request, desk: Desk, file: str | None = None, k: int = 3) -> list[Hit]:
    """By search where it is lit; else round the question's longest words."""
    text = without(request.text, BLANK)
    if desk.has("search"):
        return desk.search(" ".join(text.split()), file, k)
    keywords = re.findall(r"\w[\w.,-]*\w", without(text, cues.STOP, cues.ASKING, cues.FILE))
    pairs = [pair for word in keywords if not word.isascii() for pair in re.findall("..", word)]
    longest = sorted([word for word in keywords if word.isascii()] + pairs, key=len, reverse=True)
    return [hit for word in longest[:MAX_KEYWORDS] for hit in desk.find(word, file, k)]


def _passages(request: Request, desk: Desk) -> list[Hit]:
    return [hit for file in request.files or [None] for hit in passages_about(request, desk, file)]


def _kind_wanted(request: Request) -> str | None:
    """The first cue after the last asking word decides: `how many ... rate` wants a number."""
    for text in (*re.split(r"(?i)(?=\bwhat\b|\bhow\b)", request.prose)[:0:-1], request.prose):
        found = [(match.start(), kind) for kind, cue in cues.WANTS.items() if (match := cue.search(text))]
        if found:
            return min(found)[1]
    return None


def _sentences(hit: Hit) -> Iterator[Sentence]:
    """A row of a Markdown table gives one for each cell, with the row's name and the column's."""
    header: list[str] = []
    for line in _SENTENCE_END.split(hit.text):
        cells = [cell.strip() for cell in line.strip(" |\r").split("|")]
        if len(cells) < 2:
            header = []
        if len(cells) == len(header):
            for name, cell in zip(header[1:], cells[1:], strict=True):
                yield Sentence(f"{header[0]} {cells[0]} {name}: {cell}", hit)
        elif line.strip():
            header = cells if len(cells) > 1 else []
            yield Sentence(" ".join(line.split()), hit)


def _weights(subject: list[str], sentences: Sequence[Sentence]) -> dict[str, float]:
    """A word that many sentences share tells them apart less. The weights add up to 1."""
    held = [set(stems(sentence.text)) for sentence in sentences]
    rarity = {stem: max(1, sum(among(stem, known) for known in held)) ** -0.3 for stem in subject}
    return {stem: weight / sum(rarity.values()) for stem, weight in rarity.items()}


def _support(sentence: Sentence, weights: dict[str, float]) -> float:
    own, around = set(stems(sentence.text)), set(stems(f"{sentence.hit.file} {sentence.hit.text}"))
    inside = sum(weight for stem, weight in weights.items() if among(stem, own))
    nearby = sum(weight for stem, weight in weights.items() if among(stem, around))
    return inside + NEARBY * (nearby - inside) if inside else 0


def _candidates(sentence: str, request: Request, kind: str | None) -> list[Value]:
    """What the question does not say itself. With no kind wanted, the sentence is the last resort."""
    found = names(sentence) if kind == "name" else values(sentence)
    found = [value for value in found if value.start or not re.match(r"\d+[.)、] ?\D", sentence)]
    if kind is None:
        if label := _LABELLED.match(sentence):
            found.append(Value("label", label[1], *label.span(1)))
        found.append(Value("sentence", sentence.strip("#*- "), len(sentence), len(sentence)))
    found = [value for value in found if not whole(value.text).search(request.text)]
    return [value for value in found if value.kind in _FIT[kind] or kind is None]


def _closeness(value: Value, sentence: Sentence, request: Request, weights: dict[str, float]) -> float:
    """Higher when the question's words stand next to the value, and most when its unit follows it."""
    before, after = topic(sentence.text[: value.start])[::-1], topic(sentence.text[value.end :])
    pull = sum(_pull(stem, before, after) * weight for stem, weight in weights.items())
    marker = BLANK.search(request.text) or cues.COUNT.search(request.prose)
    unit = topic(request.text[marker.end() :]) if marker else []
    return 0.5 * pull + 0.25 * bool(unit and after and akin(unit[0].stem, after[0].stem))


def _pull(stem: str, before: list[Word], after: list[Word]) -> float:
    """A value more often follows its subject than leads it."""
    distances = [index + 1.0 for index, word in enumerate(before) if akin(stem, word.stem)]
    distances += [index + 1.5 for index, word in enumerate(after) if akin(stem, word.stem)]
    return 1 / min(distances) if distances else 0
