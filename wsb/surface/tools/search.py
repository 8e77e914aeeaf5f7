"""The `search` tool."""

from collections.abc import Sequence

from wsb.protocol.tools import ToolResult
from wsb.surface.corpus import PassageCorpus
from wsb.surface.provenance import FileIndex
from wsb.surface.search.hits import Found, Room
from wsb.surface.tools.hits import MAX_HITS, hits_result

ROOM = Room(best=6_000, other=400, whole_table=6_000)  # the best may be a whole page
NO_WORD = "No word of the query occurs. Nearest in meaning:"


class SearchTool:
    def __init__(self, corpus: PassageCorpus) -> None:
        self._corpus = corpus
        self.index = FileIndex(corpus.files)

    def search(self, folder: str, query: str, k: int = 5, file: str = "") -> ToolResult:
        return self.result(self.hits(folder, query, k, file, ROOM))

    def hits(self, folder: str, query: str, k: int, file: str, room: Room) -> list[Found]:
        scopes = self.index.scopes(file, folder)
        inner = self.index.names.around(file, folder)[1]
        vectors = self._corpus.embed(query)
        for files in scopes:
            if hits := self._corpus.search(query, min(k, MAX_HITS), files, room, vectors, inner):
                return hits
        return []

    def result(self, hits: Sequence[Found]) -> ToolResult:
        if not hits:
            return ToolResult("No passages match.", data=[])
        heading = "" if any(hit["share"] for hit in hits) else NO_WORD
        return hits_result([(self._corpus, hit) for hit in hits], heading)
