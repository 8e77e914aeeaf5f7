"""Write a model's options where people read them: in the names of Workers and judges, and in commands."""

import json
from collections.abc import Mapping
from typing import Any

_NOT_TEXT = ("true", "false", "null", "none")


def option_pairs(options: Mapping[str, Any]) -> list[str]:
    """Write each option as KEY=VALUE, as `--model-option` reads it."""
    pairs = []
    for name, value in options.items():
        is_a_word = isinstance(value, str) and value.isalpha() and value.lower() not in _NOT_TEXT
        pairs.append(f"{name}={value if is_a_word else json.dumps(value, separators=(',', ':'))}")
    return pairs


def model_label(model: str, options: Mapping[str, Any]) -> str:
    """Name a model together with its options. The label holds no ", ", which joins the names of scorers."""
    written = json.dumps(options, separators=(",", ":")).replace(", ", ",\\u0020")
    return f"{model} {written}" if options else model


def model_of(label: str) -> str:
    return read_label(label)[0]


def model_flags(flag: str, label: str) -> list[str]:
    """Give the words that ask for a labelled model again, such as `--judge M --judge-option K=V`."""
    model, options = read_label(label)
    return [flag, model, *(word for pair in option_pairs(options) for word in (f"{flag}-option", pair))]


def read_label(label: str) -> tuple[str, dict[str, Any]]:
    model, brace, rest = label.partition(" {")
    try:
        return model, json.loads(brace + rest)
    except ValueError:  # it has no options, though its name may hold a brace
        return label, {}
