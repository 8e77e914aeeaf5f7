"""Link a question's words to a table's own column names and cell values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wsb.worker.offline import cues
from wsb.worker.offline.request import Request
from wsb.worker.offline.shelf import Shelf
from wsb.worker.offline.tables import Column, Table, literal, united
from wsb.worker.offline.words import Word, akin, among, erase, stems, topic, whole, without, words

FINALISTS = 6  # tables whose values are looked up

_OPERATIONS = (
    *(cues.COUNT, cues.SUM, cues.MEAN, cues.MEDIAN, cues.FREQUENT, cues.DISTINCT, cues.FILLED, cues.EMPTY),
    *(cues.DIFFERENCE, cues.RATIO, cues.PERCENT, cues.OR_MORE, cues.OR_LESS, *cues.COMPARISONS.values()),
    *(cues.HIGH, cues.LOW, cues.NOT, cues.LENGTH, cues.RANGE, *cues.SIGNS.values()),
)


@dataclass(frozen=True)
class Mention:
    column: Column
    start: int
    end: int
    strength: float = 1
    cell: str | None = None
    """The value that was mentioned; None when it was the column's name."""


@dataclass(frozen=True)
class Link:
    table: Table
    mentions: tuple[Mention, ...]
    rest: str
    """The question with the mentions made spaces, so that `Total Sales` is never taken for a sum."""
    support: float
    score: float

    @property
    def columns(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.cell is None]

    @property
    def cells(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.cell is not None]

    def says_more(self, request: Request) -> bool:
        """Whether the question names a column or a value, besides the table itself."""
        title = stems(self.table.title)
        names = [
            m for m in self.columns if not all(among(s, title) for s in stems(request.text[m.start : m.end]))
        ]
        left = [word for word in topic(without(request.text, *_OPERATIONS)) if not among(word.stem, title)]
        named = [word for word in left if not request.text[word.start].islower() and word.start]
        quotes = any(not among(stem, title) for text in request.quoted for stem in stems(text))
        return bool(names or quotes or (not request.files and (self.support < 0.5 or named[1:])))


def best_link(request: Request, shelf: Shelf) -> Link | None:
    """The table that explains most of the question. Equals with the same columns are read as one."""
    by_names = sorted((link(request, table) for table in shelf.tables), key=lambda found: -found.score)
    finalists = by_names[:FINALISTS]
    if finalists and finalists[0].support == 1 and not _may_name_cells(request, finalists[0]):
        links = by_names
    else:
        links = [link(request, found.table, _cells(request, found.table, shelf)) for found in finalists]
    if not links:
        return None
    best = max(links, key=lambda found: found.score)
    twins = [
        found.table for found in links if found.score == best.score and _is_twin(found.table, best.table)
    ]
    return Link(united(twins), best.mentions, best.rest, best.support, best.score)


def link(request: Request, table: Table, cells: Sequence[tuple[Column, str]] = ()) -> Link:
    said = words(request.text)
    found = [*_whole_names(request.text, said, table), *_cell_mentions(request, said, cells)]
    found += _partial_names(request, table)
    mentions = _without_overlaps(found)
    rest = request.text
    for mention in mentions:
        rest = erase(rest, mention.start, mention.end)
    subject = topic(without(request.text, *_OPERATIONS))
    title = set(stems(table.title))
    strengths = [_explained(word, mentions, title) for word in subject]
    in_title = sum(among(word.stem, title) for word in words(without(rest, cues.STOP)))
    score = sum(strengths) + sum(mention.strength for mention in mentions) / 4 + in_title / 4
    support = sum(strength > 0 for strength in strengths) / len(subject) if subject else 1
    return Link(table, mentions, rest, support, round(score, 6))


def _explained(word: Word, mentions: Sequence[Mention], title: set[str]) -> float:
    for mention in mentions:
        if mention.start <= word.start < mention.end:
            return 0.5 + mention.strength / 2
    return 0.75 * among(word.stem, title)


def _may_name_cells(request: Request, found: Link) -> bool:
    """Whether a word is left that is neither a column's name nor a cue."""
    left = without(found.rest, *_OPERATIONS)
    sheet = set(stems(found.table.sheet or ""))
    quotes_more = any(whole(text).search(found.rest) for text in request.quoted)
    return quotes_more or any(word.stem not in sheet for word in topic(left))


