"""The conditions that a question puts on a table's rows."""

import re
from collections.abc import Callable
from itertools import groupby

from wsb.worker.offline import cues
from wsb.worker.offline.links import Link, Mention
from wsb.worker.offline.tables import Column, literal
from wsb.worker.offline.values import MONTH, MONTHS, Value, as_number, values
from wsb.worker.offline.words import erase, topic

NEAR = 24  # characters between a cue and what it governs

_YEAR = re.compile(r"(?:19|20)\d\d")
_RANGE = re.compile(r"\b(?:between|from)\s+(\S+)\s+(?:and|to|through)\s+(\S*\d)", re.IGNORECASE)
_FILLER = r"[\s'\"]*(?:(?:the|their|its|a|an|of|or equal to)\s+)*['\"]?"


class Filters:
    """Reads conditions off a link. What they use up is gone from `rest` and `free`."""

    def __init__(self, link: Link) -> None:
        self.rest = link.rest
        self.free = link.columns
        self.conditions: list[str] = []
        self.cells: list[Mention] = []
        self._link = link
        self._used: set[int] = set()
        self._ranges()
        self._comparisons()
        self._equal_cells()
        self._dates()
        self._numbers()
        self._blanks()

    @property
    def where(self) -> str:
        return " AND ".join(self.conditions)

    def _ranges(self) -> None:
        text = self._link.rest
        for cell in self._link.cells:
            text = text[: cell.start] + (cell.cell or "").ljust(cell.end - cell.start) + text[cell.end :]
        for match in _RANGE.finditer(text) if not self._contrasts() else ():
            ends = [value for value in values(text) if match.start() <= value.start < match.end()]
            if len(ends) == 2 and (column := self._subject(ends[0], match.start())):
                self._compare(column, ">=", ends[0])
                self._compare(column, "<=", ends[1])
                self._use(*match.span())

    def _contrasts(self) -> bool:
        return any(cue.search(self.rest) for cue in (cues.DIFFERENCE, cues.RATIO))

    def _comparisons(self) -> None:
        years = [Value("number", cell.cell or "", cell.start, cell.end) for cell in self._link.cells]
        for operator, cue in cues.COMPARISONS.items():
            for match in cue.finditer(self.rest):
                bounds = [*values(self.rest), *(year for year in years if _YEAR.fullmatch(year.text))]
                bound = next((value for value in bounds if self._follows(match.end(), value.start)), None)
                other = next((found for found in self.free if self._follows(match.end(), found.start)), None)
                if bound and (column := self._subject(bound, match.start())):
                    self._compare(column, operator, bound)
                    self._use(match.start(), bound.end)
                elif other and not self._contrasts() and (left := self._take(match.start(), _is_ordered)):
                    self.free.remove(other)
                    self.conditions.append(f"{left.value}{operator}{other.column.value}")
                    self._use(*match.span())
        for sign, cue in cues.SIGNS.items():
            if (found := cue.search(self.rest)) and (column := self._take(found.end(), _is_number)):
                self.conditions.append(f"{column.number} {sign}")

    def _equal_cells(self) -> None:
        by_column = sorted(self._link.cells, key=lambda cell: (cell.column.name, self._negated(cell)))
        unused = [cell for cell in by_column if cell.start not in self._used]
        for (column, negated), group in groupby(unused, lambda cell: (cell.column, self._negated(cell))):
            cells = list(group)
            choices = ",".join(dict.fromkeys(literal(cell.cell or "") for cell in cells))
            self.conditions.append(f"{column.text} {'NOT IN' if negated else 'IN'} ({choices})")
            self.cells += cells
            self.free = [
                found for found in self.free if found.column != column or self._is_asked(found, cells)
            ]

    def _is_asked(self, name: Mention, cells: list[Mention]) -> bool:
        """`Which region, East or West, ...` asks for the column that it also filters."""
        return len(cells) > 1 and bool(re.search(r"(?i)which\s*$", self.rest[: name.start]))

    def _dates(self) -> None:
        if not any(column.kind == "date" for column in self._link.table.columns):
            return
        for value in values(self.rest):
            if (value.kind == "date" or _YEAR.fullmatch(value.text)) and (
                column := self._date_column(value.start)
            ):
                self._compare(column, "=", value)
                self._use(value.start, value.end)
        for match in re.finditer(rf"(?<=\w )\s*\b({MONTH})\b", self.rest):
            month = [name[:3] for name in MONTHS].index(match[1][:3].casefold()) + 1
            if column := self._date_column(match.start()):
                self.conditions.append(f"month({column.date})={month}")
                self._use(*match.span())

    def _numbers(self) -> None:
        """A bare number is a condition only beside a column's name."""
        for value in values(self.rest):
            beside = [found for found in self.free if self._touches(found, value)]
            following = self.rest[value.end :][:NEAR]
            operator = (
                ">=" if cues.OR_MORE.search(following) else "<=" if cues.OR_LESS.search(following) else "="
            )
            is_rank = re.search(r"(?i)\b(?:top|bottom|first|last|the|which)\s+$", self.rest[: value.start])
            if beside and as_number(value.text) is not None and not is_rank:
                self.free.remove(beside[0])
                self._compare(beside[0].column, operator, value)
                self._use(value.start, value.end)

    def _blanks(self) -> None:
        filled, empty = cues.FILLED.search(self.rest), cues.EMPTY.search(self.rest)
        if (match := filled or empty) and self.free:
            nearest = min(self.free, key=lambda found: _distance(found, match.end()))
            negated = any(found.group().casefold() != "non" for found in cues.NOT.finditer(self.rest))
            is_filled = bool(filled) or negated or bool(re.search(r"(?i)\bskip|\bleav", self.rest))
            self.conditions.append(f"{nearest.column.text} IS {'NOT NULL' if is_filled else 'NULL'}")
            if not is_filled and len(self.free) > 1:
                self.free.remove(nearest)

    def _subject(self, bound: Value, position: int) -> Column | None:
        """The column that a bound is on: named after it, as in `300 epochs`, or before its cue."""
        if bound.kind == "date" or _YEAR.fullmatch(bound.text):
            years = [column for column in self._link.table.columns if "year" in column.name.casefold()]
            if column := years[0] if years and bound.kind != "date" else self._date_column(position):
                self.free = [found for found in self.free if found.column != column or found.start < 12]
                return column
        unit = [
            found for found in self.free if 0 <= found.start - bound.end <= 4 and _is_number(found.column)
        ]
        column = self._take(bound.end if unit else position, _is_number, before_only=not unit)
        self.free = [found for found in self.free if found.column != column or position - found.end > NEAR]
        return column or self._take(position, lambda _: True)

    def _date_column(self, position: int) -> Column | None:
        dates = [column for column in self._link.table.columns if column.kind == "date"]
        named = [found.column for found in self._link.columns if found.column in dates]
        self._take(position, lambda column: column in dates)
        return next(iter(named + dates), None)

    def _compare(self, column: Column, operator: str, bound: Value) -> None:
        if bound.kind == "date":
            spellings = "['%Y-%m-%d','%Y/%m/%d','%m/%d/%Y','%B %d, %Y','%b %d, %Y','%d %B %Y','%Y年%m月%d日']"
            self.conditions.append(f"{column.date}{operator}try_strptime({literal(bound.text)},{spellings})")
        elif (number := as_number(bound.text)) is not None:
            side = f"year({column.date})" if column.kind == "date" else column.number
            scale = f"/(SELECT if(max({side})<=1,100,1) FROM {self._link.table.relation})"
            self.conditions.append(f"{side}{operator}{number}{scale if bound.kind == 'percent' else ''}")

    def _take(
        self, position: int, fits: Callable[[Column], bool], *, before_only: bool = False
    ) -> Column | None:
        found = [m for m in self.free if fits(m.column)]
        found = [m for m in found if m.end <= position or not before_only] or found
        if not found:
            return None
        nearest = min(found, key=lambda mention: _distance(mention, position))
        self.free.remove(nearest)
        return nearest.column

    def _follows(self, end: int, start: int) -> bool:
        is_clear = not any(end <= mention.start < start for mention in self._link.mentions)
        return start >= end and is_clear and bool(re.fullmatch(_FILLER, self.rest[end:start]))

    def _touches(self, name: Mention, value: Value) -> bool:
        if name.end <= value.start:
            between = self.rest[name.end : value.start]
            return (
                len(between) <= NEAR and not topic(re.sub(r"equals?", "", between)) and " in " not in between
            )
        return name.start - value.end <= 1

    def _negated(self, cell: Mention) -> bool:
        return bool(cues.NOT.search(self._link.rest[max(0, cell.start - 16) : cell.start]))

    def _use(self, start: int, end: int) -> None:
        self.rest = erase(self.rest, start, end)
        self._used.update(range(start, end))


def _distance(mention: Mention, position: int) -> int:
    return min(abs(mention.start - position), abs(mention.end - position))


def _is_number(column: Column) -> bool:
    return column.kind == "number"


def _is_ordered(column: Column) -> bool:
    return column.kind != "text"
