"""From a user's choices to a Worker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from wsb.protocol.answers import Worker
from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError
from wsb.protocol.tools import Fallback
from wsb.run.context import Models

if TYPE_CHECKING:
    from wsb.workflows.workflow import Workflow


@dataclass(frozen=True)
class WorkerSettings:
    kind: Literal["offline", "model", "staged"] = "offline"
    model: str | None = None
    workflow: "Workflow | None" = None
    fallback: Fallback = "allow"
    overrides: Mapping[str, Any] = field(
        default_factory=dict
    )  # of a model Worker's defaults, such as `steps`

    def __post_init__(self) -> None:
        if self.kind != "offline" and not self.model:
            raise InputError(f"The {self.kind} Worker needs --model.")
        if self.workflow and self.kind != "staged":
            raise InputError(f"--workflow is for the staged Worker, not the {self.kind} one.")


def make_worker(models: Models, settings: WorkerSettings) -> Worker:
    if settings.kind == "offline" or settings.model is None:
        from wsb.worker.offline.worker import OfflineWorker

        return OfflineWorker(fallback=settings.fallback)
    chat = models.chat(settings.model)
    if settings.kind == "model":
        from wsb.worker.model import ModelWorker

        return ModelWorker(chat, fallback=settings.fallback, **settings.overrides)
    from wsb.workflows.file import DEFAULT_WORKFLOW, load_workflow
    from wsb.workflows.worker import StagedWorker

    workflow = settings.workflow or load_workflow(DEFAULT_WORKFLOW)
    return StagedWorker(chat, workflow, fallback=settings.fallback, **settings.overrides)


def worker_key(models: Models, worker: Worker) -> str:
    """Answers are kept under this key, so another prompt, model or endpoint never reuses them."""
    endpoint = models.chat(worker.spec.model).identity if worker.spec.model else None
    return key_of(worker.spec.as_json(), endpoint)
