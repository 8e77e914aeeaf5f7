"""An experiment in the terminal, as Markdown and as HTML."""

from collections.abc import Iterator

from rich.console import Console

from wsb.experiment import wording as parts
from wsb.experiment.records import Experiment
from wsb.report import markdown
from wsb.report.page import render
from wsb.report.terminal import plain, print_notes, print_tables

_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def print_experiment(experiment: Experiment, console: Console) -> None:
    for attempt in experiment.attempts:
        console.print()
        console.print(plain(f"{attempt.name}: {parts.FATES[attempt.fate]}", "bold"))
        for line in parts.attempt_lines(attempt):
            console.print(plain(line), soft_wrap=True)
        for line in attempt.diff.splitlines():
            console.print(plain(f"  {line}".rstrip(), _DIFF_STYLES.get(line[:1], "")), soft_wrap=True)
    console.print()
    console.print(plain(parts.heading(experiment), "bold"), soft_wrap=True)
    for table in parts.tables_of(experiment):
        print_tables([table], console)
    print_notes(list(parts.notes(experiment)), console)
    console.print()
    console.print(plain(parts.conclusion(experiment)), soft_wrap=True)


def experiment_markdown(experiment: Experiment) -> str:
    return markdown.document("Experiment", _blocks(experiment))


def experiment_html(experiment: Experiment) -> str:
    return render("experiment/report.html", "Which change helped?", experiment=experiment, words=parts)


def _blocks(experiment: Experiment) -> Iterator[str]:
    yield markdown.paragraph(parts.heading(experiment))
    yield markdown.paragraph(parts.conclusion(experiment))
    yield markdown.bullets(parts.notes(experiment))
    yield from map(markdown.table, parts.tables_of(experiment))
    for attempt in experiment.attempts:
        yield f"## {markdown.escape(attempt.name)}: {parts.FATES[attempt.fate]}"
        yield from map(markdown.paragraph, parts.attempt_lines(attempt))
        yield markdown.fenced(attempt.diff, "diff") if attempt.diff else ""
