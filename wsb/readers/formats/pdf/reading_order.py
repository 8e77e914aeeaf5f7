"""Cut a page into the parts that are read in turn: columns of prose, and what stands beside them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from wsb.readers.formats.pdf.phrases import Phrase, lines_of, runs_on
from wsb.readers.formats.pdf.tables.cells import is_figure

Lines = list[list[Phrase]]
_MOST_GUTTERS_TRIED = 8
_MOST_CUTS = 6
_SENTENCE_END = re.compile(r"[ a-zß-ÿ][a-zß-ÿ]{2}[.!?](?: |$)")


def regions_of(phrases: list[Phrase], cuts: int = _MOST_CUTS) -> Iterator[Lines]:
    """The lines of each part, in reading order."""
    lines = lines_of(phrases)
    for x in _gutters(lines) if cuts else ():
        stretches = [stretch for stretch in _clear_stretches(lines, x) if _is_two_columns(lines[stretch], x)]
        if not stretches:
            continue
        done = 0
        for stretch in stretches:
            for part in (_phrases(lines[done : stretch.start]), *_sides(lines[stretch], x)):
                yield from regions_of(part, cuts - 1)
            done = stretch.stop
        yield from regions_of(_phrases(lines[done:]), cuts - 1)
        return
    if lines:
        yield lines


def is_under(phrase: Phrase, above: Phrase) -> bool:
    is_next = 0.6 * above.height < phrase.middle - above.middle < 2.2 * above.height
    return is_next and phrase.left < above.right and above.left < phrase.right


def flow(stack: list[Phrase]) -> int:
    """How many of the lines run on into the next."""
    return sum(above.is_wordy and runs_on(above.text, below.text) for above, below in pairwise(stack))


def _gutters(lines: Lines) -> list[float]:
    """Where a column may start or end: beside running text that shares its lines with something else."""
    starts: Counter[int] = Counter()
    ends: dict[int, list[float]] = {}
    for line in lines:
        for before, after in pairwise(line):
            if len(after.text) > 7 and after.is_wordy and before.right - line[0].left > 4 * after.height:
                starts[int(after.left) - 1] += 1
            if abs(after.order - before.order) > 2 and before.is_wordy:
                ends.setdefault(int(before.left / 20), []).append(before.right)
    found = starts + Counter({int(max(rights)) + 2: len(rights) for rights in ends.values()})
    return [x for x, count in found.most_common(_MOST_GUTTERS_TRIED) if count > 1]


def _clear_stretches(lines: Lines, x: float) -> Iterator[slice]:
    """Runs of lines that leave `x` clear, without a page's header or footer at their ends."""
    crossed = [at for at, line in enumerate(lines) if any(phrase.left < x < phrase.right for phrase in line)]
    for above, stop in pairwise([-1, *crossed, len(lines)]):
        start = above + 1
        while start < stop - 1 and above >= 0 and _ends_paragraph(lines[start - 1], lines[start], x):
            start += 1
            above = -1
        if stop - start > 3 and _is_far(lines[start], lines[start + 1]):
            start += 1
        if stop - start > 3 and _is_far(lines[stop - 2], lines[stop - 1]):
            stop -= 1
        if stop - start > 1:
            yield slice(start, stop)


def _ends_paragraph(above: list[Phrase], line: list[Phrase], x: float) -> bool:
    return line[-1].right < x and is_under(line[0], above[0])


def _is_far(above: list[Phrase], below: list[Phrase]) -> bool:
    return below[0].top - max(phrase.bottom for phrase in above) > 1.5 * below[0].height


def _phrases(lines: Lines) -> list[Phrase]:
    return [phrase for line in lines for phrase in line]


def _sides(lines: Lines, x: float) -> tuple[list[Phrase], list[Phrase]]:
    phrases = _phrases(lines)
    return [each for each in phrases if each.left < x], [each for each in phrases if each.left >= x]


def _is_two_columns(lines: Lines, x: float) -> bool:
    """Prose beside prose is, and so is prose that was drawn apart from what is beside it."""
    sides = _sides(lines, x)
    if not all(sides):
        return False
    drawn = [phrase.left < x for phrase in sorted(_phrases(lines), key=lambda phrase: phrase.order)]
    crossings = sum(before != after for before, after in pairwise(drawn))
    left = [near[-1] for line in lines if (near := [phrase for phrase in line if phrase.left < x])]
    right = [near[0] for line in lines if (near := [phrase for phrase in line if phrase.left >= x])]
    is_prose = [_is_prose(side) for side in (left, right)]
    shared = len(left) + len(right) - len(lines)
    if crossings <= 3 + len(lines) // 15:
        are_values = 2 * sum(is_figure(phrase.text) for phrase in right) > len(right) and shared > 0.8 * len(
            right
        )
        is_long = (
            len(lines) > 8
            or all(is_prose)
            or all(map(_is_dense, (left, right)))
            or shared < 0.5 * min(len(left), len(right))
        )
        flows = any(is_prose) or min(flow(left), flow(right)) > 3 or max(flow(left), flow(right)) > 8
        flows = flows or (len(lines) > 3 and all(_is_dense(side) for side in (left, right)))
        return flows and is_long and not are_values
    return crossings >= shared and all(_is_prose(side) or _has_sentences(side) for side in (left, right))


def _has_sentences(side: list[Phrase]) -> bool:
    """Whether sentences end only now and then. A capital says nothing in German, or before a name."""
    ends = sum(bool(_SENTENCE_END.search(phrase.text)) for phrase in side)
    return 0 < 2 * ends <= len(side) and 3 * sum(phrase.is_wordy for phrase in side) >= 2 * len(side)


def _is_dense(side: list[Phrase]) -> bool:
    return 3 * sum(len(phrase.text) > 30 for phrase in side) > 2 * len(side)


def _is_prose(side: list[Phrase]) -> bool:
    return 2 * sum(phrase.is_wordy for phrase in side) > len(side) and flow(side) >= max(
        1, 0.35 * (len(side) - 1)
    )
