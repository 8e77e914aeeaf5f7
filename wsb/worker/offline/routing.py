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
from wsb.worker.offline.paths import is_tabular, title_words
from wsb.worker.offline.queries import query_table
from wsb.worker.offline.request import Request, parse
from wsb.worker.offline.shapes import compare_tables, describe, locate_column, measure_table
from wsb.worker.offline.shelf import Shelf
from wsb.worker.offline.spans import extract_span
from wsb.worker.offline.words import among, operands, without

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
    has_own_subject = operands(without(request.text[cut.end() :], cues.MATCHING))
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
    if _seeks_a_file(request, desk):
        yield _file(request, desk, shelf)
        if request.asked == ("file",) and request.quoted:
            return
    if request.says(cues.ROW, cues.MANY_COLUMNS, cues.MANY_SHEETS) or any(map(is_tabular, request.files)):
        yield measure_table(request, shelf)
    yield _from_table_or_prose(request, desk, shelf)
    if not request.files and not request.is_yes_or_no:
        yield _last_resort(request, desk)


def _last_resort(request: Request, desk: Desk) -> Finding | None:
    """A value on its own asks where it is, and a loose question about the workspace what it holds."""
    if request.literals:
        is_bare = _strays(request) <= STRAY_WORDS and "value" not in request.asked
        return locate_value(request, desk) if is_bare and not request.says(*cues.SUMMARIES) else None
    is_loose = request.says(cues.PREPARING, cues.FILE) and not request.says(
        cues.MEAN, cues.HIGH, cues.LOW, cues.ROW
    )
    return list_files(request, desk) if is_loose and _is_about_the_workspace(request) else None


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
    if from_table and (shelf.is_named or (from_table.support >= CONVINCING and not request.says(cues.PROSE))):
        return from_table
    if request.says(cues.COUNT) and (from_both := join_on_bound(request, desk, shelf)):
        return from_both
    from_prose = extract_span(request, desk)
    if from_prose and is_tabular(from_prose.files[0]) and request.says(*cues.COMPUTING):
        return from_table  # a cell cannot stand for what is computed from many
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
    if "file" in request.asked:
        return (
            request.says(cues.COLUMN)
            or _asks_for_rows(request)
            or (bool(request.quoted) and request.says(cues.TABLE))
        )
    if request.says(*cues.SUMMARIES) or not (request.says(cues.COLUMN) or _asks_for_rows(request)):
        return False
    return request.says(cues.WHERE) or (
        request.says(cues.FILE) and not request.says(cues.WHAT, cues.FILLED, cues.EMPTY)
    )


def _seeks_a_file(request: Request, desk: Desk) -> bool:
    if "file" in request.asked or request.files:
        return "file" in request.asked
    return _seeks_a_holder(request, desk) if request.literals else _seeks_an_inventory(request)


def _seeks_a_holder(request: Request, desk: Desk) -> bool:
    """By `where`, by a word such as `file`, or by one that several files' names share: `which invoice`."""
    if request.says(cues.COUNT) and not request.wants_several:
        return False
    if request.says(cues.WHERE) and (request.says(cues.FILE) or not request.says(*cues.SUMMARIES)):
        return True
    if request.says(cues.WHAT, *cues.SUMMARIES):
        return False
    if request.says(cues.FILE):
        return True
    which = cues.WHICH.search(request.prose)
    nouns = operands(" ".join(request.prose[which.end() :].split()[:1])) if which else []
    return any(sum(among(noun.stem, title_words(file)) for file in desk.files) > 1 for noun in nouns)


def _seeks_an_inventory(request: Request) -> bool:
    is_worded_so = _is_about_the_workspace(request) and request.says(cues.MANY_FILES, cues.PREPARING)
    if is_worded_so and not request.says(*cues.SUMMARIES) and _strays(request) <= STRAY_WORDS:
        return True
    counted = (request.prose[cue.end() :].split()[:3] for cue in cues.COUNT.finditer(request.prose))
    return any(cues.MANY_FILES.search(" ".join(words)) for words in counted) and not request.says(cues.ROW)


def _asks_for_rows(request: Request) -> bool:
    return request.says(cues.ROW) and ("count" in request.asked or request.says(cues.COUNT))


def _is_about_the_workspace(request: Request) -> bool:
    return request.names_task or request.says(cues.WORKSPACE, cues.MANY_FILES)


def _strays(request: Request) -> int:
    return len(request.subject(cues.PREPARING, cues.ABOUT, cues.WHERE))
