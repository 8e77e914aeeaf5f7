"""Run one exploration: the model reasons, calls a tool and observes, until it stops or hits a limit."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from wsb.agents.loop import Agent, AgentResult, Arguments, FinishTool, Limits
from wsb.models.chat import Chat
from wsb.models.loose_json import compact
from wsb.protocol.answers import Step
from wsb.protocol.replies import ReplyTally
from wsb.protocol.tools import ToolSpec
from wsb.research.explorer.checking import check_figures, recalled
from wsb.research.explorer.claims import Support, claims_of
from wsb.research.explorer.evidence import Evidence
from wsb.research.explorer.insights import InsightWriter, Observation
from wsb.research.explorer.prompts import INSTRUCTIONS, WITH_DOCUMENTS
from wsb.research.explorer.schema import Schema
from wsb.research.explorer.shown import Shown
from wsb.research.explorer.tools import DOCUMENT_TOOLS, TABLE_TOOLS, ExplorerTools
from wsb.research.records import NO_ENTITY, Explorer, Findings, Insight, Stop
from wsb.workflows.stages import task_with_inputs

NO_CAP = 10**12
SHARE_FOR_ROUNDS = 0.7  # of a token cap; the rest is for writing insights
INSIGHTS_AT_ONCE = 8

# Matches only at the start of a reply and in capitals, so "I will finish: ..." does not end the run.
_FINISH_MARK = re.compile(r"[\s*#_`]*FINISH[*_`]*\s*:[*_`]*")


@dataclass(frozen=True)
class Topic:
    """What is to be explored."""

    entity: str
    task: str
    schema: Schema


def task_for(entity: str, role: str, noun: str = "") -> str:
    topic = "this workspace" if entity == NO_ENTITY else f"{noun or 'the entity'} {entity}"
    return f"Analyze {topic}." + (f" The data's owner: {role}" if role else "")


def explore(
    chat: Chat,
    explorer: Explorer,
    topic: Topic,
    toolbox: ExplorerTools,
    scope: str,
    *,
    tokens: int = NO_CAP,
    at_once: int = INSIGHTS_AT_ONCE,
    on_step: Callable[[], None] = lambda: None,
    replies: ReplyTally | None = None,
) -> tuple[Findings, list[Step]]:
    """Return a topic's findings and the trace. `on_step` is called after each result and each insight."""
    agent = _agent(chat, explorer, topic.schema, max(1, int(tokens * SHARE_FOR_ROUNDS)))
    result = agent.run(task_with_inputs(topic.schema.inputs, topic.task), toolbox, scope, lambda _: on_step())
    replies = replies or ReplyTally()
    for step in result.steps:
        replies.add(step.model, replayed=step.replayed)
    rounds = _rounds(result)
    observations = [
        Observation(number, steps[0].said, evidence, topic.schema.notes_on(evidence.query))
        for number, steps in enumerate(rounds, 1)
        for evidence in filter(None, map(toolbox.evidence_of, steps))
    ]

    writer = InsightWriter(chat, explorer, topic.task, scope, tokens - result.usage.tokens, replies)
    written = writer.insights(observations, at_once, on_step)
    costs = Counter({number: steps[0].usage.tokens for number, steps in enumerate(rounds, 1)})
    insights: list[Insight] = []
    supports = []
    for observation, (text, cost) in zip(observations, written, strict=True):
        costs[observation.round] += cost
        supports.append(_support(observation, topic, text, len(insights) if text else None))
        if text:
            insights.append(_insight(observation, text, supports))
    summary = _own_summary(result) or writer.summary([insight.text for insight in insights])
    opening = Evidence("", topic.task, "\n".join(topic.schema.inputs.values()))
    claims = claims_of(summary, supports, Shown(opening))

    findings = Findings(
        entity=topic.entity,
        insights=tuple(insights),
        summary=summary,
        summary_unsupported=tuple(dict.fromkeys(figure for claim in claims for figure in claim.unsupported)),
        claims=claims,
        stop=_stop(result, rounds, explorer),
        tokens_by_round=tuple(accumulate(costs.values())),
        failed_calls=sum(step.error for steps in rounds for step in steps if step.tool),
        coverage=topic.schema.coverage(each.evidence for each in observations),
        usage=result.usage + writer.usage,
        models=tuple(sorted(result.models)),
    )
    return findings, result.steps


def _support(observation: Observation, topic: Topic, insight: str, position: int | None) -> Support:
    evidence = observation.evidence
    shown = Shown(evidence, f"{topic.task}\n{observation.notes}", observation.reasoning)
    return Support(shown, f"{evidence.query}\n{evidence.result}", insight, position)


def _insight(observation: Observation, text: str, supports: Sequence[Support]) -> Insight:
    """Check an insight against its round, the last of `supports`, and what that recalled of the others."""
    *earlier, own = (support.shown for support in supports)
    evidence = observation.evidence
    return Insight(
        round=observation.round,
        text=text,
        tool=evidence.tool,
        query=evidence.query,
        result=evidence.result,
        files=evidence.files,
        unsupported=check_figures(text, [own, recalled(observation.reasoning, earlier)]).unsupported,
    )


def _agent(chat: Chat, explorer: Explorer, schema: Schema, tokens: int) -> Agent:
    parameters = {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]}
    tool = ToolSpec("finish", "End with one paragraph of all findings.", parameters)
    finish = FinishTool(tool, _plain_finish)
    # One more turn than there are rounds, for the summary.
    limits = Limits(explorer.rounds + 1, tokens, explorer.reply_tokens, explorer.context_tokens)
    instructions = INSTRUCTIONS.format(rounds=explorer.rounds)
    if schema.documents and schema.columns:
        instructions += f"\n{WITH_DOCUMENTS}"
    tools = [*(TABLE_TOOLS if schema.columns else ()), *(DOCUMENT_TOOLS if schema.documents else ())]
    return Agent(chat, instructions, finish, limits, explorer.tool_calls, only_tools=tools)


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
        summary = result.arguments["summary"]
        return summary.strip() if isinstance(summary, str) else compact(summary)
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
