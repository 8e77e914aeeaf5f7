"""Type those of a PDF's tables that are sound enough to query. All of them are in the pages' text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from wsb.readers.asides import split_asides
from wsb.readers.formats.outline import Outline
from wsb.readers.formats.pdf.blocks import Block, PageTable
from wsb.readers.formats.pdf.tables.cells import is_figure
from wsb.readers.records import Part, Problem, Table

MAX_TABLES = 1000
MAX_TITLE_CHARACTERS = 120
LEAST_ROWS, LEAST_ROWS_WITHOUT_HEADER = 2, 8

_FIGURE = r"\(?[-−$€£¥]{0,2}\d+[.,]\d[\d.,]*\)?%?"
_FIGURES_RUN_TOGETHER = re.compile(rf"{_FIGURE}(?: [$€£¥]? ?{_FIGURE})+")
_SENTENCE_BREAK = re.compile(r"(?<=[a-z)][.!?]) (?=[A-Z(])")


@dataclass
class _WholeTable:
    """A table with the rows that it has on later pages."""

    start: PageTable
    first_page: int
    last_page: int
    body: list[list[str]]


def sql_tables(pages: Mapping[int, Sequence[Block]], tidy: Callable[[str], str]) -> Iterator[Part]:
    """`tidy` does to a cell what is done to the text of its page."""
    sound = [table for table in _whole_tables(pages) if _is_sound(table)]
    for table in sound[:MAX_TABLES]:
        yield from _typed(table, tidy)
    if len(sound) > MAX_TABLES:
        page = sound[MAX_TABLES].first_page
        yield Problem("cut", f"the tables from page {page} on are text only, and not in SQL; split it")


def _whole_tables(pages: Mapping[int, Sequence[Block]]) -> list[_WholeTable]:
    tables: list[_WholeTable] = []
    for number, blocks in pages.items():
        for table in (block for block in blocks if isinstance(block, PageTable)):
            body = table.rows[table.header_rows :]
            if table.continues and tables and len(table.rows[0]) == len(tables[-1].start.rows[0]):
                tables[-1].last_page = number
                tables[-1].body[-1:] = _joined(tables[-1].body[-1:], body)
            else:
                tables.append(_WholeTable(table, number, number, body))
    return tables


def _joined(last: list[list[str]], rest: list[list[str]]) -> list[list[str]]:
    """A page break may cut a row, and leave the end of a wrapped cell alone at the top of the next page."""
    filled = [at for at, cell in enumerate(rest[0]) if cell] if last and rest else []
    if len(filled) != 1 or not filled[0] or not last[0][filled[0]] or is_figure(last[0][filled[0]]):
        return last + rest
    return [[f"{start} {end}".strip() for start, end in zip(last[0], rest[0], strict=True)], *rest[1:]]


def _is_sound(table: _WholeTable) -> bool:
    """A query over a table whose columns were not told apart would give a wrong number without a sign."""
    filled = sum(sum(map(bool, row)) > 1 for row in table.body)
    if filled < (LEAST_ROWS if table.start.header_rows else LEAST_ROWS_WITHOUT_HEADER):
        return False
    return not any(
        " " in cell and _FIGURES_RUN_TOGETHER.fullmatch(cell) for row in table.body for cell in row
    )


def _typed(table: _WholeTable, tidy: Callable[[str], str]) -> Iterator[Part]:
    import pyarrow as pa

    rows = [[tidy(cell) for cell in row] for row in (_names(table.start), *table.body)]
    outline = Outline(page=table.first_page)
    outline.typed_table(rows, _merged_labels(table.start), tidy(_title(table.start.above)), headed=True)
    pages = (f"Pages {table.first_page} to {table.last_page}.",) * (table.last_page > table.first_page)
    for part in outline.finish():
        if not isinstance(part, Table):
            continue
        values = sum(not pa.types.is_string(kind) for kind in part.data.schema.types)
        # Words that merely line up are often signatures, and one column of bare numbers a list of contents.
        if (values or table.start.ruled) if table.start.header_rows else values > 1:
            yield replace(part, notes=(*pages, *part.notes), printed=True)


def _names(table: PageTable) -> list[str]:
    """Name each column by all that the header has above it."""
    header = [list(row) for row in table.rows[: table.header_rows]]
    for top, left, _, right in table.merges:
        if top < len(header):
            header[top][left : right + 1] = [header[top][left]] * (right + 1 - left)
    names = [" ".join(filter(None, dict.fromkeys(cells))) for cells in zip(*header, strict=True)]
    if not names:
        return [f"column_{number}" for number in range(1, len(table.rows[0]) + 1)]
    return [names[0] or "item", *names[1:]]


def _merged_labels(table: PageTable) -> list[tuple[int, int, int, int]]:
    """The merged cells of the body, as they stand under a header of one row."""
    up = table.header_rows - 1
    return [(top - up, left, end - up, right) for top, left, end, right in table.merges if top > up]


def _title(above: Sequence[str]) -> str:
    """The last words above a table say what it holds, and in what unit."""
    text = _SENTENCE_BREAK.split(split_asides(" ".join(above))[0])[-1]
    if len(text) <= MAX_TITLE_CHARACTERS:
        return text
    return "…" + text[1 - MAX_TITLE_CHARACTERS :].partition(" ")[2]
