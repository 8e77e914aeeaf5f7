"""The offline Worker."""

import time
from functools import cache
from pathlib import Path

from wsb.protocol.answers import Prediction, Step, WorkerSpec
from wsb.protocol.digests import sha256
from wsb.protocol.questions import ABSTAIN, Question
from wsb.protocol.tools import Fallback, Toolbox
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.surface.tool_specs import catalogue_digest
from wsb.util.progress import log
from wsb.worker.citations import cite
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.finding import Finding
from wsb.worker.offline.routing import solve

MAX_QUESTION_CHARACTERS = 4000

_NOTHING = Finding(ABSTAIN, (), "No operation accounts for the question.")
_FAULT = Finding("", (), "The rules failed on this question.")


class OfflineWorker:
    def __init__(self, fallback: Fallback = "allow") -> None:
        self._fallback = fallback

    @property
    def spec(self) -> WorkerSpec:
        return WorkerSpec(
            kind="offline", prompt=rules_digest(), tools=catalogue_digest(), fallback=self._fallback
        )

    @property
    def worst_case(self) -> Usage:
        """It calls no model, so it costs nothing."""
        return Usage()

    def answer(self, question: Question, toolbox: Toolbox, scope: str) -> Prediction:
        started = time.perf_counter()
        desk = Desk(toolbox)
        finding = _find(question, desk)
        asked_and_answered = Usage(
            prompt_tokens=estimate_tokens(question.text),
            completion_tokens=estimate_tokens(str(finding.answer)),
            estimated=True,
        )
        trace = (*desk.steps, Step(said=finding.how, usage=asked_and_answered))
        return Prediction(
            question=question.id,
            status="no_answer" if finding is _FAULT else "abstained" if finding is _NOTHING else "answered",
            answer=finding.answer,
            named=tuple(finding.files),
            cited=cite(finding.files, trace, toolbox),
            fallback=any(step.fallback for step in trace),
            usage=sum((step.usage for step in trace), Usage()),
            seconds=time.perf_counter() - started,
            trace=trace,
        )


def _find(question: Question, desk: Desk) -> Finding:
    """A fault in the rules costs one question, as it would otherwise stop every try at the whole run."""
    try:
        return solve(question.text[:MAX_QUESTION_CHARACTERS], question.workspace, desk) or _NOTHING
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        log.warning("The offline Worker failed on question %s, which scores 0: %r", question.id, error)
        return _FAULT


@cache
def rules_digest() -> str:
    """Of this folder's source, so that answers made under other rules are never reused."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return sha256("".join(path.read_text(encoding="utf-8") for path in sources).encode())
