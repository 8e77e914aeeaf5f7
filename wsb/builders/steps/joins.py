"""Find join keys from the values that columns share."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsb.builders.steps.columns import ColumnProfile
from wsb.builders.steps.database import DatabaseWriter, StoredTable
from wsb.builders.steps.unions import UnionView
from wsb.surface.engines.statements import identifier, quoted
from wsb.surface.search.words import singular_words

MAX_COLUMNS_COMPARED = 1000
MAX_ROWS_COMPARED = 1_000_000  # of each table
MAX_COLUMNS_PER_VALUE = 50  # a value in more columns, such as "Total", is no sign of a join
MIN_UNIQUE_SHARE = 0.9
MIN_MATCHED_SHARE = 0.5
KEY_WORDS = frozenset({"id", "key", "code", "number", "year", "sku"})

_OVERLAPS = f"""
WITH sizes AS (SELECT id, count(*) AS distinct_values, sum(cells) AS cells FROM _seen GROUP BY id),
telling AS (SELECT id, value FROM _seen QUALIFY count(*) OVER (PARTITION BY value)
            BETWEEN 2 AND {MAX_COLUMNS_PER_VALUE}),
keys AS (SELECT * FROM telling
         WHERE id IN (SELECT id FROM sizes WHERE distinct_values >= {MIN_UNIQUE_SHARE} * cells))
SELECT telling.id, keys.id, count(*) / any_value(distinct_values) AS matched
FROM telling JOIN keys USING (value) JOIN sizes ON sizes.id = telling.id
WHERE telling.id <> keys.id
GROUP BY telling.id, keys.id
HAVING count(*) > 1 AND matched >= {MIN_MATCHED_SHARE}
ORDER BY matched DESC, telling.id, keys.id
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


def find_joins(
    database: DatabaseWriter, tables: Sequence[StoredTable], unions: Sequence[UnionView]
) -> list[Join]:
    """Find the best key for each column. A union view is compared in place of its member tables."""
    united = {member.name for union in unions for member in union.members}
    alone = [table for table in tables if table.name not in united]
    relations: list[StoredTable | UnionView] = [*unions, *alone]
    columns = [(table.name, column) for table in relations for column in table.columns if _may_join(column)]
    columns = columns[:MAX_COLUMNS_COMPARED]
    if len({table for table, _ in columns}) < 2:
        return []
    joins: dict[tuple[str, str], Join] = {}
    for left, right, _ in _overlaps(database, columns):
        (table, column), (key_table, key) = columns[left], columns[right]
        mirror = joins.get((key_table, key.name))
        if table == key_table or (mirror and mirror.key_table == table):
            continue
        if column.kind == key.kind == "text" or _names_agree(column, key_table, key):
            joins.setdefault((table, column.name), Join(table, column.name, key_table, key.name))
    return list(joins.values())


def _may_join(column: ColumnProfile) -> bool:
    if column.kind == "integer":
        return not KEY_WORDS.isdisjoint(singular_words(column.name))
    return bool(column.values)


def _names_agree(column: ColumnProfile, key_table: str, key: ColumnProfile) -> bool:
    """Whether the names match, as `customer_id` and `customers.id` do. Integers alone overlap by chance."""
    words = singular_words(column.name)
    return words != {"id"} and words <= singular_words(f"{key_table} {key.name}")


def _overlaps(
    database: DatabaseWriter, columns: Sequence[tuple[str, ColumnProfile]]
) -> list[tuple[int, int, float]]:
    connection = database.connection
    connection.execute("CREATE OR REPLACE TEMP TABLE _seen (id INTEGER, value UBIGINT, cells BIGINT)")
    for number, (table, column) in enumerate(columns):
        name = quoted(column.name)
        connection.execute(
            f"INSERT INTO _seen SELECT {number}, hash({name}::VARCHAR), count(*) "
            f"FROM (FROM {quoted(table)} LIMIT {MAX_ROWS_COMPARED}) WHERE {name} IS NOT NULL GROUP BY 2"
        )
    return connection.execute(_OVERLAPS).fetchall()
