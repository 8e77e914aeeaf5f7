"""Join a document with a table: through a value that both hold, or a bound that the document sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import JsonValue

from wsb.surface.engines.statements import literal
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.documents.locate import documents_meant
from wsb.worker.offline.documents.spans import best_span
from wsb.worker.offline.finding import Finding
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.paths import file_name, is_tabular
from wsb.worker.offline.language.request import Request
from wsb.worker.offline.language.values import values
from wsb.worker.offline.language.words import among, stems, topic, whole
from wsb.worker.offline.tables.links import IN_FULL, Link, link
from wsb.worker.offline.tables.queries import query_table
from wsb.worker.offline.tables.schema import Column, Table
from wsb.worker.offline.tables.shelf import Shelf

FEW_VALUES = 16  # up to this many are looked for one by one, when there are more documents than values
MAX_COLUMNS_TRIED = 3
MAX_TEXT_IN_A_QUERY = 8000


@dataclass(frozen=True)
class Match:
    document: str
    value: str
    rows: int

    @property
    def weight(self) -> tuple[bool, bool, int]:
        """A value of one or two characters is shared by chance, and a word more often than a number."""
        return len(self.value) > 2, any(map(str.isdigit, self.value)), len(self.value)


def join_on_value(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    found = _table_meant(request, shelf)
    if not found:
        return None
    documents = [file for file in request.files if file not in found.table.files]
    if not documents and "file" not in request.asked:
        documents = documents_meant(request, desk)
    names = sorted(
        found.columns,
        key=lambda name: (
            name.column.name not in request.quoted,
            name.strength < IN_FULL,
            name.column.kind != "text",
        ),
    )
    columns = list(dict.fromkeys(name.column for name in names))
    for column in columns[:MAX_COLUMNS_TRIED]:
        if matches := _matches(*_as_written(found.table, column, shelf), documents, desk, shelf):
            match = max(matches, key=lambda match: match.weight)
            looked_up = _looked_up(request, match, shelf) if len(columns) > 1 else None
            answer = looked_up.answer if looked_up else _as_asked(request, match, names_file=not documents)
            how = f"{match.document} and the table share {match.value}."
            return Finding(answer, [match.document, *found.table.files], how)
    return None


def join_on_bound(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    """Count the rows past a limit that a document gives, as in `longer than 60 minutes`."""
    counted = cues.COUNT.search(request.prose)
    noun = [word.stem for word in topic(request.text[counted.end() :])][:3] if counted else []
    counted_in = [table for table in shelf.tables if any(among(stem, noun) for stem in stems(table.title))]
    if not counted_in:
        return None
    span = best_span(request, desk)
    if not span or is_tabular(span.sentence.hit.file) or cues.UNIT.search(" ".join(noun[:1])):
        return None
    sentence = span.sentence.text
    for cue in cues.COMPARISONS.values():
        for bound in cue.finditer(sentence):
            if any(value.start == bound.end() + 1 for value in values(sentence)):
                clause = " ".join(sentence[bound.start() :].split()[: len(bound[0].split()) + 3])
                found = query_table(
                    replace(_with(request, clause.rstrip(",.")), files=counted_in[0].files), shelf
                )
                how = f"Counted the rows that meet: {sentence}"
                return found and Finding(found.answer, [span.sentence.hit.file, *found.files], how)
    return None


def _with(request: Request, clause: str) -> Request:
    return replace(request, text=f"{request.text} {clause}", prose=f"{request.prose} {clause}")


def _table_meant(request: Request, shelf: Shelf) -> Link | None:
    """Of two tables that fit as well, the smaller serves as the document."""
    links = [link(request, table) for table in shelf.tables]
    if not any(found.longest_name for found in links):
        links += [link(request, shelf.as_saved(table)) for table in shelf.tables if not table.is_tidy]
    links = [found for found in links if found.columns]
    return max(links, key=lambda found: (found.score, found.table.saved_rows or 0), default=None)


def _looked_up(request: Request, match: Match, shelf: Shelf) -> Finding | None:
    """What the question asks of the rows that hold the shared value, if it is more than their number."""
    if request.says(cues.ROW) or len(request.asked) > 1:
        return None
    return query_table(replace(_with(request, f"'{match.value}'"), quoted=(match.value,)), shelf)


def _as_asked(request: Request, match: Match, *, names_file: bool) -> JsonValue:
    parts: dict[str, JsonValue] = {}
    if names_file and request.says(cues.FILE):
        parts["file"] = file_name(match.document)
    if request.asked not in (("count",), ("file",)):
        parts["value"] = match.value
    if request.says(cues.COUNT) or "count" in request.asked:
        parts["count"] = match.rows
    return request.compose(parts or {"value": match.value})


def _as_written(table: Table, column: Column, shelf: Shelf) -> tuple[Table, Column]:
    """Documents quote a cell as it was written, not as it was typed."""
    saved = shelf.as_saved(table) if column.kind != "text" else table
    return next(((saved, other) for other in saved.columns if other.name == column.name), (table, column))


def _matches(table: Table, column: Column, documents: Sequence[str], desk: Desk, shelf: Shelf) -> list[Match]:
    def counts(where: str) -> tuple[dict[str, int], bool]:
        query = f"SELECT {column.text} v,count(*) n FROM {table.relation} WHERE {where} GROUP BY 1"
        result = shelf.run(table, f"{query} ORDER BY -len(v),v")
        return {str(value): int(count) for value, count in result.rows}, result.more

    known, more = counts("v IS NOT NULL")
    matches: list[Match] = []
    candidates = documents or [file for file in desk.files if not is_tabular(file)]
    if more or len(candidates) <= len(known) or len(known) > FEW_VALUES:
        for document in candidates:
            text = "\n".join(part.text for part in desk.read(document).parts)
            held = counts(_held_in(text, column))[0] if more else known
            matches += [Match(document, value, held[value]) for value in held if whole(value, 0).search(text)]
            if any(all(match.weight) for match in matches):
                break
    return matches or _found(known, table, documents, desk)


def _held_in(text: str, column: Column) -> str:
    """A condition on `v`. A text's numbers are fewer to send than the text."""
    if column.kind == "text" and len(text) <= MAX_TEXT_IN_A_QUERY:
        return f"contains({literal(text)},v)"
    found = [value.text for value in values(text)] + [
        word.stem for word in topic(text) if word.stem.isdigit()
    ]
    spellings = {spelling for value in found for spelling in (value, value.strip("$€£¥%-"))}
    return f"v IN ({','.join(map(literal, sorted(spellings))) or 'NULL'})"


def _found(known: dict[str, int], table: Table, documents: Sequence[str], desk: Desk) -> list[Match]:
    """Look for each value in the other files. Another table serves only when no document does."""
    matches = []
    for value in list(known)[:FEW_VALUES]:
        hits = desk.find(value, documents[0] if documents else None, k=FEW_VALUES // 2)
        files = [hit.file for hit in hits if hit.file not in table.files and whole(value, 0).search(hit.text)]
        matches += [Match(file, value, known[value]) for file in files]
    return [match for match in matches if not is_tabular(match.document)] or matches
