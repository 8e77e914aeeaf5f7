"""Tables and columns as pieces of SQL. Names and values always go in quoted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from wsb.surface.engines.statements import quoted

MAX_COLUMNS = 200

Kind = Literal["number", "date", "text"]


class Rows(NamedTuple):
    rows: list[list[Any]]
    more: bool = False


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    typed: bool = True
    """False when its cells are stored as text, whatever they look like."""
    stored_as: str = ""
    """Its name in SQL, where that is not its heading."""

    @property
    def sql(self) -> str:
        return quoted(self.stored_as or self.name)

    @property
    def text(self) -> str:
        return f"nullif(trim({self.sql}::TEXT),'')"

    @property
    def number(self) -> str:
        if self.typed and self.kind == "number":
            return self.sql
        return f"try_cast(translate({self.sql}::TEXT,'$€£¥%, ','') AS DOUBLE)"

    @property
    def date(self) -> str:
        return f"try_cast({self.sql} AS DATE)"

    @property
    def value(self) -> str:
        return self.number if self.kind == "number" else self.sql


@dataclass(frozen=True)
class Table:
    relation: str
    """What follows FROM."""
    files: tuple[str, ...]
    sheet: str | None
    columns: tuple[Column, ...]
    rows: int | None
    saved_rows: int | None
    """All rows below the first, titles and totals included, as the benchmark counts."""
    grid: str | None = None
    """The table of its cells as saved, if the Builder kept one."""
    from_text: bool = False
    description: str = ""

    @property
    def file(self) -> str:
        """Its first source; empty if the Builder named none."""
        return self.files[0] if self.files else ""

    @property
    def names(self) -> list[str]:
        """What people may call it."""
        return [*(PurePosixPath(file).stem for file in self.files), self.sheet or "", self.description]

    @property
    def title(self) -> str:
        return " ".join(self.names)

    @property
    def is_tidy(self) -> bool:
        """Whether cleaning took no title, total or blank row out."""
        return self.rows == self.saved_rows

    def is_like(self, other: "Table") -> bool:
        """Whether the two can be read as one. Neighbours on a sheet often count the same things twice."""
        is_apart = self is other or (self.files, self.sheet) != (other.files, other.sheet)
        return is_apart and self.columns == other.columns and self.from_text == other.from_text

    @property
    def key(self) -> Column:
        """The column that names a row."""
        return next((column for column in self.columns if column.kind == "text"), self.columns[0])


def united(tables: Sequence[Table]) -> Table:
    """Tables with the same columns, as one."""
    if len(tables) == 1:
        return tables[0]
    relation = "(" + " UNION ALL BY NAME ".join(f"FROM {table.relation}" for table in tables) + ")"
    files = tuple(dict.fromkeys(file for table in tables for file in table.files))
    return replace(
        tables[0], relation=relation, files=files, sheet=None, rows=None, saved_rows=None, grid=None
    )


def kind_of_type(sql_type: str) -> Kind:
    sql_type = sql_type.upper()
    if any(word in sql_type for word in ("INT", "DOUBLE", "FLOAT", "DECIMAL", "REAL", "NUM")):
        return "number"
    return "date" if sql_type.startswith(("DATE", "TIMESTAMP")) else "text"
