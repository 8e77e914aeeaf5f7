"""Join a document with a table through a value that both hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import JsonValue

from wsb.worker.offline import cues
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.links import link
from wsb.worker.offline.locate import file_name, is_tabular
from wsb.worker.offline.queries import query_table
from wsb.worker.offline.request import Finding, Request
from wsb.worker.offline.shelf import Shelf
from wsb.worker.offline.tables import Column, Table, literal
from wsb.worker.offline.values import values
from wsb.worker.offline.words import among, stems, topic, whole

FEW_VALUES = 16  # up to this many, looking for each costs less than reading the documents
MAX_COLUMNS_TRIED = 3


@dataclass(frozen=True)
class Match:
    document: str
    value: str
    rows: int
    is_whole: bool = True

    @property
    def weight(self) -> tuple[bool, bool, int]:
        """A value of one or two characters is shared by chance."""
        return len(self.value) > 2, any(map(str.isdigit, self.value)), len(self.value)


def join(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    links = [link(request, table) for table in shelf.tables]
    if not any(mention.strength >= 1 for found in links for mention in found.columns):
        links += [link(request, shelf.as_saved(table)) for table in shelf.tables if table.grid]
    found = max(links, key=lambda found: found.score, default=None)
    if not found or not found.columns:
        return None
    documents = documents_named(request, desk, besides=found.table.files)
    mentions = sorted(
        found.columns, key=lambda m: (m.column.name not in request.quoted, m.column.kind != "text")
    )
    for mention in mentions[:MAX_COLUMNS_TRIED]:
        matches = _matches(*_as_saved(found.table, mention.column, shelf), documents, desk, shelf)
        if matches:
            match = max(matches, key=lambda match: match.weight)
            others = [
                other for other in found.columns if other.column != mention.column and other.strength >= 1
            ]
            return _answer(request, match, found.table, shelf, bool(documents), bool(others))
    return None


def documents_named(request: Request, desk: Desk, besides: Sequence[str] = ()) -> list[str]:
    """By name; else by description, as `the carrier policy` is `carrier_policy.md`."""
    named = [file for file in request.files if file not in besides]
    if named or "file" in request.asked:
        return named
    said = stems(request.text)
    titles = {file: topic(file_name(file).rpartition(".")[0]) for file in desk.files if not is_tabular(file)}
    words = {file: [word.stem for word in title if word.stem.isalpha()] for file, title in titles.items()}
    return [file for file, title in words.items() if title and all(among(stem, said) for stem in title)]


def _answer(
    request: Request, match: Match, table: Table, shelf: Shelf, named: bool, asks_on: bool
) -> Finding | None:
    files = [match.document, *table.files]
    how = f"{match.document} and the table share {match.value}."
    if asks_on and not request.says(cues.ROW):
        text = f"{request.text} '{match.value}'"
        found = query_table(replace(request, text=text, quoted=(*request.quoted, match.value)), shelf)
        if found:
            return Finding(found.answer, files, f"{how} {found.how}")
    parts: dict[str, JsonValue] = {}
    if not named and request.says(cues.FILE):
        parts["file"] = file_name(match.document)
    if request.asked not in (["count"], ["file"]):
        parts["value"] = match.value
    if request.says(cues.COUNT):
        parts["count"] = match.rows
    return Finding(request.compose(parts or {"value": match.value}), files, how)


def _as_saved(table: Table, column: Column, shelf: Shelf) -> tuple[Table, Column]:
    """Documents quote a cell as it was written, not as it was typed."""
    saved = shelf.as_saved(table) if column.kind != "text" else table
    return next(((saved, other) for other in saved.columns if other.name == column.name), (table, column))


def _matches(table: Table, column: Column, documents: Sequence[str], desk: Desk, shelf: Shelf) -> list[Match]:
    def counts(where: str, limit: str = "") -> tuple[dict[str, int], bool]:
        query = f"SELECT {column.text} v,count(*) n FROM {table.relation} WHERE {where} GROUP BY 1 ORDER BY 1"
        rows, more = shelf.run(table, query + limit)
        return {str(value): int(count) for value, count in rows}, more

    known, more = counts("v IS NOT NULL")
    if not more and len(known) <= FEW_VALUES and not documents:
        return _found(known, table, desk)
    matches = []
    for document in documents or [file for file in desk.files if not is_tabular(file)]:
        parts, complete = desk.read(document)
        text = "\n".join(part.text for part in parts)
        if more and (held := _held(text)):
            known |= counts(f"v IN ({','.join(map(literal, held))})")[0]
        matches += [
            Match(document, value, rows) for value, rows in known.items() if whole(value, 0).search(text)
        ]
        if any(match.weight[0] for match in matches):
            break
    return matches or _found(known, table, desk)


def _held(text: str) -> list[str]:
    """The numbers and codes in a text, with and without their signs."""
    found = [value.text for value in values(text)] + [
        word.stem for word in topic(text) if word.stem.isdigit()
    ]
    return sorted(
        {spelling for value in found for spelling in (value, value.strip("$€£¥%-")) if len(spelling) > 1}
    )


def _found(known: dict[str, int], table: Table, desk: Desk) -> list[Match]:
    """Look for each value in the other files."""
    matches = []
    for value in sorted(known, key=len, reverse=True)[:FEW_VALUES]:
        hits = [
            hit for hit in desk.find(value) if not is_tabular(hit.file) and whole(value, 0).search(hit.text)
        ]
        matches += [Match(hit.file, value, known[value]) for hit in hits[:1]]
    return matches
