"""Classify a model server's errors by status and code. They decide what is retried or scored."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from wsb.models.loose_json import as_object, as_objects, json_object
from wsb.protocol.errors import TransportError

FailureKind = Literal[
    # One conversation causes these, and they would recur, so they count as results.
    "overflow",
    "filtered",
    "broken_call",
    "reply_cut",
    # These never do.
    "refused",
    "key",
    "busy",
    "crowded",
    "server",
    "timeout",
    "unreachable",
]

_KIND_OF_CODE: dict[FailureKind, str] = {
    "busy": r"rate_?limit|throttl|overloaded|resource_exhausted",
    "server": r"content_filter_error",  # Azure's filter did not run
    "overflow": r"context_length_exceeded|exceed_context_size|context_?window_?exceeded",
    "filtered": r"content_filter|content_policy|invalid_prompt|(bio|cyber|misalignment)_policy",
    "broken_call": r"tool_use_failed",
}
# Many servers give no code. Their wording counts only under a status that blames the request.
_KIND_OF_WORDING: dict[FailureKind, str] = {
    "busy": r"please wait|try again later|rate.limit|temporarily unavailable",
    "reply_cut": r"max_tokens or model output limit was reached",
    "overflow": r"context[ _](length|size|window|limit)|(prompt|input) is too long|maximum prompt length"
    r"|exceeds? the max\w* (number of tokens|model len)|longer than the maximum model"
    r"|reduce the length of the messages|too many (input )?tokens|tokens must be <=",
    "filtered": r"content[ _](filter|policy|management policy)|was flagged",
}
# Some providers give a 400 when the account is at fault.
_ACCOUNT_CODES = r"insufficient_quota|billing|spend_limit|organization_on_hold|cmek_|inference_geo_required"
_ACCOUNT_WORDING = (
    r"insufficient_quota|credit balance is too low|api key not valid|pass a valid api key"
    r"|api usage limits|key limit exceeded|organization has been disabled"
)
# llama.cpp says this to every running request when the cache that they share is full.
_CROWDED = r"context size has been exceeded"
# llama.cpp and Ollama give a 500 for a call that the model wrote badly.
_UNPARSED_CALL = r"(failed to parse|error parsing) (tool call|input at)"

LONGEST_QUOTE = 300


@dataclass(frozen=True)
class RequestFailure:
    kind: FailureKind
    detail: str
    status: int = 0
    retry_after: float | None = None


class EndpointError(TransportError):
    """A request that failed for good. `failure` is that of its last attempt."""

    def __init__(self, message: str, failure: RequestFailure) -> None:
        super().__init__(message)
        self.failure = failure

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.failure)


class RefusedError(EndpointError):
    """The endpoint works, but will not take this request."""


def cannot_send(what: str, format: str) -> RefusedError:
    message = f"The model is reached through {format}, which takes no {what}."
    return RefusedError(message, RequestFailure("refused", message, 400))


def read_failure(status: int, text: str, retry_after: str | None) -> RequestFailure:
    errors = _errors_in(text, is_failure=status != 200)
    # A router that has already sent its 200 puts the status in the body.
    inner = str(errors[0].get("code")) if errors else ""
    if status == 200 and re.fullmatch(r"[45]\d\d", inner):
        status = int(inner)
    codes = " ".join(str(code or "") for error in errors for code in _codes_of(error))
    message = ": ".join(dict.fromkeys(str(error.get("message") or error) for error in errors))
    wait = _seconds_to_wait(retry_after)
    kind = _kind(status, codes.lower(), message.lower(), asks_to_wait=wait is not None)
    return RequestFailure(kind, quoted(message or text), status, wait)


def quoted(text: str) -> str:
    """Shorten a server's words, and make them safe for a terminal."""
    return " ".join(
        "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_QUOTE]).split()
    )


def _errors_in(text: str, *, is_failure: bool) -> list[Mapping[str, Any]]:
    """List the error of a body, then that of the provider behind a router. A reply's own text is not read."""
    body = json_object(text.strip().removeprefix("[").removesuffix("]")) or {}  # Gemini sends a list of one
    found = body.get("error") or next((each.get("error") for each in as_objects(body.get("choices"))), None)
    if not found and is_failure:
        found = body if body.get("message") else body.get("detail") or text
    if not found:
        return []
    error = as_object(found) or {"message": found}
    upstream = as_object(error.get("metadata")).get("raw")
    return [error, *(_errors_in(upstream, is_failure=True) if isinstance(upstream, str) else [])]


def _codes_of(error: Mapping[str, Any]) -> list[object]:
    return [*map(error.get, ("code", "type", "status")), as_object(error.get("details")).get("error_code")]


def _kind(status: int, codes: str, message: str, *, asks_to_wait: bool) -> FailureKind:
    if status == 402 and asks_to_wait:  # OpenRouter: the credit is held by requests that are still running
        return "busy"
    if status in (401, 402) or re.search(_ACCOUNT_CODES, codes) or re.search(_ACCOUNT_WORDING, message):
        return "key"
    if status == 429:
        return "busy"
    if status == 413:
        # The limit may be that of the user's plan, or of a proxy, which answers with a page.
        return "refused" if "rate_limit" in codes or message.lstrip().startswith("<") else "overflow"
    if re.search(_CROWDED, message):
        return "crowded"
    if kind := _first_match(_KIND_OF_CODE, codes):
        return kind
    if re.search(_UNPARSED_CALL, message):
        return "broken_call"
    if status in (200, 408, 409, 424, 425) or status >= 498:
        return "server"
    # Further on, a message may be quoting the request.
    return _first_match(_KIND_OF_WORDING, message[: 2 * LONGEST_QUOTE]) or "refused"


def _first_match(patterns: Mapping[FailureKind, str], text: str) -> FailureKind | None:
    return next((kind for kind, pattern in patterns.items() if re.search(pattern, text)), None)


def _seconds_to_wait(header: str | None) -> float | None:
    if header is None:
        return None
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    try:
        date = parsedate_to_datetime(header)
    except ValueError:
        return None
    return max(0.0, (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
