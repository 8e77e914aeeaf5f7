"""Fit a JSON Schema to what providers can enforce while a model writes."""

from collections.abc import Mapping
from typing import Any

from wsb.models.loose_json import as_object, as_objects, compact

_KEPT = ("type", "title", "description", "enum", "const", "required", "$ref")


def strict_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Close every object. A rule that cannot be enforced, such as `maxItems`, goes in the description."""
    if "$ref" in schema:
        schema = {name: schema[name] for name in ("$ref", "$defs") if name in schema}
    strict: dict[str, Any] = {}
    stated = {}
    for name, value in schema.items():
        if name in ("properties", "$defs"):
            strict[name] = {key: strict_schema(as_object(each)) for key, each in as_object(value).items()}
        elif name in ("anyOf", "oneOf", "allOf"):
            strict["allOf" if name == "allOf" else "anyOf"] = list(map(strict_schema, as_objects(value)))
        elif name == "items":
            strict[name] = strict_schema(as_object(value))
        elif name in _KEPT:
            strict[name] = value
        elif name != "additionalProperties":
            stated[name] = value
    if strict.get("type") == "object":
        strict["additionalProperties"] = False
    if stated:
        strict["description"] = f"{strict.get('description', '')} {compact(stated)}".strip()
    return strict
