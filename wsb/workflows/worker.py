"""A Worker that runs a workflow: each stage is a new agent, and reviews can send work back."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Any

from wsb.agents.loop import WORDING, Agent, AgentResult
from wsb.agents.python_tool import without_variables
from wsb.models.chat import Chat
from wsb.models.loose_json import compact
from wsb.protocol.answers import Prediction
from wsb.protocol.digests import canonical, sha256
from wsb.protocol.questions import Question
from wsb.protocol.tools import Toolbox
from wsb.protocol.usage import Usage
from wsb.worker.answering import (
    ANSWER_FORMAT,
    QUESTION,
    answer_finish,
    named_files,
    predict,
    question_message,
)
from wsb.worker.model import ModelWorker
from wsb.workflows import stages
from wsb.workflows.workflow import ANSWERS, CONTEXT, FINDINGS, Stage, Workflow


class StagedWorker:
    """Answers through a workflow. It takes `ModelWorker`'s settings, as the defaults for each stage."""

    def __init__(self, chat: Chat, workflow: Workflow, **settings: Any) -> None:
        single = ModelWorker(chat, **settings)
        template = replace(single.agent, instructions="")
        self._workflow = workflow
        self._agents = {stage.name: _agent(template, workflow, stage) for stage in workflow.question_stages}
        prompts = [[agent.instructions, asdict(agent.finish.tool)] for agent in self._agents.values()]
        prompt = sha256(canonical([workflow.digest, prompts, stages.INPUT, QUESTION, WORDING]))
        self.spec = single.spec.but(kind="staged", workflow=workflow.name, prompt=prompt)

    @property
    def worst_case(self) -> Usage:
        """The most that one question can use: every review rejects, and every stage reaches its cap."""
        total = Usage()
        for stage in self._workflow.question_stages:
            for _ in range(self._workflow.max_runs(stage)):
                total += self._agents[stage.name].limits.worst_case
        return total

    def answer(self, question: Question, toolbox: Toolbox, scope: str) -> Prediction:
        return _WorkflowRun(self._workflow, self._agents, question, toolbox, scope).predict()


def _agent(template: Agent, workflow: Workflow, stage: Stage) -> Agent:
    if stage.feedback_to:
        template = replace(template, finish=stages.verdict_finish(stage.outputs))
    elif ANSWERS in stage.outputs:
        more = stages.text_arguments([file for file in stage.outputs if file != ANSWERS])
        template = replace(template, instructions=ANSWER_FORMAT, finish=answer_finish(more))
    else:
        template = replace(template, finish=stages.write_finish(stage.outputs))
    return stages.stage_agent(template, workflow, stage)


class _WorkflowRun:
    """The state of one question as it goes through the stages."""

    def __init__(
        self, workflow: Workflow, agents: dict[str, Agent], question: Question, toolbox: Toolbox, scope: str
    ) -> None:
        self.stages = workflow.question_stages
        self.agents = agents
        self.question = question
        self.toolbox = toolbox
        self.scope = scope
        self.files = {CONTEXT: toolbox.notes} if toolbox.notes else {}
        self.findings = ""  # a reviewer's findings, shown only to the next stage that runs
        self.runs: list[AgentResult] = []
        self.answering: AgentResult | None = None  # the run whose answer stands
        self.rejections: Counter[str] = Counter()
        self.not_passed = {stage.name for stage in self.stages if stage.feedback_to}
        self.flags = {"no_context"} if workflow.build_stage and not toolbox.notes else set()

    def predict(self) -> Prediction:
        position = 0
        while position < len(self.stages):
            position = self._advance(position)
        if self.not_passed and self.answering:
            self.flags.add("unverified")
        return predict(self.question, self.toolbox, self.answering or self.runs[-1], self.runs, self.flags)

    def _advance(self, position: int) -> int:
        """Run one stage, and return the position of the next."""
        stage = self.stages[position]
        result = self._run(stage)
        if result.ending != "finished":
            self.flags.add("stage_failed")
            return len(self.stages) if ANSWERS in stage.outputs else position + 1
        self.files |= stages.written_files(stage.outputs, result.arguments)
        if ANSWERS in stage.outputs:
            self.answering = result
            answer = {"answer": result.arguments["answer"], "files": named_files(result.arguments)}
            self.files[ANSWERS] = compact(answer)
        if stage.feedback_to and self._sends_back(stage, result):
            target = [other.name for other in self.stages].index(stage.feedback_to)
            # A review that was passed before must be passed again by the new work.
            self.not_passed |= {other.name for other in self.stages[target:] if other.feedback_to}
            return target
        return position + 1

    def _run(self, stage: Stage) -> AgentResult:
        inputs = {name: self.files[name] for name in stage.inputs if name in self.files}
        if self.findings:
            inputs[FINDINGS], self.findings = self.findings, ""
        # A new scope for each run, so that the same inputs do not replay a recorded reply.
        scope = f"{self.scope}/{len(self.runs)}"
        result = self.agents[stage.name].run(
            stages.task_with_inputs(inputs, question_message(self.question)),
            without_variables(self.toolbox),
            scope,
        )
        self.runs.append(result)
        return result

    def _sends_back(self, reviewer: Stage, review: AgentResult) -> bool:
        verdict = stages.verdict_of(review.arguments)
        if verdict == stages.PASSED:
            self.not_passed.discard(reviewer.name)
        if verdict != stages.REJECTED:
            return False
        self.rejections[reviewer.name] += 1
        if self.rejections[reviewer.name] >= reviewer.max_cycles:
            return False
        self.findings = stages.numbered_findings(review.arguments)
        return True
