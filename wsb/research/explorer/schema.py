"""The tables that there are to explore, and how much of them an exploration touched."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from wsb.protocol.answers import Step
from wsb.protocol.tools import Toolbox
from wsb.research.records import Coverage
from wsb.surface.engines.statements import SOURCE_COLUMN, literal, quoted
from wsb.surface.provenance import is_in_folder


@dataclass(frozen=True)
class Schema:
    listing: str  # as the model is first shown it
    columns: dict[str, list[str]]  # by table
    has_rows: bool

    @classmethod
    def of(cls, toolbox: Toolbox) -> "Schema":
        tables = list(_listed_tables(toolbox))
        columns = {name: _columns(toolbox, name) for name, _ in tables}
        return cls(toolbox.call("tables").text, columns, any(rows != 0 for _, rows in tables))

    def may_hold(self, toolbox: Toolbox, text: str) -> bool:
        """Whether any cell may contain this text. A table that is too slow to search is assumed to."""
        for table, columns in self.columns.items():
            cells = f"concat_ws(' ', {', '.join(map(quoted, columns))})"
            query = f"SELECT 1 FROM {table} WHERE contains(lower({cells}), lower({literal(text)})) LIMIT 1"
            result = toolbox.call("sql", query=query)
            if result.error or result.data["rows"]:
                return True
        return False

    def coverage(self, steps: Iterable[Step]) -> Coverage:
        """Count the tables and columns that queries touched, by naming them or by returning them."""
        touched: dict[str, set[str]] = {}
        for step in steps:
            if step.tool != "sql" or step.error:
                continue
            query = re.sub(r"'[^']*'", "", str(step.args["query"]))
            header = step.result.partition("\n")[0]
            for table in _named(self.columns, query):
                touched.setdefault(table, set()).update(_named(self.columns[table], f"{query}\n{header}"))
        return Coverage(
            tables=len(self.columns),
            tables_touched=len(touched),
            columns=sum(map(len, self.columns.values())),
            columns_touched=sum(map(len, touched.values())),
        )


def _listed_tables(toolbox: Toolbox) -> Iterator[tuple[str, int | None]]:
    for page in count(1):
        tables = toolbox.call("tables", page=page).data
        if not tables:
            return
        # For a folder with no tables, the tool lists those of other folders.
        for table in tables:
            if not toolbox.folder or any(is_in_folder(file, toolbox.folder) for file in table["files"]):
                yield table["name"], table["rows"]


def _columns(toolbox: Toolbox, table: str) -> list[str]:
    """List all of a table's columns. The `tables` tool shows only the first ones of a wide table."""
    query = (
        f"SELECT column_name FROM duckdb_columns() WHERE table_name = {literal(table)} ORDER BY column_index"
    )
    names: list[str] = []
    while page := toolbox.call("sql", query=f"{query} OFFSET {len(names)}").data:
        names += [name for (name,) in page["rows"]]
        if not page["more"]:
            break
    return [name for name in names if name != SOURCE_COLUMN]


def _named(names: Iterable[str], text: str) -> list[str]:
    text = text.casefold()
    present = (name for name in names if name.casefold() in text)
    return [name for name in present if re.search(rf"(?<!\w){re.escape(name.casefold())}(?!\w)", text)]
