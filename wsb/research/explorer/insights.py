"""Turn each result into an insight, by a model call that sees that round alone. The calls run together."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from wsb.models.chat import Chat
from wsb.models.reply import Reply
from wsb.protocol.replies import ReplyTally
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.research.explorer.evidence import Evidence
from wsb.research.explorer.prompts import INSIGHT_PROMPT, SUMMARY_PROMPT
from wsb.research.records import Explorer
from wsb.workflows.stages import task_with_inputs

MAX_INSIGHT_CHARS = MAX_REASONING_CHARS = 2_000
CHARS_PER_TOKEN = 3
_NOTHING = re.compile(r"\W*no[ _]insights?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Observation:
    """All that the writer of one insight is shown."""

    round: int
    reasoning: str
    evidence: Evidence
    notes: str  # what the workspace says of the tables that it used

    @property
    def inputs(self) -> dict[str, str]:
        return ({"descriptions": self.notes} if self.notes else {}) | {
            "reasoning": self.reasoning[-MAX_REASONING_CHARS:],
            self.evidence.tool: self.evidence.query,
            "result": self.evidence.result,
        }


class InsightWriter:
    """Writes the insights of one exploration. It makes no call that could take it past `tokens`."""

    def __init__(
        self,
        chat: Chat,
        explorer: Explorer,
        task: str,
        scope: str,
        tokens: int,
        replies: ReplyTally | None = None,
    ) -> None:
        self._chat, self._explorer, self._task, self._scope = chat, explorer, task, scope
        self._tokens = tokens
        self.usage = Usage()
        self._replies = replies or ReplyTally()

    def insights(
        self, observations: Sequence[Observation], at_once: int, on_done: Callable[[], None]
    ) -> list[tuple[str, int]]:
        """Give each observation's insight, empty if it has none, and the tokens that it took."""
        contents = [self._content(each.inputs) for each in observations]
        written: list[tuple[str, int]] = []
        with ThreadPoolExecutor(at_once) as pool:
            while waiting := contents[len(written) :]:
                limits = self._next_batch(INSIGHT_PROMPT, waiting)
                for reply in pool.map(self._ask, [INSIGHT_PROMPT] * len(limits), waiting, limits):
                    self.usage += reply.usage
                    text = "" if _NOTHING.match(reply.text) else reply.text.strip()
                    written.append((text[:MAX_INSIGHT_CHARS], reply.usage.tokens))
                    on_done()
        return written

    def summary(self, insights: Sequence[str]) -> str:
        """Summarise the insights, for an exploration that ended without a summary of its own."""
        if not insights:
            return ""
        share = max(1, CHARS_PER_TOKEN * self._explorer.context_tokens // len(insights))
        content = self._content({"insights": "\n".join(text[:share] for text in insights)})
        reply = self._ask(SUMMARY_PROMPT, content, *self._next_batch(SUMMARY_PROMPT, [content]))
        self.usage += reply.usage
        return reply.text.strip()

    def _next_batch(self, prompt: str, contents: Sequence[str]) -> list[int]:
        """Give the reply limits of the next calls: all that fit at their longest, or else one that is cut.

        A batch depends only on the batches before it, so the requests are the same whichever ends first.
        """
        left, longest = self._tokens - self.usage.tokens, self._explorer.reply_tokens
        limits: list[int] = []
        for content in contents:
            left -= estimate_tokens(prompt + content) + longest
            if left < 0:
                return limits or [longest + left]
            limits.append(longest)
        return limits

    def _content(self, inputs: dict[str, str]) -> str:
        return task_with_inputs(inputs, f"The analyst's task: {self._task}")

    def _ask(self, prompt: str, content: str, limit: int) -> Reply:
        if limit < 1:
            return Reply()
        messages = [{"role": "system", "content": prompt}, {"role": "user", "content": content}]
        reply = self._chat.complete(messages, scope=self._scope, max_tokens=limit)
        self._replies.add(reply.model, replayed=reply.replayed)
        return reply
