"""The SQL tables that a question may be about. Names and values always go into SQL quoted."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from wsb.surface.engines.statements import SOURCE_COLUMN, literal, quoted
from wsb.surface.tools.table_listing import MAX_LISTED_COLUMNS
from wsb.worker.offline.request import Request
from wsb.worker.offline.tools import TracedTools
from wsb.worker.offline.vocabulary import OPERATORS, SHEET
from wsb.worker.offline.words import Word

_NUMERIC_TYPE = re.compile(r"INT(?!ERVAL)|DOUBLE|FLOAT|DECIMAL|REAL|NUMERIC")


@dataclass(frozen=True)
class SqlColumn:
    name: str
    is_numeric: bool

    @property
    def sql(self) -> str:
        return quoted(self.name)

    @property
    def text(self) -> str:
        return f"nullif(trim({self.sql}::TEXT),'')"

    @property
    def number(self) -> str:
        """The query fails if a cell is no number, rather than leave that cell out."""
        return f"{self.sql}::DOUBLE"


@dataclass(frozen=True)
class SqlTable:
    name: str
    relation: str  # what follows FROM
    files: tuple[str, ...]
    sheet: str
    description: str
    columns: tuple[SqlColumn, ...]

    @property
    def is_whole(self) -> bool:
        """Whether the listing surely showed all its columns."""
        return len(self.columns) < MAX_LISTED_COLUMNS - 1  # one more may be the source column


def tables_for(request: Request, tools: TracedTools) -> list[SqlTable]:
    """The tables in the file and under the titles that the question names; else all that it may mean."""
    titles = [title.text for title in quoted_titles(request)]
    if request.file or titles:
        items = tools.listing("tables", filter=request.file or titles[0])
    else:
        listed = tools.call("tables")
        items = listed.data or []
        if listed.text.endswith("more: page=2"):
            content = request.content(*OPERATORS.values())
            items = tools.listing("tables", filter=" ".join(word.root for word in content))
    tables = [table for item in items if (table := _table(item, request.file))]
    tables = [table for table in tables if all(file.startswith(tools.folder) for file in table.files)]
    for title in titles:
        tables = [table for table in tables if _is_titled(table, title)]
    return tables


def quoted_titles(request: Request) -> list[Word]:
    """The quotations that follow a word such as `sheet`."""
    return [
        word
        for before, word in pairwise(request.words)
        if word.is_quoted and before.plain in SHEET and request.text[before.end : word.start].isspace()
    ]


def _is_titled(table: SqlTable, title: str) -> bool:
    """A description is headings, joined by `>`, and then sentences of notes."""
    heading = rf"(?:^| > ){re.escape(title)}(?:$| [^a-z])"
    return title in (table.name, table.sheet) or bool(re.search(heading, table.description))


def _table(item: dict[str, Any], file: str | None) -> SqlTable | None:
    """One entry of the listing. A table over several files is narrowed to the one that is named."""
    types = {column["name"]: column["type"].upper() for column in item["columns"]}
    # The listing spells an odd name as a query needs it. A plain one may still be a keyword.
    relation = quoted(item["name"]) if item["name"].isidentifier() else item["name"]
    files = tuple(item["files"])
    if file and files != (file,):
        if SOURCE_COLUMN not in types or file not in files:
            return None
        relation, files = f"(FROM {relation} WHERE {SOURCE_COLUMN}={literal(file)})", (file,)
    types.pop(SOURCE_COLUMN, None)
    columns = tuple(SqlColumn(name, bool(_NUMERIC_TYPE.search(kind))) for name, kind in types.items())
    if not columns:
        return None
    return SqlTable(item["name"], relation, files, item["sheet"] or "", item["description"], columns)
