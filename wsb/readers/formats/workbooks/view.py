"""Put a sheet's values and details together: as text that shows all, and as plain values for its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import count
from operator import itemgetter

from wsb.protocol.host_faults import raise_if_host_fault
from wsb.readers.asides import HIDDEN_SHEET, aside, split_asides
from wsb.readers.formats.workbooks.cell_texts import as_code, holds_number, in_fonts
from wsb.readers.formats.workbooks.details import MAX_ROWS, PLAIN_FONT, Cell, Row, SheetDetails
from wsb.readers.formats.workbooks.findings import Findings
from wsb.readers.formats.workbooks.stored import StoredSheet, as_text, as_texts
from wsb.readers.records import Part, Passage, Problem
from wsb.readers.tables.cells import Merge
from wsb.readers.tables.detection import FormatHints
from wsb.readers.tables.lines import RowText
from wsb.readers.tables.sheets import sheet_parts

HIDDEN_ROW = "[hidden row]"

_MAX_FORMULA_CHARACTERS = 60
_ANOTHER_UNSAVED = "[=?]"


class SheetView:
    def __init__(self, sheet: StoredSheet, details: SheetDetails, detailed_rows: Iterator[Row]) -> None:
        self.name = sheet.name
        self._sheet, self._details = sheet, details
        self._detailed_rows = self._until_damage(detailed_rows)
        self._text = RowText(sheet.name)
        self._findings = Findings(details, sheet.hidden)
        self._problems: list[Problem] = []
        self._columns_with_formulas: set[int] = set()

    def plain_rows(self) -> Iterator[list[str]]:
        """Yield the stored values alone, but for the leading zeros of a code."""
        for _, stored, detailed in self._paired_rows():
            if stored is None:
                return
            values = as_texts(stored)
            for cell in detailed.cells if detailed else ():
                if cell.column < len(values):
                    value = cell.value if isinstance(cell.value, float) else stored[cell.column]
                    values[cell.column] = as_code(value, cell) or as_text(value)
            yield values

    def parts(self) -> Iterator[Part]:
        hints = FormatHints(self._merges(), describe=self._findings.describe)
        has_cells = False
        for part in sheet_parts(self.name, self._values(), self._text, hints):
            has_cells = has_cells or not isinstance(part, Passage) or bool(part.text)
            yield self._whole_text(part) if isinstance(part, Passage) else part
        yield from self._problems
        yield from self._details.other_parts
        if unsaved := self._findings.unsaved_formulas:
            what = "1 formula has" if len(unsaved) == 1 else f"{len(unsaved):,} formulas have"
            remedy = "open it in Excel or LibreOffice, recalculate and save it"
            yield Problem("cut", f"{what} no saved result in sheet {self.name}; {remedy}")
        if self._sheet.is_chart or (self._details.has_pictures and not has_cells):
            remedy = "put their figures in cells, or save the sheet as a PDF"
            yield Problem(
                "cut", f"the charts or pictures that make up sheet {self.name} were not read; {remedy}"
            )

    def _merges(self) -> Iterator[Merge]:
        """A generator, since the details have all of theirs only once the rows are read."""
        yield from self._sheet.merges
        yield from self._details.merges

    def _whole_text(self, rows: Passage) -> Passage:
        remarks = "\n".join(dict.fromkeys([*self._details.remarks, *self._details.chart_titles]))
        text = f"{rows.text.rstrip()}\n\n{remarks}".strip("\n")
        if text and self._sheet.hidden:
            return replace(rows, text=f"[{HIDDEN_SHEET}]\n{text}", heading=f"{self.name} ({HIDDEN_SHEET})")
        return replace(rows, text=text)

    def _until_damage(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Damage in the details is reported, and costs no values."""
        try:
            yield from rows
        except Exception as error:
            raise_if_host_fault(error)
            cause = " ".join(str(error).split())[:100] or type(error).__name__
            lost = f"the number formats, comments and hidden cells of sheet {self.name} were not read"
            self._problems.append(Problem("cut", f"{lost} ({cause}); save it again"))

    def _paired_rows(self) -> Iterator[tuple[int, Sequence[object] | None, Row | None]]:
        """Pair stored rows with their details, and go on below the last for as long as there are details."""
        stored_rows, detailed = iter(self._sheet.rows), next(self._detailed_rows, None)
        for number in count():
            while detailed and detailed.number < number:
                detailed = next(self._detailed_rows, None)
            stored = next(stored_rows, None)
            if stored is None and (number >= MAX_ROWS or not (detailed or self._details.asides)):
                return
            yield number, stored, detailed if detailed and detailed.number == number else None
            self._details.asides.pop(number, None)

    def _values(self) -> Iterator[list[str]]:
        """Yield each row's values, and add the row to the text as it is shown."""
        details = self._details
        for number, stored, detailed in self._paired_rows():
            stored = stored or ()
            values = shown = as_texts(stored)
            if detailed or number in details.asides or timedelta in map(type, stored):
                shown = self._apply(detailed or Row(number, False, ()), stored, values)
            if details.hidden_columns and not self._text.is_full:
                hidden = details.hidden_columns
                shown = [aside("hidden", text) if at in hidden else text for at, text in enumerate(shown)]
            if detailed and detailed.hidden and any(shown):
                self._findings.hidden_rows.append(number)
                first = next(at for at, text in enumerate(shown) if text)
                shown[first] = f"{HIDDEN_ROW} {shown[first]}"
            is_only_marks = _ANOTHER_UNSAVED in shown and set(shown) <= {"", _ANOTHER_UNSAVED}
            self._text.add(() if is_only_marks else shown)
            yield values

    def _apply(self, row: Row, stored: Sequence[object], values: list[str]) -> list[str]:
        """Change a row's values as its details ask, and return the row as it is shown."""
        cells, beside = row.cells, self._details.asides.get(row.number, ())
        if timedelta in map(type, stored):
            durations = {at: Cell(at) for at, value in enumerate(stored) if type(value) is timedelta}
            cells = list((durations | {cell.column: cell for cell in cells}).values())
        if (missing := 1 + max(map(itemgetter(0), [*cells, *beside]), default=-1) - len(values)) > 0:
            stored = [*stored, *[""] * missing]
            values += [""] * missing
        shown, with_fonts = values.copy(), []
        for cell in cells:
            at = cell.column
            values[at], shown[at] = self._formatted(row.number, cell, stored[at], values[at])
            if cell.runs or cell.style.font != PLAIN_FONT:
                with_fonts.append(cell)
        if with_fonts:
            self._apply_fonts(row.number, with_fonts, stored, values, shown)
        for at, each in beside:
            if not each.startswith("[link"):
                self._findings.asides.append((row.number, at, each))
            elif each.removeprefix("[link: ").removeprefix("mailto:").rstrip("/]") in shown[at]:
                continue
            shown[at] = f"{shown[at]} {each}".strip()
        return shown

    def _apply_fonts(
        self, row: int, cells: list[Cell], stored: Sequence[object], values: list[str], shown: list[str]
    ) -> None:
        before = values.copy()
        for cell in cells:
            at = cell.column
            values[at], shown[at] = in_fonts(cell, stored[at], values[at], shown[at])
            self._findings.asides += [(row, at, each) for each in split_asides(shown[at])[1]]
        # A row that is all struck out is kept until its table is found, since a gap might split the table.
        if not any(values) and sum(map(bool, before)) > 1:
            values[:] = before
            self._findings.struck_rows.append(row)

    def _formatted(self, row: int, cell: Cell, value: object, text: str) -> tuple[str, str]:
        """Give a cell's value, and its text as its number format shows it."""
        if cell.value is not None:
            value, text = cell.value, as_text(cell.value)
        if cell.unsaved_formula is not None:
            self._findings.unsaved_formulas.append((row, cell.column))
            return "", self._unsaved(cell.column, cell.unsaved_formula.removeprefix("="))
        if isinstance(value, timedelta):
            self._findings.units.add_duration(row, cell.column)
            return as_text(value / timedelta(hours=1)), text
        number_format = cell.style.number_format
        if not number_format or not isinstance(value, (int, float)) or isinstance(value, bool):
            return text, text
        section = number_format.section_for(value)
        if section.is_code and (code := as_code(value, cell)):
            return code, code
        self._findings.units.add(row, cell.column, number_format, section, value)
        if self._text.is_full:
            return text, text
        if section.is_blank:
            return text, aside("hidden", text)
        shown = number_format.shown(value) or text
        return text, shown if shown == text or holds_number(shown, text) else f"{text} ({shown})"

    def _unsaved(self, column: int, formula: str) -> str:
        """Show only a column's first formula, since the rest are mostly copies of it."""
        if column in self._columns_with_formulas:
            return _ANOTHER_UNSAVED
        self._columns_with_formulas.add(column)
        cut = formula[:_MAX_FORMULA_CHARACTERS] + "…" * (len(formula) > _MAX_FORMULA_CHARACTERS)
        return f"[no saved result{cut and ': ='}{cut}]"
