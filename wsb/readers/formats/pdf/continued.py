"""Tables that run on from one page to the next."""

import re
from dataclasses import replace
from itertools import takewhile

from wsb.readers.formats.pdf.blocks import Block, Line, PageTable
from wsb.readers.formats.pdf.phrases import phrases_of
from wsb.readers.formats.pdf.tables.cells import cell_text, cells_of, is_amount
from wsb.readers.formats.pdf.tables.columns import Columns

_MOST_LINES_IN_A_MARGIN = 8
_CONTINUED = re.compile(r"\b(?:continued|cont(?:'|’)?d|cont\.|(?:carried|brought) forward)", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"\b(?:page|p\.|p[aá]gina|seite|sheet) ?\d+|\b\d+ (?:/|of) \d+|^\W*\d+\W*$", re.IGNORECASE
)
_MOST_WORDS_IN_A_LABEL = 6
_NUMBER = re.compile(r"\d+")


def carry_headers(pages: dict[int, list[Block]]) -> dict[int, list[Block]]:
    """Mark each table that continues the one on the page before, and give it that header if it has none."""
    pages = dict(pages)
    for number, blocks in pages.items():
        before = pages.get(number - 1, [])
        last = _last_above_footer(before, blocks)
        if isinstance(last, PageTable):
            repeated = set(map(_unnumbered, before[:_MOST_LINES_IN_A_MARGIN]))
            pages[number] = _with_rest_of(last, blocks, repeated | {"", *last.above})
        elif last and blocks:
            pages[number] = _with_header_from(last, blocks)
    return pages


def _with_header_from(foot: Line, blocks: list[Block]) -> list[Block]:
    """A header may be left alone at the foot of the page before. It has a label for each column."""
    margin = blocks[:_MOST_LINES_IN_A_MARGIN]
    at = next((at for at, block in enumerate(margin) if isinstance(block, PageTable)), 0)
    table = blocks[at]
    if not isinstance(table, PageTable) or table.header_rows or len(table.columns) < 3:
        return blocks
    cells, columns = cells_of(phrases_of(foot.words)), Columns(table.columns)
    places = [columns.nearest(cell.left, cell.right) for cell in cells]
    if places != [(each, each) for each in range(len(columns))] or any(cell.is_amount for cell in cells):
        return blocks
    rows = [[cell_text([cell.text]) for cell in cells], *table.rows]
    merges = tuple((top + 1, left, bottom + 1, right) for top, left, bottom, right in table.merges)
    return [*blocks[:at], replace(table, rows=rows, header_rows=1, merges=merges), *blocks[at + 1 :]]


def _with_rest_of(last: PageTable, blocks: list[Block], repeated: set[str]) -> list[Block]:
    """Only text that is `repeated` from the page before, or says "continued", may stand above the rest."""
    for at, block in enumerate(blocks[: _MOST_LINES_IN_A_MARGIN + 1]):
        is_repeated = _unnumbered(block) in repeated
        if is_repeated and isinstance(block, Line):
            continue
        table, taken = _table_from(block, blocks[at + 1 : at + 2])
        if table and (rest := _as_rest_of(last, table)):
            return [*blocks[:at], rest, *blocks[at + taken :]]
        rest, taken = _with_end_of_row(last, blocks[at : at + _MOST_LINES_IN_A_MARGIN])
        if rest:
            return [*blocks[:at], rest, *blocks[at + taken :]]
        if not (is_repeated or (isinstance(block, Line) and _CONTINUED.search(block.text))):
            break
    return blocks


def _with_end_of_row(last: PageTable, blocks: list[Block]) -> tuple[PageTable | None, int]:
    """The rest of a table under the end of a cell that the page break cut, and how many blocks they take."""
    lines = list(takewhile(lambda block: isinstance(block, Line), blocks))
    columns = Columns(last.columns)
    places = {
        columns.holding(line.words[0].left, line.words[-1].right) for line in lines if isinstance(line, Line)
    }
    match blocks[len(lines) :], list(places):
        case [PageTable(header_rows=0) as table, *_], [int(place)] if place and (
            rest := _as_rest_of(last, table)
        ):
            text = cell_text([line.text for line in lines])
            row = [text if at == place else "" for at in range(len(columns))]
            rows = [*rest.rows[: rest.header_rows], row, *rest.rows[rest.header_rows :]]
            return replace(rest, rows=rows), len(lines) + 1
    return None, 0


def _last_above_footer(blocks: list[Block], next_page: list[Block]) -> Block | None:
    footer = {
        _NUMBER.sub("", block.text)
        for block in next_page[-_MOST_LINES_IN_A_MARGIN:]
        if isinstance(block, Line)
    }
    for block in reversed(blocks[-_MOST_LINES_IN_A_MARGIN:]):
        if isinstance(block, PageTable) or not (
            _NUMBER.sub("", block.text) in footer or _CONTINUED.search(block.text)
        ):
            return block
    return None


def _unnumbered(block: Block) -> str:
    """A running header without its page number. "Account 7" differs from "Account 8" all the same."""
    phrases = [phrase.text for phrase in phrases_of(block.words)] if isinstance(block, Line) else [block.text]
    return " ".join(_PAGE_NUMBER.sub("", text) for text in phrases).strip()


def _table_from(block: Block, following: list[Block]) -> tuple[PageTable | None, int]:
    """The table that starts here, and how many blocks it takes. A line may be its one row, or its section."""
    if isinstance(block, PageTable):
        return block, 1
    cells = cells_of(phrases_of(block.words))
    row = [cell_text([cell.text]) for cell in cells]
    if len(cells) > 1 and cells[-1].is_amount:
        return PageTable([row], 0, columns=tuple((cell.left, cell.right) for cell in cells)), 1
    is_label = (
        len(cells) == 1 and len(block.words) <= _MOST_WORDS_IN_A_LABEL and not _CONTINUED.search(row[0])
    )
    match following:
        case [PageTable(header_rows=0, columns=[(_, right), _, _, *_]) as table] if (
            is_label and cells[0].left < right
        ):
            return replace(table, rows=[row + [""] * (len(table.columns) - 1), *table.rows]), 2
    return None, 0


def _as_rest_of(last: PageTable, table: PageTable) -> PageTable | None:
    header = last.rows[: last.header_rows]
    if header and table.rows[: len(header)] == header:
        return replace(table, header_rows=len(header), continues=True)
    columns = Columns(last.columns)
    places = [columns.holding(left, right) for left, right in table.columns]
    if (
        _has_own_header(table)
        or None in places
        or len(set(places)) < len(places)
        or 2 * len(places) < len(columns)
    ):
        return None
    rows = [dict(zip(places, row, strict=True)) for row in table.rows]
    body = [[row.get(at, "") for at in range(len(columns))] for row in rows]
    if not _amount_columns(body) >= _amount_columns(last.rows[len(header) :]) & set(places):
        return None
    merges = tuple(merge for merge in last.merges if merge[2] < len(header))
    return replace(last, rows=header + body, merges=merges, above=table.above, continues=True)


def _has_own_header(table: PageTable) -> bool:
    """Over amounts, a header stands out. Over words, the first row was only guessed to be one."""
    amounts = _amount_columns(table.rows[table.header_rows :])
    return any(row[at] for row in table.rows[: table.header_rows] for at in amounts if at)


def _amount_columns(rows: list[list[str]]) -> set[int]:
    filled = ([cell for cell in column if cell] for column in zip(*rows[:20], strict=True))
    return {at for at, cells in enumerate(filled) if 2 * sum(map(is_amount, cells)) > len(cells)}
