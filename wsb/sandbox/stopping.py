"""Stop the jobs of all threads at once, when the main thread is interrupted."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from wsb.protocol.errors import WsbError

_changed = threading.Condition()
_busy: set[threading.Thread] = set()
_stopped: weakref.WeakSet[threading.Thread] = weakref.WeakSet()


class StoppedError(WsbError):
    """The job was stopped from outside, so it says nothing about the Builder."""


def stop_all() -> None:
    """Kill the jobs of all other threads, and return once they are dead.

    Those threads get StoppedError, now and for any job that they start later. New threads do not.
    """
    others = set(threading.enumerate()) - {threading.current_thread(), threading.main_thread()}
    with _changed:
        _stopped.update(others)
        _changed.wait_for(lambda: not _busy & others)


def raise_if_stopped() -> None:
    if threading.current_thread() in _stopped:
        raise StoppedError("The job was stopped before it finished.")


@contextmanager
def stoppable() -> Iterator[None]:
    """Make `stop_all` wait for this block."""
    with _changed:
        raise_if_stopped()
        _busy.add(threading.current_thread())
    try:
        yield
    finally:
        with _changed:
            _busy.discard(threading.current_thread())
            _changed.notify_all()
