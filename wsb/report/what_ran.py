"""Lines on the models behind results: who replied, what was replayed, and where prices came from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from wsb.protocol.results import BuilderWork
from wsb.report.figures import listed, plural
from wsb.report.prices import price_notes
from wsb.report.tables import names
from wsb.scoring.models_used import ModelUse
from wsb.scoring.summary import Summary
from wsb.util.text import some_of

Uses = Sequence[tuple[str, Mapping[str, ModelUse]]]  # each under a run's name, or none
ROLES: dict[str, str] = {"worker": "Worker", "builder": "Builder", "judge": "judge"}
MODELS_NAMED = 8


def uses_of(summaries: Sequence[Summary]) -> Uses:
    return list(zip(names(summaries), (summary.models for summary in summaries), strict=True))


def what_ran(summaries: Sequence[Summary]) -> list[str]:
    """Every report prints these beside its costs."""
    prices = (price for summary in summaries for price in summary.costs.prices.values())
    return model_lines(uses_of(summaries)) + price_notes(prices)


def work_of(summaries: Sequence[Summary]) -> list[tuple[str, BuilderWork]]:
    return [
        (name, work) for name, each in zip(names(summaries), summaries, strict=True) for work in each.work
    ]


def model_lines(uses: Uses, roles: Mapping[str, str] = ROLES) -> list[str]:
    """Name each model as it was asked for and as its server did, and count the replayed replies.

    One that changed is left to `change_notes`.
    """
    named = [
        (
            f"The {roles.get(role, role)}'s model{{who}}: ",
            _asked_and_reported(roles.get(role, role), use),
            name,
        )
        for name, role, use in _each(uses)
        if not use.changed
    ]
    replayed = [
        ("Replayed from the store{who}, and not paid for again: ", f"{listed(counts)}.", name)
        for name, own in uses
        if (counts := [_replayed(roles.get(role, role), use) for role, use in own.items() if use.replayed])
    ]
    return _merged(named + replayed, len(uses))


def change_notes(uses: Uses, roles: Mapping[str, str] = ROLES) -> list[str]:
    """Warn of each name that stood for more than one model."""
    notes = [
        (
            f"The {roles.get(role, role)}'s model changed in mid-run{{who}}: ",
            _asked_and_reported(roles.get(role, role), use),
            name,
        )
        for name, role, use in _each(uses)
        if use.changed
    ]
    judges = [use for _, role, use in _each(uses) if role == "judge" and len(use.reported) == 1]
    reported = sorted({use.reported[0].name for use in judges})
    lines = _merged(notes, len(uses))
    if len(reported) > 1 and len({use.asked for use in judges}) == 1:
        lines.append(f"The judge's model differs between runs: {listed(reported)}.")
    return lines


def _each(uses: Uses) -> Iterator[tuple[str, str, ModelUse]]:
    return ((name, role, use) for name, own in uses for role, use in own.items())


def _asked_and_reported(role: str, use: ModelUse) -> str:
    nouns = ("answer", "answers") if role.startswith((ROLES["worker"], "stage")) else ("reply", "replies")
    reported = [
        each.name + (f" ({plural(each.count, *nouns)})" if use.changed and each.count else "")
        for each in use.reported
    ]
    return use.asked + (f", which its server named {some_of(reported, MODELS_NAMED)}." if reported else ".")


def _replayed(role: str, use: ModelUse) -> str:
    return f"{plural(use.replayed, 'reply', 'replies')} of the {role}'s"


def _merged(lines: Sequence[tuple[str, str, str]], runs: int) -> list[str]:
    """Write once what several runs share. A line names its runs, unless it fits all."""
    owners = defaultdict(list)
    for start, rest, name in lines:
        owners[start, rest].append(name)
    return [
        start.format(who="" if len(own) == runs else f" ({', '.join(own)})") + rest
        for (start, rest), own in owners.items()
    ]
