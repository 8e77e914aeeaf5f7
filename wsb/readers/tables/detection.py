"""Detect and clean the tables in one grid, each with its title and notes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.records import Problem, Table
from wsb.readers.tables.cells import NUMBER, PLACEHOLDER, Block, Merge, whole_block
from wsb.readers.tables.columns import typed_table
from wsb.readers.tables.headers import read_header, starts_with_header
from wsb.readers.tables.layout import Region, reads_as_note, regions
from wsb.readers.tables.tags import with_tags
from wsb.readers.tables.totals import summary_rows

MAX_TABLES = 200
MAX_NOTES = 30
_MOST_DETAIL_ROWS = 6


@dataclass(frozen=True)
class FormatHints:
    """What a file's format says about its cells."""

    merges: Iterable[Merge] = ()
    usual_mark: str | None = "."
    """The decimal mark to assume when the values do not show it."""
    headed: bool = False
    """The cells are one table, and the first row is its header."""
    has_separators: bool = False
    """The cells were split at a character, which a value may hold too."""
    note: str = ""
    describe: Callable[[Table, Block, Block], Table] | None = None
    """Adds what the format knows of a table's cells. It gets the whole block, and the rows of data."""


def find_tables(columns: dict[int, pa.Array], hints: FormatHints) -> Iterator[Table | Problem]:
    """Yield the tables in a grid. The caller sets their sheet and page."""
    block = whole_block(columns, hints.merges) if columns else None
    if not block:
        return
    if hints.headed:
        yield _table(block, replace(hints, headed=block.rows[0] == 0))
        return
    found = _demote_details(list(regions(block)))
    titles, remarks = _titles_and_remarks(found)
    blocks = [region.block for region in found if region.is_table]
    for title, each in zip(titles[:MAX_TABLES], blocks, strict=False):
        table = _table(each, hints)
        yield replace(table, title=title, notes=table.notes + _bounded(remarks))
    if len(blocks) > MAX_TABLES:
        yield Problem("cut", f"only the first {MAX_TABLES} of a sheet's {len(blocks):,} tables were typed")


def _demote_details(found: list[Region]) -> list[Region]:
    """Treat small blocks of names and values beside a real table as remarks, not as tables."""
    tables = [region.block for region in found if region.is_table]
    if len(tables) < 2:
        return found
    main = max(tables, key=lambda block: (len(block) > 1 and starts_with_header(block), block.kinds.size))
    return [
        Region(block, is_table and (block is main or not _is_details(block, main)))
        for block, is_table in found
    ]


def _is_details(block: Block, main: Block) -> bool:
    if len(block) > _MOST_DETAIL_ROWS:
        return False
    if len(block) == 1 or len(block.columns) == 1 or not starts_with_header(block):
        return True
    above_wider_table = block.rows[-1] < main.rows[0] and len(block.columns) == 2 < len(main.columns)
    has_amounts = (block.kinds[1:, 1] == NUMBER).all()
    return bool(above_wider_table and not has_amounts) or block.texts(0)[0].endswith((":", "："))


def _titles_and_remarks(found: list[Region]) -> tuple[list[str], list[str]]:
    """Title each table with the sheet's first line and the caption above it. Other text becomes remarks."""
    titles: list[str] = []
    remarks: list[str] = []
    sheet_title = caption = ""
    for block, is_table in found:
        if is_table:
            titles.append(" > ".join(filter(None, [sheet_title, caption])))
            caption = ""
            continue
        for at in range(min(len(block), MAX_NOTES + 1)):
            line = block.line(at)
            could_be_title = np.count_nonzero(block.kinds[at]) == 1 and not reads_as_note(line)
            if not could_be_title:
                remarks.append(line)
            elif not titles and not sheet_title:
                sheet_title = line
            else:
                remarks.append(caption)
                caption = line
    return titles, [line for line in dict.fromkeys([*remarks, caption]) if line]


def _table(block: Block, hints: FormatHints) -> Table:
    header = read_header(block, known=hints.headed)
    body = block[header.height :]
    if header.height:
        body = body[~_repeats_of(block[:1], body)]
    is_total = summary_rows(body)
    totals, body = body[is_total], body[~is_total]
    columns = [body.column(at) for at in range(len(body.columns))]
    data, remarks = typed_table(header.names, columns, hints.usual_mark)
    data = with_tags(with_tags(data, "group", header.groups), "unit", header.units)
    notes = [
        hints.note,
        *header.notes,
        _unnamed_note(header.names, data, hints.has_separators),
        *_bounded(remarks),
        *_bounded([_total_note(totals, at, data) for at in range(min(len(totals), MAX_NOTES + 1))]),
    ]
    table = Table(sheet=None, page=None, title="", notes=tuple(filter(None, notes)), data=data)
    return hints.describe(table, block, body) if hints.describe else table


def _repeats_of(header: Block, body: Block) -> np.ndarray:
    """Mark the rows that repeat the header, as paged exports do. In one column, such a row may be data."""
    # A mark such as "M" is text in the header, and may be a placeholder below it.
    kinds, own = (np.maximum(each.kinds, PLACEHOLDER) for each in (body, header))
    same = (kinds == own).all(axis=1) & (len(header.columns) > 1)
    for at, name in enumerate(header.texts(0) if same.any() else ()):
        if same.any():
            same &= pc.equal(body.column(at).fill_null(""), name).to_numpy(False)
    return np.asarray(same)


def _unnamed_note(written: list[str], data: pa.Table, has_separators: bool) -> str:
    unnamed = [name for name, text in zip(data.column_names, written, strict=True) if not text]
    if len(unnamed) == len(written):
        return "The table has no header."
    if has_separators and not written[-1] and data.columns[-1].null_count:
        return "Some rows are longer than the header; a separator without quotes may have split a value."
    return f"The header has no name for {', '.join(unnamed[:10])}." if unnamed else ""


def _total_note(totals: Block, at: int, data: pa.Table) -> str:
    cells = zip(data.column_names, totals.texts(at), strict=True)
    return "Total row, not in the table: " + "; ".join(f"{name}: {text}" for name, text in cells if text)


def _bounded(notes: list[str]) -> tuple[str, ...]:
    if len(notes) <= MAX_NOTES:
        return tuple(notes)
    return (*notes[:MAX_NOTES], "More such notes are left out.")
