"""Print results in the terminal, with Builders side by side."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wsb.report import tables
from wsb.report.caveats import caveats
from wsb.report.figures import one_line
from wsb.report.standings import Standings
from wsb.report.tables import ReportRow, ReportTable
from wsb.report.tokens import right_within_table
from wsb.report.verdict import VerdictText
from wsb.report.what_ran import what_ran, work_of
from wsb.report.work import work_lines
from wsb.scoring.summary import Summary

COLUMN_GAP = 2
MAX_NAME_WIDTH = 24
MAX_LABEL_WIDTH = 30


def print_results(summaries: Sequence[Summary], console: Console) -> None:
    """Print one table for each set of comparable results."""
    for positions in tables.comparable_sets(summaries):
        together = [summaries[position] for position in positions]
        _print_heading(together, console)
        print_tables([tables.scores_table(together), tables.costs_table(together)], console)
        print_facts([*what_ran(together), *work_lines(work_of(together))], console)
        print_notes(caveats(together, summaries), console)


def print_standings(standings: Sequence[Standings], console: Console) -> None:
    """Print results in rank order, with the conclusion, breakdowns, causes of misses and break-even."""
    for each in standings:
        summaries = each.summaries
        _print_heading(summaries, console)
        if each.verdict:
            print_verdict(each.verdict, console)
            console.print()
        print_line(each.labelled_conclusion, console)
        print_line(each.token_conclusion, console)
        print_tables([each.ranking_table()], console)
        print_line(each.gap_scope, console, "dim")
        print_tables([each.tokens_table()], console)
        print_line(each.token_scope, console, "dim")
        details = [
            right_within_table(summaries),
            *tables.breakdown_tables(summaries),
            tables.causes_table(summaries),
        ]
        print_tables([tables.scores_table(summaries), *details, tables.costs_table(summaries)], console)
        print_tables([each.break_even_table()], console)
        print_facts([*what_ran(summaries), *work_lines(work_of(summaries))], console)
        print_notes(each.caveats, console)


def print_verdicts(standings: Sequence[Standings], console: Console) -> None:
    """Print only the verdicts, each under its heading if there are several sets of results."""
    for each in standings:
        if each.verdict:
            if len(standings) > 1:
                _print_heading(each.summaries, console)
            print_verdict(each.verdict, console)


def print_verdict(verdict: VerdictText, console: Console) -> None:
    console.print()
    print_line(f"{verdict.title}:", console, "bold")
    for line in (*verdict.findings, *verdict.details):
        print_line(f"  {line}", console)


def print_tables(sections: Sequence[ReportTable], console: Console) -> None:
    """Print tables that share their columns as one grid. Columns that do not fit go to another below."""
    sections = [section for section in sections if section.rows]
    if not sections:
        return
    for columns in _column_batches(sections, console.width):
        console.print()
        console.print(_grid(sections, columns))


def print_line(text: str, console: Console, style: str = "") -> None:
    if text:
        console.print(plain(text, style), soft_wrap=True)


def print_facts(lines: Sequence[str], console: Console) -> None:
    if lines:
        console.print()
    for line in lines:
        print_line(line, console, "dim")


def print_notes(notes: Sequence[str], console: Console) -> None:
    if notes:
        console.print()
    for note in notes:
        console.print(Text("! ", "yellow") + plain(note), soft_wrap=True)


def plain(text: str, style: str = "") -> Text:
    """Wrap text so that it is read neither as Rich markup nor as terminal control codes."""
    return Text(one_line(text), style)


def _print_heading(summaries: Sequence[Summary], console: Console) -> None:
    console.print()
    console.print(plain(tables.heading(summaries), "bold"))


def _column_batches(sections: Sequence[ReportTable], width: int) -> Iterator[list[int]]:
    rows = [row for section in sections for row in section.rows]
    labels = [*map(_label, rows), *(section.title for section in sections)]
    room = width - min(MAX_LABEL_WIDTH, max(map(cell_len, labels)))
    batch: list[int] = []
    used = 0
    for column, name in enumerate(sections[0].columns):
        widest = max(min(cell_len(name), MAX_NAME_WIDTH), *(cell_len(row.cells[column]) for row in rows))
        if batch and used + widest + COLUMN_GAP > room:
            yield batch
            batch, used = [], 0
        batch.append(column)
        used += widest + COLUMN_GAP
    yield batch


def _grid(sections: Sequence[ReportTable], columns: Sequence[int]) -> Table:
    first = sections[0]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, COLUMN_GAP - 1))
    grid.add_column(plain(first.title), max_width=MAX_LABEL_WIDTH, overflow="fold")
    for column in columns:
        grid.add_column(
            plain(first.columns[column]), justify="right", max_width=MAX_NAME_WIDTH, overflow="fold"
        )
    for section in sections:
        if section is not first:
            grid.add_section()
            grid.add_row(plain(section.title, "bold"))
        for row in section.rows:
            cells = [
                plain(row.cells[column], "bold green" if column in row.best else "") for column in columns
            ]
            grid.add_row(plain(_label(row)), *cells, style="dim" if row.minor else "")
    return grid


def _label(row: ReportRow) -> str:
    return f"  {row.label}" if row.minor else row.label
