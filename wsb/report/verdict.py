"""The verdict on these workspaces, in words that say what to do next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from wsb.report import figures
from wsb.report.figures import plural
from wsb.report.ranked_apart import ranked_apart
from wsb.report.remedies import compare_command, how_to_judge
from wsb.report.tables import ORIGINS, in_a_sentence
from wsb.scoring.folder_verdict import FolderVerdict
from wsb.scoring.sample_size import MOST_QUESTIONS, groups_needed
from wsb.scoring.statistics import ALPHA, TIE, Interval
from wsb.scoring.summary import Summary


@dataclass(frozen=True)
class VerdictText:
    title: str
    findings: Sequence[str]
    details: Sequence[str]


def verdict_text(
    name: str,
    against: Mapping[str, FolderVerdict],
    summaries: Sequence[Summary],
    pairs: int = 1,
    everything: Sequence[Summary] = (),
) -> VerdictText:
    """Word a run's verdicts against its rivals, by name. They allow for `pairs` comparisons.

    `summaries` are the run's and then its rivals'. `everything` is all that is shown, these included.
    """
    first, basis = summaries[0], next(iter(against.values()))
    title = "Verdict on this workspace" if first.workspaces == 1 else "Verdict on these workspaces"
    if any(each.superseded for each in summaries):
        title += ", by superseded gold"
    if basis.withheld == "sealed_gold":
        why = "The gold names each question's files, and cannot be unsealed."
        return VerdictText(title, [f"Withheld. {why} Put the seal's key back, or set WSB_SEAL_KEY_FILE."], [])
    findings = list(_findings(name, against, in_a_sentence(first.ranked_by), pairs))
    for (rival, verdict), summary in zip(against.items(), summaries[1:], strict=True):
        if verdict.verdict == "unclear" and verdict.p < ALPHA and not verdict.withheld:
            findings.append(
                f"Taken alone, the gap to {rival} is clear (p {figures.p_value(verdict.p)}), but among "
                f"{pairs} pairs of runs one can look clear by luck. If you set out to test this pair: "
                f"`{compare_command(first, summary, everything)}`"
            )
    if any(each.unjudged and each.verdict == "unclear" for each in against.values()):
        findings.append(how_to_judge(summaries, everything))
    findings += ranked_apart(summaries, everything)
    return VerdictText(title, findings, [*_by_origin(name, against), _basis(basis, pairs)])


def known_interval(verdict: FolderVerdict) -> Interval | None:
    """Give the interval, unless the files are too few to rule anything out."""
    return None if (verdict.low, verdict.high) == (-1, 1) else Interval(low=verdict.low, high=verdict.high)


def _findings(name: str, against: Mapping[str, FolderVerdict], figure: str, pairs: int) -> Iterator[str]:
    def with_gaps(rivals: Sequence[str]) -> str:
        gaps = [figures.points(against[rival].mean) for rival in rivals]
        gaps[0] += f" points of {figure}"
        if pairs == 1 and (interval := known_interval(against[rivals[0]])):
            gaps[0] += f", 95% interval {figures.signed_span(interval)}"
        return figures.listed([f"{rival} ({gap})" for rival, gap in zip(rivals, gaps, strict=True)])

    for word in ("better", "worse"):
        if clear := [rival for rival, each in against.items() if each.verdict == word]:
            yield f"{name} is {word} than {with_gaps(clear)}."
    unclear: dict[str, list[str]] = {}
    for rival, each in against.items():
        if each.withheld:
            answers = plural(each.unjudged, "unjudged answer")
            yield f"Withheld between {name} and {rival}: {answers} could change it."
        elif each.verdict == "unclear":
            unclear.setdefault(_what_would_settle(each, ALPHA / pairs), []).append(rival)
    for advice, rivals in unclear.items():
        yield f"Unclear whether {name} differs from {with_gaps(rivals)}. {advice}".strip()


def _what_would_settle(verdict: FolderVerdict, alpha: float) -> str:
    needed = groups_needed(alpha)
    advice = "" if verdict.unjudged else _more_questions(verdict, needed)  # the gap is not known yet
    if verdict.groups < needed:
        return f"A verdict takes questions on at least {needed} separate files. {advice}"
    return advice


def _more_questions(verdict: FolderVerdict, files_needed: int) -> str:
    if abs(verdict.mean) <= TIE:
        return "They are level, and more questions are unlikely to part them: choose by cost."
    if verdict.more_questions is None:
        return f"Even {MOST_QUESTIONS:,} more questions would not settle so small a gap: choose by cost."
    files, left = verdict.more_files or 0, verdict.files_left
    if files <= left:
        where = f", on {plural(files, 'more file')}," if files else ""
        return f"If the gap is real, about {verdict.more_questions:,} more questions{where} would settle it."
    few = f"Only {plural(left, 'file is', 'files are')}" if left else "No file is"
    outlook = "are unlikely to" if verdict.groups + left >= files_needed else "cannot"
    return (
        f"{few} left to ask about, and it would take about {files:,} more, so more questions "
        f"{outlook} settle it: choose by cost, or try a larger folder."
    )


def _by_origin(name: str, against: Mapping[str, FolderVerdict]) -> Iterator[str]:
    words = {"better": f"{name} is better than", "worse": f"{name} is worse than"}
    for origin, label in ORIGINS.items():
        parts = {rival: part for rival, each in against.items() if (part := getattr(each, origin))}
        rivals: dict[str, list[str]] = {}
        for rival, part in parts.items():
            outcome = "withheld against" if part.withheld else words.get(part.verdict, "unclear against")
            rivals.setdefault(outcome, []).append(f"{rival} ({figures.points(part.mean)})")
        if parts:
            outcomes = "; ".join(f"{outcome} {figures.listed(own)}" for outcome, own in rivals.items())
            yield f"{label} questions alone ({next(iter(parts.values())).questions:,}): {outcomes}."


def _basis(verdict: FolderVerdict, pairs: int) -> str:
    facts = plural(verdict.questions, "question")
    if verdict.files:
        facts += f" on {plural(verdict.files, 'file')}"
    if verdict.groups not in (verdict.questions, verdict.files):
        facts += f", which count as {plural(verdict.groups, 'independent group')}"
    allowance = f", and allows for {pairs} comparisons" if pairs > 1 else ""
    sentence = f"This rests on {facts}{allowance}."
    if verdict.without_files > 1:
        sentence += (
            f" {verdict.without_files:,} name no source, so nothing shows which of them share a file. "
            "Give each its sources for a surer verdict."
        )
    return sentence
