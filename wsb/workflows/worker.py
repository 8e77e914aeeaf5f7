"""A Worker that runs a workflow: each stage is a new agent, and reviews can send work back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from wsb.agents.loop import WORDING, Agent, AgentResult
from wsb.agents.python_tool import without_variables
from wsb.models.chat import Chat
from wsb.models.errors import EndpointError
from wsb.models.loose_json import compact
from wsb.protocol.answers import Prediction, StageModelsSpec
from wsb.protocol.digests import canonical, sha256
from wsb.protocol.errors import TransportError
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
from wsb.worker.sentences import with_sentences
from wsb.workflows import stages
from wsb.workflows.workflow import ANSWERS, CONTEXT, DERIVATION, EARLIER, FINDINGS, Stage, Workflow


class StagedWorker:
    """Answers through a workflow. It takes `ModelWorker`'s settings, as the defaults for each stage.

    `stage_chats` are for the stages that do not run on `chat`, by their names.
    """

    def __init__(
        self,
        chat: Chat,
        workflow: Workflow,
        *,
        stage_chats: Mapping[str, Chat] | None = None,
        sentences: bool = False,
        **settings: Any,
    ) -> None:
        single = ModelWorker(chat, **settings)
        stage_chats = stage_chats or {}
        templates = {
            stage: replace(single.agent, instructions="", chat=stage_chats.get(stage.name, chat))
            for stage in workflow.question_stages
        }
        self._workflow = workflow
        self._agents = {stage.name: _agent(each, workflow, stage) for stage, each in templates.items()}
        if sentences:
            self._agents = {name: with_sentences(agent) for name, agent in self._agents.items()}
        self._derivers = {
            stage.name: _deriver(each, workflow, stage)
            for stage, each in templates.items()
            if stage.derive_first
        }
        agents = (*self._agents.values(), *self._derivers.values())
        self.longest_prompt = max(agent.limits.tokens for agent in agents)
        prompts = [[agent.instructions, asdict(agent.finish.tool)] for agent in agents]
        wording = [stages.INPUT, stages.COMPARE, EARLIER, QUESTION, WORDING]
        prompt = sha256(canonical([workflow.digest, prompts, wording]))
        self.spec = single.spec.but(kind="staged", workflow=workflow.name, prompt=prompt)
        if stage_chats:
            models = {stage: each.model for stage, each in stage_chats.items()}
            self.spec = StageModelsSpec(**dict(self.spec), stage_models=models)

    @property
    def worst_case(self) -> Usage:
        """The most that one question can use: every review rejects, and every stage reaches its cap."""
        return sum(self.worst_cases.values(), Usage())

    @property
    def worst_cases(self) -> dict[str, Usage]:
        """The same, by the name of the model that is asked."""
        runs = list(self._derivers.values())
        for stage in self._workflow.question_stages:
            runs += [self._agents[stage.name]] * self._workflow.max_runs(stage)
        totals: dict[str, Usage] = {}
        for agent in runs:
            totals[agent.chat.model] = totals.get(agent.chat.model, Usage()) + agent.limits.worst_case
        return totals

    def answer(self, question: Question, toolbox: Toolbox, scope: str) -> Prediction:
        return _WorkflowRun(self._workflow, self._agents, self._derivers, question, toolbox, scope).predict()


def _agent(template: Agent, workflow: Workflow, stage: Stage) -> Agent:
    if stage.feedback_to:
        template = replace(template, finish=stages.verdict_finish(stage.outputs))
    elif ANSWERS in stage.outputs:
        more = stages.text_arguments([file for file in stage.outputs if file != ANSWERS])
        template = replace(template, instructions=ANSWER_FORMAT, finish=answer_finish(more))
    else:
        template = replace(template, finish=stages.write_finish(stage.outputs))
    return stages.stage_agent(template, workflow, stage)


def _deriver(template: Agent, workflow: Workflow, reviewer: Stage) -> Agent:
    """Make the agent with which a reviewer answers the question itself."""
    instructions = f"{stages.DERIVE}\n{ANSWER_FORMAT}"
    template = replace(template, instructions=instructions, finish=answer_finish(["reasoning"]))
    return stages.stage_agent(template, workflow, reviewer)


class _WorkflowRun:
    """The state of one question as it goes through the stages."""

    def __init__(
        self,
        workflow: Workflow,
        agents: dict[str, Agent],
        derivers: dict[str, Agent],
        question: Question,
        toolbox: Toolbox,
        scope: str,
    ) -> None:
        self.workflow = workflow
        self.stages = workflow.question_stages
        self.agents = agents
        self.derivers = derivers
        self.question = question
        self.toolbox = toolbox
        self.scope = scope
        self.files = {CONTEXT: toolbox.notes} if toolbox.notes else {}
        self.findings = ""  # a reviewer's findings, shown only to the next stage that runs
        self.written: dict[str, dict[str, str]] = {}  # by stage, the files of its last finished run
        self.derivations: dict[str, str] = {}  # by reviewer; empty if it found no answer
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
        written = self.written[stage.name] = stages.written_files(stage.outputs, result.arguments)
        if ANSWERS in stage.outputs:
            self.answering = result
            answer = {"answer": result.arguments["answer"], "files": named_files(result.arguments)}
            written[ANSWERS] = compact(answer)
        self.files |= written
        if stage.feedback_to and self._sends_back(stage, result):
            target = [other.name for other in self.stages].index(stage.feedback_to)
            # A review that was passed before must be passed again by the new work.
            self.not_passed |= {other.name for other in self.stages[target:] if other.feedback_to}
            return target
        return position + 1

    def _run(self, stage: Stage) -> AgentResult:
        inputs, task = self._at_hand(stage.inputs), question_message(self.question)
        if stage.derive_first and (derivation := self._derivation(stage)):
            inputs, task = {DERIVATION: derivation} | inputs, f"{task}\n\n{stages.COMPARE}"
        if not stage.feedback_to:
            earlier = self.written.get(stage.name, {}).items()
            inputs |= {EARLIER.format(file=file): text for file, text in earlier if inputs.get(file) != text}
        if self.findings:
            inputs[FINDINGS], self.findings = self.findings, ""
        return self._converse(self.agents[stage.name], stages.task_with_inputs(inputs, task))

    def _derivation(self, reviewer: Stage) -> str:
        """Have a reviewer answer without the work. No revision changes that, so it is done once."""
        if reviewer.name not in self.derivations:
            inputs = self._at_hand(self.workflow.unreviewed_inputs(reviewer))
            task = stages.task_with_inputs(inputs, question_message(self.question))
            result = self._converse(self.derivers[reviewer.name], task)
            self.derivations[reviewer.name] = compact(result.arguments) if result.ending == "finished" else ""
            if result.ending != "finished":
                self.flags.add("not_derived")
        return self.derivations[reviewer.name]

    def _at_hand(self, names: Sequence[str]) -> dict[str, str]:
        return {name: self.files[name] for name in names if name in self.files}

    def _converse(self, agent: Agent, task: str) -> AgentResult:
        # A new scope for each run, so that the same inputs do not replay a recorded reply.
        scope = f"{self.scope}/{len(self.runs)}"
        try:
            result = agent.run(task, without_variables(self.toolbox), scope)
        except EndpointError as error:
            if agent.chat.model not in self.workflow.models:
                raise
            raise TransportError(f"In the stage {agent.stage}, on {agent.chat.model}: {error}") from error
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
