"""The conditions that a question puts on a table's rows."""

import re
from itertools import groupby

from wsb.surface.engines.statements import literal
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.values import MONTH, YEAR, Value, as_number, month_number, values
from wsb.worker.offline.language.words import erase, topic
from wsb.worker.offline.tables.links import Link, Mention
from wsb.worker.offline.tables.schema import Column

NEAR = 24  # characters between a cue and what it governs

_RANGE = re.compile(r"(?i)\b(?:between|from)\s+\S+\s+(?:and|to|through)\s+\S*\d")
_FILLER = re.compile(r"""[\s'"]*(?:(?:the|their|its|a|an|of)\s+)*['"]?""")
_RANK = re.compile(r"(?i)\b(?:top|bottom|first|last|the|which)\s+$")
_DATE_SPELLINGS = "['%Y-%m-%d','%Y/%m/%d','%m/%d/%Y','%B %d, %Y','%b %d, %Y','%d %B %Y','%Y年%m月%d日']"


class Filters:
    """Reads conditions off a link. What they use up is gone from `rest` and `free`."""

    def __init__(self, link: Link) -> None:
        self.rest = link.rest
        self.free = list(link.columns)
        self.cells = list(link.cells)
        self.conditions: list[str] = []
        self._link = link
        if not any(cue.search(self.rest) for cue in (cues.DIFFERENCE, cues.RATIO)):
            self._ranges()
            self._comparisons()
        self._signs()
        self._equal_cells()
        self._dates()
        self._numbers()
        self._blanks()

    @property
    def where(self) -> str:
        return " AND ".join(self.conditions)

    def _ranges(self) -> None:
        for match in _RANGE.finditer(self._with_years()):
            ends = [
                value for value in values(self._with_years()) if match.start() <= value.start < match.end()
            ]
            if len(ends) == 2 and (column := self._bounded(ends[1], match.start())):
                self._compare(column, ">=", ends[0])
                self._compare(column, "<=", ends[1])
                self._use(*match.span())

    def _comparisons(self) -> None:
        for operator, cue in cues.COMPARISONS.items():
            for match in cue.finditer(self.rest):
                bounds = [
                    value for value in values(self._with_years()) if self._adjoin(match.end(), value.start)
                ]
                others = [name for name in self.free if self._adjoin(match.end(), name.start)]
                if bounds and (column := self._bounded(bounds[0], match.start())):
                    self._compare(column, operator, bounds[0])
                    self._use(match.start(), bounds[0].end)
                elif others and others[0].column.kind != "text":
                    self._compare_columns(others[0], operator, match)

    def _compare_columns(self, right: Mention, operator: str, cue: re.Match[str]) -> None:
        lefts = [
            name for name in self.free if name.column.kind == right.column.kind and name.end <= cue.start()
        ]
        if lefts and lefts[-1].column != right.column:
            self.conditions.append(f"{lefts[-1].column.value}{operator}{right.column.value}")
            self._use(lefts[-1].start, right.end)

    def _signs(self) -> None:
        for sign, cue in cues.SIGNS.items():
            if (match := cue.search(self.rest)) and (column := self._take("number", match.end())):
                self.conditions.append(f"{column.number}{sign}")

    def _equal_cells(self) -> None:
        by_column = sorted(self.cells, key=lambda cell: (cell.column.name, self._is_negated(cell)))
        for (column, negated), group in groupby(
            by_column, lambda cell: (cell.column, self._is_negated(cell))
        ):
            choices = list(dict.fromkeys(literal(cell.cell) for cell in group))
            self.conditions.append(f"{column.text} {'NOT IN' if negated else 'IN'} ({','.join(choices)})")
            # `Which region, East or West, ...` asks for the column that it also filters.
            if len(choices) == 1 or not cues.WHICH.search(self.rest):
                self.free = [name for name in self.free if name.column != column]

    def _dates(self) -> None:
        for value in values(self.rest):
            is_date = value.kind == "date" or YEAR.fullmatch(value.text)
            if is_date and (column := self._date_column(value.start)):
                self._compare(column, "=", value)
                self._use(value.start, value.end)
        for match in re.finditer(rf"(?<= ){MONTH}\b", self.rest):
            if column := self._date_column(match.start()):
                self.conditions.append(f"month({column.date})={month_number(match[0])}")
                self._use(*match.span())

    def _numbers(self) -> None:
        """A bare number is a condition only beside a column's name."""
        for value in values(self.rest):
            beside = [name for name in self.free if self._touches(name, value)]
            if beside and as_number(value.text) is not None and not _RANK.search(self.rest[: value.start]):
                following = self.rest[value.end :][:NEAR]
                operator = next((sign for sign, cue in cues.OPEN_ENDS.items() if cue.search(following)), "=")
                nearest = min(
                    beside, key=lambda name: (name.column.kind != "number", _distance(name, value.end))
                )
                self.free.remove(nearest)
                self._compare(nearest.column, operator, value)
                self._use(value.start, value.end)

    def _blanks(self) -> None:
        filled = cues.FILLED.search(self.rest)
        if (match := filled or cues.EMPTY.search(self.rest)) and self.free:
            nearest = min(self.free, key=lambda name: (-round(name.strength), _distance(name, match.end())))
            is_filled = filled or cues.NOT.search(self.rest)
            self.conditions.append(f"{nearest.column.text} IS {'NOT NULL' if is_filled else 'NULL'}")
            if not is_filled:
                self.free.remove(nearest)

    def _with_years(self) -> str:
        """A year that is a cell's value may still be a bound."""
        text = self.rest
        for cell in self.cells:
            if YEAR.fullmatch(cell.cell):
                text = text[: cell.start] + cell.cell + text[cell.end :]
        return text

    def _bounded(self, bound: Value, position: int) -> Column | None:
        """The column that a bound is on: named after it, as in `300 epochs`, or before its cue."""
        numbers = [name for name in self.free if name.column.kind == "number"]
        after = [name for name in numbers if 0 <= name.start - bound.end <= 4]
        before = [name for name in numbers if 0 <= position - name.end <= NEAR]
        is_time = bound.kind == "date" or (YEAR.fullmatch(bound.text) and not before and not after)
        years = [column for column in self._link.table.columns if "year" in column.name.casefold()]
        if is_time and (
            column := years[0] if years and bound.kind != "date" else self._date_column(position)
        ):
            return column
        if not before and not after:
            return self._take("number", position) or self._take("text", position)
        column = (after[:1] or before)[-1].column
        self.free = [name for name in self.free if name.column != column or name not in after + before[-1:]]
        return column

    def _date_column(self, position: int) -> Column | None:
        named = [name.column for name in self._link.columns if name.column.kind == "date"]
        others = [column for column in self._link.table.columns if column.kind == "date"]
        return self._take("date", position) or next(iter(named + others), None)

    def _compare(self, column: Column, operator: str, bound: Value) -> None:
        if bound.kind == "date":
            date = f"try_strptime({literal(bound.text)},{_DATE_SPELLINGS})"
            self.conditions.append(f"{column.date}{operator}{date}")
        elif (number := as_number(bound.text)) is not None:
            side = f"year({column.date})" if column.kind == "date" else column.number
            # Some tables hold 50% as 0.5.
            scale = f"/(SELECT if(max({side})<=1,100,1) FROM {self._link.table.relation})"
            self.conditions.append(f"{side}{operator}{number}{scale if bound.kind == 'percent' else ''}")

    def _take(self, kind: str, position: int) -> Column | None:
        """Use up the nearest name of a column of that kind."""
        names = [name for name in self.free if name.column.kind == kind]
        if not names:
            return None
        nearest = min(names, key=lambda name: _distance(name, position))
        self.free.remove(nearest)
        return nearest.column

    def _adjoin(self, end: int, start: int) -> bool:
        is_clear = not any(end <= mention.start < start for mention in (*self._link.columns, *self.cells))
        return start >= end and is_clear and bool(_FILLER.fullmatch(self.rest[end:start]))

    def _touches(self, name: Mention, value: Value) -> bool:
        if value.start < name.start:
            return name.start - value.end <= 1
        between = self.rest[name.end : value.start]
        return len(between) <= NEAR and " in " not in between and not topic(re.sub("equals?", "", between))

    def _is_negated(self, cell: Mention) -> bool:
        return bool(cues.NOT.search(self.rest[max(0, cell.start - 16) : cell.start]))

    def _use(self, start: int, end: int) -> None:
        self.rest = erase(self.rest, start, end)
        self.free = [name for name in self.free if not start <= name.start < end]
        self.cells = [cell for cell in self.cells if not start <= cell.start < end]


def _distance(mention: Mention, position: int) -> int:
    return min(abs(mention.start - position), abs(mention.end - position))
