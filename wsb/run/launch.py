"""From a Builder's name to its run in a sandbox, as specs/builder-contract.md describes it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wsb.builders import registry
from wsb.models.weights import DEFAULT_EMBEDDER, fetch_weights, weights_name
from wsb.protocol.builds import BuilderSpec, UnitSpec
from wsb.protocol.errors import InputError
from wsb.run import pinning
from wsb.sandbox.base import Sandbox
from wsb.sandbox.job import Job, Outcome

if TYPE_CHECKING:
    from wsb.models.chat import Chat

WORKSPACE = "/workspace"
SPEC = "/spec/unit.json"
MODELS = "/models"
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS"),
    *("RAYON_NUM_THREADS", "TOKIO_WORKER_THREADS", "POLARS_MAX_THREADS"),
)
_CODE_OF_KIND: dict[str, Callable[[str], pinning.Code]] = {
    "builtin": pinning.builtin_code,
    "plugin": pinning.plugin_code,
    "function": pinning.function_code,
}


def resolve_builder(
    builder: str | None, image: str | None, options: Mapping[str, str], model: str | None
) -> BuilderSpec:
    """Pin a built-in Builder, a plug-in, `path.py:function` or an image. With neither, the default."""
    spec = _image(image) if image else _python_builder(builder or registry.DEFAULT)
    spec = spec.but(options=dict(options), model=model)
    if spec.kind == "builtin":
        registry.check_options(spec.name, options)
        if not registry.BUILTINS[spec.name].needs_model:
            return spec.but(model=None)
        if model is None:
            raise InputError(f"The Builder {spec.name} needs a model. Name one with --builder-model.")
    builder_weights(spec)  # refuses a name that is no model's
    return spec


def _image(reference: str) -> BuilderSpec:
    from wsb.sandbox.images import image_id

    pin = image_id(reference)
    name = re.sub(r"(\.tar(\.\w+)?|\.tgz|:latest|@.*)$", "", reference.rpartition("/")[2])
    name = re.sub(r"^sha256:(\w{12})\w*", r"\1", name)
    return BuilderSpec(name=_as_name(name), kind="image", reference=reference, pin=pin)


def _python_builder(name: str) -> BuilderSpec:
    if name in registry.BUILTINS:
        return BuilderSpec(name=name, kind="builtin", reference=name, pin=pinning.builtin_code(name).pin)
    if name.endswith(".py") or ".py:" in name:
        reference = f"{name}:build" if name.endswith(".py") else name
        pin = pinning.function_code(reference).pin
        file, _, function = reference.rpartition(":")
        label = Path(file).stem + ("" if function == "build" else f"-{function}")
        return BuilderSpec(name=_as_name(label), kind="function", reference=reference, pin=pin)
    if name in pinning.plugins():
        return BuilderSpec(
            name=_as_name(name), kind="plugin", reference=name, pin=pinning.plugin_code(name).pin
        )
    known = ", ".join([*registry.BUILTINS, *pinning.plugins()])
    raise InputError(f"There is no Builder {name!r}. Use {known}, path.py:function, or --image REF.")


def _as_name(text: str) -> str:
    """A name that a run can have."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("._-")[:60] or "builder"


def builder_weights(builder: BuilderSpec) -> tuple[str, ...]:
    """The models that it is given, as `surface.json` names them. Third parties use the option `weights`."""
    return tuple(folder.replace("--", "/") for folder in _weight_folders(builder))


def _weight_folders(builder: BuilderSpec) -> tuple[str, ...]:
    if builder.kind == "builtin":
        return registry.weights_needed(builder.name, builder.options)
    folders = []
    for model in builder.options.get("weights", "").replace(",", " ").split():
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
        fetch_weights(folder)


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
) -> Outcome:
    """A lasting outage of the model, or the user's spending limit, is raised: the Builder is not at fault."""
    weights = {f"{MODELS}/{name}": fetch_weights(name) for name in _weight_folders(builder)}
    job = Job(
        command=(),
        out=out,
        log=log,
        budget=spec.budget,
        mounts={WORKSPACE: workspace, **weights},
        files={SPEC: spec.model_dump_json(indent=1).encode()},
        env=_variables(spec, threads),
        hidden=hidden,
    )
    if chat:
        from wsb.sandbox.gateway.gateway import Gateway

        embedding_model = builder.options.get("embedding_model")
        gateway = Gateway(chat, tokens=spec.budget.tokens, scope=scope, embedding_model=embedding_model)
        job = replace(job, gateway=gateway)
    return sandbox.run(
        replace(job, image=builder.pin) if builder.kind == "image" else _in_python(job, builder)
    )


def _variables(spec: UnitSpec, threads: int) -> dict[str, str]:
    variables = {"WSB_WORKSPACE": WORKSPACE, "WSB_SPEC": SPEC, "WSB_MODELS": MODELS}
    variables |= {"WSB_MODEL": spec.model} if spec.model else {}
    variables |= {"HF_HUB_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1"}
    return variables | dict.fromkeys(THREAD_VARIABLES, str(threads))


def _in_python(job: Job, builder: BuilderSpec) -> Job:
    code = _CODE_OF_KIND[builder.kind](builder.reference)
    if code.pin != builder.pin:
        raise InputError(f"The code of {builder.reference} changed during the run. Run the command again.")
    return replace(
        job,
        command=("python", "-P", "-m", "wsb.builders.entry", code.target),
        mounts={**job.mounts, **code.mounts},
        files={**job.files, **code.files},
        env={**job.env, "PYTHONPATH": pinning.CODE, "PYTHONHASHSEED": "0"},
    )
