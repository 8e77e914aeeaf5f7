"""The `find` and `read` tools, and the `raw_` tools over the workspace."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from wsb.protocol.tools import Source, ToolResult
from wsb.readers.places import Place, inner_path, place_of
from wsb.surface.corpus import Corpus, CorpusFile, FileCorpus
from wsb.surface.errors import CallError
from wsb.surface.formatting import LISTING_CHARS, counted, join_first, listing_page
from wsb.surface.provenance import FileIndex
from wsb.surface.table_shapes import describe_tables
from wsb.surface.text.finding import MAX_COUNTED
from wsb.surface.text.paging import PagePart
from wsb.surface.text.passages import Snippet
from wsb.surface.tools.hits import MAX_HITS, hit_heading, hits_result

HITS = 10
ROWS_OF_A_TABLE = 3  # unless more hits are asked for, or the file is named
INNER_FILES_NAMED = 30
MAX_FIND_CHARS = 1_000
MAX_TEXT_CHARS = 5_000_000


class ExactHits(NamedTuple):
    snippets: list[tuple[Corpus, Snippet]]
    matches: int
    files: int
    in_words: int = 0
    is_cut: bool = False

    @property
    def tally(self) -> str:
        at_least = "At least " if self.matches >= MAX_COUNTED else ""
        return f"{at_least}{counted(self.matches, 'match', 'matches')} in {counted(self.files, 'file')}"


class TextTools:
    """Finds, reads and lists the files of some corpora.

    `raw_files` are all those that the artifacts cover, even if only in a table or a graph. `aliases` maps an
    artifact's own path to the name under which it is listed.
    """

    def __init__(
        self, corpora: Sequence[Corpus], raw_files: Iterable[str], aliases: Mapping[str, str]
    ) -> None:
        self._aliases = aliases
        self._corpora, self._raw_files = corpora, frozenset(raw_files)
        self.index = FileIndex([*self._raw_files, *(file for corpus in corpora for file in corpus.files)])

    @property
    def has_text(self) -> bool:
        return bool(self._corpora)

    def is_raw(self, file: str) -> bool:
        return file in self._raw_files

    def find(self, folder: str, text: str, k: int | None = None, file: str = "") -> ToolResult:
        found = self.exact_hits(folder, text, k or HITS, file, few_rows=not (k or file))
        if not found.snippets:
            return ToolResult("No match.", data=[])
        return hits_result(found.snippets, found.tally + "; raise k or name a file for more" * found.is_cut)

    def exact_hits(self, folder: str, text: str, k: int, file: str, *, few_rows: bool) -> ExactHits:
        if len(text) > MAX_FIND_CHARS:
            raise CallError(f"text is longer than {MAX_FIND_CHARS} characters.")
        k = min(k, MAX_HITS)
        inner = self.index.names.around(file, folder)[1]
        for files in self.index.scopes(file, folder):
            results = [(corpus, corpus.find(text, k, files, inner)) for corpus in self._corpora]
            if snippets := [(corpus, each) for corpus, found in results for each in found["snippets"]]:
                kept = _in_turns(snippets, ROWS_OF_A_TABLE if few_rows else k)[:k]
                matches = sum(found["matches"] for _, found in results)
                return ExactHits(
                    snippets=kept,
                    matches=matches,
                    files=len({file for _, found in results for file in found["files"]}),
                    in_words=sum(found["in_words"] for _, found in results),
                    is_cut=len(kept) < len(snippets) or len(kept) == k < matches,
                )
        return ExactHits([], 0, 0)

    def read(
        self, folder: str, file: str = "", page: int | None = None, part: int = 1, sheet: str = ""
    ) -> ToolResult:
        name = self.one_file(folder, file)
        if name is None:
            return self.list_files(folder, file, page or 1)
        corpus = self.corpus_of(name)
        if corpus is None:
            raise CallError(f"The artifacts hold no text of {name}. Try another tool.")
        shown = corpus.read(name, page, part, Place(self.index.names.around(file, folder)[1], sheet).as_sheet)
        hit, onward = shown["hit"], shown["next"]
        sources = corpus.sources(hit)
        path = inner_path(hit["file"], shown["scope"])
        lines = [_page_heading(shown, sources, path), shown["header"], hit["text"], _inner_files(shown)]
        if onward:
            lines.append("more: " + ", ".join(f"{name}={value}" for name, value in onward.items()))
        data = {"file": hit["file"], "page": shown["page"], "pages": shown["pages"], "text": hit["text"]}
        data["next"] = {"file": path, **onward} if onward else None
        return ToolResult("\n".join(filter(None, lines)), tuple(sources), data, corpus.is_fallback(name))

    def one_file(self, folder: str, file: str) -> str | None:
        """Return the file that a name stands for. None if it is a folder's, or nobody's."""
        names = self.index.names.candidates(file, folder) if file else []
        if not names and file in self._aliases:
            return self._aliases[file]
        if file and not names and not self.index.under(file, folder):
            names = self.index.names.around(file, folder)[0] or self.index.partly_named(file, folder)
        if len(names) > 1:
            raise CallError(f"Which one? {join_first(names, 10)}")
        return next(iter(names), None)

    def corpus_of(self, file: str) -> Corpus | None:
        return next((corpus for corpus in self._corpora if file in corpus.files), None)

    def inner_paths(self, name: str) -> list[str]:
        """Give the whole paths of the inner files that have this name."""
        return list(dict.fromkeys(path for corpus in self._corpora for path in corpus.inner_paths(name)))

    def has_sheet(self, file: str, sheet: str) -> bool:
        corpus = self.corpus_of(file)
        try:
            return bool(corpus and place_of(corpus.read(file, None, 1, sheet)["hit"]["sheet"]).sheet)
        except CallError:
            return False

    def whole_text(self, folder: str, name: str) -> ToolResult:
        """Gather all the text of a file or a folder."""
        texts, sources, fallback = [], [], False
        inner = self.index.names.around(name, folder)[1]
        for file in self.index.select(name, folder):
            if corpus := self.corpus_of(file):
                texts.append(corpus.text(file, inner))
                sources += corpus.sources({"file": file, "page": None, "sheet": None, "text": ""})
                fallback |= corpus.is_fallback(file)
            if sum(map(len, texts)) > MAX_TEXT_CHARS:
                raise CallError(f"{name} has more than {MAX_TEXT_CHARS:,} characters.")
        if not texts:
            raise CallError(f"The artifacts hold no text of {name}.")
        return ToolResult("\n".join(texts), tuple(sources), fallback=fallback)

    def list_files(self, folder: str, file: str = "", page: int = 1) -> ToolResult:
        files = self.index.scopes(file, folder)[0] or self.index.files
        shown, text = listing_page(files, page)
        details = self.details(files[shown], LISTING_CHARS)
        lines = [f"{line} {details[line]}" if details.get(line) else line for line in text.split("\n")]
        sources = [Source(file) for file in files[shown] if file in self._raw_files]
        data = [{"file": file} for file in files[shown]]
        return ToolResult("\n".join([counted(len(files), "file"), *lines]), tuple(sources), data)

    def details(self, files: Sequence[str], chars: int) -> dict[str, str]:
        """Describe the first files in `chars` characters. Only raw files have such a description."""
        return {}


class RawTools(TextTools):
    """The same tools over the raw workspace, whose listings show sheets, columns and row counts."""

    def __init__(self, workspace: Path, files: Sequence[str]) -> None:
        items = {file: CorpusFile((file,), (file,), is_raw=True) for file in files}
        self._corpus = FileCorpus(workspace, items)
        super().__init__([self._corpus], files, {})

    def find(self, folder: str, text: str, k: int | None = None, file: str = "") -> ToolResult:
        result = super().find(folder, text, k, file)
        searched = self.index.scopes(file, folder)[0] or self.index.files
        if cut := [each for each in searched if each in self._corpus.cut_short]:
            note = f"A limit kept files inside these from being searched: {join_first(cut, 5)}"
            return replace(result, text=f"{result.text}\n{note}")
        return result

    def details(self, files: Sequence[str], chars: int) -> dict[str, str]:
        details: dict[str, str] = {}
        first_with: dict[tuple[str, ...], str] = {}
        for file, shapes in self._corpus.table_shapes(files):
            details[file] = describe_tables(PurePosixPath(file).name, shapes, first_with)
            if (chars := chars - len(details[file])) < 0:
                break
        return details


def _page_heading(shown: PagePart, sources: Sequence[Source], path: str) -> str:
    """The pages of a file run on through its inner files, each of which has page numbers of its own too."""
    hit, count = shown["hit"], f"{shown['page']}/{shown['pages']}"
    if place_of(hit["sheet"]).inner == shown["scope"]:
        return hit_heading(hit, sources, count)
    return f"[{path}, page {count}] {hit_heading(hit, sources, hit['page'])}"


def _inner_files(shown: PagePart) -> str:
    """Name the files further inside, unless the text does, as a mail's list of attachments does."""
    names = [inner.removeprefix(f"{shown['scope']}/") for inner in shown["holds"]]
    is_known = all(name in shown["hit"]["text"] for name in names)
    return "" if is_known else f"files inside: {join_first(names, INNER_FILES_NAMED)}"


def _in_turns(snippets: list[tuple[Corpus, Snippet]], rows: int) -> list[tuple[Corpus, Snippet]]:
    """Put every file's first hit before any file's second, and keep only so many rows of one table."""
    turns: Counter[object] = Counter()
    kept = []
    for corpus, snippet in snippets:
        file = snippet["hit"]["file"]
        table = (file, snippet["hit"]["sheet"], snippet["header"])
        if not snippet["header"] or turns[table] < rows:
            kept.append((turns[file], corpus, snippet))
        turns.update([file, table])
    return [(corpus, snippet) for _, corpus, snippet in sorted(kept, key=lambda each: each[0])]
