"""Link a question's words to a table's own column names and cell values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from wsb.worker.offline.language import cues
from wsb.worker.offline.language.request import Request
from wsb.worker.offline.language.values import YEAR, proper_nouns
from wsb.worker.offline.language.words import Word, among, erase, operands, runs, stems, whole, without, words
from wsb.worker.offline.tables.schema import Column, Table, united
from wsb.worker.offline.tables.shelf import Shelf

FINALISTS = 6  # tables whose values are looked up
MAX_UNEXPLAINED = 5  # words of a question that names no table; with more, it asks for something else

# How sure a mention is. A part of a name counts for the share of it that was said, up to PARTLY.
AS_WRITTEN, IN_FULL, CELL, PARTLY, ORDINARY = 1.1, 1.0, 0.95, 0.9, 0.3

_UNIT_IN_NAME = re.compile(r"[(（\[].*")


@dataclass(frozen=True)
class Mention:
    column: Column
    start: int
    end: int
    strength: float
    cell: str = ""
    """The value that was mentioned; empty when it was the column's name."""

    def covers(self, word: Word) -> bool:
        return self.start <= word.start < self.end


@dataclass(frozen=True)
class Link:
    table: Table
    columns: tuple[Mention, ...]
    cells: tuple[Mention, ...]
    rest: str
    """The question without the mentions, so that `Total Sales` is never taken for a sum."""
    unexplained: tuple[Word, ...]
    support: float
    score: float

    @property
    def longest_name(self) -> int:
        """The length of the longest column name that is said in full."""
        return max(
            (found.end - found.start for found in self.columns if found.strength >= IN_FULL), default=0
        )


def best_link(request: Request, shelf: Shelf) -> Link | None:
    """The table that explains most of the question. Equals with the same columns are read as one."""
    links = sorted((link(request, table) for table in shelf.tables), key=lambda found: -found.score)
    if not links:
        return None
    if _may_name_cells(links[0]):
        tables = [found.table for found in links[:FINALISTS]]
        links = [link(request, table, shelf.cells_in(request.text, table)) for table in tables]
    best = max(links, key=lambda found: found.score)
    twins = [found.table for found in links if found.score == best.score and found.table.is_like(best.table)]
    return replace(best, table=united(twins))


def link(request: Request, table: Table, cells: Sequence[tuple[Column, str]] = ()) -> Link:
    text = _without_title(request.text, table)
    found = [*_whole_names(text, table), *_partial_names(text, table), *_cell_mentions(request, text, cells)]
    found += _first_names(text, cells)
    mentions = _merged(_without_overlaps(found))
    rest = text
    for mention in mentions:
        rest = erase(rest, mention.start, mention.end)
    title = set(stems(table.title))
    sure = [mention for mention in mentions if mention.strength > PARTLY]
    subject = [word for word in operands(request.text) if not word.stem[0].isdigit()]
    subject += [
        word for word in words(text) if word not in subject and any(name.covers(word) for name in sure)
    ]
    credits = [_credit(word, mentions, title) for word in subject]
    in_title = sum(among(word.stem, title) for word in words(without(request.text, cues.STOP)))
    return Link(
        table=table,
        columns=tuple(mention for mention in mentions if not mention.cell),
        cells=tuple(mention for mention in mentions if mention.cell),
        rest=rest,
        unexplained=tuple(word for word, credit in zip(subject, credits, strict=True) if not credit),
        support=sum(map(bool, credits)) / len(subject) if subject else 1,
        score=round(sum(credits) + (sum(mention.strength for mention in mentions) + in_title) / 4, 6),
    )


def _credit(word: Word, mentions: Sequence[Mention], title: set[str]) -> float:
    strengths = [mention.strength for mention in mentions if mention.covers(word)]
    return (1 + strengths[0]) / 2 if strengths else 0.75 * among(word.stem, title)


def _without_title(text: str, table: Table) -> str:
    """In `the order history`, `order` is no column."""
    said = words(text)
    columns = [span for column in table.columns for span in runs(stems(column.name), said)]
    for title in map(stems, table.names):
        for start, end in runs(title, said) if len(title) > 1 else ():
            if not any(first <= start and end <= last for first, last in columns):
                text = erase(text, start, end)
    return text


