"""Make the Worker that a user asks for."""

import difflib
from dataclasses import replace
from typing import TYPE_CHECKING

from wsb.options.groups import AnyWorkerOptions, WorkerOptions
from wsb.protocol.answers import OutsideSpec, Worker, stage_models_of
from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError
from wsb.run.context import Context
from wsb.run.pinning import names_a_function
from wsb.run.stage_models import default_model, stage_chats, warn_of_ignored_keys
from wsb.util.progress import log

if TYPE_CHECKING:
    from wsb.workflows.workflow import Workflow

_LIMITS = ("steps", "max_tokens", "reply_tokens", "temperature", "tool_calls", "python")
_KINDS = ("offline", "retrieval", "model", "staged")


def is_outside(options: AnyWorkerOptions) -> bool:
    return bool(options.worker_image) or names_a_function(str(options.worker or ""))


def _check_name(options: AnyWorkerOptions) -> None:
    if options.worker is None or options.worker in _KINDS or is_outside(options):
        return
    name = str(options.worker)
    meant = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name.lower(), _KINDS, 1))
    raise InputError(
        f"There is no Worker {name!r}.{meant} Use {', '.join(_KINDS)}, path.py:function, "
        "or --worker-image REF."
    )


def chosen_workflow(options: WorkerOptions) -> "Workflow | None":
    """Read the staged Worker's workflow. Other Workers have none."""
    if not options.workflow and options.worker != "staged":
        return None
    from wsb.workflows.file import DEFAULT_WORKFLOW, load_workflow

    workflow = load_workflow(options.workflow or DEFAULT_WORKFLOW)
    warn_of_ignored_keys(workflow)
    return workflow


def make_worker(
    context: Context, options: WorkerOptions, workflow: "Workflow | None", *, sentences: bool = False
) -> Worker:
    """With `sentences`, a model also words its answer for a person."""
    _check_name(options)
    if is_outside(options):
        return _outside_worker(context, options)
    if flag := _first_given(options, "worker_calls", "worker_seconds", "worker_memory"):
        raise InputError(f"{flag} is for your own Worker: --worker path.py:function, or --worker-image REF.")
    kind = options.worker or ("staged" if workflow else "model" if options.model else "offline")
    if kind == "retrieval":
        return _retrieval_worker(options)
    if kind == "staged" and workflow and not options.model:
        options = replace(options, model=default_model(workflow))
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

        chats = stage_chats(context, workflow, options.model)
        return StagedWorker(
            chat, workflow, stage_chats=chats, fallback=options.fallback, sentences=sentences, **limits
        )
    from wsb.worker.model import ModelWorker

    return ModelWorker(chat, fallback=options.fallback, sentences=sentences, **limits)


def _outside_worker(context: Context, options: WorkerOptions) -> Worker:
    from wsb.run.outside_workers import outside_worker

    if flag := _first_given(options, "workflow", "reply_tokens", "temperature", "tool_calls"):
        raise InputError(
            f"{flag} is for wsb's own Workers: yours writes its own requests. "
            "--model-option KEY=VALUE sets a field in all of them."
        )
    return outside_worker(context, options, python=options.python)


def _first_given(options: WorkerOptions, *names: str) -> str:
    return next((f"--{name.replace('_', '-')}" for name in names if getattr(options, name) is not None), "")


def _retrieval_worker(options: WorkerOptions) -> Worker:
    from wsb.worker.retrieval import RetrievalWorker

    for name in ("workflow", "python", "judge"):
        if getattr(options, name, None):
            raise InputError(f"The retrieval Worker only calls `search`, and answers nothing. Drop --{name}.")
    if options.model:
        log.warning("The retrieval Worker calls no model. --model is only for Builders that use one.")
    return RetrievalWorker(options.fallback)


def worker_key(context: Context, worker: Worker) -> str:
    """Name the folder of a Worker's answers, so that another prompt, model or endpoint never reuses them."""
    endpoint = context.chat(worker.spec.model).identity if worker.spec.model else None
    others = (context.stage_chat(model).identity for model in stage_models_of(worker.spec).values())
    spec = worker.spec.but(name="") if isinstance(worker.spec, OutsideSpec) else worker.spec
    return key_of(spec.as_json(), endpoint, *others)
