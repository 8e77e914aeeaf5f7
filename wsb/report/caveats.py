"""What a reader must know before trusting the figures. Every report prints these."""

from collections.abc import Callable, Sequence

from wsb.report.figures import plural
from wsb.report.tables import names
from wsb.scoring.statistics import MIN_GROUPS_FOR_VERDICT
from wsb.scoring.summary import Summary

MAX_PROBLEMS_SHOWN = 3

_CONDITIONS: tuple[tuple[Callable[[Summary], object], str], ...] = (
    (lambda each: not each.isolated, "Not isolated{who}: the Builder ran outside a sandbox."),
    (lambda each: each.post_release, "Built after release{who}: the questions were already out."),
    (
        lambda each: each.worker == "offline",
        "The offline Worker is a smoke test with no model. Its scores do not predict a model's.",
    ),
    (
        lambda each: each.costs.worker_usage.estimated or each.costs.build_usage.estimated,
        "Tokens marked ~ are estimates{who}, not a server's counts.",
    ),
    (
        lambda each: each.flags.get("unjudged"),
        "Freeform answers are unjudged{who}: scored by shared words. Use --judge MODEL.",
    ),
    (
        lambda each: each.unvalidated,
        "Some queries have no validator{who}: they were matched as text, so this is not DAB's Pass@1.",
    ),
    (
        lambda each: each.flags.get("generated"),
        "Generated questions{who}: they share readers with the built-in Builders, which may favour those.",
    ),
    (
        lambda each: each.flags.get("prompt_cut"),
        "The model server seems to have cut some prompts{who}. Raise its context length.",
    ),
)


def caveats(summaries: Sequence[Summary]) -> list[str]:
    """List the caveats of comparable results, most serious first. Each names its runs, unless it fits all."""
    named = list(zip(names(summaries), summaries, strict=True))
    notes = [_incomplete(name, summary) for name, summary in named if not summary.complete]
    notes += [
        f"Failed builds ({name}): {summary.failed_builds} of {summary.units}. Their questions score 0, "
        "and are left out of differences in tokens."
        for name, summary in named
        if summary.failed_builds
    ]
    for holds, note in _CONDITIONS:
        if affected := [name for name, summary in named if holds(summary)]:
            notes.append(note.format(who="" if len(affected) == len(named) else f" ({', '.join(affected)})"))
    notes += budget_notes(summaries)
    groups = max((summary.groups for summary in summaries if summary.complete), default=0)
    if groups == 1:
        notes.append("No intervals for scores: they need two or more workspaces that share no file.")
    elif 1 < groups < MIN_GROUPS_FOR_VERDICT:
        notes.append(f"Only {groups} independent workspaces: too few to tell Builders apart.")
    return notes


def budget_notes(summaries: Sequence[Summary]) -> list[str]:
    """Say which questions efficiency leaves out, if any."""
    notes = (
        f"Efficiency is over the {each.budgeted:,} of {each.questions:,} questions that have a token budget. "
        "Tokens/question covers all."
        if each.budgeted
        else "No question has a token budget, so utility ignores tokens. Compare Tokens/question."
        for each in summaries
        if each.complete and each.budgeted < each.questions
    )
    return list(dict.fromkeys(notes))


def _incomplete(name: str, summary: Summary) -> str:
    expected = plural(summary.questions * summary.trials, "answer")
    problems = list(dict.fromkeys(summary.problems))
    shown = problems[:MAX_PROBLEMS_SHOWN]
    if len(problems) > len(shown):
        shown.append(f"And {len(problems) - len(shown)} more.")
    return " ".join([f"Incomplete ({name}): {summary.scored:,} of {expected} scored, so no means.", *shown])
