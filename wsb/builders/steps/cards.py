"""Write a card for each SQL table: a searchable description, with enough detail to write a query."""

from collections import Counter
from collections.abc import Iterator, Sequence

from wsb.builders.steps.chunks import Chunk
from wsb.builders.steps.columns import ColumnProfile
from wsb.builders.steps.database import StoredTable
from wsb.builders.steps.survey import Survey
from wsb.surface.formatting import counted
from wsb.surface.text.cutting import WHOLE_CHARACTERS

CARD_CHARACTERS = 4000
FEW_ROWS = 10
SAMPLE_VALUES = 3
MAX_JOINS = 3
MAX_TITLE_CHARACTERS = 200


def table_cards(survey: Survey) -> Iterator[Chunk]:
    """A card has a line for each column, so that a search can show just those that it asks about."""
    view_of = {member.name: union.name for union in survey.unions for member in union.members}
    sizes: Counter[tuple[str, str | None]] = Counter()
    for file, passages in survey.passages.items():
        for passage in passages:
            sizes[file, passage.sheet] += len(passage.text)
    for table in survey.tables:
        size = sizes[table.file, table.sheet]
        if size and (size <= WHOLE_CHARACTERS or table.rows <= FEW_ROWS):
            continue  # one hit shows all its rows, which say more than a card
        names = (table.name, view_of.get(table.name))
        yield table_card(table, [str(join) for join in survey.joins if join.table in names])


def table_card(table: StoredTable, joins: Sequence[str] = ()) -> Chunk:
    lines = [
        f"SQL table {table.name}, {row_count(table)}. {table.title[:MAX_TITLE_CHARACTERS]}".strip()
        + (table.repeats and f" Is {table.repeats}."),
        *(f"{column.name}: {_contents(column)}" for column in table.columns),
        *(f"({note[:MAX_TITLE_CHARACTERS]})" for note in table.notes),
        *(f"Join {join}".replace(f" {table.name}.", " ") for join in joins[:MAX_JOINS]),
    ]
    text = "\n".join(lines)
    if len(text) > CARD_CHARACTERS:
        text = text[:CARD_CHARACTERS].rpartition("\n")[0] + "\n…"
    heading = "\n".join(column.name for column in table.columns)[:CARD_CHARACTERS]
    return Chunk(text, table.file, table.page, table.sheet, heading, card=True)


def row_count(table: StoredTable) -> str:
    as_saved = "" if table.grid_rows in (None, table.rows) else f" ({table.grid_rows} before cleaning)"
    return counted(table.rows, "row") + as_saved + ", hidden" * table.hidden


def _contents(column: ColumnProfile) -> str:
    if column.is_blank:
        return "empty"
    distinct = f"{column.distinct} distinct" if column.distinct else ""
    if not column.values:
        return ", ".join(filter(None, [column.span or column.kind, distinct]))
    values = [f"{value} ({rows})" for value, rows in column.counts] or [*column.values[:SAMPLE_VALUES], "…"]
    return f"{distinct or 'text'}: {', '.join(values)}"
