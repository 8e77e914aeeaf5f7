"""Turn each result into an insight, by a model call that sees that round alone."""

import re
from collections.abc import Sequence

from wsb.agents.python_tool import RESULT_NAME
from wsb.models.chat import Chat
from wsb.protocol.answers import Step
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.research.explorer.numbers import ShownNumbers
from wsb.research.explorer.prompts import INSIGHT_PROMPT, REPEATED, SUMMARY_PROMPT
from wsb.research.records import Explorer, Insight
from wsb.workflows.stages import task_with_inputs

MAX_INSIGHT_CHARS = MAX_REASONING_CHARS = 2_000
CHARS_PER_TOKEN = 3
_NOTHING = re.compile(r"\W*no[ _]insights?\b", re.IGNORECASE)


class InsightWriter:
    """Writes the insights of one exploration. It makes no call that could take it past `tokens`."""

    def __init__(self, chat: Chat, explorer: Explorer, task: str, scope: str, tokens: int) -> None:
        self._chat, self._explorer, self._task, self._scope = chat, explorer, task, scope
        self._tokens = tokens
        self.shown = ShownNumbers()
        self.usage = Usage()
        self.insights: list[Insight] = []
        self._queries: dict[str, str] = {}  # by the name that its result has in Python

    def note(self, step: Step, round_number: int) -> None:
        """Write an insight from a step's result. Errors, table listings and repeats are skipped."""
        if step.error or step.result.endswith(REPEATED):
            return
        self.shown.add(step.result)
        if step.tool == "tables":
            return
        query = self._query_of(step)
        inputs = {"reasoning": step.said[-MAX_REASONING_CHARS:], str(step.tool): query, "result": step.result}
        text = self._write(INSIGHT_PROMPT, inputs)
        if not text or _NOTHING.match(text):
            return
        text = text[:MAX_INSIGHT_CHARS]
        self.insights.append(
            Insight(
                round=round_number,
                text=text,
                tool=str(step.tool),
                query=query,
                result=step.result,
                files=tuple(dict.fromkeys(source.file for source in step.sources)),
                unsupported=self.shown.missing_from(text),
            )
        )

    def summary(self) -> str:
        """Summarise the insights, for an exploration that ended without a summary of its own."""
        texts = [insight.text for insight in self.insights]
        return (
            self._write(SUMMARY_PROMPT, {"insights": _fit_to_context(texts, self._explorer)}) if texts else ""
        )

    def _query_of(self, step: Step) -> str:
        """Give a step's SQL or Python. Python gets the queries that it uses as comments above it."""
        if step.tool == "sql":
            query = str(step.args["query"])
            self._queries[RESULT_NAME.findall(step.result)[-1]] = query
            return query
        code = str(step.args["code"])
        named = (name for name in dict.fromkeys(RESULT_NAME.findall(code)) if name in self._queries)
        return "\n".join([*(f"# {name}: {' '.join(self._queries[name].split())}" for name in named), code])

    def _write(self, prompt: str, inputs: dict[str, str]) -> str:
        content = task_with_inputs(inputs, f"The analyst's task: {self._task}")
        room = self._tokens - self.usage.tokens - estimate_tokens(prompt + content)
        if room < 1:
            return ""
        reply = self._chat.complete(
            [{"role": "system", "content": prompt}, {"role": "user", "content": content}],
            scope=self._scope,
            max_tokens=min(room, self._explorer.reply_tokens),
        )
        self.usage += reply.usage
        return reply.text.strip()


def _fit_to_context(texts: Sequence[str], explorer: Explorer) -> str:
    """Join the insights, each cut to an equal share of the context."""
    share = max(1, CHARS_PER_TOKEN * explorer.context_tokens // len(texts))
    return "\n".join(text[:share] for text in texts)
