"""The built-in Builders, described without importing them."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from wsb.builders.options import (
    NO_EMBEDDER,
    chosen_embedder,
    chosen_max_vectors,
    chosen_rounds,
    chosen_tool_calls,
    chosen_turns,
    starts_from_nothing,
)
from wsb.models.weights import DEFAULT_EMBEDDER, weights_name
from wsb.protocol.errors import InputError


@dataclass(frozen=True)
class Builtin:
    target: str  # module:function
    summary: str
    needs_model: bool = False
    data_files: tuple[str, ...] = ()  # in the package, that it reads beside its code
    runs_a_models_code: bool = False  # so `auto` never leaves it without isolation
    options: tuple[str, ...] = ("embedder", "max_vectors")  # the keys of --builder-option that it takes


BUILTINS = {
    "raw": Builtin("wsb.builders.raw:build", "Builds nothing: the Worker reads the raw files.", options=()),
    "rag": Builtin("wsb.builders.rag:build", "Even chunks, with full-text and vector search."),
    "fixed": Builtin("wsb.builders.fixed:build", "The same as rag, with SQL tables and a graph."),
    "adaptive": Builtin("wsb.builders.adaptive:build", "Profiles the workspace and builds what suits it."),
    "planned": Builtin("wsb.builders.planned:build", "A model chooses the steps.", needs_model=True),
    "modeler": Builtin(
        "wsb.workflows.modeler:build",
        "A model explores the tables and writes a context document.",
        needs_model=True,
        data_files=("workflows/shipped/model-analyze-verify.md",),
        options=("embedder", "max_vectors", "workflow", "tool_calls"),
    ),
    "research": Builtin(
        "wsb.research.builder:build",
        "A model explores the tables, and its insights become searchable.",
        needs_model=True,
        runs_a_models_code=True,
        options=("embedder", "max_vectors", "rounds", "tool_calls"),
    ),
    "agent": Builtin(
        "wsb.agent_builder.builder:build",
        "A model tries likely questions on the surface, and mends what it finds.",
        needs_model=True,
        runs_a_models_code=True,
        options=("embedder", "max_vectors", "start", "turns", "tool_calls"),
    ),
}
DEFAULT = "adaptive"


def check_options(builder: str, options: Mapping[str, str]) -> None:
    """Refuse an option that the built-in Builder does not take, or a value that cannot work."""
    known = BUILTINS[builder].options
    for key in options:
        if key not in known:
            raise InputError(
                f"The Builder {builder} has no option {key!r}. It takes {', '.join(known) or 'no options'}."
            )
    chosen_max_vectors(options)
    chosen_rounds(options)
    chosen_turns(options)
    chosen_tool_calls(options)
    starts_from_nothing(options)
    embedder = chosen_embedder(options)
    if embedder is None or embedder == DEFAULT_EMBEDDER:
        return
    if weights_name(embedder) is None:
        raise InputError(
            f"embedder={embedder} names no model. Use {NO_EMBEDDER}, {DEFAULT_EMBEDDER}, "
            "or a Hugging Face id such as intfloat/e5-small-v2."
        )
    if find_spec("sentence_transformers") is None:
        raise InputError(f"embedder={embedder} needs: pip install 'worksurface-build[sentence-transformers]'")


def weights_needed(builder: str, options: Mapping[str, str]) -> tuple[str, ...]:
    """Name the weights to fetch and mount for a built-in Builder with these options."""
    embedder = chosen_embedder(options) if "embedder" in BUILTINS[builder].options else None
    weights = embedder and weights_name(embedder)
    return (weights,) if weights else ()
