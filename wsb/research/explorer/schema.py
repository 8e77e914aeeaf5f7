"""The tables and documents that there are to explore, and how much of the tables an exploration touched."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from wsb.protocol.tools import Toolbox
from wsb.protocol.units import HashedFile
from wsb.research.explorer.descriptions import find_descriptions, named_in
from wsb.research.explorer.evidence import Evidence
from wsb.research.records import Coverage
from wsb.surface.engines.statements import SOURCE_COLUMN, literal, quoted
from wsb.surface.manifest import unread_files
from wsb.surface.provenance import is_in_folder
from wsb.util.text import some_of

DOCUMENTS_NAMED = 40
MAX_NOTES_CHARS = 1_500
# These are documents even if a table was found in them.
PROSE_SUFFIXES = (
    ".md",
    ".markdown",
    ".rst",
    ".pdf",
    ".docx",
    ".doc",
    ".odt",
    ".rtf",
    ".epub",
    ".odp",
    ".pptx",
    ".html",
    ".htm",
)


@dataclass(frozen=True)
class Schema:
    listing: str  # as the model is first shown it
    columns: dict[str, list[str]]  # by table
    has_rows: bool
    documents: Sequence[str]
    descriptions: dict[str, str]  # by file

    @classmethod
    def of(cls, toolbox: Toolbox, files: Iterable[str] = ()) -> "Schema":
        """Survey a surface. `files` are the raw files that its Builder could read."""
        tables = list(_listed_tables(toolbox))
        columns = {table["name"]: _columns(toolbox, table["name"]) for table in tables}
        own: dict[str, list[str]] = {
            file: [] for file in files if not toolbox.folder or is_in_folder(file, toolbox.folder)
        }
        for table in tables:
            for file in own.keys() & table["files"]:
                own[file].append(table["name"])
        documents = [file for file, held in own.items() if not held or file.lower().endswith(PROSE_SUFFIXES)]
        return cls(
            toolbox.call("tables").text if tables else "",
            columns,
            any(table["rows"] != 0 for table in tables),
            documents,
            find_descriptions(toolbox, own, documents, columns),
        )

    @property
    def inputs(self) -> dict[str, str]:
        """What the explorer is told before its first round."""
        inputs = {
            "tables": self.listing,
            "descriptions": "\n\n".join(f"From {file}:\n{text}" for file, text in self.descriptions.items()),
            "documents": some_of(self.documents, DOCUMENTS_NAMED) if self.documents else "",
        }
        return {name: text for name, text in inputs.items() if text}

    def notes_on(self, query: str) -> str:
        """Give the descriptions that bear on a query: all if they are short, else the lines it names."""
        tables = named_in(self.columns, query)
        notes = "\n".join(self.descriptions.values()) if tables else ""
        if len(notes) > MAX_NOTES_CHARS:
            columns = [column for table in tables for column in self.columns[table]]
            names = [*tables, *(named_in(columns, query) or columns)]
            notes = "\n".join(line for line in notes.splitlines() if named_in(names, line))
        return notes[:MAX_NOTES_CHARS]

    def may_hold(self, toolbox: Toolbox, text: str) -> bool:
        """Whether a document or a cell may contain this text. A table too slow to search is assumed to."""
        if self.documents and toolbox.call("find", text=text).data:
            return True
        for table, columns in self.columns.items():
            cells = f"concat_ws(' ', {', '.join(map(quoted, columns))})"
            query = f"SELECT 1 FROM {table} WHERE contains(lower({cells}), lower({literal(text)})) LIMIT 1"
            result = toolbox.call("sql", query=query)
            if result.error or result.data["rows"]:
                return True
        return False

    def coverage(self, evidence: Iterable[Evidence]) -> Coverage:
        """Count the tables and columns that queries touched, by naming them or by returning them."""
        touched: dict[str, set[str]] = {}
        for each in (each for each in evidence if each.tool == "sql"):
            query = re.sub(r"'[^']*'", "", each.query)
            names = "\n".join([query, *each.columns])
            for table in named_in(self.columns, query):
                touched.setdefault(table, set()).update(named_in(self.columns[table], names))
        return Coverage(
            tables=len(self.columns),
            tables_touched=len(touched),
            columns=sum(map(len, self.columns.values())),
            columns_touched=sum(map(len, touched.values())),
        )


def readable_files(artifacts: Path, files: Iterable[HashedFile]) -> list[str]:
    unread = unread_files(artifacts)
    return [file.path for file in files if file.path not in unread]


def _listed_tables(toolbox: Toolbox) -> Iterator[dict[str, Any]]:
    for page in count(1):
        tables = toolbox.call("tables", page=page).data
        if not tables:
            return
        # For a folder with no tables, the tool lists those of other folders.
        for table in tables:
            if not toolbox.folder or any(is_in_folder(file, toolbox.folder) for file in table["files"]):
                yield table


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
