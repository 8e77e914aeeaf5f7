"""Fold the tables of a long report into one line, so that they do not bury a workspace's other tables."""

from collections import Counter
from collections.abc import Sequence

from wsb.surface.table_sources import TracedTable

FEW_TABLES = 6


class Reports:
    """The files that have more than a few tables on their pages or slides."""

    def __init__(self, tables: Sequence[TracedTable]) -> None:
        counts = Counter(file for table in tables if (file := _paged_file(table)))
        self._counts = {file: count for file, count in counts.items() if count > FEW_TABLES}

    def has(self, table: TracedTable) -> bool:
        return _paged_file(table) in self._counts

    def folded(self, tables: Sequence[TracedTable]) -> tuple[list[TracedTable], list[str]]:
        """Give the tables of other files, and a line for each report."""
        first = {_paged_file(table): table.name for table in reversed(tables) if self.has(table)}
        lines = [
            f"{file}: {self._counts[file]} tables on its pages, such as {first[file]}"
            for file in sorted(first)
        ]
        return [table for table in tables if not self.has(table)], lines


def _paged_file(table: TracedTable) -> str:
    return table.files[0] if table.declaration.page and len(table.files) == 1 else ""
