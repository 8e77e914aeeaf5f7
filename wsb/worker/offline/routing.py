"""Choose the operation that a question calls for."""

import re
from collections.abc import Iterator

from wsb.worker.offline import intents
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.documents.blanks import fill_blank
from wsb.worker.offline.documents.locate import (
    list_files,
    locate_references,
    locate_subject,
    locate_value,
)
from wsb.worker.offline.documents.spans import extract_span
from wsb.worker.offline.finding import Finding, joined
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.paths import is_tabular
from wsb.worker.offline.language.request import Request, parse
from wsb.worker.offline.language.words import operands, without
from wsb.worker.offline.tables.joins import join_on_bound, join_on_value
from wsb.worker.offline.tables.queries import query_table
from wsb.worker.offline.tables.shapes import compare_tables, describe, locate_column, measure_table
from wsb.worker.offline.tables.shelf import Shelf

CONVINCING = 0.75  # of a question's subject: a table that accounts for this much is not checked against prose

_SECOND_QUESTION = re.compile(r"(?i)(?:,? and|[?;](?: and| also,?)?) (?=what|how|which|who|when)")


def solve(question: str, workspace: str, desk: Desk) -> Finding | None:
    """Two questions that each stand alone are answered apart, and their answers joined."""
    request = parse(question, workspace, desk.resolve)
    cut = _SECOND_QUESTION.search(request.prose)
    if cut and _is_two_questions(request, cut):
        halves = (question[: cut.start()], question[cut.end() :])
        first, second = (_solve(parse(half, workspace, desk.resolve), desk) for half in halves)
        if first and second:
            files = list(dict.fromkeys([*first.files, *second.files]))
            return Finding(joined([first.answer, second.answer]), files, f"{first.how} {second.how}")
    return _solve(request, desk)


def _is_two_questions(request: Request, cut: re.Match[str]) -> bool:
    has_own_subject = operands(without(request.text[cut.end() :], cues.MATCHING))
    leans_on_the_first = cues.BACK_REFERENCE.search(request.prose[cut.end() :])
    first_asks = cues.ASKING.search(request.prose[: cut.start()])
    return bool(first_asks and has_own_subject and not leans_on_the_first)


def _solve(request: Request, desk: Desk) -> Finding | None:
    return next(filter(None, _attempts(request, desk)), None)


def _attempts(request: Request, desk: Desk) -> Iterator[Finding | None]:
    """The operations that fit the question's wording, most telling first. Each runs only if needed."""
    yield fill_blank(request, desk)
    if request.statement:
        yield extract_span(request, desk)
        return
    shelf = Shelf(request, desk)
    request = shelf.request
    if intents.joins(request, desk):
        yield join_on_value(request, desk, shelf)
    if intents.compares_tables(request):
        yield compare_tables(request, desk, shelf)
    if intents.seeks_a_column(request):
        yield locate_column(request, shelf)
    if intents.seeks_a_file(request, desk):
        yield _file(request, desk, shelf)
        if request.asked == ("file",) and request.quoted:
            return
    if intents.measures_a_table(request):
        yield measure_table(request, shelf)
    yield _from_table_or_prose(request, desk, shelf)
    if request.files or request.is_yes_or_no:
        return
    if intents.is_a_bare_value(request):
        yield locate_value(request, desk)
    if intents.is_loosely_about_files(request):
        yield list_files(request, desk)


def _file(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    if request.says(cues.REFERS) and not request.literals and (found := locate_references(request, desk)):
        return found
    if request.files:
        return None
    if request.literals:
        found = locate_value(request, desk)
        tables = shelf.of_file(found.files[0]) if found and intents.asks_for_rows(request) else []
        return describe(request, tables[0], shelf, "Found the text.") if tables else found
    if intents.asks_for_rows(request):
        return None
    return list_files(request, desk) if intents.wants_every_file(request) else locate_subject(request, desk)


def _from_table_or_prose(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    if request.files and not any(map(is_tabular, request.files)) and not request.says(*cues.SUMMARIES):
        return extract_span(request, desk) or query_table(request, shelf)
    from_table = query_table(request, shelf)
    if from_table and (shelf.is_named or (from_table.support >= CONVINCING and not request.says(cues.PROSE))):
        return from_table
    if request.says(cues.COUNT) and (from_both := join_on_bound(request, desk, shelf)):
        return from_both
    from_prose = extract_span(request, desk)
    if from_prose and is_tabular(from_prose.files[0]) and request.says(*cues.COMPUTING):
        return from_table  # a cell cannot stand for what is computed from many
    return max(filter(None, (from_table, from_prose)), key=lambda finding: finding.support, default=None)
