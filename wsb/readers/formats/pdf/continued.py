"""Tables that run on from one page to the next."""

import re
from dataclasses import replace

from wsb.readers.formats.pdf.blocks import Block, Line, PageTable
from wsb.readers.formats.pdf.phrases import phrases_of
from wsb.readers.formats.pdf.tables.cells import cell_text, cells_of, is_amount
from wsb.readers.formats.pdf.tables.columns import Columns

_MOST_LINES_IN_A_MARGIN = 8
_CONTINUED = re.compile(r"\b(?:continued|cont(?:'|’)?d|cont\.|(?:carried|brought) forward)", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"(?:\b(?:page|p\.|p[aá]gina|seite|sheet) ?\d+"
    r"|^\W*(?:[A-Z]-)?\d{1,3}\b|\b\d{1,3}(?: ?(?:/|of) ?\d+)?\W*$)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+")


def carry_headers(pages: dict[int, list[Block]]) -> dict[int, list[Block]]:
    """Mark each table that continues the one on the page before, and give it that header if it has none."""
    pages = dict(pages)
    for number, blocks in pages.items():
        before = pages.get(number - 1, [])
        if not (last := _last_table(before, blocks)):
            continue
        repeated = {_unnumbered(block.text) for block in before[:_MOST_LINES_IN_A_MARGIN]}
        for at, block in enumerate(blocks[: _MOST_LINES_IN_A_MARGIN + 1]):
            if isinstance(block, Line) and _unnumbered(block.text) in repeated:
                continue
            if rest := _as_rest_of(last, block):
                pages[number] = [*blocks[:at], rest, *blocks[at + 1 :]]
                break
            if _unnumbered(block.text) not in repeated and not _is_filler(block, last):
                break
    return pages


def _last_table(blocks: list[Block], next_page: list[Block]) -> PageTable | None:
    """The table that ends a page, with nothing but the footer under it."""
    footer = {
        _NUMBER.sub("", block.text)
        for block in next_page[-_MOST_LINES_IN_A_MARGIN:]
        if isinstance(block, Line)
    }
    for block in reversed(blocks[-_MOST_LINES_IN_A_MARGIN:]):
        if isinstance(block, PageTable):
            return block
        if _NUMBER.sub("", block.text) not in footer and not _CONTINUED.search(block.text):
            break
    return None


def _unnumbered(text: str) -> str:
    """A running header without its page number. "Account 7" differs from "Account 8" all the same."""
    return (
        text if len(text.split()) == 2 and not text.lower().startswith("page") else _PAGE_NUMBER.sub("", text)
    )


def _is_filler(block: Block, last: PageTable) -> bool:
    text = block.text
    is_said = text in last.above or not _unnumbered(text).strip() or _CONTINUED.search(text)
    return isinstance(block, Line) and bool(is_said)


def _as_rest_of(last: PageTable, block: Block) -> PageTable | None:
    table = block if isinstance(block, PageTable) else _lone_row(block)
    if table is None:
        return None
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


def _lone_row(line: Line) -> PageTable | None:
    """One row is too little to be found as a table."""
    cells = cells_of(phrases_of(line.words))
    if len(cells) < 2 or not cells[-1].is_amount:
        return None
    columns = tuple((cell.left, cell.right) for cell in cells)
    return PageTable([[cell_text([cell.text]) for cell in cells]], 0, columns=columns)


def _has_own_header(table: PageTable) -> bool:
    """Over amounts, a header stands out. Over words, the first row was only guessed to be one."""
    amounts = _amount_columns(table.rows[table.header_rows :])
    return any(row[at] for row in table.rows[: table.header_rows] for at in amounts if at)


def _amount_columns(rows: list[list[str]]) -> set[int]:
    filled = ([cell for cell in column if cell] for column in zip(*rows[:20], strict=True))
    return {at for at, cells in enumerate(filled) if 2 * sum(map(is_amount, cells)) > len(cells)}
