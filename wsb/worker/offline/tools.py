"""One question's use of the toolbox. Each call is made once, and traced."""

import json
import time
from collections.abc import Iterator
from typing import Any

from wsb.protocol.answers import Step
from wsb.protocol.tools import Toolbox, ToolResult
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.surface.text.passages import Hit

MAX_READING_TOKENS = 12_000  # once a question has used these, no further page is read


class TracedTools:
    def __init__(self, toolbox: Toolbox) -> None:
        self.steps: list[Step] = []
        self.folder = f"{toolbox.folder}/" if toolbox.folder else ""
        self._toolbox = toolbox
        self._offered = {tool.name for tool in toolbox.tools}
        self._results: dict[str, ToolResult] = {}

    def has(self, tool: str) -> bool:
        return tool in self._offered

    def call(self, tool: str, **args: Any) -> ToolResult:
        """A tool that the surface lacks gives an error, and costs nothing."""
        if not self.has(tool):
            return ToolResult("", error=True)
        args = {name: value for name, value in args.items() if value not in (None, "")}
        spelling = tool + json.dumps(args, ensure_ascii=False)
        if spelling not in self._results:
            self._results[spelling] = self._traced(tool, args, estimate_tokens(spelling))
        return self._results[spelling]

    def listing(self, tool: str, **args: Any) -> list[dict[str, Any]]:
        """Every page of a listing. Nothing if it is too long to read, since a part would mislead."""
        items: list[dict[str, Any]] = []
        page = None
        while not page or self._may_read():
            result = self.call(tool, page=page, **args)
            items += result.data or []
            page = (page or 1) + 1
            if f"more: page={page}" not in result.text:
                return items
        return []

    def files(self) -> list[str]:
        listed = self.listing("read", file=self.folder) or self.listing("raw_list", file=self.folder)
        return [item["file"] for item in listed]

    def find(self, text: str, file: str | None, k: int) -> list[Hit]:
        """Look in the surface, and then in the raw files, since the Builder may have missed one."""
        args = {"text": text, "file": file or self.folder, "k": k}
        return self._hits("find", **args) or self._hits("raw_find", **args)

    def search(self, query: str, file: str | None, k: int) -> list[Hit]:
        return self._hits("search", query=query, file=file or self.folder, k=k)

    def text_around(self, hit: Hit) -> str:
        """The hit's page, or its whole file if that has no pages, as far as it may be read."""
        return "\n".join(self._parts("read", hit)) or "\n".join(self._parts("raw_read", hit))

    def _parts(self, tool: str, hit: Hit) -> Iterator[str]:
        onward = {"file": hit["file"], "page": hit["page"]}
        while onward and hit["page"] in (None, onward["page"]) and self._may_read():
            if not (part := self.call(tool, **onward).data):
                return
            yield part["text"]
            onward = part["next"]

    def _hits(self, tool: str, **args: Any) -> list[Hit]:
        return [hit for hit in self.call(tool, **args).data or [] if hit["file"]]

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
