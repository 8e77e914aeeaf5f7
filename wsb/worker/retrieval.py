"""The retrieval Worker: it sends the question to `search` once, and its answer is the first sources."""

import time
from typing import Any

from wsb.protocol.answers import Prediction, RetrievalSpec, Step, tool_step
from wsb.protocol.digests import sha256
from wsb.protocol.questions import Question
from wsb.protocol.retrieval import DEPTH, FIRST_HITS, NO_SEARCH, as_answer
from wsb.protocol.tools import Fallback, Toolbox, ToolResult
from wsb.protocol.usage import TokenSplit, Usage, estimate_tokens
from wsb.surface.tool_specs import catalogue_digest
from wsb.surface.tools.arguments import MAX_ARGUMENT_CHARS

# Part of the fingerprint: reword it when the Worker changes.
RULE = "Send the question, or both its ends, to search once."
# The question is a valid query, so an error is the surface's. Its own words could quote the question.
_FAILURE = Step(result="Its `search` gave an error.", error=True)


class RetrievalWorker:
    def __init__(self, fallback: Fallback = "allow") -> None:
        self._fallback = fallback

    @property
    def spec(self) -> RetrievalSpec:
        return RetrievalSpec(
            kind="retrieval",
            prompt=sha256(RULE.encode()),
            tools=catalogue_digest(),
            limits={"k": DEPTH, "query_chars": MAX_ARGUMENT_CHARS},
            fallback=self._fallback,
        )

    @property
    def worst_case(self) -> Usage:
        """It calls no model, so it costs nothing."""
        return Usage()

    def answer(self, question: Question, toolbox: Toolbox, scope: str) -> Prediction:
        if all(tool.name != "search" for tool in toolbox.tools):
            return Prediction(question=question.id, status="no_answer", flags=(NO_SEARCH,))
        args: dict[str, Any] = {"query": _shortened(question.text), "k": DEPTH}
        started = time.perf_counter()
        result = toolbox.call("search", **args)
        shown = estimate_tokens(result.text)
        step = tool_step(
            result,
            tool="search",
            args=args,
            usage=Usage(prompt_tokens=shown, estimated=True),
            seconds=time.perf_counter() - started,
        )
        sources = () if result.error else result.sources[:DEPTH]
        files = tuple(dict.fromkeys(source.file for source in sources))
        # The passages stay in the trace, which a bundle leaves out unless it is asked for.
        return Prediction(
            question=question.id,
            status="no_surface" if result.error else "answered",
            answer=as_answer(sources),
            named=files,
            cited=files,
            fallback=result.fallback,
            usage=step.usage,
            token_split=TokenSplit(results=shown),
            seconds=step.seconds,
            trace=(step, _FAILURE) if result.error else (step, *_first_hits(result)),
        )


def _first_hits(result: ToolResult) -> list[Step]:
    """Set apart the first passages of a search that ignored `k`."""
    hits = result.data or []
    if len(hits) <= DEPTH:
        return []
    passages = dict.fromkeys(hit["text"] for hit in hits[:DEPTH])
    return [Step(stage=FIRST_HITS, result="\n".join(passages))]


def _shortened(text: str) -> str:
    """Keep both ends of a question that is too long for the tool, since what it asks is at one of them."""
    half = MAX_ARGUMENT_CHARS // 2
    return text if len(text) <= MAX_ARGUMENT_CHARS else f"{text[: half - 1]} {text[-half:]}"
