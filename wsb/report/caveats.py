"""What a reader must know before trusting the figures. Every report prints these."""

from collections.abc import Callable, Sequence

from wsb.protocol.ledger import ASKED_AGAIN
from wsb.protocol.outside import WORKER_NOT_ISOLATED
from wsb.protocol.retrieval import DEPTH, NO_SEARCH
from wsb.protocol.servers import OWN_TOOLS_FAILED
from wsb.report.figures import plural
from wsb.report.ranked_apart import ranked_apart
from wsb.report.remedies import how_to_catch_up, how_to_judge
from wsb.report.tables import lacks_search, names
from wsb.report.unread import notes_by_cause
from wsb.report.what_ran import change_notes, uses_of
from wsb.scoring.failures import FailureKind
from wsb.scoring.statistics import MIN_GROUPS_FOR_VERDICT
from wsb.scoring.summary import Summary
from wsb.util.text import some_of

MAX_PROBLEMS_SHOWN = 3

_FAILURES: dict[FailureKind, str] = {
    "failed_build": "Not frozen",
    "unusable_artifacts": "Unusable artifacts",
    "broken_server": "Broken server",
}
_Condition = tuple[Callable[[Summary], object], str]
_OUT_OF_DATE: Sequence[_Condition] = (
    (
        lambda each: each.superseded,
        "Superseded gold{who}: the questions or their answers have changed since this was scored.",
    ),
    (
        lambda each: each.files_changed,
        "Earlier files{who}: the folder has been imported again with changes since this was built.",
    ),
    (
        lambda each: each.unserved_revision and not _only_questions_changed(each),
        "Earlier revision{who}: this Worker has not been given the latest build.",
    ),
    (
        lambda each: each.unserved_revision and _only_questions_changed(each),
        "Earlier questions{who}: the files are the same, but this Worker has not had the current questions.",
    ),
)
_CONDITIONS: Sequence[_Condition] = (
    (lambda each: not each.builder_isolated, "Not isolated{who}: the Builder ran outside a sandbox."),
    (
        lambda each: each.flags.get(WORKER_NOT_ISOLATED),
        "Not isolated{who}: the Worker ran outside a sandbox, so it could have read anything.",
    ),
    (lambda each: each.post_release, "Built after release{who}: the questions were already out."),
    (
        lambda each: each.flags.get(ASKED_AGAIN),
        "Asked again{who}: `wsb retry` replaced some answers. The ledger records which.",
    ),
    (
        lambda each: each.worker_attempts > 1,
        "Asked again{who}: the same Worker also answered through another endpoint or name, "
        "so this may be the best of several attempts. The ledger records them.",
    ),
    (
        lambda each: each.has_low_support,
        "Low support{who}: the cited files bear out little of the text shown for them. It may be made up, "
        "or translated. Read the traces.",
    ),
    (
        lambda each: each.incremental,
        "Updated{who}: the surface was brought up to date by `wsb update`. Build costs are its cold build's.",
    ),
    (
        lambda each: each.server_lifetime == "unit",
        "Own tools{who}: one server lived for each unit, so it could learn from one question for the next.",
    ),
    (
        lambda each: each.server_lifetime == "question",
        "Own tools{who}: the server was started afresh for each question.",
    ),
    (lambda each: each.server_chat, "The server was allowed a chat model{who}, whose tokens are counted."),
    (lacks_search, "No search tool{who}, so no retrieval figures and no rank."),
    (
        lambda each: each.retrieval and each.flags.get(NO_SEARCH),
        "Some units have no search tool{who}. Their questions score 0.",
    ),
    (
        lambda each: each.flags.get(OWN_TOOLS_FAILED) and not each.is_retrieval,
        "On some questions own tools gave nothing but errors{who}. `wsb check` tries them.",
    ),
    (
        lambda each: each.worker == "offline",
        "The offline Worker is a smoke test with no model. Its scores do not predict a model's.",
    ),
    (
        lambda each: each.is_outside,
        "Outside Worker{who}: it is not wsb's own, so these scores compare only with others that it gave.",
    ),
    (
        lambda each: each.is_outside and not each.model,
        "The Worker has no model{who}: its tokens are the size of all that it read and wrote.",
    ),
    (
        lambda each: each.costs.worker_usage.estimated or each.costs.build_usage.estimated,
        "Tokens marked ~ are estimates{who}, not a server's counts.",
    ),
    (
        lambda each: each.flags.get("unjudged"),
        "Freeform answers are unjudged{who}: scored by shared words, which fail most right answers. {judge}",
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
    (
        lambda each: each.flags.get("overflow"),
        "The model server refused some conversations as too long{who}, and they score 0.",
    ),
    (
        lambda each: each.flags.get("filtered"),
        "The provider's content filter stopped some answers{who}, and they score 0.",
    ),
)


def caveats(summaries: Sequence[Summary], everything: Sequence[Summary] = ()) -> list[str]:
    """List the caveats of comparable results, most serious first. Each names its runs, unless it fits all.

    `everything` is all that is shown, these results included.
    """
    named = list(zip(names(summaries), summaries, strict=True))
    notes = [_incomplete(name, summary) for name, summary in named if not summary.complete]
    notes += [note for name, summary in named for note in failure_notes(name, summary)]
    notes += change_notes(uses_of(summaries))
    notes += _notes_on(_OUT_OF_DATE, summaries) + how_to_catch_up(summaries)
    if sum(each.headline is not None for each in summaries) == 1:  # with more, their verdict says it
        elsewhere = [each for each in everything if each.headline is not None]
        notes += ranked_apart(summaries, elsewhere)
    notes += _notes_on(_CONDITIONS, summaries, judge=how_to_judge(summaries, everything))
    notes += unread_notes(summaries)
    notes += coverage_notes(summaries)
    groups = max((summary.groups for summary in summaries if summary.complete), default=0)
    if groups == 1:
        notes.append("One independent workspace: these figures do not say how Builders do on others.")
    elif 1 < groups < MIN_GROUPS_FOR_VERDICT:
        notes.append(f"Only {groups} independent workspaces: too few to say how Builders do on others.")
    return notes


def _only_questions_changed(summary: Summary) -> bool:
    return summary.superseded and not summary.files_changed


def _notes_on(conditions: Sequence[_Condition], summaries: Sequence[Summary], **fields: str) -> list[str]:
    notes, named = [], list(zip(names(summaries), summaries, strict=True))
    for holds, note in conditions:
        if affected := [name for name, summary in named if holds(summary)]:
            who = "" if len(affected) == len(named) else f" ({', '.join(affected)})"
            notes.append(note.format(who=who, **fields))
    return notes


def failure_notes(name: str, summary: Summary) -> list[str]:
    """Count what failed, and give the first few reasons with their units."""
    notes = []
    if summary.failed_builds:
        notes.append(
            f"Failed builds ({name}): {summary.failed_builds} of {summary.units}. Their questions score 0, "
            "and are left out of differences in tokens."
        )
    if summary.broken_answers:
        lost = f"{summary.broken_answers:,} of {plural(summary.scored, 'question')}"
        notes.append(f"The server broke ({name}) on {lost}, which score 0.")
    if summary.worker_always_failed:
        notes.append(
            f"No answers ({name}): the Worker failed every time, so these scores say nothing of the Builder. "
            "`wsb check` with the same Worker shows its log."
        )
    for reason, count in list(summary.worker_failures.items())[:MAX_PROBLEMS_SHOWN]:
        lost = f"{count:,} of {plural(summary.scored, 'question')}"
        notes.append(f"The Worker failed ({name}) on {lost}, which score 0. {reason}".strip())
    units: dict[tuple[FailureKind, str], list[str]] = {}
    for failure in summary.failures:
        units.setdefault((failure.kind, failure.reason), []).append(failure.unit)
    for (kind, reason), own in list(units.items())[:MAX_PROBLEMS_SHOWN]:
        notes.append(f"{_FAILURES[kind]} ({name}) on {some_of(own, MAX_PROBLEMS_SHOWN)}. {reason}".strip())
    return notes


def unread_notes(summaries: Sequence[Summary]) -> list[str]:
    """Name the files that Builders could not read."""
    named = zip(names(summaries), summaries, strict=True)
    found = [(name, each) for name, summary in named for each in summary.unread]
    return notes_by_cause(found, name_units=any(summary.units > 1 for summary in summaries))


def coverage_notes(summaries: Sequence[Summary]) -> list[str]:
    """Say which questions a figure leaves out."""
    return _retrieval_notes(summaries) if summaries[0].is_retrieval else _budget_notes(summaries)


def _retrieval_notes(summaries: Sequence[Summary]) -> list[str]:
    total, found = next(((e.questions, e.retrieval) for e in summaries if e.retrieval), (0, None))
    if not found:
        return []
    return [
        f"MRR and hits count the first {DEPTH} sources, on the {found.questions:,} of {total:,} questions "
        f"that are answerable and have gold files; {found.questions_by_page:,} are scored by page."
        if found.questions
        else "No MRR or hits: no answerable question has gold files. Give each its sources.",
        f"Answer shown is over the {found.answer_questions:,} of {total:,} whose gold can be looked for in a "
        "text. More tokens shown make it easier."
        if found.answer_questions
        else "No answer shown: no gold can be looked for in a text, as a number, a name or a list can.",
    ]


def _budget_notes(summaries: Sequence[Summary]) -> list[str]:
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
