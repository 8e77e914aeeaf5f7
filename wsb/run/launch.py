"""Run one Builder in a sandbox, as specs/builder-contract.md describes it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wsb.builders import registry
from wsb.builders.own_tools import CODE_VARIABLE
from wsb.models.weights import DEFAULT_EMBEDDER, WORD_VECTORS, fetch_weights, weights_name
from wsb.protocol.builds import BuildBudget, BuilderSpec, UnitSpec
from wsb.protocol.changes import Changes
from wsb.protocol.errors import InputError
from wsb.protocol.replies import ReplyTally
from wsb.protocol.units import Unit
from wsb.run import pinning
from wsb.sandbox.base import Sandbox
from wsb.sandbox.job import Job, Outcome
from wsb.sandbox.output import show_to_job
from wsb.sandbox.progress import OnProgress
from wsb.util.progress import log as notices

if TYPE_CHECKING:
    from wsb.models.chat import Chat

WORKSPACE = "/workspace"
SPEC = "/spec/unit.json"
MODELS = "/models"
PREVIOUS = "/previous"
CHANGES = "/spec/changes.json"
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS"),
    *("RAYON_NUM_THREADS", "TOKIO_WORKER_THREADS", "POLARS_MAX_THREADS"),
)


def builder_weights(builder: BuilderSpec) -> tuple[str, ...]:
    """Name the weights that a Builder is given. A user's Builder asks for them with the option `weights`."""
    return tuple(folder.replace("--", "/") for folder in _weight_folders(builder))


def _weight_folders(builder: BuilderSpec) -> tuple[str, ...]:
    if builder.kind == "builtin":
        return registry.weights_needed(builder.name, builder.options)
    return weight_folders(builder.options.get("weights", "").replace(",", " ").split())


def weight_folders(models: Sequence[str]) -> tuple[str, ...]:
    folders = []
    for model in models:
        if (folder := weights_name(model)) is None:
            raise InputError(
                f"weights={model} names no model. Use {DEFAULT_EMBEDDER}, "
                "or a Hugging Face id such as intfloat/e5-small-v2."
            )
        folders.append(folder)
    return tuple(folders)


def prepare_builder(builder: BuilderSpec) -> None:
    """Download what the Builder needs, as it will have no network."""
    for folder in _weight_folders(builder):
        weights = fetch_weights(folder)
        if folder == DEFAULT_EMBEDDER and not (weights / WORD_VECTORS).exists():  # spares a slow import
            from wsb.models.word_vectors import keep_word_vectors

            keep_word_vectors()
    _packages(builder)


def check_sandbox(builder: BuilderSpec, sandbox: str) -> None:
    if builder.requirements:
        refuse_runtime_image(builder.name, sandbox, "--image")


def refuse_runtime_image(name: str, sandbox: str, image_flag: str) -> None:
    """Refuse a function's own packages where Docker does not run the Python that they were chosen for."""
    if sandbox == "docker":
        from wsb.sandbox.runtime_image import runtime_image

        if image := runtime_image():
            raise InputError(
                f"{name} has its own dependencies, which are installed for this machine's Python, "
                f"but Docker would run it in the image {image}. On Linux, unset WSB_RUNTIME_IMAGE. "
                f"Elsewhere, make it an image for {image_flag}, or use --sandbox process if you trust it."
            )


def warn_of_shadowed_files(builder: BuilderSpec) -> None:
    """Which names its own packages take from the files beside it is known only once they are installed."""
    if builder.requirements:
        before, after = (
            pinning.function_code(builder.reference, each) for each in (None, _packages(builder))
        )
        for warning in after.warnings:
            if warning not in before.warnings:
                notices.warning("%s", warning)


def unit_spec(unit: Unit, builder: BuilderSpec, budget: BuildBudget) -> UnitSpec:
    return UnitSpec(
        id=unit.id,
        track=unit.track,
        role=unit.role,
        budget=budget,
        files=unit.files,
        workspaces=unit.workspaces,
        calibration=unit.calibration,
        options=builder.options,
        model=builder.model,
    )


