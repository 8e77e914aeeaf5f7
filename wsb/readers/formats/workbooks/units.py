"""Say of a table's columns what their number formats show: a currency, a unit, a percentage, thousands."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wsb.readers.formats.workbooks.format_sections import Section, currency_in
from wsb.readers.formats.workbooks.number_formats import NumberFormat
from wsb.readers.formats.workbooks.stored import as_text
from wsb.readers.tables.cells import Indexes
from wsb.readers.tables.columns import named, unique_names
from wsb.readers.tables.tags import with_tags

_TIME_OR_NUMBER = re.compile(r"(?:\d\d:\d\d:\d\d|-?\d+)(?:\.\d+)?")
_SHARED_SIGNS = ("$", "¥", "kr", "kr.")


class _Meaning(NamedTuple):
    unit: str = ""
    country: str = ""
    example: str = ""
    """Set if the format shows another number than the stored one: "0.05 as 5%"."""


class _Mix(NamedTuple):
    """Columns in which the unit changes from row to row, in the same way."""

    names: list[str]
    units: np.ndarray


_NO_MEANING, _IN_HOURS = 0, 1


class Units:
    """Keeps what each cell's format means, as a number in a list of meanings."""

    def __init__(self) -> None:
        self._meanings = [_Meaning(), _Meaning("hours")]
        self._numbers: dict[tuple[int, Section], int] = {}
        self._cells: dict[int, array[int]] = defaultdict(lambda: array("i"))
        """For each column, rows and meanings in turn."""
        self._with_durations: set[int] = set()

    def add(self, row: int, column: int, number_format: NumberFormat, section: Section, value: float) -> None:
        if (number := self._numbers.get((column, section))) is None:
            # "Dr" and "Cr", or "nil", are no other unit than that of the first section.
            unit = section.unit if section.condition else number_format.sections[0].unit
            if not (unit or (section.rescales and value)):
                return
            example = f"{as_text(value)} as {number_format.shown(value)}" if section.rescales else ""
            number = self._numbers[column, section] = len(self._meanings)
            self._meanings.append(_Meaning(unit, section.country, example))
        self._cells[column].extend((row, number))

    def add_duration(self, row: int, column: int) -> None:
        self._cells[column].extend((row, _IN_HOURS))
        self._with_durations.add(column)

    def describe(self, data: pa.Table, rows: Indexes, positions: Sequence[int]) -> tuple[pa.Table, list[str]]:
        """Tag and note the units. A column that mixes them gets a column at the end, with each row's unit."""
        alike: dict[str, list[str]] = defaultdict(list)
        rescaled: dict[bool, dict[str, str]] = defaultdict(dict)
        mixed: list[_Mix] = []
        tags = [""] * len(positions)
        for at, (name, position) in enumerate(zip(data.column_names, positions, strict=True)):
            if position not in self._cells:
                continue
            numbers = self._numbers_in(position, rows)
            if position in self._with_durations and (hours := _as_hours(data.column(at))):
                data = data.set_column(at, data.field(at).with_type(hours.type), hours)
                numbers[:] = _IN_HOURS
            distinct, by_row = np.unique(numbers, return_inverse=True)
            meanings = [self._meanings[number] for number in distinct]
            for each in (each for each in meanings if each.example):
                rescaled[each.example.endswith("%")][name] = each.example
            names = _unit_names(meanings)
            units = np.array(names, dtype=object)[by_row]
            if len(used := set(names) - {""}) > 1:
                _add_mix(mixed, name, units)
            elif used:
                is_whole = ((units != "") | data.column(at).is_null().to_numpy()).all()
                alike[f"{'' if is_whole else 'partly '}in {min(used)}"].append(name)
                tags[at] = min(used) if is_whole else ""
        data, notes = _with_unit_columns(with_tags(data, "unit", tags), mixed)
        notes += [f"{named(names, 'is', 'are')} {remark}." for remark, names in alike.items()]
        for examples in rescaled.values():
            example = next(iter(examples.values()))
            notes.append(f"{named(list(examples), 'is', 'are')} as stored: the sheet shows {example}.")
        return data, notes

    def _numbers_in(self, column: int, rows: Indexes) -> np.ndarray:
        known_rows, numbers = np.frombuffer(self._cells[column], np.intc).reshape(-1, 2).T
        at = np.searchsorted(known_rows, rows).clip(max=len(known_rows) - 1)
        return np.where(known_rows[at] == rows, numbers[at], _NO_MEANING)


def _unit_names(meanings: list[_Meaning]) -> list[str]:
    """A sign that a column uses for several countries, such as $, is named with the country."""
    countries = {
        sign: {each.country for each in meanings if each.unit == sign} - {""} for sign in _SHARED_SIGNS
    }
    return [
        f"{unit} ({country})" if country and len(countries.get(unit, ())) > 1 else unit
        for unit, country, _ in meanings
    ]


def _add_mix(mixed: list[_Mix], name: str, units: np.ndarray) -> None:
    has_unit = units != ""
    if mixed and ((mixed[-1].units == units) | (mixed[-1].units == ""))[has_unit].all():
        mixed[-1].names.append(name)
        mixed[-1].units[has_unit] = units[has_unit]
    else:
        mixed.append(_Mix([name], units))


def _with_unit_columns(data: pa.Table, mixed: list[_Mix]) -> tuple[pa.Table, list[str]]:
    notes = []
    for names, by_row in mixed:
        units = [unit for unit in dict.fromkeys(by_row) if unit]
        kind, kinds = ("currency", "currencies") if any(map(currency_in, units)) else ("unit", "units")
        added = unique_names([*data.column_names, f"{names[0]} {kind}"])[-1]
        data = data.append_column(added, pa.array([unit or None for unit in by_row], pa.string()))
        mix = f"{named(names, 'has', 'have')} mixed {kinds} ({', '.join(units[:10])})"
        notes.append(f'{mix}: sum only by "{added}", which was added from the number formats.')
    return data, notes


def _as_hours(column: pa.ChunkedArray) -> pa.Array | None:
    """Read 08:15:00 as 8.25 among durations, which below a day are often formatted as times of day."""
    texts = column.to_pylist() if column.type == pa.string() else []
    if not any(texts) or not all(map(_TIME_OR_NUMBER.fullmatch, filter(None, texts))):
        return None
    hours = [text and sum(float(part) / 60**at for at, part in enumerate(text.split(":"))) for text in texts]
    return pa.array(hours, pa.float64())
