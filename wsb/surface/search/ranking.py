"""Rank passages by their words, their meaning, their context and the names of their files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lancedb import col
from lancedb.query import FullTextOperator, MatchQuery
from numpy.typing import NDArray

from wsb.surface.search.nearest import VectorScan
from wsb.surface.search.scripts import is_unspaced, latin_part, non_latin_words
from wsb.surface.search.spelling import spelled_shares
from wsb.surface.search.statements import have_title, titles_asked_for
from wsb.surface.search.tables import VectorColumn, indexed_columns, indexed_copy
from wsb.surface.search.words import FileNameIndex, plain_query, search_terms
from wsb.surface.search.years import Cover, other_editions, years_in

PassageRow = dict[str, Any]
Scores = dict[int, float]  # by the row's position in the table

SCHEMA = pa.schema({"text": pa.string(), "file": pa.string(), "page": pa.int64(), "sheet": pa.string()})
CANDIDATES = 100  # rows that each kind of search returns

# Each kind of score is scaled to 0..1 and then weighted. Matching words in the text has the weight 1.
MEANING_WEIGHT = 1.0
# In a large index, short rows with one of the words would crowd out a long page that has them all.
ALL_WORDS_WEIGHT = 0.5
# More than meaning can give, so that an embedder never outranks an exact match in a script it may not know.
SPELLING_WEIGHT = 2.0
CONTEXT_WEIGHT = 0.25
STATEMENT_WEIGHT = 1.5
FILE_NAME_WEIGHT = 0.3
# Each further hit from one page or sheet counts this much less, so that other places get a turn.
REPEAT_DISCOUNT = 0.8
# Yearly reports are nearly the same text, so only their names and covers tell the right one.
OTHER_YEAR_DISCOUNT = 0.6


def _holds_lists_of_text(schema: pa.Schema, name: str) -> bool:
    if name not in schema.names:
        return False
    kind = schema.field(name).type
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    return is_list and kind.value_type in (pa.string(), pa.large_string())


class Ranker:
    """Searches an open LanceDB table that has `text` and `file`, without writing to it.

    Any other column with a full-text index is taken for context, such as a heading.
    """

    def __init__(self, table: Any, vectors: VectorColumn | None) -> None:
        if "text" not in indexed_columns(table):
            table = indexed_copy(table.to_arrow())
        self._table = table
        self._fields = [name for name in (*SCHEMA.names, "card") if name in table.schema.names]
        self._fields += ["other_files"] if _holds_lists_of_text(table.schema, "other_files") else []
        self._context = [column for column in indexed_columns(table) if column != "text"]
        self._vectors = vectors
        self._scan = vectors and VectorScan(table, vectors.name)
        # Held here, since LanceDB takes longer to fetch a search's rows than to find them.
        self.rows = table.search().select(self._fields).with_row_id(True).limit(None).to_arrow()
        self._names = FileNameIndex(map(str, self.rows["file"].unique().drop_null().to_pylist()))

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
        if is_unspaced(query) and self._splitting_ranker:
            return self._splitting_ranker.search(query, k, files, vector)
        search = _Search(self._table, self.rows, files, max(k, CANDIDATES))
        scores: Scores = defaultdict(float, search.by_words(terms, "text"))
        if len(scores) >= CANDIDATES and " " in terms:
            with_all = search.by_words(terms, "text", FullTextOperator.AND)
            # Those that the first search cut off count as its last.
            scores |= dict.fromkeys(with_all.keys() - scores.keys(), min(scores.values()))
            _add(scores, with_all, ALL_WORDS_WEIGHT)
        for column in self._context:
            _add(scores, search.by_words(terms, column), CONTEXT_WEIGHT)
        if titles := titles_asked_for(query):
            _add(scores, search.by_shares(self._headed(titles)), STATEMENT_WEIGHT)
        meant = self._by_meaning(search, self._names.without_shared_name(query), vector)
        words = non_latin_words(query)
        if words and (spelled := search.by_shares(spelled_shares(self.rows["text"], words))):
            _add(scores, spelled, SPELLING_WEIGHT)
            if self._vectors and self._vectors.is_english:
                meant = {position: meant[position] for position in meant.keys() & spelled.keys()}
        _add(scores, meant, MEANING_WEIGHT)
        _add(scores, search.by_file_name(self._names.scores(query, files)), FILE_NAME_WEIGHT)
        other_years = self._names.of_other_years(query, files) | self._other_editions(query, search)
        scores = {
            position: score * (OTHER_YEAR_DISCOUNT if search.rows[position]["file"] in other_years else 1)
            for position, score in scores.items()
        }
        return _diversified(scores, search.rows)[:k]

    def _by_meaning(self, search: "_Search", query: str, vector: Any) -> Scores:
        if self._vectors and self._vectors.is_english and non_latin_words(query):
            query = latin_part(query)
            if not any(map(str.isalpha, query)):
                return {}
        if self._vectors and self._vectors.embedder:
            vector = self._vectors.embedder.embed([query])[0]
        return search.by_meaning(vector, self._scan) if self._scan and vector is not None else {}

    def _headed(self, pattern: str) -> NDArray[np.float64]:
        """Give 1 to each row whose context, such as its heading, matches."""
        shares = np.zeros(len(self.rows))
        for column in self._contexts:
            shares[have_title(column, pattern)] = 1
        return shares

    @cached_property
    def _contexts(self) -> list[pa.ChunkedArray]:
        texts = [name for name in self._context if pa.types.is_string(self._table.schema.field(name).type)]
        return list(self._table.search().select(texts).limit(None).to_arrow().columns) if texts else []

    def _other_editions(self, query: str, search: "_Search") -> set[str]:
        """Go by their first pages for the files whose names have no year."""
        if not (asked := set(years_in(query))):
            return set()
        undated = {row["file"] for row in search.rows.values()} - self._names.dated_files
        return other_editions(asked, {file: self._covers[file] for file in undated & self._covers.keys()})

    @cached_property
    def _covers(self) -> dict[str, Cover]:
        if "page" not in self._fields or not pa.types.is_integer(self.rows["page"].type):
            return {}
        rows = self.rows.filter(pc.equal(self.rows["page"], 1)).select(["file", "text"]).to_pylist()
        return {row["file"]: Cover.of(row["text"] or "") for row in reversed(rows)}

    @cached_property
    def _splitting_ranker(self) -> "Ranker | None":
        """A re-indexed copy, if the table's index cannot split unspaced text, as LanceDB's default cannot."""
        if len(list(self._table.tokenize("今天下雨", column="text"))) > 1:
            return None
        columns = [*self._fields, self._vectors.name] if self._vectors else self._fields
        return Ranker(
            indexed_copy(self._table.search().select(columns).limit(None).to_arrow()), self._vectors
        )


class _Search:
    """Runs each kind of search for one query, and collects the rows that they return."""

    def __init__(self, table: Any, all_rows: pa.Table, files: Collection[str] | None, depth: int) -> None:
        self._table, self._all_rows, self._files, self._depth = table, all_rows, files, depth
        self.rows: dict[int, PassageRow] = {}

    def by_words(self, terms: str, column: str, operator: FullTextOperator = FullTextOperator.OR) -> Scores:
        match = MatchQuery(terms, column, operator=operator)  # type: ignore[call-arg]
        search = self._table.search(match, query_type="fts")
        if self._files is not None:
            search = search.where(col("file").isin(list(self._files)))
        hits = search.select(["_score"]).limit(self._depth).with_row_id(True).to_arrow()
        positions = pc.index_in(self._all_rows["_rowid"], hits["_rowid"].combine_chunks())
        found = pc.indices_nonzero(positions.is_valid()).to_pylist()
        scores = hits["_score"].take(positions.drop_null()).to_pylist()
        self._keep(found)
        return _scaled(dict(zip(found, scores, strict=True)))

    def by_meaning(self, vector: Any, scan: VectorScan) -> Scores:
        among = None if self._files is None else self._in_files(self._files)
        cosines = scan.nearest(vector, self._depth, among)
        self._keep(cosines)
        # Cosines crowd into a narrow band, so closeness is measured from the last candidate.
        farthest = min(cosines.values(), default=0.0)
        return _scaled({row: cosine - farthest for row, cosine in cosines.items()})

    def by_shares(self, shares: NDArray[np.float64]) -> Scores:
        """Keep the best of the rows, given a score from 0 to 1 for every one."""
        if self._files is not None:
            shares *= self._in_files(self._files)
        self._keep(row for row in np.argsort(-shares, kind="stable")[: self._depth].tolist() if shares[row])
        return {position: float(shares[position]) for position in self.rows if shares[position]}

    def by_file_name(self, names: Mapping[str, float]) -> Scores:
        """Score the rows found so far by file name. If the best-named file has none, add its first row."""
        best = max(sorted(names), key=names.__getitem__, default=None)
        if best is not None and all(row["file"] != best for row in self.rows.values()):
            self._keep([int(self._in_files([best]).argmax())])
        return _scaled({position: names.get(row["file"], 0.0) for position, row in self.rows.items()})

    def _in_files(self, files: Collection[str]) -> NDArray[np.bool_]:
        names = self._all_rows["file"].cast(pa.string())
        return np.asarray(pc.is_in(names, pa.array(list(files), pa.string())))

    def _keep(self, positions: Iterable[int]) -> None:
        # One at a time, as `take` would first join the chunks of each column.
        for position in positions:
            if position not in self.rows:
                (row,) = self._all_rows.slice(position, 1).drop_columns("_rowid").to_pylist()
                self.rows[position] = dict.fromkeys(SCHEMA.names) | row


def _scaled(scores: Scores) -> Scores:
    best = max(scores.values(), default=0.0) or 1.0
    return {position: score / best for position, score in scores.items()}


def _add(scores: Scores, signal: Scores, weight: float) -> None:
    for position, score in signal.items():
        scores[position] += weight * score


def _diversified(scores: Scores, rows: Mapping[int, PassageRow]) -> list[PassageRow]:
    """Rank the rows, discounting each further hit from the same page or sheet."""
    repeats: Counter[tuple[Any, ...]] = Counter()
    discounted = {}
    for position in _best_first(scores):
        place = (rows[position]["file"], rows[position]["page"], rows[position]["sheet"])
        discounted[position] = scores[position] * REPEAT_DISCOUNT ** repeats[place]
        repeats[place] += 1
    return [rows[position] | {"score": discounted[position]} for position in _best_first(discounted)]


def _best_first(scores: Scores) -> list[int]:
    return sorted(scores, key=lambda position: (-scores[position], position))
