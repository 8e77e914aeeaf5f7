"""Say of a table's columns what their number formats show: a currency, a unit, a percentage, thousands."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.formats.workbooks.format_sections import Section, currency_in
from wsb.readers.formats.workbooks.number_formats import NumberFormat
from wsb.readers.formats.workbooks.stored import as_text
from wsb.readers.tables.cells import Indexes
from wsb.readers.tables.columns import named, unique_names
from wsb.readers.tables.tags import with_tags

_TIME_OF_DAY = r"^\d\d:\d\d:\d\d(?:\.\d+)?$"
_NAMES_A_DURATION = re.compile(
    r"\b(?:duration|elapsed|hours|hrs|worked|spent|dauer|durée|stunden)\b|时长|工时", re.IGNORECASE
)


class _Meaning(NamedTuple):
    unit: str
    country: str = ""
    rescales: bool = False


_IN_HOURS = _Meaning("hours")


class _Cells(NamedTuple):
    rows: "array[int]"
    example: str = ""
    """For a format that shows another number: "0.05 as 5%"."""


class Units:
    """Keeps the rows in which each column has each meaning."""

    def __init__(self) -> None:
        self._columns: dict[int, dict[_Meaning, _Cells]] = defaultdict(dict)
        self._rows: dict[tuple[int, Section], array[int]] = {}

    def add(self, row: int, column: int, number_format: NumberFormat, section: Section, value: float) -> None:
        if (rows := self._rows.get((column, section))) is None:
            # "Dr" and "Cr", or "nil", are no other unit than that of the first section.
            unit = section.unit if section.condition else number_format.sections[0].unit
            if not (unit or (section.rescales and value)):
                return
            example = f"{as_text(value)} as {number_format.shown(value)}" if section.rescales else ""
            meaning = _Meaning(
                unit or ("%" if "%" in section.codes else ""), section.country, section.rescales
            )
            cells = self._columns[column].setdefault(meaning, _Cells(array("i"), example))
            rows = self._rows[column, section] = cells.rows
        rows.append(row)

    def add_duration(self, row: int, column: int) -> None:
        self._columns[column].setdefault(_IN_HOURS, _Cells(array("i"))).rows.append(row)

    def describe(self, data: pa.Table, rows: Indexes, positions: Sequence[int]) -> tuple[pa.Table, list[str]]:
        """Tag and note the units. A column that mixes them gets a column at the end, with each row's unit."""
        alike: dict[str, list[str]] = defaultdict(list)
        rescaled: dict[bool, dict[str, str]] = defaultdict(dict)
        mixed: dict[tuple[str, ...], list[str]] = defaultdict(list)
        tags = [""] * len(positions)
        for at, (name, position) in enumerate(zip(data.column_names, positions, strict=True)):
            known = self._columns.get(position, {})
            masks = {each: mask for each in known if (mask := np.isin(rows, known[each].rows)).any()}
            if (_IN_HOURS in known or _NAMES_A_DURATION.search(name)) and (
                hours := _as_hours(data.column(at))
            ):
                data = data.set_column(at, data.field(at).with_type(hours.type), hours)
                masks = {_IN_HOURS: np.ones(len(rows), bool)}
            for each in (each for each in masks if each.rescales):
                rescaled[each.unit == "%"][name] = known[each].example
            units = _unit_masks(masks)
            if len(units) > 1:
                mixed[tuple(np.select(list(units.values()), list(units), "").tolist())].append(name)
            elif units:
                ((unit, mask),) = units.items()
                is_whole = (mask | data.column(at).is_null().to_numpy()).all()
                alike[f"in {unit}" if is_whole else f"partly in {unit}"].append(name)
                tags[at] = unit if is_whole else ""
        data, notes = _with_unit_columns(with_tags(data, "unit", tags), mixed)
        notes += [f"{named(names, 'is', 'are')} {remark}." for remark, names in alike.items()]
        for examples in rescaled.values():
            example = next(iter(examples.values()))
            notes.append(f"{named(list(examples), 'is', 'are')} as stored: the sheet shows {example}.")
        return data, notes


def _unit_masks(masks: dict[_Meaning, np.ndarray]) -> dict[str, np.ndarray]:
    """Gather rows by unit. A sign that the column uses for several countries, such as $, gets the country."""
    units: dict[str, np.ndarray] = {}
    for (unit, country, rescales), mask in masks.items():
        if unit and not (unit == "%" and rescales):
            countries = {other.country for other in masks if other.unit == unit and other.country}
            is_shared = unit in ("$", "¥", "kr", "kr.") and len(countries) > 1
            name = f"{unit} ({country})" if is_shared and country else unit
            units[name] = units.get(name, False) | mask
    return units


def _with_unit_columns(data: pa.Table, mixed: dict[tuple[str, ...], list[str]]) -> tuple[pa.Table, list[str]]:
    notes = []
    for by_row, names in mixed.items():
        units = [unit for unit in dict.fromkeys(by_row) if unit]
        kind, kinds = ("currency", "currencies") if any(map(currency_in, units)) else ("unit", "units")
        added = unique_names([*data.column_names, f"{names[0]} {kind}"])[-1]
        data = data.append_column(added, pa.array([unit or None for unit in by_row], pa.string()))
        mix = f"{named(names, 'has', 'have')} mixed {kinds} ({', '.join(units[:10])})"
        notes.append(f'{mix}: sum only by "{added}", which was added from the number formats.')
    return data, notes


def _as_hours(column: pa.ChunkedArray) -> pa.Array | None:
    """Read 08:15:00 as 8.25 among durations, which below a day are often formatted as times of day."""
    if column.type != pa.string():
        return None
    is_time = pc.match_substring_regex(column, _TIME_OF_DAY)
    if (
        not pc.any(is_time).as_py()
        or not pc.all(pc.or_(is_time, pc.match_substring_regex(column, r"^-?\d+(?:\.\d+)?$"))).as_py()
    ):
        return None
    hours = [
        text and sum(float(part) / 60**at for at, part in enumerate(text.split(":")))
        for text in column.to_pylist()
    ]
    return pa.array(hours, pa.float64())
