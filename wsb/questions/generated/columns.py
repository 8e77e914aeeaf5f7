"""Classify a table's columns as keys, categories or measures, so that questions have one right answer."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from wsb.datasets.answer_types import parse_written_number
from wsb.questions.generated.quantities import is_quantity
from wsb.readers.records import Document, Table

MAX_COLUMNS = 40
MAX_LABEL_CHARS = 80
MAX_CATEGORIES = 60
SAMPLE_SIZE = 1000

_UNNAMED = re.compile(r"(?i)(?:column|unnamed)[\W_]*\w{1,3}|.*(?:_\d| \(\d\))|[\W\d]*")
_NOT_ADDITIVE = re.compile(r"(?i)%|\b(?:percent\w*|pct|rate|ratio|share|per|average|avg|mean|median|price)\b")
_TOTAL = re.compile(r"(?i)\b(?:sub)?totals?\b|^(?:all|overall|sum|average)\b|合计|总计|小计")
_PLAIN = re.compile(r"\d{1,12}(?:\.\d+)?")  # most cells, and quick to read
_WRITTEN_NUMBER = re.compile(r"-?\d[\d,.]*\d|-?\d")


@dataclass(frozen=True)
class SourceColumn:
    name: str
    values: list[Any]

    @cached_property
    def filled(self) -> list[Any]:
        return [value for value in self.values if value is not None]

    @property
    def words(self) -> str:
        return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", self.name)

    @cached_property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) and math.isfinite(value) for value in self.filled)

    @cached_property
    def is_quantity(self) -> bool:
        return self.is_numeric and is_quantity(self.name, self.filled)

    @cached_property
    def is_label(self) -> bool:
        """Whether it holds short text or whole-number ids, with no two spellings of one value."""
        if self.is_numeric:
            return not self.is_quantity and all(isinstance(value, int) for value in self.filled)
        distinct = set(self.filled)
        if not all(isinstance(value, str) and _can_be_quoted(value) for value in distinct):
            return False
        sample = self.filled[:SAMPLE_SIZE]
        mostly_numbers = sum(parse_written_number(value) is not None for value in sample) > len(sample) / 2
        return not mostly_numbers and len({" ".join(v.casefold().split()) for v in distinct}) == len(distinct)


class SourceTable:
    """A table to ask about. Its cells become Python values only when a question is tried on it."""

    def __init__(self, document: Document, table: Table, place: str) -> None:
        self.document = document
        self.table = table
        self.place = place  # how a question names it, such as `the sheet "Q3" of costs.xlsx`

    @cached_property
    def columns(self) -> list[SourceColumn]:
        data = self.table.data
        names = [name for name in data.column_names[:MAX_COLUMNS] if _is_real_name(name)]
        columns = [SourceColumn(name, [_plain(value) for value in data[name].to_pylist()]) for name in names]
        return [column for column in columns if len(column.filled) >= 2]

    @cached_property
    def keys(self) -> list[SourceColumn]:
        """The columns whose values identify each row."""
        labels = [column for column in self.columns if column.is_label]
        keys = [column for column in labels if len(set(column.filled)) == len(column.values)]
        return [key for key in keys if not key.is_numeric] or keys

    @cached_property
    def categories(self) -> list[SourceColumn]:
        most = min(MAX_CATEGORIES, self.table.data.num_rows // 2)
        return [column for column in self.columns if column.is_label and 2 <= len(set(column.filled)) <= most]

    @cached_property
    def measures(self) -> list[SourceColumn]:
        """The quantities that the file writes as plain numbers. `$1.2M` could be answered in two ways."""
        quantities = [column for column in self.columns if column.is_quantity and len(set(column.filled)) > 1]
        written = self._written_numbers() if quantities else set()
        return [column for column in quantities if written.issuperset(column.filled)]

    @property
    def additive(self) -> list[SourceColumn]:
        return [column for column in self.measures if not _NOT_ADDITIVE.search(column.words)]

    @cached_property
    def may_contain_total(self) -> bool:
        """Whether a row may be a total of others, which would make sums, counts and extremes ambiguous."""
        texts = {value for column in self.columns for value in column.filled if isinstance(value, str)}
        return any(map(_TOTAL.search, texts)) or any(map(_holds_own_sum, self.measures))

    @property
    def had_totals(self) -> bool:
        """Whether the reader set a row of totals aside from the data."""
        return any(_TOTAL.match(note) for note in self.table.notes)

    def _written_numbers(self) -> set[int | float | None]:
        if self.table.grid is None:
            cells = {n for passage in self.document.passages for n in _WRITTEN_NUMBER.findall(passage.text)}
        else:
            grid = self.document.grids[self.table.grid].data
            cells = {cell for column in grid.columns for cell in column.drop_null().unique().to_pylist()}
        return {float(cell) if _PLAIN.fullmatch(cell) else parse_written_number(cell) for cell in cells}


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else value


def _can_be_quoted(text: str) -> bool:
    return 0 < len(text) <= MAX_LABEL_CHARS and not re.search(r'[\n";]', text)


def _is_real_name(name: str) -> bool:
    """Whether a column's name is the file's own, not made up for a blank or repeated heading."""
    is_year = re.fullmatch(r"(?:19|20)\d\d", name)
    return _can_be_quoted(name) and bool(is_year or not _UNNAMED.fullmatch(name))


def _holds_own_sum(column: SourceColumn) -> bool:
    largest = max(column.filled)
    is_sum = math.isclose(2 * largest, math.fsum(column.filled), rel_tol=1e-3)
    return is_sum and len(column.filled) > 3 and Counter(column.filled)[largest] == 1
