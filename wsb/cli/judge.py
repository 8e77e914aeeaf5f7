"""The command that measures a judge before it is trusted."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from wsb.cli.common import Common, complain, print_json, print_table, say
from wsb.util.text import some_of

if TYPE_CHECKING:
    from wsb.scoring.agreement import Agreement

DISAGREEMENTS_SHOWN = 10


def agreement(
    file: Annotated[
        Path, Argument(help="JSON Lines, CSV or xlsx with question, gold_answer, prediction and correct.")
    ],
    judge: Annotated[
        str | None, Option(metavar="MODEL", help="Without it, the rule for unjudged answers is measured.")
    ] = None,
    *,
    common: Common,
) -> None:
    """Measure how often a judge agrees with labelled answers."""
    from wsb.run.context import Models
    from wsb.scoring.agreement import measure_agreement
    from wsb.scoring.judge import Judge
    from wsb.scoring.labels import read_labelled

    labelled = read_labelled(file)
    measured = measure_agreement(labelled, Judge(Models(common.store).chat(judge)) if judge else None)
    if common.as_json:
        print_json({"judge": judge, **measured.as_json()})
    else:
        _print_agreement(measured, judge)
    for problem in measured.problems:
        complain(f"Incomplete: {problem}")
    if not measured.complete:
        raise Exit(1)


def _print_agreement(measured: "Agreement", judge: str | None) -> None:
    from wsb.report import figures

    counts, usage = measured.confusion, measured.usage
    say(f"Judge: {judge or 'none, so shared words decide'}. {counts.total:,} of {measured.answers:,} judged.")
    if measured.complete:
        kappa = figures.ABSENT if measured.kappa is None else f"{measured.kappa:.2f}"
        say(f"Accuracy {figures.percent(measured.accuracy)}%, Cohen's kappa {kappa}.")
    print_table(
        ["labelled", "passed", "failed"],
        [
            ["right", counts.right_passed, counts.right_failed],
            ["wrong", counts.wrong_passed, counts.wrong_failed],
        ],
    )
    if measured.disagreements:
        say(f"Disagreements: {some_of(measured.disagreements, DISAGREEMENTS_SHOWN)}.")
    if judge:
        tokens = figures.tokens(usage.tokens, usage.estimated)
        say(f"{tokens} tokens in {figures.plural(usage.calls, 'call')}.")
