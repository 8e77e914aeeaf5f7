"""Get a reply from an endpoint: choose the wire format, pay for each attempt, and adjust what is refused."""

import time
from collections.abc import Collection
from contextlib import nullcontext
from functools import partial
from typing import Any

from wsb.models.adjustments import (
    USE_MESSAGES,
    USE_RESPONSES,
    Adjustment,
    adjusted,
    called_for,
    with_shorter_reply,
)
from wsb.models.endings import ending_of, first_choice
from wsb.models.endpoint import Endpoint
from wsb.models.errors import RefusedError, RequestFailure, quoted
from wsb.models.loose_json import compact
from wsb.models.providers import ANTHROPIC, FormatName, provider_of
from wsb.models.recorded import Recording
from wsb.models.reply import usage_of
from wsb.models.retries import Retries
from wsb.models.spending import Spending
from wsb.models.transport import Transport
from wsb.models.wire.base import Json, WireFormat, completion_of, reply_limit, without
from wsb.models.wire.completions import CHAT, EMBEDDINGS
from wsb.models.wire.messages import MESSAGES
from wsb.models.wire.responses import RESPONSES, needs_chat, noting_a_cut
from wsb.options.model_options import merged
from wsb.protocol.usage import Usage

FORMATS: dict[FormatName, WireFormat] = {"chat": CHAT, "responses": RESPONSES, "messages": MESSAGES}


class Sender:
    """Sends for many threads. It remembers the adjustments that led to a reply."""

    def __init__(
        self, endpoint: Endpoint, options: Json, spending: Spending | None, *, retries: bool
    ) -> None:
        self._endpoint, self._options, self._spending = endpoint, options, spending
        self._transport, self._retries = Transport(endpoint), Retries(endpoint, once=not retries)
        # By the format that was asked for, since a server may refuse one schema and take the next.
        self.learned: dict[str, frozenset[Adjustment]] = {}
        self.last_format: WireFormat | None = None

    def embed(self, request: Json) -> Recording:
        return self._send(EMBEDDINGS, request, request)

    def complete(self, request: Json) -> Recording:
        wanted = compact(request.get("response_format"))
        adjustments = self.learned.get(wanted, frozenset())
        not_found: RefusedError | None = None
        while True:
            wire, payload = self._payload(request, adjustments)
            try:
                recording = self._send(wire, payload, request)
            except RefusedError as error:
                if shorter := with_shorter_reply(request, error.failure):
                    request = shorter
                    continue
                more = self._next_adjustment(request, adjustments, error.failure)
                if error.failure.status == 404:
                    error = not_found = not_found or error  # the first says best what is missing
                if not more:
                    raise error from None
                adjustments |= {more}
                continue
            lasting = frozenset(each for each in adjustments if each.lasts)
            self.learned[wanted] = lasting.union(self.learned.get(wanted, ()))
            self.last_format = wire
            flags = [each.flag for each in adjustments if each.flag]
            if "temperature" in request and "temperature" not in {**payload, **self._options}:
                flags.append("default_temperature")
            return recording.but(flags=tuple(flags))

    def _next_adjustment(
        self, request: Json, adjustments: frozenset[Adjustment], failure: RequestFailure
    ) -> Adjustment | None:
        """Find the first adjustment that the refusal calls for, and that changes what is sent."""
        candidates = list(called_for(failure))
        if failure.status in (404, 405) and provider_of(str(request.get("model")))[0] is ANTHROPIC:
            candidates.insert(0, USE_MESSAGES)
        sent = self._payload(request, adjustments)
        return next(
            (each for each in candidates if self._payload(request, adjustments | {each}) != sent), None
        )

    def _payload(
        self, request: Json, adjustments: Collection[Adjustment]
    ) -> tuple[WireFormat, dict[str, Any]]:
        """The user's options go on last, so that no adjustment undoes one."""
        wire, options = self._format(request, adjustments), self._options
        to_translate = {name: value for name, value in options.items() if name in wire.translated}
        as_given = without(options, *to_translate)
        payload = merged(wire.request({**adjusted(request, adjustments), **to_translate}), as_given)
        return wire, {name: value for name, value in payload.items() if value is not None}

    def _format(self, request: Json, adjustments: Collection[Adjustment]) -> WireFormat:
        if self._endpoint.format:
            return FORMATS[self._endpoint.format]
        if USE_RESPONSES in adjustments:
            return RESPONSES
        usual = MESSAGES if USE_MESSAGES in adjustments else FORMATS[self._endpoint.usual_format]
        return CHAT if usual is RESPONSES and needs_chat({**request, **self._options}) else usual

    def _send(self, wire: WireFormat, payload: Json, request: Json) -> Recording:
        if prefix := self._endpoint.prefix:
            payload = {**payload, "model": str(payload.get("model")).removeprefix(prefix)}
        content = compact(payload).encode(errors="replace")
        choices = payload.get("n")
        completion = reply_limit(payload) * (max(choices, 1) if isinstance(choices, int) else 1)
        # No token is shorter than a byte.
        most = Usage(prompt_tokens=len(content), completion_tokens=completion)
        return self._retries.run(partial(self._attempt, wire, content, request, most))

    def _attempt(
        self, wire: WireFormat, content: bytes, request: Json, most: Usage
    ) -> Recording | RequestFailure:
        with self._spending.allowing(most) if self._spending else nullcontext() as charge:
            started = time.perf_counter()
            outcome = self._transport.post(wire, content)
            seconds = time.perf_counter() - started
            if isinstance(outcome, RequestFailure):
                if outcome.kind != "reply_cut":
                    return outcome
                # OpenAI gives an error when a model thinks up to its limit, and charges for the thinking.
                spent = Usage(completion_tokens=most.completion_tokens)
                outcome = completion_of({}, {"role": "assistant", "content": ""}, "length", spent)
            elif wire is RESPONSES:
                outcome = noting_a_cut(outcome, most.completion_tokens)
            if charge:
                charge(usage_of(request, outcome))  # a reply that is thrown away is paid for too
        if ending_of(outcome) == "abnormal":
            reason = quoted(str(first_choice(outcome).get("finish_reason") or "nothing in it"))
            return RequestFailure("server", f"its reply ended with {reason}", 200)
        return Recording(body=outcome, seconds=seconds)
