"""The part that each column plays in a question, once the conditions are taken out."""

import re

from wsb.worker.offline.language import cues
from wsb.worker.offline.language.request import Request
from wsb.worker.offline.language.values import YEAR, proper_nouns, values
from wsb.worker.offline.language.words import among, operands, stems, topic, whole, without
from wsb.worker.offline.tables.filters import Filters
from wsb.worker.offline.tables.links import IN_FULL, Link, Mention
from wsb.worker.offline.tables.schema import Column

AGGREGATES = {"avg": cues.MEAN, "median": cues.MEDIAN, "sum": cues.SUM}
EXTREMES = {"max": cues.HIGH, "min": cues.LOW}
DEFAULT_PLACES = 4

_SMALL = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ORDINALS = [cues.cue(word) for word in ("second, 2nd", "third, 3rd", "fourth, 4th", "fifth, 5th")]
_HOW_MANY = re.compile(rf"(?i)\b(?:top|bottom|the|which)\s+(\d\d?|{'|'.join(_SMALL[2:])})\b")
_PLACES = re.compile(rf"(?i)\b(\d|{'|'.join(_SMALL)})\s+decimal")
# `Which is the highest` asks for the value, as `what is the highest` does.
_WHICH_EXTREME = re.compile(
    r"(?i)\b(?:which|identify|name)(?: (?:value|figure|number|is|was|the))+ "
    rf"(?:{cues.HIGH.pattern}|{cues.LOW.pattern})"
)
_SENTENCE_END = re.compile(r"[?!]|\.\s")
_NAME_AS_FILTER = re.compile(r"\b(?:for|from|at|of|by|to|in|is|does|did)(?: the)? ([A-Z][a-z]+)")
_PLACING = re.compile(r"\b(?:at|for|from|in)(?: the)? $")
_IS = re.compile(r"""["'”’]? (?:is|=|equals) """)
_VERB = cues.cue("has, have, had, with, contain+, where, whose")


class Roles:
    def __init__(self, request: Request, link: Link) -> None:
        self.filters = Filters(link)
        self.table = link.table
        self.rest = without(self.filters.rest, cues.LABEL_NUMBER)
        self.free = self.filters.free
        self._request = request

    def says(self, *wanted: cues.Cue) -> bool:
        return any(cue.search(self.rest) for cue in wanted)

    def functions(self, cued: dict[str, cues.Cue]) -> list[str]:
        """In the order in which the question gives them."""
        found = [(match.start(), name) for name, cue in cued.items() if (match := cue.search(self.rest))]
        return [name for _, name in sorted(found)]

    @property
    def label(self) -> Column | None:
        """The column whose value is asked for: the one after `which`, or the one that names a row."""
        named = self.just_after(cues.WHICH)
        if named and (named.kind == "text" or not self.says(cues.WHO)):
            return named
        named = self.just_after(cues.WHAT)
        if named and named.kind == "text" and any(name.column.kind != "text" for name in self.free):
            return named
        if self.says(cues.WHEN):
            return next((column for column in self.table.columns if column.kind == "date"), None)
        texts = [name.column for name in self.free if name.column.kind == "text"]
        if self.says(cues.WHICH, cues.WHERE, _HOW_MANY) and not self.says(_WHICH_EXTREME):
            return texts[0] if texts else self.table.key
        return None

    @property
    def measures(self) -> list[Column]:
        """The columns of numbers to compute on, surest first."""
        label = None if self.says(cues.WHO) else self.just_after(cues.WHICH)
        names = [name for name in self.free if name.column.kind == "number" and name.column != label]
        names.sort(key=lambda name: -min(name.strength, IN_FULL))
        return list(dict.fromkeys(name.column for name in names))

    @property
    def measure(self) -> Column | None:
        return next(iter(self.measures), None)

    @property
    def surest(self) -> Column | None:
        return max(self.free, key=lambda name: name.strength).column if self.free else None

    @property
    def group(self) -> Column | None:
        named = self.just_after(cues.EACH)
        return named if named and named.kind == "text" else None

    @property
    def limit(self) -> str:
        """For `the top 3` or `the second highest`."""
        count = _whole_number(_HOW_MANY.search(self.rest)) or 1
        skipped = next((rank for rank, cue in enumerate(_ORDINALS, 1) if self.says(cue)), 0)
        return f"LIMIT {count} OFFSET {skipped}" if skipped else f"LIMIT {count}"

    def rounded(self, expression: str) -> str:
        places = _whole_number(_PLACES.search(self._request.question))
        return f"round({expression},{DEFAULT_PLACES if places is None else places})"

    def just_after(self, cue: cues.Cue) -> Column | None:
        """The column named next after a cue, with only small words between."""
        for match in cue.finditer(self.rest):
            following = [name for name in self.free if name.start >= match.end()]
            if following and self._is_clear(match.end(), following[0]):
                return following[0].column
        return None

    def leaves_something_out(self, query: str) -> bool:
        """A value that the table lacks, or a step that no query takes. Without it the answer is wrong."""
        rest = without(self.rest, _HOW_MANY, _PLACES, YEAR)
        left = [text for text in self._request.quoted if whole(text).search(self.rest)]
        left += [value.text for value in values(rest) if value.kind != "code" or len(value.text) > 2]
        if not self.filters.conditions and not self._request.files:
            left += proper_nouns(rest)
        else:
            left += self._names_asked_about(rest)
        left += self._beside_unused_columns(query)
        title = stems(self.table.title)
        return self.says(cues.BEYOND) or any(not among(w.stem, title) for text in left for w in topic(text))

    def _names_asked_about(self, rest: str) -> list[str]:
        """`for Zed`, in the sentence that asks. Elsewhere a name more often says who wants to know."""
        asking = cues.QUESTION_WORD.search(rest)
        sentence = _SENTENCE_END.split(rest[asking.start() :])[0] if asking else ""
        return _NAME_AS_FILTER.findall(sentence)

    def _beside_unused_columns(self, query: str) -> list[str]:
        """`at the uptown branch` and `where branch is uptown` name a value that the column lacks."""
        unused = [
            name
            for name in self.free
            if name.column.kind == "text" and name.strength >= IN_FULL and name.column.sql not in query
        ]
        return [
            self.rest[word.start : word.end]
            for word in operands(self.rest)
            for name in unused
            if (word.end == name.start - 1 and _PLACING.search(self.rest[: word.start]))
            or _IS.fullmatch(self.rest[name.end : word.start])
        ]

    def _is_clear(self, start: int, name: Mention) -> bool:
        if any(start <= cell.start < name.start for cell in self.filters.cells if cell.end < name.start - 2):
            return False
        between = without(self.rest[start : name.start], cues.DISTINCT, cues.FREQUENT, _HOW_MANY)
        subject = topic(without(between, cues.HIGH) if self.says(cues.FREQUENT) else between)
        return not _VERB.search(between) and not any(word.stem.isalpha() for word in subject)


def _whole_number(match: re.Match[str] | None) -> int | None:
    if not match:
        return None
    return int(match[1]) if match[1].isdigit() else _SMALL.index(match[1].casefold())
