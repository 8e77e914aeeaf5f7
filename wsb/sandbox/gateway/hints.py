"""Leave out the hints that a provider refuses. A job is written without knowing which model it will get."""

import re
from dataclasses import dataclass, replace
from typing import Any

from wsb.models.errors import RequestFailure
from wsb.models.loose_json import as_objects, compact
from wsb.models.wire.base import Json, has_cache_marks, plain_content, reply_limit, without
from wsb.options.model_options import REPLY_LIMITS
from wsb.sandbox.gateway.budget import thinking_budgets
from wsb.sandbox.gateway.rules import THINKING_BUDGETS

SMALLEST_THINKING_BUDGET = 1024  # Anthropic's
LOWEST_REPLY_LIMIT = 1024

# Each hint, with the wording of a refusal that means it. The first that fits is left out.
_HINTS = {
    "cache_control": "cache_control",
    "chat_template_kwargs": "chat_template_kwargs",
    "enable_thinking": "enable_thinking",
    "thinking": "thinking",
    "reasoning": r"reasoning(?![_.]effort)",
    "reasoning_effort": "effort|reasoning|thinking",
    "verbosity": "verbosity",
    "parallel_tool_calls": "parallel",
}
_LIMIT_IS_TOO_HIGH = (
    r"max_\w*tokens.*(too large|valid range|at most|less than|<=|maximum|exceed)|maximum.*output tokens"
)

Hint = tuple[str, str]  # a field and its value: a provider that refuses one effort may take another


@dataclass(frozen=True)
class Concessions:
    """What a provider has refused in one job's requests. No other job is affected."""

    left_out: frozenset[Hint] = frozenset()
    highest_limit: int | None = None

    def applied_to(self, request: Json) -> dict[str, Any]:
        refused = [name for name, _ in self.left_out & _hints_in(request)]
        sent = without(request, *refused)
        if "cache_control" in refused and has_cache_marks(request["messages"]):
            sent["messages"] = list(map(_without_cache_marks, request["messages"]))
        if self.highest_limit:
            sent |= {name: min(sent[name], self.highest_limit) for name in REPLY_LIMITS if name in sent}
        return _with_thinking_in_limit(sent)

    def after(self, failure: RequestFailure, request: Json) -> "Concessions | None":
        """Concede what the refusal names, or else every hint. None if nothing is left to concede."""
        if failure.kind != "refused":
            return None
        sent, said = self.applied_to(request), failure.detail.lower()
        if re.search(_LIMIT_IS_TOO_HIGH, said) and (lower := _lower_limit(reply_limit(sent), said)):
            return replace(self, highest_limit=lower)
        given = _hints_in(request)
        named = [name for name, wording in _HINTS.items() if re.search(wording, said)]
        singly = [{hint} for name in named for hint in given if hint[0] == name]
        options = (replace(self, left_out=self.left_out | hints) for hints in [*singly, given])
        return next((option for option in options if option.applied_to(request) != sent), None)


def _hints_in(request: Json) -> set[Hint]:
    values = {name: compact(request[name]) for name in _HINTS if name in request}
    if "cache_control" in values or has_cache_marks(request["messages"]):
        values["cache_control"] = ""  # marks are refused wherever they are
    return set(values.items())


def _lower_limit(limit: int, refusal: str) -> int | None:
    """Take the highest lower number that the refusal gives, or else half."""
    stated = [int(digits) for digits in re.findall(r"\b\d{4,7}\b", refusal)]
    lower = max((number for number in stated if number < limit), default=limit // 2)
    return lower if lower >= LOWEST_REPLY_LIMIT else None


def _without_cache_marks(message: Json) -> Json:
    if not (parts := as_objects(message.get("content"))):
        return message
    return {**message, "content": plain_content([without(part, "cache_control") for part in parts])}


def _with_thinking_in_limit(request: dict[str, Any]) -> dict[str, Any]:
    """A larger budget for thinking would raise the reply limit, past what the job has reserved."""
    limit = reply_limit(request)
    too_large = [name for name, budget in thinking_budgets(request).items() if budget >= limit]
    if limit // 2 < SMALLEST_THINKING_BUDGET:
        return without(request, *too_large)
    return request | {name: request[name] | {THINKING_BUDGETS[name]: limit // 2} for name in too_large}
