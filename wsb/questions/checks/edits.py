"""Find gold that an earlier version of a file bore out, and that the file no longer does."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from wsb.datasets.answer_types import infer_gold
from wsb.protocol.questions import Inferred
from wsb.questions.checks.case import AuditCase, AuditFlag
from wsb.questions.checks.workings import workings
from wsb.questions.generated.columns import SourceTable
from wsb.questions.spans import contains_span, fold_text
from wsb.readers.records import Document
from wsb.scoring.written.match import Matcher
from wsb.scoring.written.search import states
from wsb.util.text import some_of

_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+(?=[^\sa-z\d])|\n\s*(?=[\n|*#•-]|[A-Z])| \| ?\n")
_CALCULATES = re.compile(
    r"(?i)\b(?:how many|number of|total|sum|average|mean|difference|ratio|share|"
    r"percent\w*|combined|change|more|less)\b"
)


class Edit(NamedTuple):
    before: Document
    now: Document


class _Finding(NamedTuple):
    """What an edit did to gold that the file bore out."""

    is_stale: bool
    reason: str = ""


def stale_gold(case: AuditCase, edits: Sequence[Edit]) -> Iterator[AuditFlag]:
    """Check gold against the edits of its files since it was sealed."""
    readable = [edit for edit in edits if edit.now.is_whole or edit.now.tables]
    reading = _reading(case)
    findings = [_in_tables(case, reading, edit) or _in_text(case, reading, edit) for edit in readable]
    if stale := next((each for each in findings if each and each.is_stale), None):
        yield AuditFlag("wrong", f"Stale: {stale.reason}")
    elif edits and case.gold.files and not any(findings):
        changed = some_of(dict.fromkeys(edit.now.path for edit in edits))
        yield AuditFlag("unchecked", f"{changed} changed after this gold was written. Check it yourself.")


def unstated_gold(case: AuditCase) -> Iterator[AuditFlag]:
    """Name a plain fact that its documents do not state. This needs no earlier version of them."""
    documents = [case.raw.documents[path] for path in case.gold.files]
    if not case.gold.inferred or not documents or _CALCULATES.search(case.question.text):
        return
    if any(document.grids or not document.is_whole for document in documents):
        return
    reading = _reading(case)
    for item in reading.written:
        if case.raw.has(item) or any(contains_span(case.raw.text(path), item) for path in case.gold.files):
            continue
        if not any(any(_stating(item, _sentences(each), reading)) for each in documents):
            files = some_of(case.gold.files)
            yield AuditFlag(
                "unchecked",
                f"The gold {item!r} was not found in {files}. It may be stale, or in other words.",
            )


def _reading(case: AuditCase) -> Inferred:
    """Give what a file would have to state. No file states a "yes", or a long answer in the same words."""
    gold = case.gold
    if gold.answer_type in ("boolean", "freeform", "abstain") or gold.answer in (None, "", []):
        return Inferred(written=())
    inferred = gold.inferred or infer_gold(case.question.text, gold.answer)[2]
    return inferred.but(written=tuple(part.strip() for item in inferred.written for part in item.split(";")))


def _in_tables(case: AuditCase, reading: Inferred, edit: Edit) -> _Finding | None:
    if not reading.written:
        return None
    matcher = Matcher(reading.asked, reading.unit, tolerance=Decimal(0))

    def is_gold(result: Any) -> bool:
        items = result if isinstance(result, list) else [result]
        return (
            isinstance(result, list) == (len(reading.written) > 1)
            and len(items) == len(reading.written)
            and all(any(_is_cell(matcher, gold, item) for item in items) for gold in reading.written)
        )

    results = []
    for table in edit.before.tables:
        found = workings(case.question.text, SourceTable(edit.before, table, ""), is_gold)
        alike = [each for each in edit.now.tables if each.sheet == table.sheet] or edit.now.tables
        alike = [each for each in alike if each.title == table.title] or alike
        now = [SourceTable(edit.now, each, "") for each in alike]
        results += [working.result(each) for working in found for each in now] if now else [None] * len(found)
    if not results:
        return None
    results = [result for result in results if result is not None]
    if any(map(is_gold, results)):
        return _Finding(is_stale=False)
    now_gives = f"now gives {_shown(results[0])}" if results else "no longer does"
    return _Finding(
        True,
        f"{edit.now.path} gave the gold ({some_of(reading.written)}) before it was edited, and {now_gives}.",
    )


def _is_cell(matcher: Matcher, gold: str, cell: Any) -> bool:
    """A workbook stores 7.5% as 0.075."""
    is_fraction = "%" in gold and isinstance(cell, float)
    return matcher.matches(gold, _shown(cell)) or (is_fraction and matcher.matches(gold, _shown(100 * cell)))


def _shown(result: Any) -> str:
    if isinstance(result, list):
        return some_of(result) or "nothing"
    return f"{round(result, 6):.15g}" if isinstance(result, float) else str(result)


def _in_text(case: AuditCase, reading: Inferred, edit: Edit) -> _Finding | None:
    """Follow the sentence that stated the gold. Where several did, it is the one most like the question."""
    asked = _words(case.question.text)
    if not reading.written or not edit.now.is_whole:
        return None
    before, now = _sentences(edit.before), _sentences(edit.now)
    removed, added = sorted(set(before) - set(now)), sorted(set(now) - set(before))
    if edit.before.grids or not case.gold.files:  # elsewhere, the gold may stand by chance
        before = [sentence for sentence in before if asked & _words(sentence)]
    before.sort(key=lambda sentence: -len(asked & _words(sentence)))
    sources = {item: next(_stating(item, before, reading), None) for item in reading.written}
    for item, source in sources.items():
        if source is None or source not in removed:
            continue
        successor = _most_like(source, added)
        lost, gained = (list(_stating(item, each, reading)) for each in (removed, added))
        if len(gained) < len(lost) and successor not in gained:
            says = f" It now says: {successor[:200]!r}" if successor else ""
            return _Finding(True, f"{edit.now.path} said {source[:200]!r} before it was edited.{says}")
    return _Finding(is_stale=False) if any(sources.values()) else None


def _sentences(document: Document) -> list[str]:
    texts = dict.fromkeys(text for passage in document.passages for text in (passage.heading, passage.text))
    return [" ".join(part.split()) for text in texts for part in _SENTENCE_END.split(text) if part.strip()]


def _stating(item: str, sentences: Sequence[str], reading: Inferred) -> Iterator[str]:
    return (sentence for sentence in sentences if states(sentence, item, reading))


def _words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W_]{4,}", fold_text(text))} - {
        "what",
        "which",
        "that",
        "does",
    }


def _most_like(sentence: str, others: Sequence[str]) -> str:
    from rapidfuzz import fuzz, process

    found = process.extractOne(sentence, others, scorer=fuzz.ratio, score_cutoff=50)
    return found[0] if found else ""
