"""Find the Builders that a user names, and pin each by its code or its image."""

import re
from collections.abc import Mapping
from pathlib import Path

from wsb.builders.registry import BUILTINS, DEFAULT, check_options
from wsb.options.groups import AnyWorkerOptions, BuilderOptions, OptionPairs
from wsb.options.model_options import parse_model_options
from wsb.options.values import parse_pairs
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import InputError
from wsb.run import pinning
from wsb.run.launch import builder_weights
from wsb.run.stage_models import MODELER, require_endpoint, warn_of_ignored_keys
from wsb.scoring.money import STAGE_MODEL
from wsb.store.paths import Store, checked_name
from wsb.store.runs import current_revision
from wsb.store.sources import reference_from_here
from wsb.util.progress import log, say_once

BASELINES = "baselines"


def choose_builders(chosen: BuilderOptions, worker: AnyWorkerOptions | None = None) -> dict[str, BuilderSpec]:
    """Return the Builders, by the name of their run. `baselines` stands for all that need no model.

    Unless they are given a model, they get the Worker's, with its options.
    """
    names, images, run = list(map(str, chosen.builders)), list(map(str, chosen.images)), chosen.run
    options, model = parse_pairs(chosen.builder_options), chosen.builder_model
    model_options = chosen.builder_model_options
    if worker and not model:
        model, model_options = worker.model, model_options or worker.model_options
    baselines = [name for name, builtin in BUILTINS.items() if not builtin.needs_model]
    expanded = [each for name in names for each in (baselines if name == BASELINES else [name])]
    names = list(dict.fromkeys(expanded)) or ([] if images else [DEFAULT])
    builders = [_resolve(name, options, model) for name in names]
    builders += [resolve_builder(None, image, options, model) for image in dict.fromkeys(images)]
    if unused := options.keys() - {key for builder in builders for key in builder.options}:
        check_options(names[-1], {key: options[key] for key in unused})
    if run and len(builders) > 1:
        raise InputError("--run names the run of one Builder. Leave it out, or give one Builder at a time.")
    runs: dict[str, BuilderSpec] = {}
    for builder in builders:
        name = checked_name(run or builder.name, "run")
        if name in runs:
            raise InputError(
                f"{runs[name].reference} and {builder.reference} would share the run {name!r}. "
                "Build each on its own, with --run."
            )
        _check_stages_model(builder, model, chosen)
        runs[name] = _with_model_options(builder, model, model_options)
    return runs


def builder_of_run(store: Store, run: str, changed: BuilderOptions | None = None) -> BuilderSpec:
    """Pin the Builder that a run last used, as its code is now. A new run gets the Builder of its name.

    It keeps its options and its model, but for those that are given in `changed`.
    """
    revision = current_revision(store, checked_name(run, "run"))
    if revision is None:
        return _resolve(run if run in BUILTINS else DEFAULT, {}, None)
    last = revision.builder
    reference = reference_from_here(store, run, last)
    builder, image = (None, last.pin) if last.kind == "image" else (reference, None)
    given = parse_pairs(changed.builder_options) if changed else {}
    if given and last.kind == "builtin":
        check_options(last.name, given)
    model = (changed and changed.builder_model) or last.model
    spec = resolve_builder(builder, image, last.options | given, model)
    kept = last.model_options if spec.model == last.model else {}
    spec = spec.but(name=last.name, reference=reference, model_options=kept)
    _check_stages_model(spec, model, changed or BuilderOptions())
    return _with_model_options(spec, model, changed.builder_model_options if changed else ())


def _check_stages_model(builder: BuilderSpec, model: str | None, chosen: BuilderOptions) -> None:
    """Say what becomes of the flags when the modeler's stage names another model than the user's."""
    if builder.model in (None, model):
        return
    if chosen.builder_model_options:  # a header may be a key, meant for another endpoint
        raise InputError(
            f"The workflow has {builder.name} run on {builder.model}. "
            f"If --builder-model-option is for that model, give --builder-model {builder.model} too."
        )
    if chosen.builder_model:
        say_once(f"{builder.name} runs on {builder.model}, as its workflow says, and not on --builder-model.")


def _with_model_options(builder: BuilderSpec, model: str | None, given: OptionPairs) -> BuilderSpec:
    if given and not model:
        raise InputError("--builder-model-option needs --builder-model.")
    fields = parse_model_options(given, "--builder-model-option").fields
    is_its_model = model and builder.model == model
    return builder.but(model_options=builder.model_options | fields) if is_its_model else builder


