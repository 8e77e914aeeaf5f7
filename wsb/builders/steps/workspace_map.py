"""Write the map of a workspace. It is kept short, since a Worker pays for it on every turn."""

from wsb.builders.steps.database import StoredTable
from wsb.builders.steps.survey import Survey
from wsb.builders.steps.unions import SOURCE_FILE, UnionView

MAX_MAP_CHARACTERS = 1200
MAX_JOINS = 3
COLUMNS_SHOWN = (30, 12, 6, 0)  # per table: the first of these with which the map fits


def draw_map(survey: Survey) -> str:
    """List the files and their SQL tables, which saves a Worker its first tool call."""
    for columns in COLUMNS_SHOWN:
        lines = [f"{len(survey.passages)} files.", *_files(survey, columns)]
        lines += [f"Join {join}" for join in survey.joins[:MAX_JOINS]]
        if len(text := "\n".join(lines)) <= MAX_MAP_CHARACTERS:
            return text
    return _summary(survey)


def _files(survey: Survey, columns: int) -> list[str]:
    united = {member.name for union in survey.unions for member in union.members}
    tables: dict[str, list[str]] = {}
    for table in survey.tables:
        header = "" if table.name in united else _header(table, columns)
        tables.setdefault(table.file, []).append(f"{table.name}{header} {_row_counts(table)}")
    others = [survey.short(file) for file in survey.passages if file not in tables]
    lines = [", ".join(others)] if others else []
    lines += [f"{survey.short(file)}: SQL {'; '.join(entries)}" for file, entries in tables.items()]
    return lines + [_view(union, columns) for union in survey.unions]


def _summary(survey: Survey) -> str:
    """Summarise a workspace with too many tables to name: its files or their types, and its largest views."""
    types = ", ".join(f"{count} {suffix}" for suffix, count in survey.file_types().most_common(8))
    names = ", ".join(map(survey.short, survey.passages))
    files = names if len(names) <= MAX_MAP_CHARACTERS // 4 else types
    text = f"{len(survey.passages)} files ({files}); {len(survey.tables)} SQL tables."
    for union in sorted(survey.unions, key=lambda union: -len(union.members)):
        longer = f"{text}\n{_view(union, COLUMNS_SHOWN[1])}"
        if len(longer) <= MAX_MAP_CHARACTERS // 2:
            text = longer
    return text


def _view(union: UnionView, columns: int) -> str:
    return f"View {union.name}{_header(union, columns)} unites {len(union.members)} tables by {SOURCE_FILE}"


def _header(table: StoredTable | UnionView, limit: int) -> str:
    names = [column.name for column in table.columns]
    shown = names if len(names) <= limit else [*names[:limit], "..."]
    return f"({', '.join(shown)})" if limit else ""


def _row_counts(table: StoredTable) -> str:
    as_saved = "" if table.grid_rows in (None, table.rows) else f" ({table.grid_rows} as saved)"
    return f"{table.rows} rows{as_saved}"
