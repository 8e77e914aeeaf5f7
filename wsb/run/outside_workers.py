"""Find the outside Worker that a user names, pin it by its code or its image, and say how to start it."""

import functools
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from wsb.agents.loop import STEPS, TOKEN_CAP
from wsb.models.weights import fetch_weights
from wsb.options.groups import AnyWorkerOptions
from wsb.options.values import parse_size
from wsb.protocol.answers import OutsideSpec
from wsb.protocol.errors import InputError
from wsb.protocol.outside import WorkerLimits
from wsb.run import pinning
from wsb.run.builders import as_name, image_name, warn_about
from wsb.run.context import Context
from wsb.run.environments import install, resolve
from wsb.run.launch import MODELS, library_variables, refuse_runtime_image, weight_folders
from wsb.sandbox.job import Job
from wsb.sandbox.on_demand import sandbox_for_code
from wsb.surface.tool_specs import catalogue_digest
from wsb.worker.outside.worker import OutsideWorker, Program

TOOL_CALLS = 200
SECONDS = 300.0
MEMORY = "2GB"

# Questions run side by side, so each gets one core.
_VARIABLES = library_variables(threads=1) | {"USER": "worker"}

Pinned = tuple[dict[str, Any], Callable[[], Program]]  # fields of the spec, and how to start it


def outside_worker(context: Context, options: AnyWorkerOptions, *, python: bool = False) -> OutsideWorker:
    if options.worker and options.worker_image:
        raise InputError("Give one Worker: --worker or --worker-image.")
    limits, chat = _limits(options), context.chat(options.model) if options.model else None
    if options.worker_image:
        fields, program = _image(context, str(options.worker_image))
    else:
        fields, program = _function(context, pinning.worker_reference(options.worker))
    terms: dict[str, Any] = {
        "max_tokens": limits.max_tokens,
        "worker_calls": limits.calls,
        "worker_seconds": limits.seconds,
        "worker_memory": limits.memory,
        **({"steps": limits.steps} if chat else {}),
        **({"model_options": chat.options} if chat and chat.options else {}),
        **({"python": True} if python else {}),
    }
    spec = OutsideSpec(
        **fields, model=chat and chat.model, tools=catalogue_digest(), limits=terms, fallback=options.fallback
    )
    return OutsideWorker(spec, limits, chat, _once(program))


def _limits(options: AnyWorkerOptions) -> WorkerLimits:
    return WorkerLimits(
        steps=(options.steps or STEPS) if options.model else 0,
        max_tokens=options.max_tokens or TOKEN_CAP,
        calls=TOOL_CALLS if options.worker_calls is None else options.worker_calls,
        seconds=options.worker_seconds or SECONDS,
        memory=parse_size(
            MEMORY if options.worker_memory is None else options.worker_memory, "--worker-memory"
        ),
    )


def _image(context: Context, reference: str) -> Pinned:
    from wsb.sandbox.images import image_id

    if context.sandbox not in ("auto", "docker"):
        raise InputError(f"An image runs only in Docker, not with --sandbox {context.sandbox}.")
    pin = image_id(reference)
    fields = {"kind": "image", "name": image_name(reference), "prompt": pin.removeprefix("sha256:")}
    return fields, lambda: Program(sandbox_for_code("docker"), partial(Job, (), image=pin, env=_VARIABLES))


def _function(context: Context, reference: str) -> Pinned:
    file, _, function = reference.rpartition(":")
    code = pinning.function_code(reference, role=pinning.WORKER)
    warn_about(file, code, remedy="its answers are reused after a change")
    weights = weight_folders(code.weights)
    requirements = resolve(code.dependencies, file) if code.dependencies else ()
    stem = file.rpartition("/")[2].removesuffix(".py")
    name = as_name(stem if function == pinning.WORKER_FUNCTION else f"{stem}-{function}")

    def program() -> Program:
        sandbox, shown, packages = context.code_sandbox(), code, None
        if requirements:
            refuse_runtime_image(file, sandbox.name, "--worker-image")
            packages = install(requirements, file)
            shown = pinning.function_code(reference, packages, pinning.WORKER)
            if shown.pin != code.pin:
                raise InputError(f"The code of {reference} changed during the run. Run the command again.")
            warn_about(file, replace(shown, warnings=sorted({*shown.warnings} - {*code.warnings})))
        job = partial(
            Job,
            ("python", "-P", "-m", "wsb.worker.outside.entry", shown.target),
            packages=packages,
            mounts={f"{MODELS}/{folder}": fetch_weights(folder) for folder in weights},
            files=shown.files,
            env=_VARIABLES | {"PYTHONPATH": pinning.CODE, "PYTHONHASHSEED": "0"},
            hidden=context.store.secret_paths,
        )
        return Program(sandbox, job)

    fields = {"kind": "function", "name": name, "prompt": code.pin_with(requirements)}
    return fields | {"requirements": requirements}, program


def _once(program: Callable[[], Program]) -> Callable[[], Program]:
    """The first question installs what is needed, while the others wait."""
    lock, kept = threading.Lock(), functools.cache(program)

    def locked() -> Program:
        with lock:
            return kept()

    return locked
