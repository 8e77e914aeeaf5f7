"""Write a card for each SQL table: a searchable description, with enough detail to write a query."""

from collections import Counter
from collections.abc import Iterator, Sequence

from wsb.builders.steps.chunks import CHUNK_CHARACTERS, Chunk
from wsb.builders.steps.columns import ColumnProfile
from wsb.builders.steps.survey import Survey
from wsb.builders.steps.unions import SOURCE_FILE

SAMPLE_VALUES = 3
MAX_JOINS = 3
MAX_TITLE_CHARACTERS = 200


def table_cards(survey: Survey) -> Iterator[Chunk]:
    union_of = {member.name: union for union in survey.unions for member in union.members}
    sizes: Counter[tuple[str, str | None]] = Counter()
    for file, passages in survey.passages.items():
        for passage in passages:
            sizes[file, passage.sheet] += len(passage.text)
    for table in survey.tables:
        union = union_of.get(table.name)
        names = {table.name, union.name} if union else {table.name}
        lines = [f"SQL table {table.name}, {table.rows} rows. {table.title[:MAX_TITLE_CHARACTERS]}".strip()]
        if table.grid_rows not in (None, table.rows):
            lines.append(f"As saved: {table.grid}, {table.grid_rows} rows.")
        if union:
            lines.append(f"One of {len(union.members)} in the view {union.name}, by {SOURCE_FILE}.")
        lines += [f"Join {join}" for join in survey.joins if join.table in names][:MAX_JOINS]
        lines.append(_columns(table.columns, CHUNK_CHARACTERS - sum(map(len, lines))))
        text = "\n".join(lines)
        if 0 < sizes[table.file, table.sheet] < len(text):
            continue  # the rows themselves say more, in fewer tokens
        heading = "\n".join(column.name for column in table.columns)[:CHUNK_CHARACTERS]
        yield Chunk(text, table.file, table.page, table.sheet, heading, card=True, condensed=True)


def _columns(columns: Sequence[ColumnProfile], room: int) -> str:
    """Describe as many columns as fit in `room` characters, with sample values if those fit too."""
    detailed = "; ".join(f"{column.name} ({_contents(column)})" for column in columns)
    if len(detailed) <= room:
        return detailed
    shown: list[str] = []
    for column in columns:
        entry = f"{column.name} ({column.kind})"
        room -= len(entry) + 2
        if room < 0:
            return "; ".join([*shown, f"{len(columns) - len(shown)} more columns"])
        shown.append(entry)
    return "; ".join(shown)


def _contents(column: ColumnProfile) -> str:
    samples = ", ".join(column.values[:SAMPLE_VALUES]) + (", ..." if column.values[SAMPLE_VALUES:] else "")
    return ": ".join(filter(None, [column.kind, column.span or samples]))
