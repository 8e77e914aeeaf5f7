"""The built-in Builders, described without importing them."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from wsb.models.weights import DEFAULT_EMBEDDER, weights_name
from wsb.protocol.errors import InputError

NO_EMBEDDER = "none"
DEFAULT_MAX_VECTORS = 4000
DEFAULT_ROUNDS = 20


@dataclass(frozen=True)
class Builtin:
    target: str  # module:function
    summary: str
    needs_model: bool = False
    runs_a_models_code: bool = False  # so `auto` never leaves it without isolation
    options: tuple[str, ...] = ("embedder", "max_vectors")  # the keys of --builder-option that it takes


BUILTINS = {
    "raw": Builtin("wsb.builders.raw:build", "Builds nothing: the Worker reads the raw files.", options=()),
    "rag": Builtin("wsb.builders.rag:build", "Even chunks, with full-text and vector search."),
    "fixed": Builtin("wsb.builders.fixed:build", "The same as rag, with SQL tables and a graph."),
    "adaptive": Builtin("wsb.builders.adaptive:build", "Profiles the workspace and builds what suits it."),
    "planned": Builtin("wsb.builders.planned:build", "A model chooses the steps.", needs_model=True),
    "modeler": Builtin(
        "wsb.builders.modeler:build",
        "A model explores the tables and writes a context document.",
        needs_model=True,
        options=("embedder", "max_vectors", "workflow", "tool_calls"),
    ),
    "research": Builtin(
        "wsb.builders.research:build",
        "A model explores the tables, and its insights become searchable.",
        needs_model=True,
        runs_a_models_code=True,
        options=("embedder", "max_vectors", "rounds", "tool_calls"),
    ),
}
DEFAULT = "adaptive"


def check_options(builder: str, options: Mapping[str, str]) -> None:
    """Refuse an option that the built-in Builder does not take, or a value that cannot work."""
    known = BUILTINS[builder].options
    for key in options:
        if key not in known:
            raise InputError(
                f"The Builder {builder} has no option {key!r}. It takes {', '.join(known) or 'none'}."
            )
    chosen_max_vectors(options)
    chosen_rounds(options)
    if "tool_calls" in options:
        from wsb.agents.modeling import chosen_tool_calls

        chosen_tool_calls(options)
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
    """The names to give `fetch_weights`, and to mount for a built-in Builder with these options."""
    embedder = chosen_embedder(options) if "embedder" in BUILTINS[builder].options else None
    weights = embedder and weights_name(embedder)
    return (weights,) if weights else ()


def chosen_embedder(options: Mapping[str, str]) -> str | None:
    embedder = options.get("embedder", DEFAULT_EMBEDDER).strip()
    return None if embedder.lower() == NO_EMBEDDER else embedder


def chosen_max_vectors(options: Mapping[str, str]) -> int:
    return _count(options, "max_vectors", DEFAULT_MAX_VECTORS, hint=" For no vectors: embedder=none")


def chosen_rounds(options: Mapping[str, str]) -> int:
    return _count(options, "rounds", DEFAULT_ROUNDS)


def _count(options: Mapping[str, str], key: str, default: int, hint: str = "") -> int:
    text = options.get(key, str(default)).strip()
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"{key}={text} is not a whole number above 0.{hint}")
    return int(text)
