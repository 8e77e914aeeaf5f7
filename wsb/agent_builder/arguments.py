"""Read a tool's arguments in the shapes that weak models and their servers send."""

from typing import Any

from wsb.models.loose_json import as_object, json_value_at


def as_declared(value: Any, schema: Any) -> Any:
    """Bring a value to its schema's type where that has one meaning. Anything else stays, to be refused."""
    kind = schema.get("type")
    if isinstance(value, str) and kind in ("array", "object"):
        value = _decoded(value)
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        return [as_declared(each, schema["items"]) for each in items]
    if kind == "object" and isinstance(value, dict):
        fields = schema["properties"]
        given = {name: each for name, each in value.items() if each is not None}
        return {name: as_declared(each, as_object(fields.get(name))) for name, each in given.items()}
    return str(value) if kind == "string" and type(value) in (int, float) else value


def _decoded(text: str) -> Any:
    """Give the list or object that the text spells in JSON, or else the text."""
    value, end = json_value_at(text.strip(), 0) or (None, 0)
    return value if isinstance(value, list | dict) and end == len(text.strip()) else text
