"""Fill a blank by lining its sentence up with the text of a file."""

import re
from collections.abc import Iterator

from wsb.worker.offline.desk import Desk, Hit
from wsb.worker.offline.finding import Finding
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.request import BLANK, Request
from wsb.worker.offline.language.values import values
from wsb.worker.offline.language.words import shared_length

MAX_GAP = 60  # letters and digits in a blank
ANCHOR = 4  # of them that must match on each side
SURE = 0.85  # of the sentence that must match to stop looking
ENOUGH = 0.5

_DRESSING = " \t\r\n*|`\"'“”"


def fill_blank(request: Request, desk: Desk) -> Finding | None:
    before, after = _sides(request)
    if not _letters(before + after):
        return None
    best = Finding(None, (), "", support=0)
    for hit in _places(before, after, request.files[0] if request.files else None, desk):
        for share, filling in _fillings(before, after, hit.text):
            if filling and share > best.support:
                best = Finding(filling, [hit.file], "Lined the sentence up with the file's text.", share)
        if best.support >= SURE:
            break
    return best if best.support >= ENOUGH else None


def _sides(request: Request) -> tuple[str, str]:
    """The text on each side of the blank, also of one that is only described: `what follows "..."`."""
    if request.statement:
        before, after, *_ = BLANK.split(request.statement)
        return before, after
    phrases = [text for text in request.quoted if len(text.split()) > 1]
    if len(phrases) == 2 and request.says(cues.BETWEEN) and not request.says(cues.DIFFERENCE, cues.RATIO):
        return phrases[0], phrases[1]
    if len(phrases) == 1 and request.says(cues.FOLLOWING, cues.PRECEDING) and "file" not in request.asked:
        return (phrases[0], "") if request.says(cues.FOLLOWING) else ("", phrases[0])
    return "", ""


def _places(before: str, after: str, file: str | None, desk: Desk) -> Iterator[Hit]:
    """Cheapest first. Files are laid out differently from their quotations, so phrases get shorter."""
    phrases = [before[-40:], after[:40]]
    pieces = re.split(r"[^\w .,%-]+|\s\s+", f"{before[-60:]}|{after[:60]}")
    for group in (phrases, pieces):
        for phrase in sorted((phrase.strip(_DRESSING) for phrase in group), key=len, reverse=True)[:3]:
            if len(phrase.encode()) >= ANCHOR:
                yield from desk.find(phrase, file, k=3)
    yield from desk.search(f"{before} {after}", file)
    if file and not desk.has("search"):
        yield from desk.read(file).parts


def _fillings(before: str, after: str, text: str) -> Iterator[tuple[float, str]]:
    """Each way to line up, with the share matched. Only letters and digits are compared."""
    places = [index for index, character in enumerate(text) if character.isalnum()]
    letters, left, right = _letters(text), _letters(before), _letters(after)
    for start, end in _gaps(letters, left, right):
        matched = shared_length(letters[:start][::-1], left[::-1])
        matched += shared_length(letters[end:], right)
        first = places[start - 1] + 1 if left else 0
        last = places[end] if right else len(text)
        gap = text[first:last]
        if not left or not right:
            gap = _open_ended(gap, at_start=bool(left))
        yield matched / len(left + right), _trimmed(gap, before, after)


def _gaps(letters: str, left: str, right: str) -> Iterator[tuple[int, int]]:
    starts = [index + len(left[-ANCHOR:]) for index in _occurrences(left[-ANCHOR:], letters)]
    ends = _occurrences(right[:ANCHOR], letters)
    if left and right:
        yield from ((start, end) for start in starts for end in ends if 0 < end - start <= MAX_GAP)
    else:
        yield from ((place, place) for place in starts + ends)


def _occurrences(part: str, letters: str) -> list[int]:
    return [match.start() for match in re.finditer(f"(?={part})", letters)] if part else []


def _letters(text: str) -> str:
    return "".join(character.lower()[0] for character in text if character.isalnum())


def _open_ended(text: str, *, at_start: bool) -> str:
    """With words on one side only, the blank is the value next to them, or else the rest of the clause."""
    for value in values(text):
        between = text[: value.start] if at_start else text[value.end :]
        if not _letters(between):
            return value.text
    clauses = [clause for clause in re.split(r"[\n|;。]|[.,](?:\s|$)", text) if _letters(clause)] or [""]
    return clauses[0 if at_start else -1]


def _trimmed(gap: str, before: str, after: str) -> str:
    """Without the punctuation that the question already shows round the blank."""
    for mark in re.split(r"[^\W_]", before)[-1]:
        gap = gap.lstrip().removeprefix(mark)
    for mark in reversed(re.split(r"[^\W_]", after)[0]):
        gap = gap.rstrip().removesuffix(mark)
    return re.sub(r"^\[(.*)\]$", r"\1", " ".join(gap.strip(_DRESSING + ":：,;").split()))
