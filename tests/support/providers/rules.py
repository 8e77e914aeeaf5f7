"""The rules that several providers share, and that no SDK type holds."""

import hashlib
import json
import re

# What Anthropic's SDK leaves in a schema: see anthropic/lib/_parse/_transform.py.
_ANTHROPIC_KEYWORDS = {"type", "enum", "const", "anyOf", "allOf", "$ref", "$defs", "description", "title"}
_ANTHROPIC_KEYWORDS |= {"properties", "required", "additionalProperties", "items", "minItems", "format"}
_NOT_FOR_OPENAI = {"allOf", "oneOf", "not", "if", "uniqueItems", "patternProperties", "dependentRequired"}


class Refusal(Exception):
    """A provider will not take the request. Its wire format words the error's body."""

    def __init__(self, message, *, status=400, param=None, code=None):
        super().__init__(message)
        self.status, self.param, self.code = status, param, code


def require(condition, message, **details):
    if not condition:
        raise Refusal(message, **details)


def digest(value):
    """Stands in for a signature or an encryption."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def check_name(name, where):
    require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), f"{where}: String should match '^[a-zA-Z0-9_-]+$'")


def check_json_is_asked_for(text):
    message = (
        "Prompt must contain the word 'json' in some form to use 'response_format' of type 'json_object'."
    )
    require("json" in text.lower(), message)


def check_openai_strict(schema, where):
    def need(condition, problem):
        require(condition, f"Invalid schema for {where}: {problem}.", code="invalid_json_schema")

    need(schema.get("type") == "object", "schema must be a JSON Schema of 'type: \"object\"'")
    for part in _parts(schema):
        need(not part.keys() & _NOT_FOR_OPENAI, f"{sorted(part.keys() & _NOT_FOR_OPENAI)} is not permitted")
        need(part.keys() & {"type", "anyOf", "$ref"}, "schema must have a 'type' key")
        need("$ref" not in part or len(part) == 1, f"$ref cannot have keywords {set(part) - {'$ref'}}")
        if part.get("type") == "object":
            closed = part.get("additionalProperties") is False
            need(closed, "'additionalProperties' is required to be supplied and to be false")
            all_required = set(part.get("required", ())) == set(part.get("properties", ()))
            need(all_required, "'required' is required to be an array including every key in properties")


def check_anthropic_strict(schema, where):
    for part in _parts(schema):
        unknown = sorted(part.keys() - _ANTHROPIC_KEYWORDS)
        require(not unknown, f"{where}: For '{part.get('type')}' type, {unknown} is not supported")
        few = part.get("minItems", 0) <= 1
        require(few, f"{where}: For 'array' type, 'minItems' values other than 0 or 1 are not supported")
        closed = part.get("type") != "object" or part.get("additionalProperties") is False
        require(closed, f"{where}: For 'object' type, 'additionalProperties' must be explicitly set to false")


def _parts(schema):
    """A schema, and every schema inside it."""
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    inner += [*schema.get("anyOf", ()), *schema.get("allOf", ())]
    for part in [*inner, schema["items"]] if "items" in schema else inner:
        yield from _parts(part)
