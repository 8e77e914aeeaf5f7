"""One conversation's tokens and time. To pass the build's own limits would cost the whole surface."""

import threading
import time
from collections.abc import Mapping
from multiprocessing import TimeoutError as WaitedTooLong
from multiprocessing.pool import ThreadPool
from typing import Any

from wsb.models.chat import Chat
from wsb.models.reply import Reply


class OutOfTimeError(Exception):
    pass


class Allowance(Chat):
    """A model that counts its tokens, and is not waited for past a deadline."""

    def __init__(self, model: str, *, tokens: int, seconds: float) -> None:
        super().__init__(model)
        self.tokens, self.spent = tokens, 0
        self._deadline = time.monotonic() + seconds
        self._counting = threading.Lock()

    def seconds_left(self) -> float:
        """Raises `OutOfTimeError` if there are none."""
        if (left := self._deadline - time.monotonic()) <= 0:
            raise OutOfTimeError
        return left

    def post(self, path: str, body: Mapping[str, Any], scope: str = "") -> Reply:
        seconds = self.seconds_left()
        with ThreadPool(1) as pool:  # its thread is a daemon, so a call that is given up holds nothing up
            try:
                reply = pool.apply_async(super().post, (path, body, scope)).get(seconds)
            except WaitedTooLong:
                raise OutOfTimeError from None
        with self._counting:
            self.spent += reply.usage.tokens
        return reply
