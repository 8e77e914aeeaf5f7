"""Print a comparison of two results in the terminal."""

from collections.abc import Sequence

from rich.console import Console

from wsb.report import figures, tables
from wsb.report.caveats import caveats
from wsb.report.standings import ACROSS_WORKSPACES, GAPS_ACROSS_WORKSPACES, difference_cells, when_cheaper
from wsb.report.tables import ReportRow, ReportTable
from wsb.report.terminal import plain, print_facts, print_line, print_notes, print_tables, print_verdict
from wsb.report.tokens import interval_scope, right_within_table, token_cells, token_conclusion
from wsb.report.verdict import verdict_text
from wsb.report.what_ran import what_ran
from wsb.scoring.compare import Comparison, QuestionDifference
from wsb.util.text import some_of

QUESTIONS_SHOWN = 5


def print_comparison(comparison: Comparison, console: Console) -> None:
    both = [comparison.a, comparison.b]
    a, b = tables.names(both)
    for heading in dict.fromkeys(tables.heading([summary]) for summary in both):
        console.print(plain(heading, "bold"))
    print_verdict(verdict_text(a, {b: comparison.on_these_workspaces}, both), console)
    console.print()
    print_line(_across_workspaces(comparison, a, b), console)
    if comparison.tokens and not comparison.a.is_retrieval:
        print_line(token_conclusion(a, comparison.a, comparison.b, {b: comparison.tokens}), console)
    print_tables([_differences(comparison)], console)
    if comparison.verdict != "too_few_workspaces":
        print_line(GAPS_ACROSS_WORKSPACES, console, "dim")
    if comparison.tokens:
        print_tables([_token_differences(comparison)], console)
        gaps = filter(None, [comparison.tokens, *(comparison.token_split or {}).values()])
        print_line(interval_scope(gaps), console, "dim")
    console.print()
    print_line(f"Won by {a}: {_questions(_on_merit(comparison.won))}", console)
    print_line(f"Lost by {a}: {_questions(_on_merit(comparison.lost))}", console)
    print_line(_only_in_tokens(comparison, a), console)
    details = [right_within_table(both), *tables.breakdown_tables(both)]
    print_tables([tables.scores_table(both), *details, tables.costs_table(both)], console)
    rows = (
        ReportRow(tables.MEASURE_NAMES[each.measure], (when_cheaper(each),)) for each in comparison.break_even
    )
    print_tables([ReportTable("Break-even", (f"{a} is cheaper",), tuple(rows))], console)
    print_facts(what_ran(both), console)
    print_notes(_notes(comparison) + caveats(both), console)


def _across_workspaces(comparison: Comparison, a: str, b: str) -> str:
    metric = comparison.a.ranked_by
    gap = f"{figures.points(comparison.micro[metric].mean)} points of {tables.in_a_sentence(metric)}"
    return {
        "better": f"{ACROSS_WORKSPACES} {a} is better than {b}: {gap} is more than chance would give.",
        "worse": f"{ACROSS_WORKSPACES} {a} is worse than {b}: {gap} is more than chance would give.",
        "unclear": f"{ACROSS_WORKSPACES} no clear difference: {gap} may not hold on others.",
        "too_few_workspaces": "",  # a caveat says so
    }[comparison.verdict]


def _differences(comparison: Comparison) -> ReportTable:
    differences = {tables.METRIC_NAMES[metric]: each for metric, each in comparison.micro.items()}
    metric = comparison.a.ranked_by
    differences["Efficiency"] = comparison.budgeted_efficiency
    if tables.macro_differs([comparison.a]):
        differences[f"Macro {tables.in_a_sentence(metric)}"] = comparison.macro[metric]
    won, lost = len(_on_merit(comparison.won)), len(_on_merit(comparison.lost))
    for label in differences.keys() & {"Utility", "Macro utility"}:
        each = differences[label]
        differences[label] = each.but(won=won, lost=lost, tied=each.won + each.lost + each.tied - won - lost)
    if comparison.verdict == "too_few_workspaces":  # only the verdict's own interval says anything
        differences = {label: each.but(interval=None, p_value=None) for label, each in differences.items()}
    rows = [
        ReportRow(label, (*difference_cells(each), f"{each.won:,}", f"{each.lost:,}", f"{each.tied:,}"))
        for label, each in differences.items()
        if each.mean is not None
    ]
    columns = ("Difference", "95% interval", "p", "Won", "Lost", "Tied")
    return ReportTable("Paired", columns, tuple(rows)).without_empty_columns()


def _token_differences(comparison: Comparison) -> ReportTable:
    rows = [ReportRow("Tokens/question", token_cells(comparison.tokens))]
    rows += [
        ReportRow(tables.PART_NAMES[part], token_cells(gap), minor=True)
        for part, gap in (comparison.token_split or {}).items()
    ]
    return ReportTable("Paired", ("Difference", "95% interval", "p"), tuple(rows)).without_empty_columns()


def _on_merit(outcomes: Sequence[QuestionDifference]) -> list[QuestionDifference]:
    return [each for each in outcomes if not each.only_in_tokens]


def _only_in_tokens(comparison: Comparison, a: str) -> str:
    fewer, more = (sum(each.only_in_tokens for each in side) for side in (comparison.won, comparison.lost))
    if not fewer + more:
        return ""
    return (
        f"Counted as tied: {figures.plural(fewer + more, 'question')} on which only the tokens differ. "
        f"{a} took fewer tokens on {fewer:,} and more on {more:,}."
    )


def _questions(outcomes: Sequence[QuestionDifference]) -> str:
    largest = [f"{each.workspace}/{each.question} ({figures.points(each.difference)})" for each in outcomes]
    return some_of(largest, QUESTIONS_SHOWN) or "none"


def _notes(comparison: Comparison) -> list[str]:
    notes = []
    if comparison.left_out:
        units = some_of(comparison.left_out, QUESTIONS_SHOWN)
        notes.append(f"Left out, because the two did not have the same files and questions there: {units}.")
    if len({each.fingerprint for each in (comparison.a, comparison.b) if each.worker_ran}) > 1:
        notes.append("The Workers differ, so this is not a comparison of Builders alone.")
    return notes
