"""Find the new cards that hide a table from the first look, which shows only the best hit."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from wsb.agent_builder.cards import Card
from wsb.agent_builder.tables import card_starts
from wsb.surface.provenance import is_in_folder
from wsb.surface.surface import Surface
from wsb.surface.table_sources import TracedTable
from wsb.util.text import some_of

MAX_PROBES = 100
MAX_RIVALS = 8


def own_tables(surface: Surface) -> list[TracedTable]:
    return [
        table
        for table in surface.sql_tables
        if not table.is_grid
        and (not surface.folder or any(is_in_folder(file, surface.folder) for file in table.files))
    ]


def kinds_of_table(surface: Surface) -> list[TracedTable]:
    """List each view, and one table for each set of columns."""
    kinds: dict[object, TracedTable] = {}
    for table in own_tables(surface):
        kinds.setdefault((*table.columns, len(table.files) > 1 and table.name), table)
    return [*kinds.values()]


def rivals_among(cards: Sequence[Card], surface: Surface) -> list[str]:
    """Ask for columns of tables by name, and say which of these cards then come first in their place."""
    taken: dict[str, list[str]] = {}
    for table, probe in _probes(surface):
        first_line = surface.first_look(probe).text.partition("\n")[0]
        for card in cards:
            if first_line.endswith(card.title) and not card.title.startswith(card_starts(table.name)):
                taken.setdefault(card.title, []).append(probe)
    worst = sorted(taken.items(), key=lambda each: -len(each[1]))[:MAX_RIVALS]
    return [f'"{title}" is now the first look for: {some_of(probes, 4)}' for title, probes in worst]


def _probes(surface: Surface) -> Iterator[tuple[TracedTable, str]]:
    tables = own_tables(surface)
    tables = tables if len(tables) <= MAX_PROBES // 2 else kinds_of_table(surface)
    columns = [(table, name) for table in tables if len(table.files) == 1 for name, _ in table.columns]
    for table, name in columns[:: len(columns) // MAX_PROBES + 1]:
        yield table, f"{name} of {PurePosixPath(table.files[0]).stem.replace('_', ' ')}"
