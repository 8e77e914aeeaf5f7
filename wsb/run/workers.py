"""Make the Worker that a user asks for, and open a frozen build as its tools."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wsb.options.groups import WorkerOptions
from wsb.protocol.answers import Worker
from wsb.protocol.digests import key_of
from wsb.protocol.errors import ArtifactError, InputError
from wsb.protocol.tools import Fallback, Toolbox
from wsb.run.context import Context
from wsb.run.launch import builder_weights
from wsb.sandbox.base import Sandbox
from wsb.store.builds import StoredBuild

if TYPE_CHECKING:
    from wsb.workflows.workflow import Workflow

ToolboxFor = Callable[[str], Toolbox]  # from the folder of a question's workspace to its tools

_LIMITS = ("steps", "max_tokens", "reply_tokens", "temperature", "tool_calls", "python")


def chosen_workflow(options: WorkerOptions) -> "Workflow | None":
    """Read the staged Worker's workflow. Other Workers have none."""
    if not options.workflow and options.worker != "staged":
        return None
    from wsb.workflows.file import DEFAULT_WORKFLOW, load_workflow

    return load_workflow(options.workflow or DEFAULT_WORKFLOW)


def make_worker(context: Context, options: WorkerOptions, workflow: "Workflow | None") -> Worker:
    kind = options.worker or ("staged" if workflow else "model" if options.model else "offline")
    if kind != "offline" and not options.model:
        raise InputError(f"The {kind} Worker needs --model.")
    if workflow and kind != "staged":
        raise InputError(f"--workflow is for the staged Worker, not the {kind} one.")
    if options.python and kind == "offline":
        raise InputError("--python is for a Worker with a model. Add --model M.")
    if kind == "offline" or not options.model:
        from wsb.worker.offline.worker import OfflineWorker

        return OfflineWorker(fallback=options.fallback)
    chat = context.chat(options.model)
    limits = {name: value for name in _LIMITS if (value := getattr(options, name)) is not None}
    if workflow:
        from wsb.workflows.worker import StagedWorker

        return StagedWorker(chat, workflow, fallback=options.fallback, **limits)
    from wsb.worker.model import ModelWorker

    return ModelWorker(chat, fallback=options.fallback, **limits)


def worker_key(context: Context, worker: Worker) -> str:
    """Name the folder of a Worker's answers, so that another prompt, model or endpoint never reuses them."""
    endpoint = context.chat(worker.spec.model).identity if worker.spec.model else None
    return key_of(worker.spec.as_json(), endpoint)


@contextmanager
def open_tools(
    build: StoredBuild, fallback: Fallback, python: Sandbox | None = None, *, python_has_files: bool = False
) -> Iterator[ToolboxFor]:
    """Open a build's artifacts as read-only tools. With a sandbox for it, there is a `python` tool too."""
    from wsb.surface.surface import open_surface

    if build.record.status != "frozen":
        raise ArtifactError(f"The Builder {build.record.reason}.")
    with open_surface(
        build.folder.artifacts,
        workspace=build.store.workspace(build.unit.digest),
        files=build.unit.files,
        fallback=fallback,
        embedders=builder_weights(build.record.builder),
    ) as surface:
        if python:
            from wsb.agents.python_tool import PythonToolbox

            yield lambda folder: PythonToolbox(
                surface.within(folder), lambda: python, with_files=python_has_files
            )
        else:
            yield surface.within
