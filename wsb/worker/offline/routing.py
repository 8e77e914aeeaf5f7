"""Choose the operation that a question calls for."""

import re
from collections.abc import Iterator

from wsb.worker.offline import cues
from wsb.worker.offline.blanks import fill_blank
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.finding import Finding, joined
from wsb.worker.offline.joins import join_on_bound, join_on_value
from wsb.worker.offline.locate import (
    documents_meant,
    list_files,
    locate_references,
    locate_subject,
    locate_value,
)
from wsb.worker.offline.paths import is_tabular
from wsb.worker.offline.queries import query_table
from wsb.worker.offline.request import Request, parse
from wsb.worker.offline.shapes import compare_tables, describe, locate_column, measure_table
from wsb.worker.offline.shelf import Shelf
from wsb.worker.offline.spans import extract_span
from wsb.worker.offline.words import topic, without

CONVINCING = 0.75  # of a question's subject: a table that accounts for this much is not checked against prose
STRAY_WORDS = 3  # that a question may hold, and still be about nothing but files or sizes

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
    has_own_subject = topic(without(request.text[cut.end() :], cues.MATCHING, *cues.OPERATIONS))
    leans_on_the_first = cues.BACK_REFERENCE.search(request.prose[cut.end() :])
    return bool(
        cues.ASKING.search(request.prose[: cut.start()]) and has_own_subject and not leans_on_the_first
    )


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
    if _joins(request, desk):
        yield join_on_value(request, desk, shelf)
    if _compares_tables(request):
        yield compare_tables(request, desk, shelf)
    if _seeks_a_column(request):
        yield locate_column(request, shelf)
    if _seeks_a_file(request):
        yield _file(request, desk, shelf)
        if request.asked == ("file",) and request.quoted:
            return
    if request.says(cues.ROW, cues.MANY_COLUMNS, cues.MANY_SHEETS) or any(map(is_tabular, request.files)):
        yield measure_table(request, shelf)
    yield _from_table_or_prose(request, desk, shelf)
    if not request.files and not request.says(*cues.SUMMARIES) and not request.is_yes_or_no:
        if request.literals and len(request.subject()) <= STRAY_WORDS and "value" not in request.asked:
            yield locate_value(request, desk)
        elif (
            not request.literals
            and _is_about_the_workspace(request)
            and request.says(cues.PREPARING, cues.FILE)
        ):
            yield list_files(request, desk)


def _file(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    if request.says(cues.REFERS) and not request.literals and (found := locate_references(request, desk)):
        return found
    if request.files:
        return None
    if request.literals:
        found = locate_value(request, desk)
        tables = shelf.of_file(found.files[0]) if found and _asks_for_rows(request) else []
        return describe(request, tables[0], shelf, "Found the text.") if tables else found
    if _asks_for_rows(request):
        return None
    is_inventory = _is_about_the_workspace(request) and not (request.says(cues.ABOUT) and _strays(request))
    return list_files(request, desk) if is_inventory else locate_subject(request, desk)


def _from_table_or_prose(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    if request.files and not any(map(is_tabular, request.files)) and not request.says(*cues.SUMMARIES):
        return extract_span(request, desk) or query_table(request, shelf)
    from_table = query_table(request, shelf)
    if from_table and (request.files or (from_table.support >= CONVINCING and not request.says(cues.PROSE))):
        return from_table
    if request.says(cues.COUNT) and (from_both := join_on_bound(request, desk, shelf)):
        return from_both
    from_prose = extract_span(request, desk)
    if from_prose and is_tabular(from_prose.files[0]) and request.says(cues.COUNT, *cues.SUMMARIES):
        return from_table  # one cell is no count or summary of its table
    return max(filter(None, (from_table, from_prose)), key=lambda finding: finding.support, default=None)


def _joins(request: Request, desk: Desk) -> bool:
    """It speaks of a table and of a document, and leaves the value between them to be found."""
    tables = [file for file in request.files if is_tabular(file)]
    if tables and len(request.files) > 1:
        return len(tables) < len(request.files) or request.says(cues.SHARED, cues.MATCHING)
    if (
        tables
        and ("file" in request.asked or request.says(cues.SHARED))
        and request.says(cues.FILE, cues.PROSE)
    ):
        return True
    if request.says(cues.SHARED) and request.says(cues.COLUMN) and request.says(cues.VALUE):
        return True
    is_cued = request.says(cues.SHARED, cues.NAMED_IN) or request.asked == ("value", "count")
    return is_cued and "file" not in request.asked and bool(documents_meant(request, desk))


def _compares_tables(request: Request) -> bool:
    candidates = "sheet" if len(request.files) == 1 else "file"
    by_size = request.says(cues.ROW, cues.MANY_COLUMNS, cues.LENGTH) and request.says(cues.HIGH, cues.LOW)
    return candidates in request.asked and by_size and not request.quoted and _strays(request) <= STRAY_WORDS


def _seeks_a_column(request: Request) -> bool:
    if request.files:
        return request.asked[:1] == ("sheet",) and bool(request.quoted or request.says(cues.COLUMN))
    names_one = request.says(cues.COLUMN) or (request.quoted and request.says(cues.TABLE, cues.SHEET))
    if "file" in request.asked:
        return bool(names_one) or _asks_for_rows(request)
    points_at_a_table = request.says(cues.FILE, cues.TABLE, cues.WHERE) and not request.says(*cues.SUMMARIES)
    return bool(names_one) and points_at_a_table and request.asked[:1] != ("count",)


def _seeks_a_file(request: Request) -> bool:
    if "file" in request.asked:
        return True
    if request.files:
        return False
    if request.literals:
        is_computed = request.says(cues.COUNT, *cues.SUMMARIES) and not request.wants_several
        asks_where = request.says(cues.WHERE) and (not request.says(cues.WHAT) or request.says(cues.FILE))
        return not is_computed and (asks_where or (request.says(cues.FILE) and not request.says(cues.WHAT)))
    counts_files = any(
        cues.FILE.search(request.prose[cue.end() :][:32]) for cue in cues.COUNT.finditer(request.prose)
    )
    is_inventory = _is_about_the_workspace(request) and request.says(cues.MANY_FILES, cues.PREPARING)
    if is_inventory and not request.says(*cues.SUMMARIES) and _strays(request) <= STRAY_WORDS:
        return True
    return counts_files and not request.says(cues.ROW)


def _asks_for_rows(request: Request) -> bool:
    return request.says(cues.ROW) and ("count" in request.asked or request.says(cues.COUNT))


def _is_about_the_workspace(request: Request) -> bool:
    return request.names_task or request.says(cues.WORKSPACE, cues.MANY_FILES)


def _strays(request: Request) -> int:
    return len(request.subject(cues.PREPARING, cues.ABOUT, cues.WHERE))
