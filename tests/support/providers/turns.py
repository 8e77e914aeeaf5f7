"""Parts of scripts that matter only to real providers: thinking, cached tokens, and any tool or schema."""

import json

from tests.support.scripted import Turn, say


def thinking(turn, thought="Let me see."):
    """Each provider sends the thought in its own way."""
    return turn.but(extra=turn.extra | {"reasoning_content": thought})


def thinker(script):
    """The same script, from a model that has a new thought on each turn."""
    return lambda request: thinking(script(request), f"Thought {request.turn}.")


def counts(prompt, completion, *, cached=0, written=0, reasoning=0):
    """A turn's usage. The last three are parts of the first two."""
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
        "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }


def obliging(request):
    """Call the first tool, then repeat its result. With no tools, fill in the schema."""
    if request.tools and not request.turn:
        tool = request.body["tools"][0]["function"]
        return Turn(calls=((tool["name"], _example(tool["parameters"])),))
    if shape := request.body.get("response_format"):
        return say(
            json.dumps(_example(shape.get("json_schema", {}).get("schema") or _schema_in(request.text)))
        )
    return say(request.last)


def _schema_in(prompt):
    return json.JSONDecoder().raw_decode(prompt, prompt.index("{"))[0]


def _example(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: _example(part) for name, part in schema.get("properties", {}).items()}
    if schema["type"] == "array":
        return [_example(schema["items"])] * schema.get("minItems", 1)
    return {"string": "text", "integer": 1, "number": 1, "boolean": True}[schema["type"]]
