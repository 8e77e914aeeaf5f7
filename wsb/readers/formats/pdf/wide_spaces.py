"""Mend the phrases that a wide space parted: after a sentence, in a justified line, or in a leader."""

from collections import defaultdict
from itertools import pairwise

from wsb.readers.formats.pdf.phrases import Phrase

_WIDEST_STRETCHED = 3.0
_WIDEST_AFTER_A_STOP = 1.2
_STOPS = ".?!:;,"


def mended(phrases: list[Phrase]) -> list[Phrase]:
    runs = [phrases[:1]]
    for before, phrase in pairwise(phrases):
        if 0 < _gap(before, phrase) < _WIDEST_STRETCHED and abs(phrase.bottom - before.bottom) < 2:
            runs[-1].append(phrase)
        else:
            runs.append([phrase])
    if len(runs) == len(phrases):
        return phrases
    lines_by_end: dict[int, list[Phrase]] = defaultdict(list)
    for first, *rest in runs:
        if not rest and first.is_wordy:
            lines_by_end[round(first.right)].append(first)
    whole = []
    for run in runs:
        for parts in [run] if len(run) == 1 or _is_justified(run, lines_by_end) else _by_stops(run):
            whole.append(
                parts[0] if len(parts) == 1 else Phrase.of([word for part in parts for word in part.words], 0)
            )
            whole[-1].order = len(whole)
    return whole


def _gap(before: Phrase, after: Phrase) -> float:
    return (after.left - before.right) / before.height


def _is_justified(run: list[Phrase], lines_by_end: dict[int, list[Phrase]]) -> bool:
    """Whether these are words, evenly spaced, that start and end where a line of prose does."""
    if 2 * sum(phrase.text.lstrip("(-“")[:1].isalpha() for phrase in run) <= len(run):
        return False
    gaps = [_gap(before, after) for before, after in pairwise(run) if before.text[-1] not in _STOPS]
    if gaps and max(gaps) - min(gaps) > 0.3:
        return False
    first, end = run[0], round(run[-1].right)
    flush = [line for near in (end - 1, end, end + 1) for line in lines_by_end.get(near, [])[:50]]
    alike = [line for line in flush if abs(line.left - first.left) < 4 * line.height]
    return len(alike) > 2 or any(abs(line.middle - first.middle) < 1.6 * line.height for line in alike)


def _by_stops(run: list[Phrase]) -> list[list[Phrase]]:
    groups = [run[:1]]
    for before, phrase in pairwise(run):
        is_near = _gap(before, phrase) < _WIDEST_AFTER_A_STOP
        ends_sentence = before.text[-1] in ".?!" and before.text[-2:-1].islower() and before.is_wordy
        is_leader = (
            not phrase.text.strip(". ")
            and (is_near or before.text[-1] == ".")
            and len(groups[-1][0].text) > 1
        )
        if is_leader or (ends_sentence and is_near and phrase.text[0].isalpha()):
            groups[-1].append(phrase)
        else:
            groups.append([phrase])
    return groups
