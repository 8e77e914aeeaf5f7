"""Repeat the attempts that may succeed later, and word the error when none does."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable

from wsb.models.crowding import crowd_at
from wsb.models.endpoint import Endpoint
from wsb.models.errors import EndpointError, FailureKind, RefusedError, RequestFailure
from wsb.models.recorded import Recording
from wsb.protocol.errors import TransportError
from wsb.util.progress import log

ATTEMPTS: dict[FailureKind, int] = {
    "busy": 8,
    "server": 6,
    "crowded": 6,  # of those that ran alone
    "unreachable": 6,
    "timeout": 2,
    "key": 1,
}
# An endpoint that has never answered is more likely mistyped than restarting.
ATTEMPTS_AT_FIRST_CONTACT = 2
FIRST_WAIT = 0.5
LONGEST_WAIT = 300.0
SHORTEST_WAIT_LOGGED = 4.0
SECONDS_CLOSED = 60.0  # how long requests fail at once after the endpoint has proved unusable

ASK_THE_DOCTOR = "`wsb doctor --model M` may say how to mend that."

# These errors may quote the request, so a Builder could make one look like an exhausted key.
_STATUSES_THAT_QUOTE = (400, 422)


class Retries:
    """Serves many threads. They share their back-off, so an outage is waited out only once."""

    def __init__(self, endpoint: Endpoint, *, once: bool) -> None:
        self._endpoint, self._once = endpoint, once
        self._crowd = crowd_at(endpoint.address)
        self._lock = threading.Lock()
        self._replies = 0
        self._contacted = False
        self._failing = False  # a request ran out of attempts, and none has succeeded since
        self._paused_until = 0.0
        self._closed_until = 0.0
        self._why_closed = ""

    def run(self, attempt: Callable[[], Recording | RequestFailure]) -> Recording:
        failed: Counter[FailureKind] = Counter()
        while True:
            self._wait_for_turn()
            replies_before = self._replies
            outcome = self._with_room(attempt)
            if isinstance(outcome, Recording):
                self._note_reply()
                return outcome
            self._contacted |= bool(outcome.status)
            if outcome.kind not in ATTEMPTS:
                raise RefusedError(self._describe(outcome), outcome)
            failed[outcome.kind] += 1
            if self._is_hopeless(outcome, failed[outcome.kind]):
                raise self._give_up(outcome)
            self._back_off(outcome, failed[outcome.kind])
            if outcome.kind == "busy" and self._replies > replies_before:
                # Others get through, so this is a queue and not an outage.
                del failed["busy"]

    def _with_room(self, attempt: Callable[[], Recording | RequestFailure]) -> Recording | RequestFailure:
        """Make an attempt. One that failed for the sake of our own other requests does not count."""
        while True:
            with self._crowd.joined() as was_alone:
                outcome = attempt()
                if isinstance(outcome, Recording) or outcome.kind != "crowded" or was_alone():
                    return outcome
                if self._crowd.thin():
                    log.warning(
                        "The context of %s is too small for this many requests at once, so fewer are sent.",
                        self._endpoint.address,
                    )

    def _note_reply(self) -> None:
        with self._lock:
            self._replies += 1
            self._contacted, self._failing = True, False

    def _wait_for_turn(self) -> None:
        if time.monotonic() < self._closed_until:
            raise TransportError(self._why_closed)
        while (pause := self._paused_until - time.monotonic()) > 0:
            time.sleep(pause)

    def _is_hopeless(self, failure: RequestFailure, failed: int) -> bool:
        if self._once or self._failing or _asks_too_long_a_wait(failure):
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

    def _give_up(self, failure: RequestFailure) -> EndpointError:
        message = self._describe(failure)
        with self._lock:
            self._failing = True
            if self._is_about_every_request(failure):
                self._why_closed, self._closed_until = message, time.monotonic() + SECONDS_CLOSED
        return EndpointError(message, failure)

    def _is_about_every_request(self, failure: RequestFailure) -> bool:
        """Tell whether the other requests would fail in the same way, and so need not be tried."""
        if failure.status in _STATUSES_THAT_QUOTE:
            return False
        silent = failure.kind == "timeout" and not self._contacted
        return silent or failure.kind in ("key", "unreachable") or _asks_too_long_a_wait(failure)

    def _describe(self, failure: RequestFailure) -> str:
        endpoint = self._endpoint
        message = (
            f"The model endpoint {endpoint.address} {_what_happened(failure)}. {_remedy(failure, endpoint)}"
        )
        return endpoint.hide_key(message).strip()


def _asks_too_long_a_wait(failure: RequestFailure) -> bool:
    return (failure.retry_after or 0) > LONGEST_WAIT


def _what_happened(failure: RequestFailure) -> str:
    detail = failure.detail.rstrip(".")
    if not failure.status:
        return f"{'cannot be reached' if failure.kind == 'unreachable' else 'failed'}: {detail}"
    answered = "sent no completion" if failure.status == 200 else f"answered {failure.status}"
    return f"{answered}: {detail}" if detail else answered


def _remedy(failure: RequestFailure, endpoint: Endpoint) -> str:
    of_status = {
        401: f"Check {endpoint.key_variable}.",
        403: "Check that the key may use this model.",
        404: f"Check the model's name, and that {endpoint.base_variable} has its path, usually /v1.",
    }
    if failure.status in of_status:
        return of_status[failure.status]
    if _asks_too_long_a_wait(failure):
        return f"It asks for a wait of {failure.retry_after:.0f} s: run the same command again after that."
    of_kind = {
        "key": "Add credit or use another key, then run the same command again.",
        "timeout": "If the model is just slow, raise WSB_API_TIMEOUT.",
        "crowded": "Give it a larger context, or stop its other users, then run the same command again.",
        "refused": ASK_THE_DOCTOR,
    }
    if failure.kind == "unreachable" or 300 <= failure.status < 400 or failure.detail.startswith("<"):
        return f"Check {endpoint.base_variable}, and that the server is running."
    again = "Run the same command again to ask only what is missing." if failure.kind in ATTEMPTS else ""
    return of_kind.get(failure.kind, again)
