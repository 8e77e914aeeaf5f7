"""The sentences and tables of an experiment's report, the same in every format."""

from collections.abc import Iterator

from wsb.experiment.records import Attempt, Experiment, Fate, FullRun, Gain, PairedTest
from wsb.report import figures
from wsb.report.tables import CAUSES, ReportRow, ReportTable
from wsb.report.what_ran import Uses, change_notes, model_lines
from wsb.scoring.models_used import ModelUse
from wsb.scoring.statistics import ALPHA, MIN_GROUPS_FOR_VERDICT, Interval
from wsb.util.text import some_of

NAMES_SHOWN = 5

FAILURE_CLASSES: dict[str, str] = {
    **{str(cause): label for cause, label in CAUSES.items()},
    "gave_up": "Gave up",
    "last_turn": "Hurried by its steps or max-tokens",
    "no_lookup": "Called no tool",
    "tool_error": "A tool call failed",
    "passed_review": "Passed by the reviewer",
    "failed_review": "Never passed review",
}
FATES: dict[Fate, str] = {
    "kept": "kept",
    "discarded": "discarded",
    "stopped": "stopped at the smoke gate",
    "refused": "refused",
}
MEASURES = {"answer": "Answer", "pass_at_1": "Pass@1"}


def heading(experiment: Experiment) -> str:
    questions = figures.plural(experiment.questions, "question")
    return (
        f"{experiment.name} with {experiment.model}: {questions} in "
        f"{figures.plural(len(experiment.units), 'unit')}, {figures.plural(experiment.trials, 'trial')}, "
        f"{figures.plural(len(experiment.held_out_units), 'unit')} held out"
    )


def conclusion(experiment: Experiment) -> str:
    if not experiment.complete:
        return f"Incomplete: {experiment.problem or 'it was stopped.'} The same command resumes it."
    tried = figures.plural(len(experiment.attempts), "hypothesis", "hypotheses")
    if not experiment.kept:
        return f"Kept none of {tried}: the baseline stands."
    kept = f"Kept {len(experiment.kept)} of {tried}."
    if experiment.held_out is None:
        return f"{kept} Nothing was held out, so the gain may be a fit to these questions."
    return f"{kept} On the held-out units: {gain_in_words(experiment.held_out)}"


def gain_in_words(gain: Gain) -> str:
    """Describe a gain, claiming no more than its tests support."""
    change = (
        f"{figures.percent(gain.before)} to {figures.percent(gain.after)}, "
        f"with {figures.plural(len(gain.won), 'question')} won and {len(gain.lost)} lost"
    )
    test, samples = gain.deciding, "workspaces that share no file" if gain.new_builds else "questions"
    if test.verdict == "too_few":
        return (
            f"{change}. Too few to tell: that needs {MIN_GROUPS_FOR_VERDICT} {samples}, not {test.samples}."
        )
    if test.verdict == "unclear":
        return f"{change}, which may be chance."
    if gain.by_workspace.verdict == test.verdict:
        return f"{change}: {test.verdict} across workspaces."
    doubt = "too few workspaces to tell" if gain.by_workspace.verdict == "too_few" else "it is not clear"
    return f"{change}: {test.verdict} on these questions, but {doubt} whether on others."


def too_few_questions(questions: int, holds_out: bool) -> str:
    if questions >= MIN_GROUPS_FOR_VERDICT:
        return ""
    return (
        f"No change can be kept, only measured: it must win {MIN_GROUPS_FOR_VERDICT} questions, and the loop "
        f"has {questions}. Add units{', or lower --hold-out' if holds_out else ''}."
    )


def too_few_misses(experiment: Experiment) -> str:
    baseline = experiment.baseline
    if not (baseline and baseline.missed < MIN_GROUPS_FOR_VERDICT <= experiment.questions):
        return ""
    return (
        f"The baseline misses {figures.plural(baseline.missed, 'question')}, and a change "
        f"must win {MIN_GROUPS_FOR_VERDICT} to be kept. Add units, or harder questions."
    )


