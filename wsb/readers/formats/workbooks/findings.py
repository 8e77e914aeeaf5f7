"""Note on each table what was found in its cells: what is hidden, struck out, commented or not saved."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from wsb.readers.formats.workbooks.details import SheetDetails
from wsb.readers.formats.workbooks.units import Units
from wsb.readers.records import Table
from wsb.readers.tables.cells import Block
from wsb.readers.tables.columns import named

_MAX_LISTED = 10
_MAX_LABEL_CHARACTERS = 40
_MAX_ASIDE_CHARACTERS = 300


class Findings:
    """Is filled row by row while a sheet is read, so its lists are in the order of the rows."""

    def __init__(self, details: SheetDetails, is_hidden: bool) -> None:
        self._details, self._is_hidden = details, is_hidden
        self.units = Units()
        self.hidden_rows: list[int] = []
        self.struck_rows: list[int] = []
        self.asides: list[tuple[int, int, str]] = []
        self.unsaved_formulas: list[tuple[int, int]] = []

    def describe(self, table: Table, block: Block, body: Block) -> Table:
        positions = [body.cells.positions[at] for at in body.columns]
        names = dict(zip(positions, table.data.column_names, strict=True))
        data, struck = table.data, np.isin(body.rows, self.struck_rows)
        if struck.any():
            data, body = data.filter(~struck), body[~struck]
        data, unit_notes = self.units.describe(data, body.rows, positions)
        warnings = [*self._hidden_notes(body, names), *self._unsaved_note(block, names), *unit_notes]
        if struck.any():
            warnings.append(f"Rows that are struck out are not in the table: {struck.sum():,}.")
        remarks = list(dict.fromkeys(self._details.remarks))
        retyped = [
            each.name
            for each, now in zip(table.data.schema, data.schema, strict=False)
            if each.type != now.type
        ]
        outdated = tuple(f'"{name}" is text' for name in retyped)
        notes = (
            *warnings,
            *(each for each in table.notes if not each.startswith(outdated)),
            self._asides_note(block, names),
            _listed([_shortened(each) for each in remarks[:_MAX_LISTED]], len(remarks)),
        )
        return replace(table, data=data, notes=tuple(filter(None, notes)), hidden=self._is_hidden)

    def _hidden_notes(self, body: Block, names: dict[int, str]) -> Iterator[str]:
        if self._is_hidden:
            yield "The sheet is hidden."
        rows = np.flatnonzero(np.isin(body.rows, self.hidden_rows))
        if len(rows):
            labels = _listed([_label(body, at) for at in rows[:_MAX_LISTED]], len(rows))
            yield f"Rows that are hidden or filtered out in the sheet are in the table: {labels}."
        if columns := [name for position, name in names.items() if position in self._details.hidden_columns]:
            yield f"{named(columns, 'is', 'are', _MAX_LISTED)} hidden in the sheet."

    def _unsaved_note(self, block: Block, names: dict[int, str]) -> Iterator[str]:
        # A row of such formulas alone is blank, so it may be just below the table.
        start, end = (
            bisect_left(self.unsaved_formulas, (row,)) for row in (block.rows[0], block.rows[-1] + 2)
        )
        found = {column for _, column in self.unsaved_formulas[start:end]}
        if columns := [name for position, name in names.items() if position in found]:
            yield f"{named(columns, 'is', 'are')} NULL where formulas have no saved result, so sums are off."

    def _asides_note(self, block: Block, names: dict[int, str]) -> str:
        # A row whose only cell is struck out is blank too.
        start, end = (bisect_left(self.asides, (row,)) for row in (block.rows[0], block.rows[-1] + 2))
        own = (each for each in self.asides[start:end] if each[1] in names)
        rows = [(row, list(found)) for row, found in groupby(own, lambda each: each[0])]
        listed = []
        for row, found in rows[:_MAX_LISTED]:
            at = int(np.searchsorted(block.rows, row))
            label = _label(block, at) if row in block.rows[at : at + 1] else f"row {row + 1}"
            cells = (f'"{names[column]}" {_shortened(text)}' for _, column, text in found[:_MAX_LISTED])
            listed.append(f"{label}: {', '.join(cells)}")
        return f"Not among the values: {_listed(listed, len(rows))}" if rows else ""


def _label(block: Block, at: int) -> str:
    return f"{block.line(at).partition(' | ')[0][:_MAX_LABEL_CHARACTERS]} (row {block.rows[at] + 1})"


def _listed(first: Sequence[str], total: int) -> str:
    return "; ".join(first) + (f"; and {total - len(first):,} more" if total > len(first) else "")


def _shortened(aside: str) -> str:
    return aside if len(aside) <= _MAX_ASIDE_CHARACTERS else f"{aside[:_MAX_ASIDE_CHARACTERS]}…]"
