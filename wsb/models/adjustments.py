"""Change a request in the way that a server's refusal calls for. No table of models could stay current."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from wsb.models.errors import RequestFailure
from wsb.models.loose_json import as_object, as_objects, compact
from wsb.models.reply import REASONING_FIELDS
from wsb.models.wire.base import Json, reply_limit, text_in, without
from wsb.models.wire.completions import with_reasoning_content
from wsb.models.wire.schemas import strict_schema
from wsb.options.model_options import REPLY_LIMITS

IN_THE_PROMPT = "Reply with one JSON object that fits this JSON Schema: {schema}"
SHORTEST_LOWERED_LIMIT = 256

_COUNTS_REPLY = r"max_(completion_|output_|new_)?tokens|(in|for) the (completion|output)|output tokens"


@dataclass(frozen=True)
class Adjustment:
    says: str  # what `wsb doctor` tells of it
    refusal: str  # the wording that calls for it
    apply: Callable[[Json], dict[str, Any]] = dict
    flag: str = ""
    lasts: bool = True  # whether later requests get it too


def _renamed_limit(request: Json) -> dict[str, Any]:
    return {
        "max_completion_tokens" if name == "max_tokens" else name: value for name, value in request.items()
    }


def _without_thinking(request: Json) -> dict[str, Any]:
    messages = [without(message, *REASONING_FIELDS) for message in as_objects(request.get("messages"))]
    return {**request, "messages": messages}


def _wanted_schema(request: Json) -> Json:
    return as_object(as_object(request.get("response_format")).get("json_schema"))


def _strict(request: Json) -> dict[str, Any]:
    if not (wanted := _wanted_schema(request)):
        return dict(request)
    strict = {**wanted, "schema": strict_schema(as_object(wanted.get("schema"))), "strict": True}
    return {**request, "response_format": {"type": "json_schema", "json_schema": strict}}


def _json_mode(request: Json) -> dict[str, Any]:
    if not (wanted := _wanted_schema(request)):
        return dict(request)
    asked, messages = IN_THE_PROMPT.format(schema=compact(wanted.get("schema"))), request["messages"]
    # Many chat templates take one system message only.
    if messages[0].get("role") == "system":
        asked, messages = f"{text_in(messages[0].get('content'))}\n\n{asked}", messages[1:]
    messages = [{"role": "system", "content": asked}, *messages]
    return {**request, "messages": messages, "response_format": {"type": "json_object"}}


USE_RESPONSES = Adjustment("it needs Responses", r"/responses|responses (api|endpoint)")
USE_MESSAGES = Adjustment("it needs Messages", "(?!)")  # tried after a 404, whatever that says

_UNKNOWN = r"(unsupported|not (supported|permitted|allowed)|unknown|unrecognized|unexpected|extra.forbidden)"

# In the order in which they are tried and applied. Any refusal may be about a schema, so those come last.
_ADJUSTMENTS = (
    USE_RESPONSES,
    USE_MESSAGES,
    # A limit that is merely too large names `max_tokens` too, but not its substitute.
    Adjustment("the reply limit goes as max_completion_tokens", "max_completion_tokens", _renamed_limit),
    Adjustment("it takes no temperature", "temperature", lambda request: without(request, "temperature")),
    Adjustment(
        "it has no encrypted reasoning",
        r"encrypted content is not supported|['\"`]include['\"`]",
        lambda request: {**request, "include": None},
    ),
    Adjustment("every turn goes back with reasoning_content", "reasoning_content", with_reasoning_content),
    Adjustment(
        "it does not take its thinking back",
        rf"reasoning(?![_.]effort).*{_UNKNOWN}|{_UNKNOWN}.*reasoning(?![_.]effort)",
        _without_thinking,
    ),
    Adjustment(
        "it refused its own thinking",
        r"signature|thinking.{0,30}block|encrypted.content|type .reasoning",
        _without_thinking,
        flag="thinking_dropped",
        lasts=False,
    ),
    Adjustment("a schema goes as strict", "strict", _strict),
    Adjustment("a schema goes in the prompt", "", _json_mode),
    Adjustment("it has no JSON mode", "", lambda request: without(request, "response_format")),
)


def with_shorter_reply(request: Json, failure: RequestFailure) -> Json | None:
    """Some servers count the longest reply against the context, and so refuse a prompt that fits."""
    limit = reply_limit(request)
    if (
        failure.kind != "overflow"
        or limit <= SHORTEST_LOWERED_LIMIT
        or not re.search(_COUNTS_REPLY, failure.detail)
    ):
        return None
    lower = max(SHORTEST_LOWERED_LIMIT, limit // 2)
    return {name: lower if name in REPLY_LIMITS else value for name, value in request.items()}


def called_for(failure: RequestFailure) -> Iterator[Adjustment]:
    if failure.kind == "refused":
        yield from (each for each in _ADJUSTMENTS if re.search(each.refusal, failure.detail.lower()))


def adjusted(request: Json, adjustments: Collection[Adjustment]) -> Json:
    for adjustment in filter(adjustments.__contains__, _ADJUSTMENTS) if adjustments else ():
        request = adjustment.apply(request)
    return request
