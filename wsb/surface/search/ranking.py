"""Rank passages by words and by meaning."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

Row = dict[str, Any]
FIELDS = ("text", "file", "page", "sheet")


class Ranker:
    """Searches an open LanceDB table without writing to it."""

    def __init__(self, table: Any, embedder_name: str | None) -> None:
        if not any(index.index_type == "FTS" for index in table.list_indices()):
            table = _indexed_copy(table.to_arrow())
        self._table = table

    def search(self, query: str, k: int, files: Collection[str] | None = None) -> list[Row]:
        from lancedb import col
        from lancedb.query import MatchQuery

        if not query.strip() or (files is not None and not files):
            return []
        search = self._table.search(MatchQuery(query, "text")).limit(k)
        if files is not None:
            search = search.where(col("file").isin(list(files)))
        return [{field: row.get(field) for field in FIELDS} for row in search.to_list()]


def rank_passages(passages: Sequence[Mapping[str, Any]], query: str, k: int) -> list[Row]:
    """The best `k` of passages that have `text` and `file`."""
    import pyarrow as pa

    if not passages:
        return []
    return Ranker(_indexed_copy(pa.Table.from_pylist(list(passages))), None).search(query, k)


def _indexed_copy(rows: Any) -> Any:
    import lancedb
    from lancedb.index import FTS

    table = lancedb.connect("memory://").create_table("passages", rows)
    table.create_index("text", config=FTS(base_tokenizer="icu/split"))
    return table
