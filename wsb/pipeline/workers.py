"""From a user's choices to a Worker."""

from dataclasses import dataclass
from typing import Literal

from wsb.pipeline.models import Models
from wsb.protocol.answers import Worker
from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError
from wsb.protocol.tools import Fallback

WorkerKind = Literal["offline", "model", "staged"]

DEFAULT_WORKFLOW = "model-analyze-verify"


@dataclass(frozen=True)
class WorkerSettings:
    kind: WorkerKind = "offline"
    model: str | None = None
    workflow: str | None = None  # a shipped workflow's name, or a file
    fallback: Fallback = "allow"
    steps: int | None = None
    max_tokens: int | None = None
    tool_calls: Literal["native", "json"] = "native"

    def __post_init__(self) -> None:
        if self.kind != "offline" and not self.model:
            raise InputError(f"The {self.kind} Worker needs --model.")
        if self.workflow and self.kind != "staged":
            raise InputError(f"--workflow is for the staged Worker, not the {self.kind} one.")


def make_worker(models: Models, settings: WorkerSettings) -> Worker:
    if settings.kind == "offline" or settings.model is None:
        from wsb.worker.offline.worker import OfflineWorker

        return OfflineWorker(fallback=settings.fallback)
    from wsb.worker.model import ModelWorker

    limits = {"steps": settings.steps, "max_tokens": settings.max_tokens}
    return ModelWorker(
        models.chat(settings.model),
        fallback=settings.fallback,
        tool_calls=settings.tool_calls,
        **{name: value for name, value in limits.items() if value is not None},
    )


def worker_key(models: Models, worker: Worker) -> str:
    """Answers are kept under this key, so another prompt, model or endpoint never reuses them."""
    endpoint = models.chat(worker.spec.model).identity if worker.spec.model else None
    return key_of(worker.spec.as_json(), endpoint)
