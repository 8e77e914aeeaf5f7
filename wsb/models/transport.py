"""Send HTTP requests to one model endpoint, and retry those that may succeed later.

The OpenAI SDK is not used: plain JSON is enough, and the SDK takes longer to import than a short run takes.
"""

import random
import threading
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

import httpx2

from wsb.models.endpoint import Endpoint
from wsb.models.errors import FailureKind, RefusedError, RequestFailure, read_failure
from wsb.models.loose_json import compact, json_object
from wsb.protocol.errors import InputError, TransportError
from wsb.util.progress import log

ATTEMPTS: dict[FailureKind, int] = {"busy": 8, "server": 6, "unreachable": 6, "timeout": 2, "key": 1}
# An endpoint that has never answered is more likely mistyped than restarting.
ATTEMPTS_AT_FIRST_CONTACT = 2
FIRST_WAIT = 0.5
LONGEST_WAIT = 300.0
SHORTEST_WAIT_LOGGED = 4.0
SECONDS_TO_CONNECT = 10.0
SECONDS_CLOSED = 60.0  # how long requests fail at once after the endpoint has proved unusable

# These errors may quote the request, so a Builder could make one look like an exhausted key.
_STATUSES_THAT_QUOTE = (400, 422)
_REMEDY_OF_STATUS = {
    401: "Check WSB_API_KEY.",
    403: "Check that the key may use this model.",
    404: "Check the model's name, and that WSB_API_BASE has its path, usually /v1.",
}


class Transport:
    """Sends requests for many threads. They share their back-off, so an outage is waited out only once."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = _client(endpoint)
        self._lock = threading.Lock()
        self._replies = 0
        self._contacted = False
        self._failing = False  # a request ran out of attempts, and none has succeeded since
        self._paused_until = 0.0
        self._closed_until = 0.0
        self._why_closed = ""

    def send(self, path: str, request: Mapping[str, Any]) -> tuple[dict[str, Any], float]:
        """Return the reply's body, and the seconds that the successful attempt took."""
        content = compact(request).encode(errors="replace")
        failed: Counter[FailureKind] = Counter()
        while True:
            self._wait_for_turn()
            replies_before, started = self._replies, time.perf_counter()
            outcome = self._attempt(path, content)
            if not isinstance(outcome, RequestFailure):
                self._note_reply()
                return outcome, time.perf_counter() - started
            if outcome.kind not in ATTEMPTS:
                raise RefusedError(self._describe(outcome), outcome)
            failed[outcome.kind] += 1
            if self._is_hopeless(outcome, failed[outcome.kind]):
                raise self._give_up(outcome)
            self._back_off(outcome, failed[outcome.kind])
            if outcome.kind == "busy" and self._replies > replies_before:
                # Others get through, so this is a queue and not an outage.
                del failed["busy"]

    def _attempt(self, path: str, content: bytes) -> dict[str, Any] | RequestFailure:
        try:
            response = self._client.post(self._endpoint.url(path), content=content)
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            return RequestFailure("timeout", f"no reply within {self._endpoint.timeout:g} s")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL) as error:
            return RequestFailure("unreachable", str(error))
        except httpx2.RequestError as error:
            return RequestFailure("server", str(error) or type(error).__name__)
        self._contacted = True
        body = json_object(self._endpoint.hide_key(response.text)) if response.status_code == 200 else None
        if body and _holds_a_result(body):
            return body
        text = self._endpoint.hide_key(response.text, however_short=True)
        return read_failure(response.status_code, text, response.headers.get("retry-after"))

    def _note_reply(self) -> None:
        with self._lock:
            self._replies += 1
            self._failing = False

    def _wait_for_turn(self) -> None:
        if time.monotonic() < self._closed_until:
            raise TransportError(self._why_closed)
        while (pause := self._paused_until - time.monotonic()) > 0:
            time.sleep(pause)

    def _is_hopeless(self, failure: RequestFailure, failed: int) -> bool:
        if self._failing or _asks_too_long_a_wait(failure):
            return True
        return failed >= (ATTEMPTS[failure.kind] if self._contacted else ATTEMPTS_AT_FIRST_CONTACT)

    def _back_off(self, failure: RequestFailure, failed: int) -> None:
        wait = failure.retry_after
        if wait is None:
            wait = FIRST_WAIT * 2 ** (failed - 1) * random.uniform(0.75, 1.25)
        with self._lock:
            is_news = time.monotonic() >= self._paused_until
            if failure.kind == "busy" or failure.retry_after is not None:
                self._paused_until = max(self._paused_until, time.monotonic() + wait)
        if is_news and wait >= SHORTEST_WAIT_LOGGED:
            log.info("%s %s. Trying again in %.0f s.", self._endpoint.address, _what_happened(failure), wait)
        time.sleep(wait)

    def _give_up(self, failure: RequestFailure) -> TransportError:
        message = self._describe(failure)
        with self._lock:
            self._failing = True
            if self._is_about_every_request(failure):
                self._why_closed, self._closed_until = message, time.monotonic() + SECONDS_CLOSED
        return TransportError(message)

    def _is_about_every_request(self, failure: RequestFailure) -> bool:
        """Tell whether the other requests would fail in the same way, and so need not be tried."""
        if failure.status in _STATUSES_THAT_QUOTE:
            return False
        silent = failure.kind == "timeout" and not self._contacted
        return silent or failure.kind in ("key", "unreachable") or _asks_too_long_a_wait(failure)

    def _describe(self, failure: RequestFailure) -> str:
        message = f"The model endpoint {self._endpoint.address} {_what_happened(failure)}. {_remedy(failure)}"
        return self._endpoint.hide_key(message).strip()


def _client(endpoint: Endpoint) -> httpx2.Client:
    headers = {"Content-Type": "application/json", "User-Agent": "wsb"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    try:
        return httpx2.Client(
            headers=headers,
            timeout=httpx2.Timeout(endpoint.timeout, connect=SECONDS_TO_CONNECT),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        )
    except (ImportError, ValueError, OSError) as error:
        raise InputError(f"The proxy or certificate variables cannot be used: {error}") from None


def _holds_a_result(body: Mapping[str, Any]) -> bool:
    choices = body.get("choices")
    if isinstance(choices, list) and choices:
        # Routers report a provider that failed in mid-reply inside the choice.
        return isinstance(choices[0], dict) and not choices[0].get("error")
    return bool(body.get("data"))


def _asks_too_long_a_wait(failure: RequestFailure) -> bool:
    return (failure.retry_after or 0) > LONGEST_WAIT


def _what_happened(failure: RequestFailure) -> str:
    detail = failure.detail.rstrip(".")
    if not failure.status:
        return f"{'cannot be reached' if failure.kind == 'unreachable' else 'failed'}: {detail}"
    answered = "sent no completion" if failure.status == 200 else f"answered {failure.status}"
    return f"{answered}: {detail}" if detail else answered


def _remedy(failure: RequestFailure) -> str:
    if failure.status in _REMEDY_OF_STATUS:
        return _REMEDY_OF_STATUS[failure.status]
    if _asks_too_long_a_wait(failure):
        return f"It asks for a wait of {failure.retry_after:.0f} s: run the same command again after that."
    if failure.kind == "key":
        return "Add credit or use another key, then run the same command again."
    if failure.kind == "timeout":
        return "If the model is just slow, raise WSB_API_TIMEOUT."
    if failure.kind == "unreachable" or 200 <= failure.status < 400:
        return "Check WSB_API_BASE, and that the server is running."
    return "Run the same command again to ask only what is missing." if failure.kind in ATTEMPTS else ""
