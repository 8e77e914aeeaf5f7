"""Rank the entries of one table: which attempts count, and which rows cannot be told apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, product

from wsb.publish.entries import BoardEntry
from wsb.report import figures
from wsb.report.standings import rank_order
from wsb.scoring.halves import lower_bound
from wsb.scoring.statistics import ALPHA, Sample
from wsb.util.text import some_of

Place = tuple[int | None, BoardEntry]

SHARED_RANKS = (
    "From the top down, a row shares the rank above it unless a row of that rank beats it in a paired test "
    "at the {alpha:.0%} level over {parts}."
)
TESTED_PARTS = {
    "workspace": "independent workspaces",
    "question": "the questions, which count as independent even where they rest on one file",
}
BEST_ATTEMPT = "An entrant is ranked by its best attempt, so leaving a bundle out cannot raise its score."


def places_of(entries: Sequence[BoardEntry]) -> tuple[Place, ...]:
    """Put the ranked rows first, the best at the top."""
    if entries[0].summary.worker == "offline":
        return tuple(
            (None, entry) for entry in sorted(entries, key=lambda entry: (entry.name, entry.attempt))
        )
    ranked, unranked, entrants = [], [], set()
    for entry in sorted(entries, key=lambda entry: (*rank_order(entry.summary), entry.name, entry.attempt)):
        if entry.summary.headline is None or entry.is_over_attempts:
            unranked.append(entry)
        elif entry.challenge and entry.name in entrants:
            unranked.append(entry._replace(is_set_aside=True))
        else:
            ranked.append(entry)
            entrants.add(entry.name)
    return (*_shared_ranks(ranked), *((None, entry) for entry in unranked))


def _shared_ranks(ordered: Sequence[BoardEntry]) -> Iterator[Place]:
    """No two rows of a rank can be told apart. So if A ≈ B ≈ C but A > C, the ranks are 1, 1 and 3."""
    rank = 1
    sharing: list[BoardEntry] = []
    for _, group in groupby(ordered, key=lambda entry: figures.percent(entry.summary.headline)):
        alike = list(group)
        if any(_beats(above, below) for above, below in product(sharing, alike)):
            rank, sharing = rank + len(sharing), []
        sharing += alike
        yield from ((rank, entry) for entry in alike)


def _beats(above: BoardEntry, below: BoardEntry) -> bool:
    """Without marks that pair, the higher figure decides."""
    first, second = above.paired, below.paired
    if not (first and second and first.sizes == second.sizes):
        return True
    gaps = tuple(a - b for a, b in zip(first.totals, second.totals, strict=True))
    return lower_bound(Sample(gaps, first.sizes), ALPHA).p < ALPHA


def rank_rule(entries: Sequence[BoardEntry]) -> str:
    paired = next(filter(None, (entry.paired for entry in entries)), None)
    rules = [BEST_ATTEMPT] if entries[0].challenge else []
    rules += [SHARED_RANKS.format(alpha=ALPHA, parts=TESTED_PARTS[paired.by])] if paired else []
    return " ".join(rules)


def attempt_notes(entries: Sequence[BoardEntry]) -> list[str]:
    """Point out the gaps and the doubles among each entrant's attempts."""
    attempts: dict[str, Counter[int]] = defaultdict(Counter)
    for entry in entries:
        if entry.challenge:
            attempts[entry.name][entry.attempt] += 1
    notes = []
    for entrant, seen in sorted(attempts.items()):
        if missing := max(seen) - len(seen):
            lacking = f"{missing:,} of the first {max(seen):,} attempts"
            notes.append(f"Missing attempts ({entrant}): this table has no bundle for {lacking}.")
        if doubles := [str(attempt) for attempt, count in sorted(seen.items()) if count > 1]:
            notes.append(
                f"Repeated attempts ({entrant}): several results claim to be attempt {some_of(doubles)}."
            )
    return notes
