"""Find join keys from the values that columns share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import pyarrow as pa

from wsb.builders.progress import counted
from wsb.builders.steps.columns import ColumnProfile
from wsb.builders.steps.database import DatabaseWriter, StoredTable
from wsb.builders.steps.unions import UnionView
from wsb.protocol.digests import key_of
from wsb.surface.engines.statements import identifier, quoted
from wsb.surface.search.words import singular_words

MAX_COLUMNS_COMPARED = 10_000
MAX_ROWS_COMPARED = 1_000_000  # of each table
MAX_KEYS_PER_VALUE = 8  # only the best keys are tried, or the work would grow with the square of the tables
MIN_UNIQUE_SHARE = 0.9
MIN_MATCHED_SHARE = 0.5
KEY_WORDS = frozenset({"id", "key", "code", "number", "nr", "num", "year", "sku"})

_SAYS_NOTHING = (KEY_WORDS - {"year", "sku"}) | {"row", "line", "index", "serial", "seq", "record", "column"}
_COMMON_VALUE = r"(?i)\d{1,4}|.?|yes|no|true|false|n/?a|none|null|unknown|other|all|total"

# A common value, such as 3 or "Total", counts only between columns that are named for the same thing.
_OVERLAPS = f"""
WITH sizes AS (SELECT id, count(*) AS distinct_values, sum(cells) AS cells FROM _seen GROUP BY id),
ranks AS (SELECT id, row_number() OVER (ORDER BY is_home DESC, distinct_values DESC, id) AS rank
          FROM sizes JOIN _columns USING (id) WHERE distinct_values >= {MIN_UNIQUE_SHARE} * cells),
things AS (SELECT id, unnest(things) AS thing FROM _columns),
held AS (SELECT id, value FROM _seen WHERE NOT is_common
         UNION ALL SELECT id, hash(value, thing) FROM _seen JOIN things USING (id) WHERE is_common),
keys AS (SELECT value, unnest(min(rank, {MAX_KEYS_PER_VALUE})) AS rank FROM held JOIN ranks USING (id)
         GROUP BY value),
pairs AS (SELECT id, rank, count(*) AS shared FROM held JOIN keys USING (value) GROUP BY id, rank)
SELECT pairs.id, key.id
FROM pairs JOIN ranks key USING (rank) JOIN sizes ON sizes.id = pairs.id
LEFT JOIN ranks own ON own.id = pairs.id
WHERE shared > 1 AND shared >= {MIN_MATCHED_SHARE} * distinct_values
ORDER BY shared / distinct_values DESC, own.rank DESC NULLS FIRST, pairs.id, key.rank
"""


@dataclass(frozen=True)
class Join:
    """A foreign key: the values of `column` are found in `key`, whose values are nearly unique."""

    table: str
    column: str
    key_table: str
    key: str

    def __str__(self) -> str:
        return f"{self.table}.{identifier(self.column)} = {self.key_table}.{identifier(self.key)}"


class _Candidate(NamedTuple):
    table: str
    column: ColumnProfile
    things: frozenset[str]
    """What its name says that it identifies: "customer", for both `customer_id` and `customers.id`."""
    is_home: bool
    """Whether its table is named for that thing, and so is likely to list it."""


def find_joins(
    database: DatabaseWriter, tables: Sequence[StoredTable], unions: Sequence[UnionView]
) -> list[Join]:
    """Find the best key for each column. A view stands for its members, and a table for its copies."""
    united = {member.name for union in unions for member in union.members}
    alone = [table for table in tables if not (table.name in united or table.repeats or table.hidden)]
    relations: list[StoredTable | UnionView] = [*unions, *alone]
    key = key_of("joins", [relation.identity for relation in relations])
    return database.memory.recall(list[Join], key, lambda: _best_joins(database, relations))


def _best_joins(database: DatabaseWriter, relations: Sequence[StoredTable | UnionView]) -> list[Join]:
    candidates = list(_candidates(relations))[:MAX_COLUMNS_COMPARED]
    if len({candidate.table for candidate in candidates}) < 2:
        return []
    joins: dict[tuple[str, str], Join] = {}
    for left, right in _overlaps(database, candidates):
        own, key = candidates[left], candidates[right]
        mirror = joins.get((key.table, key.column.name))
        if own.table == key.table or (mirror and mirror.key_table == own.table):
            continue
        if own.column.kind == key.column.kind == "text" or own.things & key.things:
            join = Join(own.table, own.column.name, key.table, key.column.name)
            joins.setdefault((own.table, own.column.name), join)
    return list(joins.values())


def _candidates(relations: Sequence[StoredTable | UnionView]) -> Iterator[_Candidate]:
    columns = [(table.name, column) for table in relations for column in table.columns if _may_join(column)]
    named = {_thing(column) for _, column in columns}
    for table, column in columns:
        table_words = sorted(singular_words(table))
        homes = named & {" ".join(words) for size in (1, 2, 3) for words in combinations(table_words, size)}
        if thing := _thing(column):
            yield _Candidate(table, column, frozenset([thing]), thing in homes)
        elif singular_words(column.name) <= KEY_WORDS and homes:
            yield _Candidate(table, column, frozenset(homes), True)
        elif column.kind == "text":
            yield _Candidate(table, column, frozenset(), False)


def _may_join(column: ColumnProfile) -> bool:
    if column.kind == "integer":
        return not KEY_WORDS.isdisjoint(singular_words(column.name)) and " of " not in column.name.lower()
    return bool(column.values)


def _thing(column: ColumnProfile) -> str:
    words = singular_words(column.name) - _SAYS_NOTHING
    return "" if all(map(str.isdecimal, words)) else " ".join(sorted(words))


def _overlaps(database: DatabaseWriter, candidates: Sequence[_Candidate]) -> list[tuple[int, int]]:
    """Pair each column with the keys that hold most of its values, the best first."""
    connection = database.connection
    connection.execute(
        "CREATE OR REPLACE TEMP TABLE _seen (id INTEGER, value UBIGINT, is_common BOOLEAN, cells BIGINT)"
    )
    for number, (table, column, _, _) in counted(enumerate(candidates), "finding joins", len(candidates)):
        name = quoted(column.name)
        connection.execute(
            f"INSERT INTO _seen SELECT {number}, hash(value), regexp_full_match(value, '{_COMMON_VALUE}'), "
            f"count(*) FROM (SELECT {name}::VARCHAR AS value FROM {quoted(table)} LIMIT {MAX_ROWS_COMPARED}) "
            "WHERE value IS NOT NULL GROUP BY value"
        )
    described = {
        "id": range(len(candidates)),
        "things": pa.array([sorted(candidate.things) for candidate in candidates], pa.list_(pa.string())),
        "is_home": [candidate.is_home for candidate in candidates],
    }
    connection.register("_columns", pa.table(described))
    return connection.execute(_OVERLAPS).fetchall()
