"""Decide whether a request that failed goes to a fresh child, and whose failure it is in the end."""

from wsb.children.process import CrashError, TooSlowError
from wsb.protocol.errors import HostError
from wsb.protocol.host_faults import HOST_TRIES

FAILURES = (HostError, CrashError, TooSlowError)


class Tries:
    """Counts the failures of one request.

    A crash is the request's own once it recurs. So is a timeout, at once if the child was computing all
    the while: running an endless query twice would only double the wait.
    """

    def __init__(self, *, repeats_any_timeout: bool = False) -> None:
        self._repeats_any_timeout = repeats_any_timeout
        self._faults = self._own_failures = 0

    @property
    def have_failed(self) -> bool:
        return bool(self._faults or self._own_failures)

    def count(self, error: Exception) -> None:
        """Return if there is to be another try, and otherwise raise the error."""
        if isinstance(error, HostError):
            self._faults += 1
            if self._faults < HOST_TRIES:
                return
            raise error
        self._own_failures += 1
        was_busy = isinstance(error, TooSlowError) and not error.was_starved
        if self._own_failures > 1 or (was_busy and not self._repeats_any_timeout):
            raise error
