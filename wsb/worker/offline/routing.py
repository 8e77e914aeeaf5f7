"""Choose the operation that a question calls for."""

import re
from collections.abc import Iterator
from dataclasses import replace

from wsb.worker.offline import cues
from wsb.worker.offline.blanks import fill_blank
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.joins import documents_named, join
from wsb.worker.offline.locate import is_tabular, list_files, locate_subject, locate_value
from wsb.worker.offline.queries import query_table
from wsb.worker.offline.request import Finding, Request, joined, parse
from wsb.worker.offline.shapes import compare_tables, describe, locate_column, measure_table
from wsb.worker.offline.shelf import Shelf
from wsb.worker.offline.spans import extract_span
from wsb.worker.offline.words import topic, without

CONVINCING = 0.75  # of a question's subject: a table that accounts for this much is not checked against prose

_SECOND_QUESTION = re.compile(r"(?i)(?:,? and|[?;](?: and| also,?)?) (?=what|how|which|who|when)")


def solve(question: str, desk: Desk) -> Finding | None:
    """Two questions that stand alone are answered apart."""
    request = parse(question, desk.resolve)
    cut = _SECOND_QUESTION.search(request.prose)
    if cut and cues.ASKING.search(request.prose[: cut.start()]) and _stands_alone(request, cut.end()):
        halves = [
            _solve(parse(half, desk.resolve), desk)
            for half in (question[: cut.start()], question[cut.end() :])
        ]
        found = [half for half in halves if half]
        if len(found) == len(halves):
            files = list(dict.fromkeys(file for half in found for file in half.files))
            return Finding(
                joined([half.answer for half in found]), files, " ".join(half.how for half in found)
            )
    return _solve(request, desk)


def _stands_alone(request: Request, start: int) -> bool:
    own_subject = topic(without(request.text[start:], cues.COUNT, cues.SHARED, cues.SUM, cues.MEAN))
    return bool(own_subject) and not cues.BACK_REFERENCE.search(request.prose[start:])


def _solve(request: Request, desk: Desk) -> Finding | None:
    return next(filter(None, _attempts(request, desk, Shelf(request, desk))), None)


def _attempts(request: Request, desk: Desk, shelf: Shelf) -> Iterator[Finding | None]:
    """The operations that fit the question's wording, most telling first. Each runs only if needed."""
    if request.statement:
        yield fill_blank(request, desk) or extract_span(request, desk)
        return
    if _joins(request, desk):
        yield join(request, desk, shelf)
    if _compares_tables(request):
        yield compare_tables(request, desk, shelf)
    if _seeks_a_file(request):
        yield from _file_attempts(request, desk, shelf)
    if request.says(cues.ROW, cues.COLUMN, cues.MANY_SHEETS) or any(map(is_tabular, request.files)):
        yield measure_table(request, shelf)
    yield _from_table_or_prose(request, desk, shelf)
    if request.literals and not request.files and not _subject(request)[3:]:
        yield locate_value(request, desk)
    elif not request.literals and not request.files and _is_about_the_workspace(request):
        yield list_files(request, desk)


def _file_attempts(request: Request, desk: Desk, shelf: Shelf) -> Iterator[Finding | None]:
    wants_size = request.says(cues.ROW) and request.says(cues.COUNT, cues.LENGTH)
    if request.says(cues.COLUMN) or wants_size or (request.quoted and request.says(cues.TABLE, cues.SHEET)):
        yield locate_column(request, shelf)
    if request.literals:
        found = locate_value(request, desk)
        if found and wants_size and (tables := shelf.of_file(found.files[0])):
            yield replace(describe(request, tables[0], shelf, found.how), files=found.files)
        yield found
    elif request.says(cues.CONTAINS) or not _is_about_the_workspace(request):
        yield locate_subject(request, desk)
    elif not wants_size:
        yield list_files(request, desk)


def _from_table_or_prose(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    if (
        request.files
        and not any(map(is_tabular, request.files))
        and not request.says(cues.SUM, cues.MEAN, cues.HIGH, cues.LOW, cues.DISTINCT)
    ):
        return extract_span(request, desk) or query_table(request, shelf)
    from_table = query_table(request, shelf)
    if from_table and (request.files or (from_table.support >= CONVINCING and not request.says(cues.PROSE))):
        return from_table
    found = [finding for finding in (from_table, extract_span(request, desk)) if finding]
    return max(found, key=lambda finding: finding.support, default=None)


def _joins(request: Request, desk: Desk) -> bool:
    """It speaks of a table and of a document, and gives no value itself."""
    tables = [file for file in request.files if is_tabular(file)]
    if len(request.files) > 1 and tables:
        return len(tables) < len(request.files) or request.says(cues.SHARED)
    if tables:
        seeks_document = "file" in request.asked or request.says(cues.PROSE)
        return request.says(cues.SHARED) and request.says(cues.FILE, cues.PROSE) and seeks_document
    speaks_of_rows = request.says(cues.SHARED, cues.COLUMN) or request.asked == ["value", "count"]
    return speaks_of_rows and bool(documents_named(request, desk))


def _compares_tables(request: Request) -> bool:
    asks_which = bool({"file", "sheet"} & set(request.asked)) or request.says(cues.TABLE)
    by_size = request.says(cues.ROW, cues.COLUMN, cues.LENGTH) and not request.quoted
    return (
        asks_which
        and by_size
        and request.says(cues.HIGH, cues.LOW)
        and not _subject(request)[3:]
        and request.says(cues.WHICH)
        and (len(request.files) != 1 or "sheet" in request.asked)
    )


def _seeks_a_file(request: Request) -> bool:
    if request.files:
        return "sheet" in request.asked[:1] and bool(request.quoted)
    counts_files = any(
        cues.FILE.search(request.prose[m.end() :][:32]) for m in cues.COUNT.finditer(request.prose)
    )
    is_inventory = (
        _is_about_the_workspace(request)
        and not _subject(request)[4:]
        and not request.literals
        and request.says(cues.MANY_FILES)
    )
    asks_where = request.says(cues.WHERE) and bool(request.literals or request.says(cues.COLUMN))
    quotes_in_file = (
        bool(request.literals)
        and request.says(cues.FILE)
        and not request.says(cues.COUNT, cues.SUM, cues.MEAN, cues.HIGH, cues.LOW)
    )
    return "file" in request.asked or counts_files or is_inventory or asks_where or quotes_in_file


def _is_about_the_workspace(request: Request) -> bool:
    return request.names_task or request.says(cues.WORKSPACE, cues.MANY_FILES)


def _subject(request: Request) -> list[str]:
    return [word.stem for word in topic(without(request.prose, cues.COUNT, cues.HIGH, cues.LOW, cues.WHERE))]
