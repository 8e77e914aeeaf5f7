"""One question's use of the toolbox: the best tool that is lit, each call made once and traced."""

import json
import time
from typing import Any

from wsb.protocol.answers import Step
from wsb.protocol.tools import Toolbox, ToolResult
from wsb.protocol.usage import Usage, estimate_tokens


class Desk:
    def __init__(self, toolbox: Toolbox) -> None:
        self.toolbox = toolbox
        self.steps: list[Step] = []
        self._lit = {tool.name for tool in toolbox.tools}

    def call(self, tool: str, **args: Any) -> ToolResult:
        started = time.perf_counter()
        result = self.toolbox.call(tool, **args)
        usage = Usage(
            prompt_tokens=estimate_tokens(result.text),
            completion_tokens=estimate_tokens(tool + json.dumps(args, ensure_ascii=False)),
            estimated=True,
        )
        self.steps.append(
            Step(
                tool=tool,
                args=args,
                result=result.text,
                sources=result.sources,
                fallback=result.fallback,
                error=result.error,
                usage=usage,
                seconds=time.perf_counter() - started,
            )
        )
        return result

    def first(self, *tools: str, **args: Any) -> list[str]:
        """The files that the first lit tool shows."""
        lit = [tool for tool in tools if tool in self._lit]
        hits = self.call(lit[0], **args).data if lit else None
        return list(dict.fromkeys(hit["file"] for hit in hits or []))
