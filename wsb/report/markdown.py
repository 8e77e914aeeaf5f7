"""Results as Markdown, for a README or a pull request. It holds no question or gold text."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from wsb.report import tables
from wsb.report.figures import one_line
from wsb.report.standings import Standings
from wsb.report.tables import ReportTable
from wsb.report.tokens import right_within_table
from wsb.report.what_ran import what_ran, work_of
from wsb.report.work import work_lines

_MARKUP = re.compile(
    r"""
    [\\`*\[\]|~$\#]
    | (?<![^\W_])_ | _(?![^\W_])    # inside a word it is no emphasis, so `task_15` stays readable
    | :(?=//) | (?<=www)\.          # these would make links
    """,
    re.VERBOSE,
)
_LIST_MARKER = re.compile(r"^(\d*)([-+.)] )")


def results_markdown(standings: Sequence[Standings], left_out: Sequence[str] = ()) -> str:
    return document("Results", [bullets(left_out), *(block for each in standings for block in _blocks(each))])


def document(title: str, blocks: Iterable[str]) -> str:
    return "\n\n".join([f"# {escape(title)}", *filter(None, blocks)]) + "\n"


def escape(text: str) -> str:
    """Escape text for use inside a line or a table cell."""
    return html.escape(_MARKUP.sub(r"\\\g<0>", one_line(text)), quote=False)


def paragraph(text: str) -> str:
    """Escape text for use at the start of a line, where it could also be read as a list item."""
    return _LIST_MARKER.sub(r"\1\\\2", escape(text).strip())


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {paragraph(line)}" for line in lines)


def fenced(text: str, language: str) -> str:
    """Put text in a code block, with a fence too long for the text to close."""
    fence = "`" + max(["``", *re.findall("`+", text)], key=len)
    return f"{fence}{language}\n{text}\n{fence}"


def table(source: ReportTable) -> str:
    if not source.rows:
        return ""
    lines = [[escape(source.title), *map(escape, source.columns)], ["---", *["--:"] * len(source.columns)]]
    for row in source.rows:
        label = f"*{escape(row.label)}*" if row.minor else escape(row.label)
        cells = (
            f"**{escape(cell)}**" if at in row.best else escape(cell) for at, cell in enumerate(row.cells)
        )
        lines.append([label, *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _blocks(standings: Standings) -> Iterator[str]:
    summaries = standings.summaries
    yield f"## {escape(tables.heading(summaries))}"
    if verdict := standings.verdict:
        yield f"### {verdict.title}"
        yield bullets([*verdict.findings, *verdict.details])
        yield "### Figures"
    yield paragraph(standings.labelled_conclusion)
    yield paragraph(standings.token_conclusion)
    yield bullets(standings.caveats)
    yield table(standings.ranking_table())
    yield paragraph(standings.gap_scope)
    yield table(standings.tokens_table())
    yield paragraph(standings.token_scope)
    yield table(tables.scores_table(summaries))
    yield table(right_within_table(summaries))
    yield table(tables.costs_table(summaries))
    yield bullets([*what_ran(summaries), *work_lines(work_of(summaries))])
    yield from (table(tables.amortisation_table(summaries, measure)) for measure in standings.measures)
    yield table(standings.break_even_table())
    yield from map(table, tables.breakdown_tables(summaries))
    yield table(tables.causes_table(summaries))
    yield paragraph(tables.provenance(summaries))
