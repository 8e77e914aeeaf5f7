"""Put one question to an outside Worker, and explain where it breaks the contract."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import indent

from pydantic import JsonValue

from wsb.models.loose_json import compact
from wsb.protocol.answers import Prediction, Worker
from wsb.protocol.outside import failure_of
from wsb.protocol.questions import Question
from wsb.protocol.tools import Fallback
from wsb.report.figures import plural
from wsb.run.chosen_build import verified_tools
from wsb.run.context import Context
from wsb.store.builds import StoredBuild
from wsb.store.sealed import open_questions
from wsb.util.text import printable, some_of

MAX_ANSWER_CHARS = 200

_ADVICE_FOR_WORDS = {
    r"read-only file system": "Only /out and /tmp can be written to.",
    r"permission denied|operation not permitted": "It is not root: make its files readable by all users.",
    r"name resolution|network is unreachable|bad address|could not resolve|connection ?error|getaddrinfo": (
        "It has no network. It reaches the tools at $WSB_MCP_URL, and a model at $OPENAI_BASE_URL."
    ),
    r"(OPENAI|ANTHROPIC)_(API_KEY|BASE_URL)|WSB_MODEL\b": "It gets a model only with --model.",
    r"positional argument": "A Python Worker is called as function(question, tools).",
    r"not subscriptable": "The question and the tools' results have attributes: question.text, result.text.",
}


@dataclass
class WorkerCheck:
    """How a Worker did on one question. Anything in `breaches` would cost it that question's score."""

    worker: str
    run: str
    unit: str
    question: str
    status: str
    answer: JsonValue
    cited: list[str]
    tool_calls: int
    model_calls: int
    tokens: int
    breaches: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    log: str = ""

    def lines(self) -> Iterator[str]:
        calls = f"{plural(self.tool_calls, 'tool call')} and {plural(self.model_calls, 'model call')}"
        yield f"{self.worker} on {self.unit}: {'would score 0' if self.breaches else 'ok'}, after {calls}"
        yield f"  Asked: {printable(self.question)}"
        if not self.breaches:
            yield f"  Answer: {printable(compact(self.answer)[:MAX_ANSWER_CHARS])}"
            yield f"  Cited: {printable(some_of(self.cited)) or 'nothing'}"
        yield from (f"  Breach: {printable(breach)}" for breach in self.breaches)
        yield from (f"  Advice: {printable(advice)}" for advice in self.advice)
        if self.log:
            yield f"  Its log ends:\n{indent(self.log, '    ')}"


def try_worker(
    context: Context, worker: Worker, build: StoredBuild, fallback: Fallback, *, is_public: bool
) -> WorkerCheck:
    """Only a unit whose questions are public lends one of them."""
    question = open_questions(build.store, build.unit)[0] if is_public else _made_up_question(build)
    with verified_tools(context, build, fallback) as tools:
        folder = build.unit.workspace(question.workspace).folder
        given = tools.answer(worker, question, folder, f"check/{build.record.id}")
    reason, log = (given.trace[-1].result, "") if given.status == "no_surface" else failure_of(given)
    return WorkerCheck(
        worker=worker.spec.label,
        run=build.run,
        unit=build.unit.id,
        question=question.text,
        status=given.status,
        answer=given.answer,
        cited=list(given.cited),
        tool_calls=sum(step.tool is not None for step in given.trace),
        model_calls=given.usage.calls,
        tokens=given.usage.tokens,
        breaches=[reason] if reason else [],
        advice=list(_advice(given, log, has_model=worker.spec.model is not None)),
        log=log,
    )


def _made_up_question(build: StoredBuild) -> Question:
    workspace = build.unit.workspaces[0]
    file = next((each.path for each in build.unit.files if each.path.startswith(workspace.folder)), "it")
    return Question(id="check", text=f"What is {file} about?", workspace=workspace.id)


def _advice(given: Prediction, log: str, *, has_model: bool) -> Iterator[str]:
    yield from (advice for words, advice in _ADVICE_FOR_WORDS.items() if re.search(words, log, re.IGNORECASE))
    calls = [step for step in given.trace if step.tool is not None]
    if failed := next((step for step in calls if step.error), None):
        yield f"A call of `{failed.tool}` gave an error: {failed.result[:MAX_ANSWER_CHARS]}"
    if given.status not in ("answered", "abstained"):
        return
    if not calls:
        yield "It called no tool, so its answers cannot tell one Builder from another."
    if has_model and not given.usage.calls:
        yield "It was given a model, and did not call it."
    if given.status == "answered" and not given.named:
        yield "It named no `files`, so it earns no evidence."
    elif len(given.cited) < len(given.named):
        yield f"Only files that a result or the notes showed are cited. It named: {some_of(given.named)}"
