"""Take a fingerprint of each part's rows, by which parts are compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from wsb.builders.steps.like_tables.parts import Part, shared_kinds
from wsb.surface.engines.statements import literal, quoted
from wsb.surface.search.words import split_words

MAX_HASHES = 500_000  # for a family. With more rows, all its tables keep the same share of the hashes
_NAMES_A_ROW = frozenset({"id", "key", "code", "sku", "rank", "year", "quarter", "month", "week", "day"})


@dataclass(frozen=True)
class Contents:
    rows: frozenset[int]
    """Hashes of the rows, but for those whose amounts are all blank or 0: such rows are equal by chance."""
    keys: frozenset[int]
    """Hashes of the rows without their amounts."""
    scale: float
    """The typical size of an amount; 0 if there is none."""
    is_dated: bool


def read_contents(connection: duckdb.DuckDBPyConnection, parts: Sequence[Part]) -> dict[Part, Contents]:
    """Compare on the columns that all parts have, whatever format each came from."""
    kinds = {key: kind for key, kind in shared_kinds(parts).items() if all(key in p.columns for p in parts)}
    amounts = [key for key, kind in kinds.items() if _is_amount(parts[0].name_of(key), kind)]
    keys = [key for key in kinds if key not in amounts and key != "rank"]
    step = 1 + sum(part.table.rows for part in parts) // MAX_HASHES
    is_dated = "date" in kinds.values() or "year" in kinds
    found = {}
    for part in parts:
        cells = {key: _comparable(part.selected(key, kind), kind) for key, kind in kinds.items()}
        size = (
            f"greatest({', '.join(f'abs({cells[key]})' for key in amounts)})" if amounts else "NULL::DOUBLE"
        )
        whole = ", ".join([literal(part.group), *(cells[key] for key in [*keys, *amounts])])
        labels = ", ".join([literal(part.group), *(cells[key] for key in keys)])
        query = f"""
            SELECT list(DISTINCT whole) FILTER (whole % {step} = 0 AND {"size > 0" if amounts else "true"}),
                   list(DISTINCT key) FILTER (key % {step} = 0),
                   exp(avg(ln(CASE WHEN size > 0 AND isfinite(size) THEN size END)))
            FROM (SELECT hash({whole}) AS whole, hash({labels}) AS key, {size} AS size
                  FROM {quoted(part.table.name)})"""
        ((rows, key_hashes, scale),) = connection.execute(query).fetchall()
        found[part] = Contents(frozenset(rows or ()), frozenset(key_hashes or ()), scale or 0, is_dated)
    return found


def _is_amount(name: str, kind: str) -> bool:
    words = split_words(name)
    names_a_row = kind == "integer" and len(words) <= 2 and not _NAMES_A_ROW.isdisjoint(words[-1:])
    return kind in ("integer", "number") and not names_a_row


def _comparable(cell: str, kind: str) -> str:
    if kind == "number":
        return f"round({cell}::DOUBLE, 6)"
    if kind == "integer":
        return f"{cell}::HUGEINT"
    return f"{cell}::TIMESTAMP" if kind == "date" else f"lower(trim({cell}::VARCHAR))"