def builder_job(
    builder: BuilderSpec, spec: UnitSpec, *, out: Path, log: Path, threads: int, hidden: Sequence[Path]
) -> Job:
    """Make what a build and a live server share, from the stored record alone. It has no command yet."""
    return Job(
        command=(),
        out=out,
        log=log,
        budget=spec.budget,
        image=builder.pin if builder.kind == "image" else None,
        packages=_packages(builder),
        mounts={f"{MODELS}/{name}": fetch_weights(name) for name in _weight_folders(builder)},
        files={SPEC: spec.model_dump_json(indent=1).encode()},
        env=_variables(spec, threads) | ({} if builder.kind == "image" else {"PYTHONHASHSEED": "0"}),
        hidden=hidden,
    )


def run_builder(
    sandbox: Sandbox,
    builder: BuilderSpec,
    spec: UnitSpec,
    *,
    workspace: Path,
    out: Path,
    log: Path,
    chat: "Chat | None",
    scope: str,
    threads: int,
    hidden: Sequence[Path],
    previous: tuple[Path, Changes] | None = None,
    on_progress: OnProgress | None = None,
    replies: ReplyTally | None = None,
) -> Outcome:
    """Run it to its end. An outage, a fault of the host or the spending limit is raised: it fails no build.

    For an update, `previous` holds its last artifacts, and how the files have changed since.
    """
    job = builder_job(builder, spec, out=out, log=log, threads=threads, hidden=hidden)
    job = replace(
        job,
        mounts={WORKSPACE: workspace, **job.mounts},
        env={"WSB_WORKSPACE": WORKSPACE, **job.env},
        on_progress=on_progress,
    )
    if previous:
        job = _as_update(job, *previous)
    job = job if job.image else _in_python(job, builder)

    def new_job() -> Job:
        if not chat:
            return job
        from wsb.sandbox.gateway.gateway import Gateway

        embedding_model = builder.options.get("embedding_model")
        if replies:
            replies.take()  # only the last try counts, as for its tokens
        gateway = Gateway(
            chat,
            tokens=spec.budget.tokens,
            scope=scope,
            embedding_model=embedding_model,
            replies=replies,
            is_builtin=builder.kind == "builtin",
        )
        return replace(job, gateway=gateway)

    is_ours = builder.kind == "builtin" and not registry.BUILTINS[builder.name].runs_a_models_code
    return sandbox.run_despite_faults(new_job, is_ours=is_ours)


def _as_update(job: Job, artifacts: Path, changes: Changes) -> Job:
    show_to_job(artifacts)
    return replace(
        job,
        mounts={**job.mounts, PREVIOUS: artifacts},
        files={**job.files, CHANGES: changes.to_file()},
        env={**job.env, "WSB_PREVIOUS": PREVIOUS, "WSB_CHANGES": CHANGES},
    )


def _packages(builder: BuilderSpec) -> Path | None:
    if not builder.requirements:
        return None
    from wsb.run.environments import install

    return install(builder.requirements, builder.name)


def _variables(spec: UnitSpec, threads: int) -> dict[str, str]:
    return {"WSB_SPEC": SPEC} | ({"WSB_MODEL": spec.model} if spec.model else {}) | library_variables(threads)


def library_variables(threads: int) -> dict[str, str]:
    variables = {"WSB_MODELS": MODELS, "HF_HUB_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1"}
    return variables | dict.fromkeys(THREAD_VARIABLES, str(threads))


def _in_python(job: Job, builder: BuilderSpec) -> Job:
    is_builtin = builder.kind == "builtin"
    if builder.kind == "function":
        code = pinning.function_code(builder.reference, job.packages)
    else:
        code = (pinning.builtin_code if is_builtin else pinning.plugin_code)(builder.reference)
    if code.pin_with(builder.requirements) != builder.pin:
        raise InputError(f"The code of {builder.reference} changed during the run. Run the command again.")
    return replace(
        job,
        command=("python", "-P", "-m", "wsb.builders.entry", code.target),
        mounts={**job.mounts, **code.mounts},
        files={**job.files, **code.files},
        env={**job.env, "PYTHONPATH": pinning.CODE} | ({} if is_builtin else {CODE_VARIABLE: pinning.CODE}),
    )
