"""What a question's wording says that it is after. Several may hold; `routing` orders them."""

from wsb.worker.offline.desk import Desk
from wsb.worker.offline.documents.locate import documents_meant
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.paths import is_tabular, title_words
from wsb.worker.offline.language.request import Request
from wsb.worker.offline.language.values import YEAR
from wsb.worker.offline.language.words import among, operands

STRAY_WORDS = 3  # that a question may hold, and still be about nothing but files or sizes


def joins(request: Request, desk: Desk) -> bool:
    """It speaks of a table and of a document, and leaves the value between them to be found."""
    tables = [file for file in request.files if is_tabular(file)]
    if tables and len(request.files) > 1:
        return len(tables) < len(request.files) or request.says(cues.SHARED, cues.MATCHING)
    asks_for_a_file = "file" in request.asked and not request.says(cues.HIGH, cues.LOW, cues.MEAN)
    if tables and request.says(cues.FILE, cues.PROSE) and (asks_for_a_file or request.says(cues.SHARED)):
        return True
    if all(map(request.says, (cues.SHARED, cues.COLUMN, cues.VALUE))):
        return True
    is_cued = request.says(cues.SHARED, cues.NAMED_IN) or request.asked == ("value", "count")
    return is_cued and "file" not in request.asked and bool(documents_meant(request, desk))


def compares_tables(request: Request) -> bool:
    candidates = "sheet" if len(request.files) == 1 else "file"
    by_size = request.says(cues.ROW, cues.MANY_COLUMNS, cues.LENGTH) and request.says(cues.HIGH, cues.LOW)
    return candidates in request.asked and by_size and not request.quoted and _says_little_else(request)


def measures_a_table(request: Request) -> bool:
    return request.says(cues.ROW, cues.MANY_COLUMNS, cues.MANY_SHEETS) or any(map(is_tabular, request.files))


def seeks_a_column(request: Request) -> bool:
    if request.files:
        return request.asked[:1] == ("sheet",) and bool(request.quoted or request.says(cues.COLUMN))
    speaks_of_one = request.says(cues.COLUMN) or asks_for_rows(request)
    if "file" in request.asked:
        return speaks_of_one or (bool(request.quoted) and request.says(cues.TABLE))
    hints_at_a_file = request.says(cues.FILE) and not request.says(cues.WHAT, cues.FILLED, cues.EMPTY)
    asks_where = request.says(cues.WHERE) or (hints_at_a_file and request.says(cues.COLUMN))
    return speaks_of_one and asks_where and not request.says(*cues.SUMMARIES)


def seeks_a_file(request: Request, desk: Desk) -> bool:
    if "file" in request.asked or request.files:
        return "file" in request.asked
    return _seeks_a_holder(request, desk) if request.literals else _seeks_an_inventory(request)


def wants_every_file(request: Request) -> bool:
    """Rather than those on some subject."""
    has_a_subject = request.says(cues.ABOUT) and request.subject(cues.PREPARING, cues.ABOUT)
    return _is_about_the_workspace(request) and not has_a_subject


def asks_for_rows(request: Request) -> bool:
    return request.says(cues.ROW) and ("count" in request.asked or request.says(cues.COUNT))


def is_a_bare_value(request: Request) -> bool:
    is_computed = "value" in request.asked or request.says(*cues.SUMMARIES)
    return bool(request.literals) and _says_little_else(request) and not is_computed


def is_loosely_about_files(request: Request) -> bool:
    is_computed = request.literals or request.says(cues.MEAN, cues.HIGH, cues.LOW, cues.ROW)
    return _is_about_the_workspace(request) and request.says(cues.PREPARING, cues.FILE) and not is_computed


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
    if all(map(YEAR.fullmatch, request.literals)):
        return False
    nouns = [noun.stem for words in request.words_after(cues.WHICH, 1) for noun in operands(words)]
    return any(sum(among(noun, title_words(file)) for file in desk.files) > 1 for noun in nouns)


def _seeks_an_inventory(request: Request) -> bool:
    is_worded_so = _is_about_the_workspace(request) and request.says(cues.MANY_FILES, cues.PREPARING)
    if is_worded_so and not request.says(*cues.SUMMARIES) and _says_little_else(request):
        return True
    counts_files = any(map(cues.MANY_FILES.search, request.words_after(cues.COUNT, 3)))
    return counts_files and not request.says(cues.ROW)


def _is_about_the_workspace(request: Request) -> bool:
    return request.names_task or request.says(cues.WORKSPACE, cues.MANY_FILES)


def _says_little_else(request: Request) -> bool:
    return len(request.subject(cues.PREPARING, cues.ABOUT, cues.WHERE)) <= STRAY_WORDS
