"""Classify a model server's errors, which decides whether a request is retried."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from wsb.models.loose_json import json_object
from wsb.protocol.errors import TransportError

# The first three are caused by one conversation and would recur, so they count as results, not outages.
FailureKind = Literal[
    "overflow", "filtered", "broken_call", "refused", "key", "busy", "server", "timeout", "unreachable"
]

# Servers use no common status or code for these, so they are recognised by their wording.
_KIND_OF_WORDING: dict[FailureKind, str] = {
    "overflow": r"context[ _](length|size|window)|(prompt|input) is too long|maximum prompt length"
    r"|exceeds? the max\w* (number of tokens|model len)|longer than the maximum model"
    r"|reduce the length of the messages|too many (input )?tokens|tokens must be <=",
    "filtered": r"content[ _](filter|policy|management policy)|invalid_prompt|was flagged",
    "broken_call": r"tool_use_failed|(failed to parse|error parsing) (tool call|input at)",
}
_SPENT_KEY = r"insufficient_quota|credit balance is too low"

LONGEST_QUOTE = 300


@dataclass(frozen=True)
class RequestFailure:
    kind: FailureKind
    detail: str
    status: int = 0
    retry_after: float | None = None


class RefusedError(TransportError):
    """The endpoint works, but will not take this request."""

    def __init__(self, message: str, failure: RequestFailure) -> None:
        super().__init__(message)
        self.failure = failure

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.failure)


def read_failure(status: int, text: str, retry_after: str | None) -> RequestFailure:
    return RequestFailure(_kind(status, text.lower()), _detail(text), status, _seconds_to_wait(retry_after))


def _kind(status: int, text: str) -> FailureKind:
    if status in (401, 402) or re.search(_SPENT_KEY, text):
        return "key"
    if status == 429:
        return "busy"
    if status == 413:
        # Some providers say 413 of a request that is too large for the user's plan, not for the model.
        return "refused" if "rate_limit" in text else "overflow"
    for kind, wording in _KIND_OF_WORDING.items():
        if re.search(wording, text):
            return kind
    # A 200 gets here when it holds an error or is not JSON, as when a proxy's upstream fails.
    return "server" if status in (200, 408, 409) or status >= 500 else "refused"


def _detail(text: str) -> str:
    body = json_object(text) or {}
    error = body.get("error") or body.get("message") or body.get("detail") or text
    message = error.get("message", error) if isinstance(error, dict) else error
    printable = "".join(letter if letter.isprintable() else " " for letter in str(message)[:LONGEST_QUOTE])
    return " ".join(printable.split())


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
