"""Turn what a server returns into a capped result, with the sources that are raw files."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wsb.models.loose_json import compact
from wsb.protocol.tools import Source, ToolResult
from wsb.surface.engines.exports import RawNames, passages_of
from wsb.surface.formatting import join_first
from wsb.surface.text.passages import Hit
from wsb.surface.tools.hits import hit_heading

MAX_CHARS = 40_000  # five chunks of a thousand tokens fit easily
MAX_SOURCES = 100
MAX_SOURCES_ADDED = 10
MAX_SHEET_CHARS = 100
LABEL = "From the Builder's tool:"
CUT = "[The rest is cut. Ask for less.]"

# `result` is where the official SDK puts a list that a tool returns.
_KEYS_OF_HITS = ("hits", "results", "result")

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Reading:
    result: ToolResult  # its `data` is a hit for each source
    unknown: Sequence[str] = ()  # the cited names that are no raw files
    is_cut: bool = False


def read_reply(reply: Fields, names: RawNames, copied: Collection[str] = ()) -> Reading:
    """A result that rests on a `copied` raw file is a fallback."""
    blocks = [_clean(block["text"]) for block in _objects(reply.get("content")) if _has_text(block)]
    if reply.get("isError"):
        return Reading(ToolResult("\n".join([LABEL, *blocks])[:MAX_CHARS], error=True))
    structured = _structured(reply, blocks)
    hits = _hits(_rows_of_hits(structured)[:MAX_SOURCES], names)
    if any(hit["file"] for hit in hits):  # else they are records of some other kind, to be shown whole
        whole = "\n".join(map(_under_its_place, hits))
    else:
        whole = _clean(structured["text"]) if _has_text(structured) else "\n".join(blocks)
        whole = whole or (_clean(compact(structured)) if structured else "")
        claims = _objects(structured.get("sources"))
        passages = blocks if len(blocks) == len(claims) else [""] * len(claims)
        paired = [
            {"text": text, **claim} for claim, text in zip(claims[:MAX_SOURCES], passages, strict=False)
        ]
        hits = _hits(paired, names)

    text = whole[:MAX_CHARS]
    shown = [hit for hit in _as_far_as_shown(hits, whole) if hit["file"] in names.raw_files]
    lines = [LABEL, text or "(nothing)", CUT * (text != whole)]
    if unnamed := [hit["file"] for hit in shown if hit["file"].rpartition("/")[2] not in text]:
        # A Worker cites only what it can read.
        lines.append(f"[from {join_first(list(dict.fromkeys(unnamed)), MAX_SOURCES_ADDED)}]")
    result = ToolResult(
        text="\n".join(filter(None, lines)),
        sources=tuple(Source(hit["file"], hit["page"], hit["sheet"]) for hit in shown),
        data=shown,
        fallback=structured.get("fallback") is True or any(hit["file"] in copied for hit in shown),
    )
    unknown = sorted({hit["file"] for hit in hits if hit["file"] and hit["file"] not in names.raw_files})
    return Reading(result, unknown, text != whole)


def _structured(reply: Fields, blocks: Sequence[str]) -> Fields:
    """Give the structured content. A tool with no declared type sends it as JSON in its text."""
    if isinstance(structured := reply.get("structuredContent"), dict):
        return structured
    try:
        parsed = [json.loads(block) for block in blocks[:MAX_SOURCES]]
    except (ValueError, RecursionError):
        return {}
    if len(parsed) == 1 and isinstance(parsed[0], dict) and parsed[0].keys() & {"sources", *_KEYS_OF_HITS}:
        return parsed[0]
    return {"hits": parsed} if _rows_of_hits({"hits": parsed}) else {}


def _rows_of_hits(structured: Fields) -> list[Fields]:
    lists = (structured.get(key) for key in _KEYS_OF_HITS if "sources" not in structured)
    return next((rows for rows in lists if rows and _objects(rows) == rows and all(map(_has_text, rows))), [])


def _hits(rows: Sequence[Fields], names: RawNames) -> list[Hit]:
    """Read each row's place as that of an exported passage is read, so that both score alike."""
    hits = passages_of(
        [{**row, "text": row["text"] if _has_text(row) else ""} for row in rows], "", False, names
    )
    return [
        Hit(
            file=_clean(hit["file"]),
            page=hit["page"],
            sheet=hit["sheet"] and _clean(hit["sheet"][:MAX_SHEET_CHARS]),
            text=_clean(hit["text"]),
        )
        for hit in hits
    ]


def _under_its_place(hit: Hit) -> str:
    return f"{hit_heading(hit, (), hit['page'])} {hit['text']}" if hit["file"] else hit["text"]


def _as_far_as_shown(hits: Sequence[Hit], whole: str) -> list[Hit]:
    """Drop the hits that were cut off. One whose passage is not known gets all the text that is shown."""
    kept, end = [], 0
    for hit in hits:
        start = whole.find(hit["text"], end) if hit["text"] else -1
        if start >= MAX_CHARS:
            break
        end = end if start < 0 else start + len(hit["text"])
        kept.append(hit | {"text": whole[:MAX_CHARS] if start < 0 else whole[start : min(end, MAX_CHARS)]})
    return kept


def _objects(value: Any) -> list[Fields]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _has_text(item: Fields) -> bool:
    return isinstance(item.get("text"), str)


def _clean(text: str) -> str:
    """Replace half a surrogate pair, which JSON can hold and no provider takes."""
    return text.encode(errors="replace").decode()
