"""Filter, group, aggregate or look up in the table that a question links to."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from wsb.worker.offline import cues
from wsb.worker.offline.filters import Filters
from wsb.worker.offline.links import Link, Mention, best_link, link
from wsb.worker.offline.request import Finding, Request, joined
from wsb.worker.offline.shelf import Shelf
from wsb.worker.offline.tables import Column, literal
from wsb.worker.offline.values import as_number, values
from wsb.worker.offline.words import among, stems, topic, whole, without

ENOUGH = 0.34  # of the question's subject that the table must account for

_AGGREGATES = {"avg": cues.MEAN, "median": cues.MEDIAN, "sum": cues.SUM}
_EXTREMES = {"max": cues.HIGH, "min": cues.LOW}
_SMALL = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ORDINALS = ["second", "third", "fourth", "fifth"]
_COUNTED = rf"(\d\d?|{'|'.join(_SMALL[1:])})"
_HOW_MANY_WANTED = re.compile(rf"(?i)\b(?:top|bottom|the|which)\s+{_COUNTED}\b(?!\s+decimal)")
_PLACES = re.compile(rf"(?i)\b(\d|{'|'.join(_SMALL)})\s+decimal")
_EACH = re.compile(r"(?i)\b(?:each|per|by|every)\s+$")


@dataclass(frozen=True)
class Query:
    select: str
    tail: str = ""
    lists: bool = False
    filtered: bool = True


def query_table(request: Request, shelf: Shelf) -> Finding | None:
    found = best_link(request, shelf)
    if not found or (found.support < ENOUGH and not request.files):
        return None
    found = _as_saved(request, found, shelf)
    reading = Reading(request, found)
    query = reading.query()
    if not query or reading.leaves_out_a_value():
        return None
    where = f" WHERE {reading.filters.where}" if reading.filters.where and query.filtered else ""
    sql = f"SELECT {query.select} FROM {found.table.relation}{where} {query.tail}".strip()
    rows, more = shelf.run(found.table, sql)
    answers = [joined([_plain(cell) for cell in row]) for row in rows if None not in row]
    if not answers or more:
        return None
    answer = answers if query.lists and len(answers) > 1 else answers[0]
    return Finding(answer, found.table.files, f"Selected {query.select}{where} {query.tail}", found.support)


def _as_saved(request: Request, found: Link, shelf: Shelf) -> Link:
    """Rows are counted as saved, and a heading in the first row may be a title that cleaning took out."""
    is_exact = any(mention.strength >= 1 for mention in found.columns)
    counts_rows = request.says(cues.COUNT) and request.says(cues.ROW) and not found.cells
    if not request.files or (is_exact and not counts_rows):
        return found
    saved = link(request, shelf.as_saved(found.table))
    names = [mention for mention in saved.columns if mention.strength >= 1]
    return saved if found.table.grid and names and len(saved.columns) >= is_exact else found


class Reading:
    """What a question asks of its table, once the conditions are taken out."""

    def __init__(self, request: Request, found: Link) -> None:
        self.filters = Filters(found)
        self._request = request
        self._table = found.table
        sheet = [whole(found.table.sheet)] if (found.table.sheet or "").strip() else []
        self._rest = without(self.filters.rest, *sheet)
        self._free = sorted(self.filters.free, key=lambda mention: mention.strength <= 0.5)

    def query(self) -> Query | None:
        operations = (
            self._share,
            self._contrast,
            self._ranking,
            self._distinct,
            self._aggregate,
            self._count,
        )
        return next(filter(None, (operation() for operation in operations)), None) or self._look_up()

    def leaves_out_a_value(self) -> bool:
        """A quotation, code or name that the table lacks: to drop it would answer another question."""
        title = stems(self._table.title)
        rest = without(self._rest, _HOW_MANY_WANTED, _PLACES)
        left = [text for text in self._request.quoted if whole(text).search(rest)]
        left += [value.text for value in values(rest) if value.kind == "code"]
        if not self.filters.conditions and not self._request.files:
            left += re.findall(r"(?<=[a-z] )[A-Z][a-z]+", rest)
        return any(not among(word.stem, title) for text in left for word in topic(text))

    def _share(self) -> Query | None:
        if (
            not self._says(cues.PERCENT)
            or not self.filters.conditions
            or self._says(cues.HIGH, cues.LOW, cues.MEAN)
        ):
            return None
        measure = self._measure()
        if measure and not re.search(r"(?i)\bof\b", self._rest):
            return None
        total = f"sum({measure.number})" if measure else "count(*)"
        scale = (
            1 if re.search(r"(?i)proportion|fraction", self._rest) and "percent" not in self._rest else 100
        )
        return Query(self._rounded(f"{scale}*{total} FILTER ({self.filters.where})/{total}"), filtered=False)

    def _contrast(self) -> Query | None:
        """Of two columns, of two groups of rows, or of a column's two ends."""
        measures = list(dict.fromkeys(m.column for m in self._free if m.column.kind == "number"))
        if not self._says(cues.DIFFERENCE, cues.RATIO, cues.RANGE) or self._label():
            return None
        cells = sorted(self.filters.cells, key=lambda cell: cell.start)
        pairs = [
            (one, other)
            for one in cells
            for other in cells
            if one.column == other.column and one.start < other.start
        ]
        if pairs:
            total = self._total(measures[0] if measures else None)
            sides = [f"{total} FILTER ({cell.column.text}={literal(cell.cell or '')})" for cell in pairs[0]]
        elif len(measures) > 1:
            sides = [self._total(measure) for measure in measures[:2]]
        elif measures:
            sides = [f"{end}({measures[0].number})" for end in _EXTREMES]
        else:
            return None
        return Query(self._rounded("/".join(sides) if self._says(cues.RATIO) else f"abs({'-'.join(sides)})"))

    def _ranking(self) -> Query | None:
        ends = self._functions(_EXTREMES)
        if not ends:
            return None
        label, measure = self._label(), self._measure(dates=True)
        if self._says(cues.FREQUENT) or (label and measure is None):
            label, measure = label or self._column(), None
        if label is None:
            return self._extreme(ends, measure or self._column())
        if measure and measure.kind == "date":
            size = f"{ends[0]}({measure.date})"
        else:
            is_single = bool(re.search(r"(?i)\b(?:single|individual)\b", self._rest))
            size = self._total(measure, ends[0] if is_single else "sum", besides=label)
        wanted = _HOW_MANY_WANTED.search(self._rest)
        skipped = next((n for n, word in enumerate(_ORDINALS, 1) if word in self._rest.casefold()), 0)
        order = f"{size} {'DESC' if ends[0] == 'max' else 'ASC'},1"
        tail = (
            f"GROUP BY 1 HAVING {label.text} IS NOT NULL ORDER BY {order} LIMIT {_whole_number(wanted) or 1}"
        )
        shown = self._rounded(size) if measure and measure.kind == "number" else size
        select = f"{label.text},{shown}" if self._asks_for_more() else label.text
        return Query(select, f"{tail} OFFSET {skipped}" if skipped else tail, lists=True)

    def _extreme(self, ends: list[str], column: Column | None) -> Query | None:
        if column is None:
            return None
        if (group := self._group()) and self._functions(_AGGREGATES):
            return Query(
                self._rounded(self._total(column)),
                f"GROUP BY {group.text} ORDER BY 1 {'DESC' * (ends[0] == 'max')} LIMIT 1",
            )
        if column.kind != "text":
            return Query(",".join(f"{end}({column.value})" for end in ends))
        return Query(",".join(f"coalesce({end}({column.number})::TEXT,{end}({column.text}))" for end in ends))

    def _distinct(self) -> Query | None:
        column = self._column(after=cues.DISTINCT)
        if not self._says(cues.DISTINCT) or column is None:
            return None
        if self._says(cues.COUNT):
            return Query(f"count(DISTINCT {column.text})")
        return Query(f"DISTINCT {column.text}", "ORDER BY 1", lists=True)

    def _aggregate(self) -> Query | None:
        """`How many images` is a sum when `images` is a column of numbers."""
        measure, functions = self._measure(), self._functions(_AGGREGATES)
        if self._says(cues.COUNT) and functions in ([], ["sum"]):
            if self._says(cues.ROW, cues.FILLED, cues.EMPTY) or measure != self._just_after(cues.COUNT):
                return None
            functions = ["sum"]
        if not functions or measure is None:
            return None
        select = self._rounded(f"{min(functions, key=list(_AGGREGATES).index)}({measure.number})")
        if (group := self._group()) and re.search(r"(?i)\beach\b", self._rest):
            return Query(f"{group.text},{select}", "GROUP BY 1 ORDER BY 1", lists=True)
        return Query(select)

    def _count(self) -> Query | None:
        if not self._says(cues.COUNT):
            return None
        counted, other = self._just_after(cues.COUNT), self._column()
        if counted and not self._says(cues.ROW) and counted != self._table.key:
            return Query(f"count(DISTINCT {counted.text})")
        if other and not counted and not self.filters.conditions:
            return Query(f"count({other.text})")
        is_plain = not topic(without(self._rest, cues.COUNT, cues.SUM))[2:]
        return Query("count(*)") if self.filters.conditions or is_plain else None

    def _look_up(self) -> Query | None:
        names = [mention for mention in self._free if mention.strength > 0.5] or self._free[:1]
        columns = list(dict.fromkeys(mention.column for mention in names))
        if label := self._label():
            columns = [label, *(column for column in columns if column != label and self._asks_for_more())]
        if not columns or not (self.filters.conditions or self._says(cues.LISTING)):
            return None
        if len(columns) > 1 and self._table.key in columns and not label:
            columns.remove(self._table.key)
        return Query("DISTINCT " + ",".join(column.value for column in columns), "ORDER BY 1", lists=True)

    def _label(self) -> Column | None:
        """The column whose value is asked for: the one after `which`, or the one that names a row."""
        texts = [mention for mention in self._free if mention.column.kind == "text"]
        for asking in cues.WHICH.finditer(self._rest):
            word = asking[0].casefold()
            following = [mention for mention in self._free if mention.start >= asking.end()]
            if following and self._is_clear(asking.end(), following[0]):
                named = following[0].column
                if named.kind == "text" or word in ("which", "哪"):
                    return (
                        named if len(self._free) > 1 or word != "what" or self._says(cues.FREQUENT) else None
                    )
            if word == "when":
                return next((column for column in self._table.columns if column.kind == "date"), None)
            if (
                word in ("which", "who", "whose", "name", "list", "identify", "top", "谁")
                and asking.start() < len(self._rest.rstrip()) * 0.8
            ):
                return texts[0].column if texts else self._table.key
        return (
            texts[0].column
            if texts and self._measure() and self._says(cues.HIGH, cues.LOW) and not self._group()
            else None
        )

    def _is_clear(self, start: int, mention: Mention) -> bool:
        """Whether only small words stand between a cue and a mention."""
        between = without(self._rest[start : mention.start], cues.DISTINCT, cues.FREQUENT, _HOW_MANY_WANTED)
        has_verb = re.search(r"(?i)\b(?:has|have|had|with|contain|where)", between)
        return not has_verb and not [word for word in topic(between) if word.stem not in ("most", "top")]

    def _just_after(self, cue: cues.Cue) -> Column | None:
        match = cue.search(self._rest)
        following = [mention for mention in self._free if match and mention.start >= match.end()]
        return (
            following[0].column if match and following and self._is_clear(match.end(), following[0]) else None
        )

    def _measure(self, *, dates: bool = False) -> Column | None:
        kinds = ("number", "date") if dates else ("number",)
        label = self._just_after(re.compile(r"(?i)\bwhich\b"))
        found = [m for m in self._free if m.column.kind in kinds and m.column != label]
        if found:
            return max(found, key=lambda mention: (mention.column.kind == "number", mention.strength)).column
        untyped = [m.column for m in self._free if not m.column.typed and self._functions(_AGGREGATES)]
        return untyped[0] if untyped and not self._says(cues.COUNT) else None

    def _column(self, after: cues.Cue | None = None) -> Column | None:
        strongest = max(self._free, key=lambda mention: mention.strength, default=None)
        return (self._just_after(after) if after else None) or (strongest.column if strongest else None)

    def _group(self) -> Column | None:
        groups = [
            m.column for m in self._free if m.column.kind == "text" and _EACH.search(self._rest[: m.start])
        ]
        return groups[0] if groups else None

    def _total(self, measure: Column | None, default: str = "sum", besides: Column | None = None) -> str:
        if measure:
            return (
                f"{next((f for f in _AGGREGATES if self._says(_AGGREGATES[f])), default)}({measure.number})"
            )
        counted = self._just_after(cues.DISTINCT)
        return f"count(DISTINCT {counted.text})" if counted and counted != besides else "count(*)"

    def _functions(self, cued: dict[str, cues.Cue]) -> list[str]:
        """In the order in which the question gives them."""
        found = [(match.start(), name) for name, cue in cued.items() if (match := cue.search(self._rest))]
        return [name for _, name in sorted(found)]

    def _asks_for_more(self) -> bool:
        return bool(
            re.search(r"(?i)\b(?:and|with|plus)\s+(?:what|how|its|their|give|report|by how)\b", self._rest)
        )

    def _rounded(self, expression: str) -> str:
        places = _whole_number(_PLACES.search(self._rest))
        return f"round({expression},{places or 4})"

    def _says(self, *wanted: cues.Cue) -> bool:
        return any(cue.search(self._rest) for cue in wanted)


def _whole_number(match: re.Match[str] | None) -> int | None:
    if not match:
        return None
    return int(match[1]) if match[1].isdigit() else _SMALL.index(match[1].casefold()) + 1


def _plain(cell: Any) -> JsonValue:
    """Whole numbers lose their `.0`; what JSON cannot hold becomes text."""
    if isinstance(cell, str) and cell.endswith(".0") and as_number(cell) is not None:
        return cell.removesuffix(".0")
    if isinstance(cell, float | Decimal):
        return int(cell) if float(cell).is_integer() else float(cell)
    return cell if isinstance(cell, int | str) else str(cell)
