"""Lines on what Builders say they did, beside the costs that the host measured."""

from collections.abc import Iterable, Iterator

from wsb.protocol.results import BuilderWork
from wsb.report.figures import duration, one_line, plural, tokens

MOST_UNITS, MOST_LINES = 3, 6  # outside the HTML report


def work_heading(run: str, work: BuilderWork) -> str:
    costs, usage = duration(work.seconds), work.usage
    if usage.calls:
        costs += f", {plural(usage.calls, 'model call')}, {tokens(usage.tokens, usage.estimated)} tokens"
    return f"What {run} did on {work.unit} ({costs}), by its own account"


def work_lines(found: Iterable[tuple[str, BuilderWork]]) -> Iterator[str]:
    """`found` pairs each account with its run."""
    found = list(found)
    for run, work in found[:MOST_UNITS]:
        yield one_line(f"{work_heading(run, work)}: {' '.join(work.lines[:MOST_LINES])}")
    if len(found) > MOST_UNITS or any(len(work.lines) > MOST_LINES for _, work in found):
        yield "`wsb report --html` and --json give the rest of what the Builders did."
