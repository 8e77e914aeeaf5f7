"""Rank passages by their words, their meaning, their context and the names of their files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import pyarrow as pa
from lancedb import col

from wsb.surface.search.tables import VectorColumn, indexed_columns, indexed_copy
from wsb.surface.search.words import FileNameIndex, has_ideographs, plain_query, search_terms

PassageRow = dict[str, Any]
Scores = dict[int, float]  # by row id

SCHEMA = pa.schema({"text": pa.string(), "file": pa.string(), "page": pa.int64(), "sheet": pa.string()})
CANDIDATES = 100  # rows that each kind of search returns

# Each kind of score is scaled to 0..1 and then weighted. Matching words in the text has the weight 1.
MEANING_WEIGHT = 0.5
CONTEXT_WEIGHT = 0.25
FILE_NAME_WEIGHT = 0.3
# Each further hit from one page or sheet counts this much less, so that other places get a turn.
REPEAT_DISCOUNT = 0.8
# Yearly reports are nearly the same text, so only their names tell the right one.
OTHER_YEAR_DISCOUNT = 0.6


class Ranker:
    """Searches an open LanceDB table that has `text` and `file`, without writing to it.

    Any other column with a full-text index is taken for context, such as a heading.
    """

    def __init__(self, table: Any, vectors: VectorColumn | None) -> None:
        if "text" not in indexed_columns(table):
            table = indexed_copy(table.to_arrow())
        self._table = table
        self._fields = [name for name in (*SCHEMA.names, "card") if name in table.schema.names]
        self._context = [column for column in indexed_columns(table) if column != "text"]
        self._vectors = vectors
        files = table.search().select(["file"]).limit(None).to_arrow()["file"].unique()
        self._names = FileNameIndex(str(file) for file in files.drop_null().to_pylist())

    @classmethod
    def of_passages(cls, passages: Sequence[Mapping[str, Any]]) -> Self:
        """A ranker by words alone, for passages that are in memory."""
        return cls(indexed_copy(pa.Table.from_pylist(list(passages), SCHEMA)), None)

    def search(
        self, query: str, k: int, files: Collection[str] | None = None, vector: Any = None
    ) -> list[PassageRow]:
        """The best `k` rows, with their `score`, from `files` if given. The query is plain text.

        `vector` is its embedding, for a table whose model is not in this process.
        """
        query = plain_query(query)
        terms = search_terms(query)
        if not terms or k < 1 or (files is not None and not files):
            return []
        if files is not None and self._names.files.issubset(files):
            files = None  # a filter that passes every row only costs time
        if has_ideographs(query) and self._chinese_ranker:
            return self._chinese_ranker.search(query, k, files, vector)
        search = _Search(self._table, self._fields, files, max(k, CANDIDATES))
        scores: Scores = defaultdict(float, search.by_words(terms, "text"))
        for column in self._context:
            _add(scores, search.by_words(terms, column), CONTEXT_WEIGHT)
        if self._vectors and self._vectors.embedder:
            vector = self._vectors.embedder.embed([query])[0]
        if self._vectors and vector is not None:
            _add(scores, search.by_meaning(vector, self._vectors.name), MEANING_WEIGHT)
        _add(scores, search.by_file_name(self._names.scores(query, files)), FILE_NAME_WEIGHT)
        other_years = self._names.of_other_years(query, files)
        scores = {
            row_id: score * (OTHER_YEAR_DISCOUNT if search.rows[row_id]["file"] in other_years else 1)
            for row_id, score in scores.items()
        }
        return _diversified(scores, search.rows)[:k]

    @cached_property
    def _chinese_ranker(self) -> "Ranker | None":
        """A re-indexed copy, if the table's index cannot split Chinese (as LanceDB's default cannot)."""
        if len(list(self._table.tokenize("今天下雨", column="text"))) > 1:
            return None
        columns = [*self._fields, self._vectors.name] if self._vectors else self._fields
        return Ranker(
            indexed_copy(self._table.search().select(columns).limit(None).to_arrow()), self._vectors
        )


class _Search:
    """Runs each kind of search for one query, and collects the rows that they return."""

    def __init__(self, table: Any, fields: list[str], files: Collection[str] | None, depth: int) -> None:
        self._table, self._fields, self._files, self._depth = table, fields, files, depth
        self.rows: dict[int, PassageRow] = {}

    def by_words(self, terms: str, column: str) -> Scores:
        return _scaled(self._run(self._table.search(terms, query_type="fts", fts_columns=column), "_score"))

    def by_meaning(self, vector: Any, column: str) -> Scores:
        search = self._table.search(vector, vector_column_name=column)
        distances = self._run(search.distance_type("cosine"), "_distance")
        # Cosines crowd into a narrow band, so closeness is measured from the last candidate.
        farthest = max(distances.values(), default=0.0)
        return _scaled({row_id: farthest - distance for row_id, distance in distances.items()})

    def by_file_name(self, names: Mapping[str, float]) -> Scores:
        """Score the rows found so far by file name. If the best-named file has none, add its first row."""
        best = max(sorted(names), key=names.__getitem__, default=None)
        if best is not None and all(row["file"] != best for row in self.rows.values()):
            self._keep(self._table.search().select(self._fields).limit(1), [best])
        return _scaled({row_id: names.get(row["file"], 0.0) for row_id, row in self.rows.items()})

    def _run(self, search: Any, measure: str) -> Scores:
        hits = self._keep(search.select([*self._fields, measure]).limit(self._depth), self._files)
        return {hit["_rowid"]: hit[measure] for hit in hits}

    def _keep(self, search: Any, files: Collection[str] | None) -> list[PassageRow]:
        if files is not None:
            search = search.where(col("file").isin(list(files)))
        hits: list[PassageRow] = search.with_row_id(True).to_list()
        self.rows |= {
            hit["_rowid"]: dict.fromkeys(SCHEMA.names) | {name: hit[name] for name in self._fields}
            for hit in hits
        }
        return hits


def _scaled(scores: Scores) -> Scores:
    best = max(scores.values(), default=0.0) or 1.0
    return {row_id: score / best for row_id, score in scores.items()}


def _add(scores: Scores, signal: Scores, weight: float) -> None:
    for row_id, score in signal.items():
        scores[row_id] += weight * score


def _diversified(scores: Scores, rows: Mapping[int, PassageRow]) -> list[PassageRow]:
    """Rank the rows, discounting each further hit from the same page or sheet."""
    repeats: Counter[tuple[Any, ...]] = Counter()
    discounted = {}
    for row_id in _best_first(scores):
        place = (rows[row_id]["file"], rows[row_id]["page"], rows[row_id]["sheet"])
        discounted[row_id] = scores[row_id] * REPEAT_DISCOUNT ** repeats[place]
        repeats[place] += 1
    return [rows[row_id] | {"score": discounted[row_id]} for row_id in _best_first(discounted)]


def _best_first(scores: Scores) -> list[int]:
    return sorted(scores, key=lambda row_id: (-scores[row_id], row_id))
