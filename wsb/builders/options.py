"""The values of `--builder-option` that the built-in Builders take."""

from collections.abc import Mapping
from typing import Literal

from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.protocol.errors import InputError

NO_EMBEDDER = "none"
DEFAULT_MAX_VECTORS = 4000
DEFAULT_ROUNDS = 20
DEFAULT_TURNS = 20
# The loop estimates a prompt before it sends it, so a Builder's cap must stay clear of the enforced budget.
SHARE_OF_BUDGET = 0.8


def chosen_embedder(options: Mapping[str, str]) -> str | None:
    embedder = options.get("embedder", DEFAULT_EMBEDDER).strip()
    return None if embedder.lower() == NO_EMBEDDER else embedder


def chosen_max_vectors(options: Mapping[str, str], *, runs_the_model: bool = True) -> int | None:
    """Word vectors are so cheap that they have no limit, unless one is given."""
    if not runs_the_model and "max_vectors" not in options:
        return None
    return _count(options, "max_vectors", DEFAULT_MAX_VECTORS, hint=" For no vectors: embedder=none")


def chosen_rounds(options: Mapping[str, str]) -> int:
    return _count(options, "rounds", DEFAULT_ROUNDS)


def chosen_turns(options: Mapping[str, str]) -> int:
    return _count(options, "turns", DEFAULT_TURNS)


def chosen_tool_calls(options: Mapping[str, str]) -> Literal["native", "json"]:
    return "json" if _is_other(options, "tool_calls", "native", "json") else "native"


def starts_from_nothing(options: Mapping[str, str]) -> bool:
    return _is_other(options, "start", "adaptive", "nothing")


def _is_other(options: Mapping[str, str], key: str, default: str, other: str) -> bool:
    given = options.get(key, default).strip().lower()
    if given not in (default, other):
        raise InputError(f"{key}={given} is neither {default} nor {other}.")
    return given == other


def _count(options: Mapping[str, str], key: str, default: int, hint: str = "") -> int:
    text = options.get(key, str(default)).strip()
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"{key}={text} is not a whole number above 0.{hint}")
    return int(text)