def _resolve(name: str, options: Mapping[str, str], model: str | None) -> BuilderSpec:
    """Pin a Builder. A built-in one gets only the options that it uses, so that no other rebuilds it."""
    if builtin := BUILTINS.get(name):
        options = {key: value for key, value in options.items() if key in builtin.options}
    return resolve_builder(name, None, options, model)


def resolve_builder(
    builder: str | None, image: str | None, options: Mapping[str, str], model: str | None
) -> BuilderSpec:
    """Pin a built-in Builder, a plug-in, `path.py:function` or an image. With neither, the default."""
    spec = _image(image) if image else _python_builder(builder or DEFAULT)
    options = dict(options)
    if asked := spec.options.get("weights"):  # by its header
        given = options.get("weights", "").replace(",", " ").split()
        options["weights"] = ",".join(dict.fromkeys([*asked.split(","), *given]))
    if spec.kind == "builtin" and spec.name == MODELER:
        options, model = _for_modeler(options, model)
    spec = spec.but(options=options, model=model)
    if spec.kind == "builtin":
        check_options(spec.name, {key: value for key, value in options.items() if key != STAGE_MODEL})
        if not BUILTINS[spec.name].needs_model:
            return spec.but(model=None)
        if model is None:
            raise InputError(f"The Builder {spec.name} needs a model. Name one with --builder-model.")
    builder_weights(spec)  # refuses a name that is no model's
    return spec


def _for_modeler(options: Mapping[str, str], model: str | None) -> tuple[dict[str, str], str | None]:
    """Pin its workflow. A model that the stage names takes the place of the user's behind the gateway."""
    from wsb.workflows.modeler_options import chosen_stage, pinned_options

    workflow, stage = chosen_stage(options)
    pinned = pinned_options(options, workflow)
    if pinned != options:  # it was read from a file just now
        warn_of_ignored_keys(workflow)
    pinned.pop(STAGE_MODEL, None)  # of the workflow that the run had before
    if stage.model:
        require_endpoint(stage.name, stage.model, model)
        pinned[STAGE_MODEL] = stage.model
    return pinned, stage.model or model


def _image(reference: str) -> BuilderSpec:
    from wsb.sandbox.images import image_id

    return BuilderSpec(name=image_name(reference), kind="image", reference=reference, pin=image_id(reference))


def image_name(reference: str) -> str:
    name = re.sub(r"(\.tar(\.\w+)?|\.tgz|:latest|@.*)$", "", reference.rpartition("/")[2])
    return as_name(re.sub(r"^sha256:(\w{12})\w*", r"\1", name))


def _python_builder(name: str) -> BuilderSpec:
    if name in BUILTINS:
        return BuilderSpec(name=name, kind="builtin", reference=name, pin=pinning.builtin_code(name).pin)
    if pinning.names_a_function(name):
        return _function(pinning.with_function(name, "build"))
    if name in pinning.plugins():
        code = pinning.plugin_code(name)
        warn_about(name, code)
        return BuilderSpec(name=as_name(name), kind="plugin", reference=name, pin=code.pin)
    known = ", ".join([*BUILTINS, *pinning.plugins()])
    raise InputError(f"There is no Builder {name!r}. Use {known}, path.py:function, or --image REF.")


def _function(reference: str) -> BuilderSpec:
    from wsb.run.environments import resolve

    file, _, function = reference.rpartition(":")
    code = pinning.function_code(reference)
    warn_about(file, code)
    requirements = resolve(code.dependencies, file) if code.dependencies else ()
    return BuilderSpec(
        name=as_name(Path(file).stem + ("" if function == "build" else f"-{function}")),
        kind="function",
        reference=reference,
        pin=code.pin_with(requirements),
        options={"weights": ",".join(code.weights)} if code.weights else {},
        requirements=requirements,
    )


def warn_about(name: str, code: pinning.Code, remedy: str = "give --rebuild after changing it") -> None:
    for warning in code.warnings:
        log.warning("%s", warning)
    if modules := ", ".join(pinning.unpinned_imports(code)):
        log.warning(
            "%s imports %s, installed beside wsb from a path or a URL. That code is not pinned: %s.",
            name,
            modules,
            remedy,
        )


def as_name(text: str) -> str:
    """Turn any text into a name that a run can have."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("._-")[:60] or "builder"
