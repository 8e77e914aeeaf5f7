"""Run an outside Worker on one question, in a sandbox of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from wsb.models.chat import Chat
from wsb.protocol.answers import OutsideSpec, Prediction
from wsb.protocol.builds import BuildBudget
from wsb.protocol.host_faults import HOST_TRIES
from wsb.protocol.outside import WORKER_NOT_ISOLATED, WorkerLimits, WorkerQuestion
from wsb.protocol.questions import Question
from wsb.protocol.tools import Toolbox
from wsb.protocol.usage import Usage
from wsb.sandbox.base import Sandbox
from wsb.sandbox.client_variables import TOOLS_PATH, TOOLS_VARIABLE
from wsb.sandbox.job import Job
from wsb.sandbox.scratch import make_public_folder, scratch_folder
from wsb.worker.outside.account import Account
from wsb.worker.outside.gateway import WorkerGateway
from wsb.worker.outside.prediction import predict
from wsb.worker.outside.tool_calls import ToolCalls

QUESTION_FILE = "/spec/question.json"
# The answer is all that is read of /out, and the log is read only for its end.
_BUDGET = BuildBudget(bytes=10**7, files=1000, log_bytes=10**7)


@dataclass(frozen=True)
class Program:
    """How to start the Worker. `job` takes the output folder and the log."""

    sandbox: Sandbox
    job: Callable[[Path, Path], Job]


class OutsideWorker:
    def __init__(
        self, spec: OutsideSpec, limits: WorkerLimits, chat: Chat | None, program: Callable[[], Program]
    ) -> None:
        """`program` is called only once a question is asked, since it may install packages."""
        self.spec, self.limits = spec, limits
        self._chat, self._program = chat, program

    @property
    def worst_case(self) -> Usage:
        """Each try has the whole of its limits, and all its tokens may be of the dearer kind."""
        tries = HOST_TRIES if self._chat else 0
        return Usage(completion_tokens=tries * self.limits.max_tokens, calls=tries * self.limits.steps)

    @property
    def longest_prompt(self) -> int:
        return self.limits.max_tokens

    def answer(self, question: Question, toolbox: Toolbox, scope: str) -> Prediction:
        program, tries = self._program(), []
        with scratch_folder() as folder:
            make_public_folder(folder / "out")
            job = self._with_question(program.job(folder / "out", folder / "log"), question, toolbox)

            def new_try() -> Job:
                account = Account(self.limits)
                tools = ToolCalls(toolbox, question.text, account)
                tries.append(WorkerGateway(account, tools, self._chat, scope))
                return replace(job, gateway=tries[-1], seconds_waited=account.seconds_waited)

            outcome = program.sandbox.run_despite_faults(new_try)
            given = predict(question, job, outcome, tries[-1])
        return given if program.sandbox.isolated else given.but(flags=(*given.flags, WORKER_NOT_ISOLATED))

    def _with_question(self, job: Job, question: Question, toolbox: Toolbox) -> Job:
        limits, model = self.limits, self.spec.model
        told = WorkerQuestion(
            **dict(question), folder=toolbox.folder, notes=toolbox.notes, model=model, limits=limits
        )
        variables = {"WSB_QUESTION": QUESTION_FILE, TOOLS_VARIABLE: TOOLS_PATH}
        return replace(
            job,
            budget=_BUDGET.but(seconds=limits.seconds, memory=limits.memory),
            files={**job.files, QUESTION_FILE: told.to_file()},
            env={**job.env, **variables, **({"WSB_MODEL": model} if model else {})},
        )
