"""One question's use of the toolbox: the best tool that is lit, each call made once and traced."""

import json
import re
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wsb.protocol.answers import Step
from wsb.protocol.tools import Toolbox, ToolResult
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.surface.file_names import FileNames
from wsb.worker.offline.language.paths import is_tabular

# The benchmark's largest budget for a question. Past it, nothing more is read through page by page.
MAX_READING_TOKENS = 12_000
MAX_CALLS = 60

_CANONICAL = re.compile(r"t\d+__.+\.md")
_RAW_TWINS = {"find": "raw_find", "read": "raw_read"}


@dataclass(frozen=True)
class Hit:
    file: str
    text: str
    sheet: str | None = None


@dataclass(frozen=True)
class Reading:
    parts: list[Hit]
    is_complete: bool


class Desk:
    def __init__(self, toolbox: Toolbox) -> None:
        self.steps: list[Step] = []
        self._toolbox = toolbox
        self.folder = f"{toolbox.folder}/" if toolbox.folder else ""
        self._lit = {tool.name for tool in toolbox.tools}
        self._results: dict[str, ToolResult] = {}

    def has(self, tool: str) -> bool:
        return tool in self._lit

    def call(self, tool: str, **args: Any) -> ToolResult:
        args = {name: value for name, value in args.items() if value not in (None, "")}
        spelling = tool + json.dumps(args, ensure_ascii=False)
        if spelling not in self._results:
            if not self.has(tool) or len(self.steps) >= MAX_CALLS:
                return ToolResult("", error=True)
            self._results[spelling] = self._traced(tool, args, estimate_tokens(spelling))
        return self._results[spelling]

    def resolve(self, name: str) -> str | None:
        """A canonical name that fits `plan.docx` and `plan.xlsx` alike means the document."""
        file = self._toolbox.resolve(name)
        if file or not _CANONICAL.fullmatch(name):
            return file
        return min(FileNames(self.files).candidates(name), key=is_tabular, default=None)

    @cached_property
    def files(self) -> list[str]:
        listed = self.listing("read", file=self.folder) or self.listing("raw_list", file=self.folder)
        return [item["file"] for item in listed]

    def listing(self, tool: str, **args: Any) -> list[dict[str, Any]]:
        """All pages; nothing if they are too many to read, since a part would give wrong counts."""
        items: list[dict[str, Any]] = []
        page = None
        while not page or self._may_read():
            result = self.call(tool, page=page, **args)
            items += result.data or []
            page = (page or 1) + 1
            if f"more: page={page}" not in result.text:
                return items
        return []

    def find(self, text: str, file: str | None = None, k: int = 5) -> list[Hit]:
        return _hits(self.call(self._best("find"), text=text, file=file or self.folder, k=k))

    def find_raw(self, text: str, k: int) -> list[Hit]:
        """For when the surface has no match: its Builder may have missed a file."""
        return _hits(self.call("raw_find", text=text, file=self.folder, k=k))

    def search(self, query: str, file: str | None = None, k: int = 3) -> list[Hit]:
        return _hits(self.call("search", query=query, file=file or self.folder, k=k))

    def read(self, file: str, max_parts: int = MAX_CALLS) -> Reading:
        """As much of a file as may be read."""
        tool = self._best("read")
        if self.call(tool, file=file).error:
            tool = "raw_read"
        hits: list[Hit] = []
        onward = {"file": file}
        while onward and (result := self.call(tool, **onward)).data:
            hits.append(Hit(file, result.data["text"], result.sources[0].sheet if result.sources else None))
            onward = result.data["next"]
            if len(hits) == max_parts or not self._may_read():
                break
        return Reading(hits, is_complete=not onward)

    def _best(self, tool: str) -> str:
        return tool if self.has(tool) else _RAW_TWINS[tool]

    def _may_read(self) -> bool:
        return sum(step.usage.tokens for step in self.steps) < MAX_READING_TOKENS

    def _traced(self, tool: str, args: dict[str, Any], written: int) -> ToolResult:
        started = time.perf_counter()
        result = self._toolbox.call(tool, **args)
        read = estimate_tokens(result.text)
        step = Step(
            tool=tool,
            args=args,
            result=result.text,
            sources=result.sources,
            fallback=result.fallback,
            error=result.error,
            usage=Usage(prompt_tokens=read, completion_tokens=written, estimated=True),
            seconds=time.perf_counter() - started,
        )
        self.steps.append(step)
        return result


def _hits(result: ToolResult) -> list[Hit]:
    return [Hit(hit["file"], hit["text"], hit.get("sheet")) for hit in result.data or [] if hit["file"]]