def notes(experiment: Experiment) -> Iterator[str]:
    for uses in _model_uses(experiment):
        if changes := change_notes(uses):
            yield f"{changes[0]} A gain may be the model's, and not the workflow's."
        yield from model_lines(uses)
    if experiment.waiting:
        yield f"Not decided yet: {some_of(experiment.waiting, NAMES_SHOWN)}."
    if experiment.groups == 1:
        yield "Too few units to hold any out: that needs two that share no file."
    too_few = too_few_questions(experiment.questions, bool(experiment.held_out_units))
    if problem := too_few or too_few_misses(experiment):
        yield problem
    if (full_runs := sum(attempt.run is not None for attempt in experiment.attempts)) > 1 and experiment.kept:
        yield (
            f"A change with no effect is kept at most {ALPHA / 2:.1%} of the time, and {full_runs} had a "
            "full run. Scores in the loop flatter what was kept; held-out scores do not."
        )
    if experiment.looks > 1:
        yield f"The held-out units have scored {experiment.looks} final workflows, so they count for less."
    if experiment.held_out and experiment.released_before:
        units = some_of(experiment.released_before, NAMES_SHOWN)
        yield f"Held out here, but asked about by earlier work, which may have shaped a hypothesis: {units}."
    if experiment.gold_in_baseline:
        questions = figures.plural(experiment.gold_in_baseline, "question")
        yield f"The baseline's own text contains the gold answer of {questions}."


def _model_uses(experiment: Experiment) -> Iterator[Uses]:
    runs = list(filter(None, [experiment.baseline, *(attempt.run for attempt in experiment.attempts)]))
    yield [("", {"worker": ModelUse.of(experiment.model, (run.replies for run in runs))})]
    for model in dict.fromkeys(model for run in runs for model in run.stage_replies):
        replies = (run.stage_replies[model] for run in runs if model in run.stage_replies)
        yield [("", {"stage": ModelUse.of(model, replies)})]


def attempts_table(experiment: Experiment) -> ReportTable:
    rows = [
        ReportRow(attempt.name, (attempt.fate, *_gain_cells(attempt.gain), f"{attempt.usage.calls:,}"))
        for attempt in experiment.attempts
    ]
    if baseline := experiment.baseline:
        cells = ("", figures.percent(baseline.score), "", "", "", f"{baseline.usage.calls:,}")
        rows.insert(0, ReportRow("baseline", cells))
    columns = ("Fate", MEASURES[experiment.measure], "Gain", "95% interval", "p", "Calls")
    return ReportTable("Hypothesis", columns, tuple(rows))


def held_out_table(experiment: Experiment) -> ReportTable:
    rows: tuple[ReportRow, ...] = ()
    if gain := experiment.held_out:
        scores = figures.percent(gain.before), figures.percent(gain.after)
        tests = {"question": gain.by_question, "workspace": gain.by_workspace}
        rows = tuple(
            ReportRow(f"By {sample} ({test.samples:,})", (*scores, *_test_cells(gain, test)))
            for sample, test in tests.items()
            if sample == "workspace" or not gain.new_builds
        )
    return ReportTable("Held out", ("Baseline", "Final", "Gain", "95% interval", "p"), rows)


def failures_table(experiment: Experiment) -> ReportTable:
    runs: list[tuple[str, FullRun]] = [("baseline", experiment.baseline)] if experiment.baseline else []
    runs += [(attempt.name, attempt.run) for attempt in experiment.attempts if attempt.run]
    rows = [
        ReportRow(label, tuple(f"{run.failures.get(name, 0):,}" for _, run in runs))
        for name, label in FAILURE_CLASSES.items()
        if any(name in run.failures for _, run in runs)
    ]
    return ReportTable("Missed answers", tuple(name for name, _ in runs), tuple(rows))


def tables_of(experiment: Experiment) -> list[ReportTable]:
    return [attempts_table(experiment), held_out_table(experiment), failures_table(experiment)]


def attempt_lines(attempt: Attempt) -> Iterator[str]:
    """Yield the lines that a report shows under a hypothesis's name."""
    if attempt.why or attempt.proposed:
        yield f"{'Proposed by the model. ' if attempt.proposed else ''}{attempt.why}".strip()
    yield attempt.reason
    if attempt.gain and attempt.gain.won:
        yield f"Won: {some_of(attempt.gain.won, NAMES_SHOWN)}"
    if attempt.gain and attempt.gain.lost:
        yield f"Lost: {some_of(attempt.gain.lost, NAMES_SHOWN)}"


def _gain_cells(gain: Gain | None) -> tuple[str, ...]:
    return (figures.percent(gain.after), *_test_cells(gain, gain.deciding)) if gain else ("",) * 4


def _test_cells(gain: Gain, test: PairedTest) -> tuple[str, str, str]:
    interval = None if test.low is None or test.high is None else Interval(low=test.low, high=test.high)
    return (
        figures.points(gain.after - gain.before),
        figures.signed_span(interval),
        figures.p_value(test.p_value),
    )