def _may_name_cells(found: Link) -> bool:
    has_quotation = re.search(r"""["'“‘]\w[^"'”’]*["'”’]""", found.rest)
    is_partial = any(mention.strength < IN_FULL for mention in found.columns)
    return bool(operands(found.rest) or has_quotation or is_partial)


def _whole_names(text: str, table: Table) -> Iterator[Mention]:
    """A name such as `Value` or `Count` is an ordinary word too, so it must be written as in the table."""
    said = words(text)
    for column in table.columns:
        is_ordinary = not operands(column.name)
        for name in dict.fromkeys([column.name.strip(), _UNIT_IN_NAME.sub("", column.name).strip()]):
            for start, end in runs(stems(name), said):
                start, end = _with_its_marks(name, text, start, end)
                is_quoted = text[start - 1 : start] in ("'", '"', "“", "‘")
                as_written = text[start:end] == name
                if is_quoted or not is_ordinary or (as_written and start and not name.islower()):
                    yield Mention(column, start, end, AS_WRITTEN if as_written else IN_FULL)
                elif not any(cue.search(name) for cue in (cues.SHEET, cues.ROW, cues.FILE, *cues.OPERATIONS)):
                    yield Mention(column, start, end, ORDINARY)


def _with_its_marks(name: str, text: str, start: int, end: int) -> tuple[int, int]:
    """`% of Total` and `# of Reports` differ only in what is no word."""
    at = text.find(name, max(0, end - len(name)), start + len(name))
    return (at, at + len(name)) if at >= 0 else (start, end)


def _partial_names(text: str, table: Table) -> Iterator[Mention]:
    subject, everything = operands(text), stems(text)
    for column in table.columns:
        name = stems(without(column.name, cues.STOP))
        share = sum(among(stem, everything) for stem in name) / max(1, len(name))
        for word in subject if share else ():
            if among(word.stem, name) and (word.stem.isascii() or share > 0.5) and not word.stem.isdigit():
                yield Mention(column, word.start, word.end, PARTLY * share)


def _cell_mentions(request: Request, text: str, cells: Sequence[tuple[Column, str]]) -> Iterator[Mention]:
    """A value in several columns belongs to the one that the question names."""
    said, subject, everything = words(text), operands(text), stems(text)
    for column, cell in cells:
        if column.kind == "date":
            continue
        is_named = all(among(stem, everything) for stem in stems(column.name))
        is_year = bool(YEAR.fullmatch(cell)) and "year" in stems(column.name)
        for start, end in runs(stems(cell), said):
            mention = Mention(column, *_with_its_marks(cell, text, start, end), CELL + 0.04 * is_named, cell)
            is_deliberate = cell in request.quoted or (is_named and text[start:end] == cell)
            is_telling = any(map(mention.covers, subject))
            if is_year or cell in request.quoted or (column.kind == "text" and (is_telling or is_deliberate)):
                yield mention


def _first_names(text: str, cells: Sequence[tuple[Column, str]]) -> Iterator[Mention]:
    """`Cleo` stands for `Cleo Park` if no other value starts so."""
    for noun in proper_nouns(text):
        meant = [(column, cell) for column, cell in cells if cell.startswith(f"{noun} ")]
        if len(meant) == 1 and (match := whole(noun, 0).search(text)):
            yield Mention(meant[0][0], *match.span(), PARTLY, meant[0][1])


def _without_overlaps(found: Sequence[Mention]) -> list[Mention]:
    """Whole before partial, then longer before shorter."""

    def precedence(mention: Mention) -> tuple[bool, int, float]:
        return mention.strength <= PARTLY, mention.start - mention.end, -mention.strength

    kept: list[Mention] = []
    for mention in sorted(found, key=precedence):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)


def _merged(mentions: Sequence[Mention]) -> list[Mention]:
    """Neighbouring words of one name are one mention."""
    merged = list(mentions[:1])
    for mention in mentions[1:]:
        last = merged[-1]
        is_same_name = (
            last.column == mention.column and not (last.cell or mention.cell) and mention.strength <= PARTLY
        )
        if is_same_name and mention.start - last.end <= 1:
            merged[-1] = replace(last, end=mention.end)
        else:
            merged.append(mention)
    return merged
