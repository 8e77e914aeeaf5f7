"""The offline Worker."""

import time

from wsb.protocol.answers import Prediction, Step, WorkerSpec
from wsb.protocol.questions import ABSTAIN, Question
from wsb.protocol.tools import Fallback, Toolbox
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.surface.tool_specs import catalogue_digest
from wsb.util.code_digest import code_digest
from wsb.util.progress import log
from wsb.worker.citations import cite
from wsb.worker.offline.blanks import fill_blank, fill_quantity
from wsb.worker.offline.files import list_files, locate
from wsb.worker.offline.request import Request, parse
from wsb.worker.offline.solution import Solution
from wsb.worker.offline.tables.aggregate import aggregate
from wsb.worker.offline.tools import TracedTools
from wsb.worker.offline.vocabulary import YES_OR_NO_OPENERS

MAX_QUESTION_CHARACTERS = 1000

_ABSTENTION = Solution(ABSTAIN, (), "No ability accounts for every word of the question.")
_FAILURE = Solution("", (), "The rules failed on this question.")


class OfflineWorker:
    def __init__(self, fallback: Fallback = "allow") -> None:
        self._fallback = fallback

    @property
    def spec(self) -> WorkerSpec:
        rules = code_digest("wsb.worker.offline.worker:OfflineWorker")
        return WorkerSpec(kind="offline", prompt=rules, tools=catalogue_digest(), fallback=self._fallback)

    @property
    def worst_case(self) -> Usage:
        """It calls no model, so it costs nothing."""
        return Usage()

    def answer(self, question: Question, toolbox: Toolbox, scope: str) -> Prediction:
        started = time.perf_counter()
        tools = TracedTools(toolbox)
        solution = _solve(question, toolbox, tools)
        asked_and_answered = Usage(
            prompt_tokens=estimate_tokens(question.text),
            completion_tokens=estimate_tokens(str(solution.answer)),
            estimated=True,
        )
        trace = (*tools.steps, Step(said=solution.how, usage=asked_and_answered))
        return Prediction(
            question=question.id,
            status="no_answer"
            if solution is _FAILURE
            else "abstained"
            if solution is _ABSTENTION
            else "answered",
            answer=solution.answer,
            named=tuple(solution.files),
            cited=cite(solution.files, trace, toolbox),
            fallback=any(step.fallback for step in trace),
            usage=sum((step.usage for step in trace), Usage()),
            seconds=time.perf_counter() - started,
            trace=trace,
        )


def _solve(question: Question, toolbox: Toolbox, tools: TracedTools) -> Solution:
    """An error in the rules costs one question, as it would otherwise stop every try at the whole run."""
    if len(question.text) > MAX_QUESTION_CHARACTERS:
        return _ABSTENTION
    try:
        return _first_solution(parse(question.text, toolbox.resolve), tools) or _ABSTENTION
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        log.warning("The offline Worker failed on question %s, which scores 0: %r", question.id, error)
        return _FAILURE


def _first_solution(request: Request, tools: TracedTools) -> Solution | None:
    if not request.words or len(request.files) > 1:
        return None
    if "___" in request.text:
        return fill_blank(request, tools)
    if request.words[0].plain in YES_OR_NO_OPENERS:
        return None
    abilities = (locate, list_files, aggregate, fill_quantity)
    return next(filter(None, (ability(request, tools) for ability in abilities)), None)
