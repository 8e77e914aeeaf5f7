"""Run one exploration: the model reasons, calls a tool and observes, until it stops or hits a limit."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from wsb.agents.loop import Agent, AgentResult, Arguments, FinishTool, Limits
from wsb.models.chat import Chat
from wsb.protocol.answers import Step
from wsb.protocol.tools import Toolbox, ToolSpec
from wsb.research.explorer.insights import InsightWriter
from wsb.research.explorer.prompts import INSTRUCTIONS
from wsb.research.explorer.schema import Schema
from wsb.research.explorer.tools import TOOL_NAMES
from wsb.research.records import NO_ENTITY, Explorer, Findings, Stop
from wsb.workflows.stages import task_with_inputs, text_arguments, written_files

NO_CAP = 10**12
SHARE_FOR_ROUNDS = 0.7  # of a token cap; the rest is for writing insights

_SUMMARY = "summary.md"
# Matches only at the start of a reply and in capitals, so "I will finish: ..." does not end the run.
_FINISH_MARK = re.compile(r"[\s*#_`]*FINISH[*_`]*\s*:[*_`]*")


@dataclass(frozen=True)
class Topic:
    """What is to be explored."""

    entity: str
    task: str
    schema: Schema


def task_for(entity: str, role: str, noun: str = "") -> str:
    topic = "these tables" if entity == NO_ENTITY else f"{noun or 'the entity'} {entity}"
    return f"Analyze {topic}." + (f" The data's owner: {role}" if role else "")


def explore(
    chat: Chat,
    explorer: Explorer,
    topic: Topic,
    toolbox: Toolbox,
    scope: str,
    *,
    tokens: int = NO_CAP,
    on_step: Callable[[], None] = lambda: None,
) -> tuple[Findings, list[Step]]:
    """Return a topic's findings and the trace. `on_step` is called after each result and each insight."""
    agent = _agent(chat, explorer, max(1, int(tokens * SHARE_FOR_ROUNDS)))
    opening = task_with_inputs({"tables": topic.schema.listing}, topic.task)
    result = agent.run(opening, toolbox, scope, lambda _: on_step())
    rounds = _rounds(result)

    writer = InsightWriter(chat, explorer, topic.task, scope, tokens - result.usage.tokens)
    writer.shown.add(opening)
    costs = []
    for number, steps in enumerate(rounds, 1):
        before = writer.usage.tokens
        for step in steps:
            writer.note(step.but(said=steps[0].said), number)
            on_step()
        costs.append(steps[0].usage.tokens + writer.usage.tokens - before)
    summary = _own_summary(result) or writer.summary()

    calls = [step for steps in rounds for step in steps if step.tool]
    findings = Findings(
        entity=topic.entity,
        insights=tuple(writer.insights),
        summary=summary,
        summary_unsupported=writer.shown.missing_from(summary),
        stop=_stop(result, rounds, explorer),
        tokens_by_round=tuple(accumulate(costs)),
        failed_calls=sum(step.error for step in calls),
        coverage=topic.schema.coverage(calls),
        usage=result.usage + writer.usage,
        models=tuple(sorted(result.models)),
    )
    return findings, result.steps


def _agent(chat: Chat, explorer: Explorer, tokens: int) -> Agent:
    parameters = {"type": "object", "properties": text_arguments([_SUMMARY]), "required": ["summary"]}
    tool = ToolSpec("finish", "End with one paragraph of all findings.", parameters)
    finish = FinishTool(tool, _plain_finish)
    # One more turn than there are rounds, for the summary.
    limits = Limits(explorer.rounds + 1, tokens, explorer.reply_tokens, explorer.context_tokens)
    instructions = INSTRUCTIONS.format(rounds=explorer.rounds)
    return Agent(chat, instructions, finish, limits, explorer.tool_calls, only_tools=TOOL_NAMES)


def _plain_finish(text: str) -> Arguments | None:
    mark = _FINISH_MARK.match(text)
    return {"summary": text[mark.end() :]} if mark else None


def _rounds(result: AgentResult) -> list[list[Step]]:
    """Group the steps by turn, leaving out the turn that ended the conversation."""
    turns: list[list[Step]] = []
    for step in result.steps[:-1] if _had_last_turn(result) else result.steps:
        if step.usage.calls or not turns:
            turns.append([])
        turns[-1].append(step)
    return turns


def _had_last_turn(result: AgentResult) -> bool:
    return result.ending != "overflow" and "token_cap" not in result.flags


def _own_summary(result: AgentResult) -> str:
    """Get the model's closing paragraph, from its finish call or a plain last reply. Empty if it has none."""
    if result.ending == "finished":
        return written_files([_SUMMARY], result.arguments)[_SUMMARY].strip()
    if result.ending == "no_answer" and result.steps[-1].tool is None:
        return result.steps[-1].said.rpartition("</think>")[2].strip()
    return ""


def _stop(result: AgentResult, rounds: Sequence[Sequence[Step]], explorer: Explorer) -> Stop:
    if result.ending == "overflow":
        return "overflow"
    if not result.forced:
        return "itself" if result.ending == "finished" else "stalled"
    if len(rounds) == explorer.rounds:
        return "round_limit"
    return "stalled" if rounds and rounds[-1][0].tool is None else "token_limit"
