"""Put several results together, and list files in little room."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from wsb.protocol.tools import Source, ToolResult
from wsb.surface.formatting import counted
from wsb.surface.outline import outline
from wsb.surface.tools.text import TextTools

MAX_DESCRIBED_FILES = 40

_outline = lru_cache(maxsize=8)(outline)  # every question about a workspace asks for the same one


def joined(results: Iterable[ToolResult | None]) -> ToolResult:
    kept = [result for result in results if result and result.text]
    return ToolResult(
        text="\n".join(result.text for result in kept),
        sources=tuple(source for result in kept for source in result.sources),
        fallback=any(result.fallback for result in kept),
    )


def overview(tools: TextTools, files: Sequence[str], chars: int) -> ToolResult:
    """List files with their sheets and columns if those fit in `chars`, and else outline them."""
    details = tools.details(files, chars) if len(files) <= MAX_DESCRIBED_FILES else {}
    text = "\n".join(f"{file} {details.get(file, '')}".rstrip() for file in files) if details else ""
    if not 0 < len(text) <= chars:
        text = _outline(tuple(files), chars)
    named = [file for file in files if tools.is_raw(file) and file.rpartition("/")[2] in text]
    heading = counted(len(files), "file")
    return ToolResult(f"{heading}:\n{text}", tuple(map(Source, named)))


def tidied(result: ToolResult, root: str) -> ToolResult:
    """Spell parts as `read` takes them here, and leave out of paths a `root` that nearly all files share."""
    text = re.sub(r"(?<=\d), part=(\d+)", r".\1", result.text)
    return replace(result, text=text.replace(f"[{root}", "[").replace(f"[from {root}", "[from "))
