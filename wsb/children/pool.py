"""Keep children between requests, because starting one takes longer than most requests."""

import atexit
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wsb.children.process import Child, ChildSpec


class ChildPool:
    """Starts a child whenever none is idle, and keeps up to `size` idle ones."""

    def __init__(self, spec: ChildSpec, size: int) -> None:
        self.spec, self.size = spec, size
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Child] = []

    def keep_until_exit(self) -> None:
        """Set up a pool that lasts as long as the process. A forked process starts with an empty one."""
        atexit.register(self.shut_down)
        os.register_at_fork(after_in_child=self._reset)

    @contextmanager
    def child(
        self, prefer: Callable[[Child], bool] = lambda _: False, *, fresh: bool = False
    ) -> Iterator[Child]:
        """Lend a child: a preferred one if any is idle, or with `fresh` a newly started one."""
        with self._lock:
            self._idle.sort(key=prefer)
            child = self._idle.pop() if self._idle else None
        if child and (fresh or not child.alive):
            child.close()
            child = None
        child = child or Child(self.spec)
        try:
            yield child
        finally:
            with self._lock:
                if child.alive and len(self._idle) < self.size:
                    self._idle.append(child)
                else:
                    child.close()

    def for_each_idle(self, action: Callable[[Child], None]) -> None:
        """Apply `action` to each idle child, and drop those that are dead afterwards."""
        with self._lock:
            children, self._idle = self._idle, []
            for child in children:
                if child.alive:
                    action(child)
                if child.alive:
                    self._idle.append(child)
                else:
                    child.close()

    def shut_down(self) -> None:
        self.for_each_idle(Child.close)
