"""Ask a model for its answer, and turn that answer into a prediction."""

import re
from collections.abc import Iterable, Sequence

from wsb.agents.loop import AgentResult, Arguments, FinishTool
from wsb.models.loose_json import json_value_at
from wsb.protocol.answers import AnswerStatus, Prediction
from wsb.protocol.questions import ABSTAIN, Question
from wsb.protocol.tools import Toolbox, ToolSpec
from wsb.protocol.usage import TokenSplit, Usage
from wsb.worker.citations import cite

ANSWER_FORMAT = f"""\
Bare answer: a number (no unit; with its scale if none is set), yes/no, a name as written (no folder), \
a JSON array of parts, or {ABSTAIN}. Add a line of reasoning if asked why or to assess. \
Always cite just the files it rests on."""

QUESTION = "Workspace: {workspace}\nQuestion: {text}"

_ANSWER_LABEL = re.compile(r"^[*# ]*(?:final\s+)?answer\**\s*[:：]\**", re.IGNORECASE | re.MULTILINE)
_SOURCES_LABEL = re.compile(r"\n[*# ]*(?:sources?|files?)\**\s*[:：]\**", re.IGNORECASE)


def answer_finish(more: Iterable[str] = ()) -> FinishTool:
    """Make the `answer` tool. `more` names any extra text arguments."""
    text = {"type": "string"}
    properties = {"answer": text, "files": {"type": "array", "items": text}} | dict.fromkeys(more, text)
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return FinishTool(ToolSpec("answer", "End.", parameters), _plain_answer)


def question_message(question: Question) -> str:
    return QUESTION.format(workspace=question.workspace, text=question.text)


def named_files(arguments: Arguments) -> tuple[str, ...]:
    given = arguments.get("files") or arguments.get("sources") or []
    if isinstance(given, str):
        found = json_value_at(given, 0) if given.startswith("[") else None
        given = found[0] if found else given.splitlines()
    items = given if isinstance(given, list) else [given]
    names = (item.get("file") or item.get("path") if isinstance(item, dict) else item for item in items)
    return tuple(dict.fromkeys(name.strip() for name in names if isinstance(name, str) and name.strip()))


def predict(
    question: Question,
    toolbox: Toolbox,
    answering: AgentResult,
    runs: Sequence[AgentResult],
    flags: Iterable[str] = (),
) -> Prediction:
    """Make a prediction from the answer in `answering`, with the usage and trace of all the `runs`."""
    trace = [step for run in runs for step in run.steps]
    status = _status(answering)
    named = named_files(answering.arguments)
    if any(run.forced and run.ending == "finished" for run in runs):
        flags = [*flags, "last_turn"]
    return Prediction(
        question=question.id,
        status=status,
        answer=ABSTAIN if status == "abstained" else answering.arguments.get("answer"),
        named=named,
        cited=cite(named, trace, toolbox),
        fallback=any(step.fallback for step in trace),
        usage=sum((run.usage for run in runs), Usage()),
        token_split=sum((run.token_split for run in runs), TokenSplit()),
        seconds=sum(step.seconds for step in trace),
        models=tuple(sorted({model for run in runs for model in run.models})),
        replayed=sum(step.replayed for step in trace),
        flags=tuple(sorted({*flags, *(flag for run in runs for flag in run.flags)})),
        trace=tuple(trace),
    )


def _status(result: AgentResult) -> AnswerStatus:
    if result.ending != "finished":
        return result.ending
    return status_of_answer(result.arguments["answer"])


def status_of_answer(answer: object) -> AnswerStatus:
    spelled = str(answer).strip(" \n.`*\"'").upper().replace(" ", "_")
    return "abstained" if spelled == ABSTAIN else "answered"


def _plain_answer(text: str) -> Arguments | None:
    """Read a plain reply as an answer: the text after any `Answer:` and before any `Sources:` line."""
    answer, *sources = _SOURCES_LABEL.split(_ANSWER_LABEL.split(text)[-1], maxsplit=1)
    return {"answer": answer.strip(), "files": "".join(sources).strip()} if answer.strip() else None
