"""From a user's choices to named runs of pinned Builders."""

from collections.abc import Mapping, Sequence

from wsb.builders.registry import BUILTINS, DEFAULT, check_options
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import InputError
from wsb.run.launch import resolve_builder
from wsb.store.paths import Store, checked_name
from wsb.store.runs import current_revision

BASELINES = "baselines"


def choose_builders(
    names: Sequence[str],
    images: Sequence[str],
    options: Mapping[str, str],
    model: str | None,
    run: str | None,
) -> dict[str, BuilderSpec]:
    """The Builders by the name of their run. `baselines` stands for all that need no model."""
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
        runs[name] = builder
    return runs


def builder_of_run(store: Store, run: str) -> BuilderSpec:
    """The Builder that a run last used, as its code is now; for a new run, the one of that name if any."""
    revision = current_revision(store, checked_name(run, "run"))
    if revision is None:
        return _resolve(run if run in BUILTINS else DEFAULT, {}, None)
    last = revision.builder
    builder, image = (None, last.pin) if last.kind == "image" else (last.reference, None)
    resolved = resolve_builder(builder, image, last.options, last.model)
    return resolved.but(name=last.name, reference=last.reference)


def _resolve(name: str, options: Mapping[str, str], model: str | None) -> BuilderSpec:
    """A built-in Builder gets only the options that it uses, so that no other makes it build again."""
    if builtin := BUILTINS.get(name):
        options = {key: value for key, value in options.items() if key in builtin.options}
    if name == "modeler":
        from wsb.workflows.modeler_options import pinned_options

        options = pinned_options(options)
    return resolve_builder(name, None, options, model)
