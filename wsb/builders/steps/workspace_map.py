"""Write the map of a workspace. It is kept short, since a Worker pays for it on every turn."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from wsb.builders.steps.cards import row_count
from wsb.builders.steps.columns import ColumnProfile
from wsb.builders.steps.database import StoredTable
from wsb.builders.steps.survey import Survey
from wsb.builders.steps.unions import SOURCE_FILE, UnionView
from wsb.readers.places import place_of
from wsb.readers.records import Passage
from wsb.surface.formatting import column_names, counted, join_first
from wsb.surface.outline import outline

# A large workspace gets more room: a character for each file, between these bounds.
LEAST_CHARACTERS, MOST_CHARACTERS = 1200, 3000
MAX_FILTER_VALUES = 5
MAX_VALUES_CHARACTERS = 60
MAX_INNER_FILES = 6
MAX_JOINS = 2
MAX_WARNINGS_CHARACTERS = 200
MAIN_TABLE_ROWS = 20
ROOM_FOR_A_TABLE = 240
DETAILS = ((40, True), (40, False), (12, False), (0, False))  # columns of a table, and whether with values


def draw_map(survey: Survey) -> str:
    text = _files_and_tables(survey)
    if not (printed := survey.report_tables):
        return text
    return f"{text}\nSQL has {counted(len(printed), 'table')} of PDF pages, named like {printed[0].name}."


def _files_and_tables(survey: Survey) -> str:
    """List every file with its tables if they fit; else the folders, the views and the largest tables."""
    room = min(max(LEAST_CHARACTERS, len(survey.passages)), MOST_CHARACTERS)
    heading = counted(len(survey.passages), "file")
    if survey.tables:
        heading += f", {counted(len(survey.tables), 'SQL table')} (named as their files, unless given)"
    joins = [f"Join {join}" for join in survey.joins[:MAX_JOINS]]
    for columns, with_values in DETAILS if survey.tables else ():
        views = [_view(union, columns, with_values) for union in survey.unions]
        if len(text := "\n".join([heading, *_files(survey, columns, with_values), *views])) <= room:
            return _with_what_fits(text, joins, room)
    files = _with_sheets(survey)
    tables = _main_tables(survey, room // ROOM_FOR_A_TABLE)
    if len(files) > room // 2:
        files = outline([survey.short(file) for file in survey.passages], room // 2 if tables else room)
    heading = heading.partition(" (")[0] + (", such as those below" if tables else "")
    return _with_what_fits(f"{heading}\n{files}", tables, room)


def _with_what_fits(text: str, lines: Iterable[str], room: int) -> str:
    for line in lines:
        if len(text) + len(line) < room:
            text += f"\n{line}"
    return text


def _files(survey: Survey, columns: int, with_values: bool) -> list[str]:
    united = {member.name for union in survey.unions for member in union.members}
    tables: dict[str, list[str]] = {}
    for table in survey.tables:
        name = "" if table.name == PurePosixPath(table.file).stem.lower() else table.name
        header = "" if table.name in united else _header(table, columns, with_values)
        tables.setdefault(place_of(table.sheet).path_in(table.file), []).append(
            f"{name}{header} {row_count(table)}".strip() + (table.repeats and f", {table.repeats}")
        )
    paths = (path for file, passages in survey.passages.items() for path in _paths(file, passages))
    others = [survey.short(path) for path in paths if path not in tables]
    lines = [f"{survey.short(file)}: {'; '.join(entries)}" for file, entries in tables.items()]
    return [", ".join(others), *lines] if others else lines


def _paths(file: str, passages: Sequence[Passage]) -> list[str]:
    """Give a file's path, or those of the files in it if they are few."""
    paths = list(dict.fromkeys(place_of(passage.sheet).path_in(file) for passage in passages))
    return paths if 0 < len(paths) <= MAX_INNER_FILES else [file]


def _with_sheets(survey: Survey) -> str:
    names = []
    for file, passages in survey.passages.items():
        places = list(dict.fromkeys(place_of(passage.sheet) for passage in passages if passage.sheet))
        if inner := list(dict.fromkeys(place.inner for place in places if place.inner)):
            names.append(f"{survey.short(file)} (holds {join_first(inner, MAX_INNER_FILES)})")
        else:
            sheets = [place.sheet for place in places]
            names.append(survey.short(file) + f" (sheets {column_names(sheets)})" * (len(sheets) > 1))
    return ", ".join(names)


def _main_tables(survey: Survey, count: int) -> list[str]:
    """Describe the views and tables with the most rows. A search finds the others, with their columns."""
    united = {member.name for union in survey.unions for member in union.members}
    sized = [(sum(t.rows for t in union.members), _view(union, 12, True)) for union in survey.unions]
    # A table from each folder and type of file orients better than several from one.
    largest = {
        (PurePosixPath(table.file).parent, PurePosixPath(table.file).suffix): table
        for table in sorted(survey.tables, key=lambda table: table.rows)
        if table.name not in united and not table.repeats
    }
    sized += [(t.rows, f"{t.name}{_header(t, 12, True)} {counted(t.rows, 'row')}") for t in largest.values()]
    return [
        line for rows, line in sorted(sized, key=lambda each: -each[0])[:count] if rows >= MAIN_TABLE_ROWS
    ]


def _view(union: UnionView, columns: int, with_values: bool) -> str:
    header = _header(union, columns, with_values)
    warnings = " ".join(filter(None, [union.caveat, *union.notes]))[:MAX_WARNINGS_CHARACTERS]
    return f"View {union.name}{header} unites {len(union.members)} by {SOURCE_FILE}. {warnings}".strip()


def _header(table: StoredTable | UnionView, limit: int, with_values: bool) -> str:
    parts = table.members if isinstance(table, UnionView) else (table,)
    rows = sum(part.rows for part in parts)
    names = [
        column_names([column.name]) + (_filter_values(column, rows) if with_values else "")
        for column in table.columns[:limit]
    ]
    more = [f"+{len(table.columns) - limit} more"] if len(table.columns) > limit else []
    return f"({', '.join(names + more)})" if limit else ""


def _filter_values(column: ColumnProfile, rows: int) -> str:
    """List a column's values if they are few and repeat, as those of a status or a region do."""
    text = "|".join(column.values[: MAX_FILTER_VALUES + 1])
    are_few = (
        1 < len(column.values) <= min(MAX_FILTER_VALUES, rows / 2) and len(text) <= MAX_VALUES_CHARACTERS
    )
    return f"={text}" if are_few and column.distinct in (None, len(column.values)) else ""