def _is_twin(one: Table, other: Table) -> bool:
    return one is other or (one.columns == other.columns and one.from_text == other.from_text)


def _cells(request: Request, table: Table, shelf: Shelf) -> list[tuple[Column, str]]:
    """The table's values that occur in the question, in one small query."""
    columns = {column.stored_as or column.name: column for column in table.columns if column.kind != "date"}
    question = literal(" ".join(request.text.lower().split()))
    query = (
        f"SELECT DISTINCT k,v FROM (SELECT trim(COLUMNS(*)::TEXT) FROM {table.relation}) "
        f"UNPIVOT (v FOR k IN (COLUMNS(*))) WHERE v!='' AND contains({question},lower(v)) "
        "ORDER BY -len(v),k,v"
    )
    rows, _ = shelf.run(table, query)
    return [(columns[key], str(cell)) for key, cell in rows if key in columns]


def _runs(wanted: Sequence[str], said: Sequence[Word]) -> Iterator[tuple[int, int]]:
    for index in range(len(said) - len(wanted) + 1) if wanted else ():
        run = said[index : index + len(wanted)]
        if [word.stem for word in run] == wanted:
            yield run[0].start, run[-1].end


def _whole_names(text: str, said: Sequence[Word], table: Table) -> Iterator[Mention]:
    """A name such as `Value` or `Count` is an ordinary word too, so it must be written as the table has it."""
    for column in table.columns:
        is_ordinary = not topic(without(column.name, *_OPERATIONS))
        for name in dict.fromkeys([column.name, re.sub(r"[(（\[].*", "", column.name)]):
            for start, end in _runs(stems(name), said):
                is_quoted = text[start - 1 : start] in ("'", '"', "“", "‘")
                as_written = text[start:end] == name.strip() and (start > 0 or len(name.split()) > 1)
                if not is_ordinary or is_quoted or (as_written and not name.islower()):
                    yield Mention(column, start, end, 1 + 0.1 * as_written + 0.1 * is_quoted)
                elif not any(cue.search(name) for cue in (cues.SHEET, cues.ROW, cues.FILE, *_OPERATIONS)):
                    yield Mention(column, start, end, 0.3)


def _partial_names(request: Request, table: Table) -> Iterator[Mention]:
    subject = topic(without(request.text, *_OPERATIONS))
    everything = stems(request.text)
    for column in table.columns:
        name = stems(without(column.name, cues.STOP))
        share = sum(among(stem, everything) for stem in name) / max(1, len(name))
        for word in subject:
            if any(akin(word.stem, stem) for stem in name) and (word.stem.isascii() or share > 0.5):
                yield Mention(column, word.start, word.end, 0.9 * share)


def _cell_mentions(
    request: Request, said: Sequence[Word], cells: Sequence[tuple[Column, str]]
) -> Iterator[Mention]:
    """A value in several columns belongs to the one that the question names."""
    everything = [word.stem for word in said]
    for column, cell in cells:
        is_named = all(among(stem, everything) for stem in stems(column.name))
        is_telling = column.kind == "text" and bool(topic(without(cell, *_OPERATIONS)))
        is_year = bool(re.fullmatch(r"(?:19|20)\d\d", cell)) and "year" in stems(column.name)
        if is_telling or is_year or (column.kind == "text" and (cell in request.quoted or is_named)):
            for start, end in _runs(stems(cell), said):
                if is_telling or is_year or request.text[start:end] == cell:
                    yield Mention(column, start, end, 0.95 + 0.04 * is_named, cell)


def _without_overlaps(found: Sequence[Mention]) -> tuple[Mention, ...]:
    """Whole before partial, then longer before shorter. Neighbouring words of one name are merged."""
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda m: (m.strength <= 0.9, m.start - m.end, -m.strength)):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    merged: list[Mention] = []
    for mention in sorted(kept, key=lambda mention: mention.start):
        last = merged[-1] if merged else None
        is_name = last and last.cell is None and mention.cell is None and mention.strength <= 0.9
        if last and is_name and last.column == mention.column and mention.start - last.end <= 1:
            merged[-1] = Mention(last.column, last.start, mention.end, last.strength)
        else:
            merged.append(mention)
    return tuple(merged)
