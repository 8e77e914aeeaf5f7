"""One conversation's tokens and time. To pass the build's own limits would cost the whole surface."""

import threading
import time
from collections.abc import Mapping
from multiprocessing import TimeoutError as WaitedTooLong
from multiprocessing.pool import ThreadPool
from typing import Any

from wsb.models.chat import Chat
from wsb.models.errors import RefusedError
from wsb.models.loose_json import compact
from wsb.models.reply import Reply
from wsb.protocol.usage import estimate_tokens


class OutOfTimeError(Exception):
    pass


class OutOfTokensError(Exception):
    pass


class Allowance(Chat):
    """A model that is sent no prompt past its tokens, and is not waited for past a deadline."""

    def __init__(self, model: str, *, tokens: int, seconds: float) -> None:
        super().__init__(model)
        self.tokens = tokens
        self.spent = 0  # a call that has no reply counts as its prompt, as it does for the host
        self._deadline = time.monotonic() + seconds
        self._counted, self._estimated = 1, 1  # tokens of the prompts so far, by the provider and by us
        self._counting = threading.Lock()

    def seconds_left(self) -> float:
        """Raises `OutOfTimeError` if there are none."""
        if (left := self._deadline - time.monotonic()) <= 0:
            raise OutOfTimeError
        return left

    def post(self, path: str, body: Mapping[str, Any], scope: str = "") -> Reply:
        seconds, estimate = self.seconds_left(), estimate_tokens(compact(body))
        reserved = self._reserve(estimate)
        with ThreadPool(1) as pool:  # its thread is a daemon, so a call that is given up holds nothing up
            try:
                reply = pool.apply_async(super().post, (path, body, scope)).get(seconds)
            except WaitedTooLong:
                raise OutOfTimeError from None
            except RefusedError:
                with self._counting:
                    self.spent -= reserved
                raise
        with self._counting:
            self.spent += reply.usage.tokens - reserved
            self._counted += reply.usage.prompt_tokens
            self._estimated += estimate
        return reply

    def _reserve(self, estimate: int) -> int:
        """Set aside what this provider is likely to count for a prompt."""
        with self._counting:
            likely = max(estimate, estimate * self._counted // self._estimated)
            if self.spent + likely > self.tokens:
                raise OutOfTokensError
            self.spent += likely
        return likely
