"""The `search`, `find` and `read` tools, and the `raw_` tools over the workspace."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from wsb.protocol.tools import Source, ToolResult
from wsb.surface.corpus import Corpus, PassageCorpus
from wsb.surface.errors import CallError
from wsb.surface.passages import MAX_COUNTED, Hit
from wsb.surface.provenance import FileIndex
from wsb.surface.tools.formatting import count_fitting, counted, join_first, listing_page

MAX_HITS = 100
MAX_FIND_CHARS = 1_000


class SearchTool:
    def __init__(self, corpus: PassageCorpus) -> None:
        self._corpus = corpus
        self._index = FileIndex(corpus.files)

    def search(self, folder: str, query: str, k: int = 5, file: str = "") -> ToolResult:
        for files in self._index.scopes(file, folder):
            if hits := self._corpus.search(query, min(k, MAX_HITS), files):
                return _hits_result([(self._corpus, hit) for hit in hits], "")
        return ToolResult("No passages match.", data=[])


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
        self._index = FileIndex([*self._raw_files, *(file for corpus in corpora for file in corpus.files)])

    def find(self, folder: str, text: str, k: int = 10, file: str = "") -> ToolResult:
        if len(text) > MAX_FIND_CHARS:
            raise CallError(f"text is longer than {MAX_FIND_CHARS} characters.")
        for files in self._index.scopes(file, folder):
            if result := self._find(text, min(k, MAX_HITS), files):
                return result
        return ToolResult("No match.", data=[])

    def _find(self, text: str, k: int, files: list[str] | None) -> ToolResult | None:
        results = [(corpus, corpus.find(text, k, files)) for corpus in self._corpora]
        hits = _interleaved([(corpus, hit) for corpus, found in results for hit in found["hits"]])
        if not hits:
            return None
        matches = sum(found["matches"] for _, found in results)
        matching_files = {file for _, found in results for file in found["files"]}
        heading = f"{counted(matches, 'match', 'matches')} in {counted(len(matching_files), 'file')}"
        if matches >= MAX_COUNTED:
            heading = f"At least {heading}"
        if len(hits) >= k < matches:
            heading += "; raise k or name a file for more"
        return _hits_result(hits[:k], heading)

    def read(self, folder: str, file: str = "", page: int | None = None, part: int = 1) -> ToolResult:
        names = self._index.names.candidates(file, folder) if file else []
        if not names and file in self._aliases:
            names = [self._aliases[file]]
        if len(names) > 1:
            raise CallError(f"Which one? {join_first(names, 10)}")
        if not names:
            return self.list_files(folder, file, page or 1)
        corpus = next((corpus for corpus in self._corpora if names[0] in corpus.files), None)
        if corpus is None:
            raise CallError(f"The artifacts hold no text of {names[0]}. Try another tool.")
        shown = corpus.read(names[0], page, part)
        hit, onward = shown["hit"], shown["next"]
        sources = corpus.sources(hit)
        lines = [_heading(hit, sources, f"{shown['page']}/{shown['pages']}"), hit["text"]]
        if onward:
            lines.append("more: " + ", ".join(f"{name}={value}" for name, value in onward.items()))
        data = {"file": hit["file"], "page": shown["page"], "pages": shown["pages"], "text": hit["text"]}
        data["next"] = {"file": hit["file"], **onward} if onward else None
        return ToolResult("\n".join(lines), tuple(sources), data, corpus.is_fallback(hit["file"]))

    def list_files(self, folder: str, file: str = "", page: int = 1) -> ToolResult:
        files = self._index.scopes(file, folder)[0] or self._index.files
        shown, text = listing_page(files, page)
        sources = [Source(file) for file in files[shown] if file in self._raw_files]
        data = [{"file": file} for file in files[shown]]
        return ToolResult(f"{counted(len(files), 'file')}\n{text}", tuple(sources), data)


def _interleaved(hits: list[tuple[Corpus, Hit]]) -> list[tuple[Corpus, Hit]]:
    """Reorder hits so that every file's first comes before any file's second."""
    turns: Counter[str] = Counter()
    keys = []
    for _, hit in hits:
        keys.append(turns[hit["file"]])
        turns[hit["file"]] += 1
    return [hits[position] for position in sorted(range(len(hits)), key=keys.__getitem__)]


def _heading(hit: Hit, sources: Sequence[Source], page: object) -> str:
    parts = [hit["file"]]
    if page:
        parts.append(f"page {page}")
    if hit["sheet"]:
        parts.append(f"sheet {hit['sheet']}")
    if others := [source.file for source in sources if source.file != hit["file"]]:
        parts.append(f"from {join_first(others, 8)}")
    return f"[{', '.join(parts)}]"


def _hits_result(hits: list[tuple[Corpus, Hit]], heading: str) -> ToolResult:
    blocks = [f"{_heading(hit, corpus.sources(hit), hit['page'])} {hit['text']}" for corpus, hit in hits]
    count = count_fitting(blocks)
    shown = hits[:count]
    ending = f"{len(hits) - count} more did not fit; name a file." if count < len(hits) else ""
    return ToolResult(
        text="\n".join(line for line in (heading, *blocks[:count], ending) if line),
        sources=tuple(source for corpus, hit in shown for source in corpus.sources(hit)),
        data=[hit for _, hit in shown],
        fallback=any(corpus.is_fallback(hit["file"]) for corpus, hit in shown),
    )
