"""What a wire format is, and what the translated ones share."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wsb.models.endpoint import Endpoint
from wsb.models.loose_json import as_count, as_object, as_objects
from wsb.options.model_options import REPLY_LIMITS
from wsb.protocol.usage import Usage

Json = Mapping[str, Any]


def bearer(endpoint: Endpoint) -> dict[str, str]:
    return {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}


@dataclass(frozen=True)
class WireFormat:
    name: str  # as people know it
    path: str
    request: Callable[[Json], dict[str, Any]]  # from one for chat completions
    completion: Callable[[Json], dict[str, Any] | None]  # from a reply; None if that holds no result
    translated: Collection[str] = ()  # a user's options that it renames. The others are sent as they are.
    headers: Callable[[Endpoint], dict[str, str]] = bearer


def completion_of(body: Json, message: Json, finish_reason: object, usage: Usage) -> dict[str, Any]:
    return {
        "id": body.get("id"),
        "object": "chat.completion",
        "created": body.get("created_at") or 0,
        "model": body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": as_reported(usage),
    }


def as_reported(usage: Usage) -> dict[str, Any]:
    """Write token counts as a chat completion has them."""
    counts: dict[str, Any] = {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
    }
    if usage.cached_tokens or usage.cache_write_tokens:
        cache = {"cached_tokens": usage.cached_tokens, "cache_write_tokens": usage.cache_write_tokens}
        counts["prompt_tokens_details"] = cache
    if usage.reasoning_tokens:
        counts["completion_tokens_details"] = {"reasoning_tokens": usage.reasoning_tokens}
    return counts | {"total_tokens": usage.tokens}


def assistant_message(
    text: str, calls: Sequence[tuple[object, object, object]], thinking: str, original: Json | None
) -> dict[str, Any]:
    """Write a model's turn. Each call is an id, a name and arguments.

    `original` is the turn in the provider's own words, if that must go back with the next request. It travels
    in `reasoning_details`, where routers put the same, so that clients of the gateway return it too.
    """
    message = {
        "role": "assistant",
        "content": text or None,
        "tool_calls": [
            {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for call_id, name, arguments in calls
        ],
        "reasoning": thinking,
        "reasoning_details": [original] if original else None,
    }
    return {name: value for name, value in message.items() if value or name == "content"}


def original_parts(message: Json, format: str, read: Callable[[list[Json]], Json]) -> list[Json]:
    """Give a turn in the provider's own words, unless the message no longer says what those do."""
    for detail in as_objects(message.get("reasoning_details")):
        parts = as_objects(detail.get("parts"))
        if detail.get("format") == format and parts and _said(read(parts)) == _said(message):
            return parts
    return []


def _said(message: Json) -> tuple[str, list[object]]:
    calls = as_objects(message.get("tool_calls"))
    return text_in(message.get("content")).strip(), [call.get("id") for call in calls]


def content_parts(content: object) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)


def text_in(content: object) -> str:
    return "".join(str(part.get("text") or part.get("refusal") or "") for part in content_parts(content))


def paragraphs_in(content: object) -> str:
    return "\n\n".join(text_in([part]) for part in content_parts(content))


def plain_content(parts: list[Json]) -> str | list[Json]:
    """Join parts that are only text, since some servers take nothing else."""
    return paragraphs_in(parts) if all(part.keys() == {"type", "text"} for part in parts) else parts


def has_cache_marks(messages: Sequence[Json]) -> bool:
    return any("cache_control" in part for each in messages for part in as_objects(each.get("content")))


def picked(fields: Json, *names: str) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def without(fields: Json, *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def without_empty(fields: Json) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def reply_limit(request: Json) -> int:
    limits = [request.get(name) for name in REPLY_LIMITS]
    return max([0, *(limit for limit in limits if isinstance(limit, int))])


def reasoning_effort(request: Json) -> object:
    return request.get("reasoning_effort") or as_object(request.get("reasoning")).get("effort")


def thinking_budget(request: Json) -> int:
    return as_count(as_object(request.get("thinking")).get("budget_tokens"))
