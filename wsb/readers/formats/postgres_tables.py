"""Collect the tables that a PostgreSQL script defines and fills, statement by statement."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import pyarrow as pa

from wsb.readers.formats import postgres_script as script
from wsb.readers.formats.postgres_script import BrokenScriptError, DumpRow, bracketed, identifier
from wsb.readers.tables.stored import BATCH_ROWS, MAX_BYTES

BATCH_CHARACTERS = 20_000_000

_CONSTRAINTS = {"constraint", "primary", "unique", "check", "foreign"}
_AFTER_TYPE = _CONSTRAINTS | {"not", "null", "default", "collate", "references", "generated"}
_BEFORE_NAME = {"create", "unlogged", "table", "copy", "insert", "into", "alter"}
_BEFORE_NAME |= {"if", "not", "exists", "only"}


@dataclass
class TextTable:
    """Rows as the script spells them. A batch holds only the columns that its statement named."""

    types: dict[str, str]
    children: list["TextTable"] = field(default_factory=list)
    batches: list[pa.Table] = field(default_factory=list)

    def all_batches(self) -> list[pa.Table]:
        """List the table's rows with those of its partitions and child tables, as PostgreSQL does."""
        return self.batches + [batch for child in self.children for batch in child.all_batches()]

    def column(self, name: str) -> pa.ChunkedArray:
        chunks: list[pa.Array] = []
        for batch in self.all_batches():
            chunks += (
                batch[name].chunks if name in batch.column_names else [pa.nulls(len(batch), pa.string())]
            )
        return pa.chunked_array(chunks, pa.string())


class Dump:
    def __init__(self, encoding: str) -> None:
        self.tables: dict[str, TextTable] = {}
        self.other_statements: list[str] = []
        self.problems: dict[str, None] = {}
        self._encoding = encoding
        self._room = MAX_BYTES
        self._target: tuple[str, Sequence[str]] = ("", ())
        self._rows: list[DumpRow] = []
        self._characters = 0

    def load(self, lines: Iterator[str]) -> None:
        """Read the script. If it is broken, keep what came before and note the problem."""
        try:
            for statement in script.statements(lines):
                self._take(statement, lines)
        except BrokenScriptError as error:
            self.problems[str(error)] = None
        except UnicodeDecodeError:
            self.problems[f"some of it is not {self._encoding}, and nothing after that was read"] = None
        self._store_rows()

    def _take(self, statement: str, lines: Iterator[str]) -> None:
        words = script.tokens(statement)
        start = [word.lower() for word in words[:3]]
        if start[:1] == ["insert"]:
            self._insert(words)
            return
        self.other_statements.append(statement)
        if start[:1] == ["copy"]:
            self._copy(words, lines)
        elif start[:2] == ["create", "table"] or start == ["create", "unlogged", "table"]:
            self._create(words)
        elif start[:2] == ["alter", "table"]:
            self._attach_partition(words)
        elif start[:1] in (["update"], ["delete"], ["truncate"]):
            self.problems[f"its {start[0].upper()} statements were not applied"] = None

    def _create(self, words: Sequence[str]) -> None:
        name, position = _table_name(words)
        if words[position : position + 1] != ["("]:
            self.problems[f"{name} is defined without a list of columns, and was left out"] = None
            return
        definitions, position = bracketed(words, position)
        table = self.tables[name] = TextTable({})
        if [word.lower() for word in words[position : position + 1]] == ["inherits"]:
            for parent in (self._table(_table_name(item)[0]) for item in bracketed(words, position + 1)[0]):
                table.types |= parent.types
                parent.children.append(table)
        for column, *rest in definitions:
            if column.lower() not in _CONSTRAINTS | {"exclude", "not"}:
                declared = takewhile(lambda word: word not in _AFTER_TYPE, map(str.lower, rest))
                table.types[identifier(column)] = " ".join(declared)

    def _attach_partition(self, words: Sequence[str]) -> None:
        name, position = _table_name(words)
        if [word.lower() for word in words[position : position + 2]] == ["attach", "partition"]:
            self._table(name).children.append(self._table(_table_name(words[position + 2 :])[0]))

    def _copy(self, words: Sequence[str], lines: Iterator[str]) -> None:
        name, columns, position = self._destination(words)
        if [word.lower() for word in words[position:]] != ["from", "stdin"]:
            raise BrokenScriptError(f"the rows of {name} are not in COPY's text format")
        self._add(name, columns, script.copied_rows(lines, self._encoding))

    def _insert(self, words: Sequence[str]) -> None:
        name, columns, position = self._destination(words)
        try:
            position = [word.lower() for word in words[: position + 4]].index("values", position)
            while position < len(words) and words[position].lower() in ("values", ","):
                values, position = bracketed(words, position + 1)
                self._add(name, columns, [[script.constant(value, self._encoding) for value in values]])
        except ValueError:
            self.problems[f"rows of {name} that an INSERT computes were left out"] = None

    def _destination(self, words: Sequence[str]) -> tuple[str, list[str], int]:
        name, position = _table_name(words)
        if words[position : position + 1] != ["("]:
            return name, list(self._table(name).types), position
        listed, position = bracketed(words, position)
        columns = [identifier(column[0]) for column in listed]
        # A dump of data alone has no types, and a column may have been added by ALTER TABLE.
        types = self.tables.setdefault(name, TextTable({})).types
        types |= {column: "text" for column in columns if column not in types}
        return name, columns, position

    def _table(self, name: str) -> TextTable:
        if name not in self.tables:
            raise BrokenScriptError(f"it uses the table {name} without defining it")
        return self.tables[name]

    def _add(self, name: str, columns: Sequence[str], rows: Iterable[DumpRow]) -> None:
        if self._target != (name, columns):
            self._store_rows()
            self._target = (name, columns)
        for row in rows if columns else (row[1:] for row in rows):  # an empty line is a row of no columns
            if len(row) != len(columns):
                raise BrokenScriptError(f"a row of {name} has {len(row)} values for {len(columns)} columns")
            self._rows.append(row)
            self._characters += sum(map(len, filter(None, row)))
            if len(self._rows) >= BATCH_ROWS or self._characters >= BATCH_CHARACTERS:
                self._store_rows()
                if self._room <= 0:
                    raise BrokenScriptError(f"only {MAX_BYTES // 10**6} MB fit in memory, ending in {name}")

    def _store_rows(self) -> None:
        if self._rows:
            name, columns = self._target
            cells = [pa.array(column, pa.string()) for column in zip(*self._rows, strict=True)]
            batch = pa.table(cells, names=columns)
            self.tables[name].batches.append(batch)
            self._room -= batch.nbytes
        self._rows, self._characters = [], 0


def _table_name(words: Sequence[str]) -> tuple[str, int]:
    """The first name in a statement, with its schema unless that is `public`, and the position after it."""
    start = next((at for at, word in enumerate(words) if word.lower() not in _BEFORE_NAME), len(words))
    end = start + 1
    while words[end : end + 1] == ["."]:
        end += 2
    return ".".join(map(identifier, words[start:end:2])).removeprefix("public."), end
