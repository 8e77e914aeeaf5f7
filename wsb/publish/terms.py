"""State the terms that the rows of one table share."""

from collections.abc import Iterator, Sequence

from wsb.protocol.builds import BuildBudget
from wsb.protocol.challenges import Entry
from wsb.protocol.model_labels import model_label
from wsb.publish.entries import BoardEntry
from wsb.report import figures, tables
from wsb.util.text import size_text

DIGEST_SHOWN = 12


def heading(entries: Sequence[BoardEntry]) -> str:
    first, model = entries[0], _allowed_model(entries)
    parts = [
        tables.heading([entry.summary for entry in entries]),
        f"build budget: {budget_text(first.budget)}",
        f"Builder's model: {model} or none" if model else "no Builder's model",
    ]
    return " · ".join([f"Challenge: {first.challenge.terms.name}", *parts] if first.challenge else parts)


def budget_text(budget: BuildBudget) -> str:
    """Give the time and the tokens, and any other limit that is not the default."""
    default, minutes = BuildBudget(), budget.seconds / 60
    others = {
        "memory": f"{size_text(budget.memory)} of memory",
        "bytes": f"{size_text(budget.bytes)} of artifacts",
        "files": figures.plural(budget.files, "file"),
        "processes": figures.plural(budget.processes, "process", "processes"),
        "log_bytes": f"{size_text(budget.log_bytes)} of log",
    }
    return ", ".join(
        [
            f"{minutes:,.0f} min" if minutes > 1 and minutes.is_integer() else f"{budget.seconds:,.12g} s",
            figures.plural(budget.tokens, "token"),
            *(text for name, text in others.items() if getattr(budget, name) != getattr(default, name)),
        ]
    )


def particulars(entries: Sequence[BoardEntry]) -> Iterator[str]:
    """Give the terms that are too long for a heading, a sentence each."""
    if challenge := entries[0].challenge:
        yield _challenge_text(challenge)
    if provenance := tables.provenance([entry.summary for entry in entries]):
        yield provenance
    releases = [release for entry in entries for release in entry.releases]
    commits = {
        "workspaces": {release.revision for release in releases},
        "questions": {release.tasks_revision for release in releases},
    }
    for part, found in commits.items():
        if known := sorted(commit[:DIGEST_SHOWN] for commit in found if commit):
            yield f"The {part} are from the Hub's commit {' or '.join(known)}."


def _allowed_model(entries: Sequence[BoardEntry]) -> str | None:
    if used := next(filter(None, (entry.builder_model for entry in entries)), None):
        return used
    terms = entries[0].challenge.terms if entries[0].challenge else None
    return (
        model_label(terms.builder_model, terms.builder_model_options)
        if terms and terms.builder_model
        else None
    )


def _challenge_text(challenge: Entry) -> str:
    terms = challenge.terms
    return (
        f"Terms {challenge.terms_digest[:DIGEST_SHOWN]}: {figures.plural(terms.attempts, 'attempt')} each, "
        f"{'private' if terms.private else 'public'} questions, and a Builder's own server lives for one "
        f"{terms.server_lifetime}, {'with' if terms.live_chat else 'without'} a chat model."
    )
