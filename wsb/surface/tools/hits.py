"""Format the hits of `search` and `find`."""

from collections.abc import Sequence

from wsb.protocol.tools import Source, ToolResult
from wsb.readers.places import place_of
from wsb.surface.corpus import Corpus
from wsb.surface.formatting import MAX_RESULT_CHARS, count_fitting, files_or_patterns, join_first
from wsb.surface.text.passages import Hit, Snippet

MAX_HITS = 100
MAX_NAMED_SOURCES = 8


def hit_heading(hit: Hit, sources: Sequence[Source], page: object) -> str:
    place = place_of(hit["sheet"])
    parts = [place.path_in(hit["file"])]
    if page:
        parts.append(f"page {page}")
    if place.sheet:
        parts.append(f"sheet {place.sheet}")
    if others := [source.file for source in sources if source.file != hit["file"]]:
        if "other_files" in hit:
            return f"[from {files_or_patterns([source.file for source in sources], MAX_NAMED_SOURCES)}]"
        parts.append(f"from {join_first(others, MAX_NAMED_SOURCES)}")
    return f"[{', '.join(parts)}]"


def hits_result(
    snippets: Sequence[tuple[Corpus, Snippet]], heading: str = "", chars: int = MAX_RESULT_CHARS
) -> ToolResult:
    """Show the snippets that fit. A header or a place that the hit before has shown is not repeated."""
    hits: list[Hit] = []
    blocks = []
    last_header = last_place = ""
    for corpus, snippet in snippets:
        hit, header = snippet["hit"], snippet["header"]
        if header not in ("", last_header):
            hit, last_header = hit | {"text": f"{header}\n{hit['text']}"}, header
        place = hit_heading(hit, corpus.sources(hit), snippet["read_page"])
        blocks.append(hit["text"] if header and place == last_place else f"{place} {hit['text']}")
        hits.append(hit)
        last_place = place
    count = count_fitting(blocks, chars)
    shown = [(corpus, hit) for (corpus, _), hit in zip(snippets, hits[:count], strict=False)]
    ending = f"{len(hits) - count} more did not fit; ask more narrowly." if count < len(hits) else ""
    return ToolResult(
        text="\n".join(line for line in (heading, *blocks[:count], ending) if line),
        sources=tuple(source for corpus, hit in shown for source in corpus.sources(hit)),
        data=hits[:count],
        fallback=any(corpus.is_fallback(hit["file"]) for corpus, hit in shown),
    )
