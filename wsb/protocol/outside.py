"""What an outside Worker is told and what it writes, as specs/worker-contract.md describes them."""

from pydantic import ConfigDict, Field, JsonValue

from wsb.protocol.answers import Prediction, Step
from wsb.protocol.questions import Question
from wsb.protocol.record import Record, Stored

MAX_ANSWER_BYTES = 100_000
MAX_FILES_NAMED = 1000

# Flags of its predictions and scores.
WORKER_FAILED = "worker_failed"  # it crashed, passed a limit, or left no answer that can be read
WORKER_NOT_ISOLATED = "worker_not_isolated"

_LOG_ENDS = "\nIts log ends:\n"


class WorkerLimits(Record):
    """For one question. A Worker that passes one of them fails that question."""

    steps: int = Field(description="Model calls, those for embeddings too. 0 with no model.")
    max_tokens: int = Field(description="Prompts and replies. With no model: all that it reads and writes.")
    calls: int = Field(description="Tool calls.")
    seconds: float = Field(description="Its own time, without waits for the model or the tools.")
    memory: int = Field(description="Bytes.")


class WorkerQuestion(Question, Stored):
    """`/spec/question.json`: all that an outside Worker is told."""

    folder: str = Field(description="On the persona track, the folder of the question's workspace.")
    notes: str = Field(description="The Builder's notes, quoted as data. Empty if there are none.")
    model: str | None = Field(description="The model behind the gateway.")
    limits: WorkerLimits


class WorkerAnswer(Record):
    """`/out/answer.json`. Other fields are ignored."""

    model_config = ConfigDict(extra="ignore")

    answer: JsonValue = Field(description="Neither null nor blank. INSUFFICIENT_EVIDENCE abstains.")
    files: tuple[str, ...] = Field(default=(), description="The raw files that the answer rests on.")


def failure_step(reason: str, log: str) -> Step:
    return Step(result=reason + (_LOG_ENDS + log if log else ""), error=True)


def failure_of(prediction: Prediction) -> tuple[str, str]:
    """Give why an outside Worker failed, and the end of its log. Both are empty if it did not fail."""
    if WORKER_FAILED not in prediction.flags or prediction.status == "no_surface":
        return "", ""
    said = next((step.result for step in reversed(prediction.trace) if step.error), "")
    reason, _, log = said.partition(_LOG_ENDS)
    return reason, log


def failure_line(prediction: Prediction) -> str:
    reason, log = failure_of(prediction)
    return f"{reason} Its log ends: {log.splitlines()[-1][:300]}" if log else reason
