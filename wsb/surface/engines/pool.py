"""A few children, started when first needed and shared by all the surfaces of a process."""

import atexit
import itertools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from wsb.protocol.errors import ArtifactError, WsbError
from wsb.surface.engines.process import Child, CrashError
from wsb.surface.faults import CallError

OPEN_SECONDS = 120.0
SQL_SECONDS = 10.0
CALL_SECONDS = 60.0

_keys = itertools.count()


class Pool:
    def __init__(self, size: int, memory: int) -> None:
        self._size, self._memory = size, memory
        self._start_empty()
        atexit.register(self.shut_down)
        os.register_at_fork(after_in_child=self._start_empty)

    def _start_empty(self) -> None:
        self._slots = threading.Semaphore(self._size)
        self._lock = threading.Lock()
        self._idle: list[Child] = []
        self.live_keys: set[int] = set()

    @contextmanager
    def child(self, key: int, *, fresh: bool) -> Iterator[Child]:
        with self._slots:
            child = self._take(key)
            if child and (fresh or not child.alive):
                child.kill()
                child = None
            child = child or Child(self._memory)
            try:
                yield child
            finally:
                with self._lock:
                    self._close_unused(child)
                    if child.alive:
                        self._idle.append(child)

    def _take(self, key: int) -> Child | None:
        """An idle child, and one that has these artifacts open if there is such a one."""
        with self._lock:
            self._idle.sort(key=lambda child: key in child.opened)
            return self._idle.pop() if self._idle else None

    def forget(self, key: int) -> None:
        with self._lock:
            self.live_keys.discard(key)
            for child in self._idle:
                self._close_unused(child)

    def _close_unused(self, child: Child) -> None:
        for key in child.opened - self.live_keys:
            child.opened.remove(key)
            if child.alive:
                with suppress(CrashError, TimeoutError):
                    child.ask(SQL_SECONDS, key=key, method="close", arguments={})

    def shut_down(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()


# Apart, so that killing a query does not cost the import of LanceDB and the load of an embedder.
SEARCH_POOL = Pool(size=2, memory=4 * 10**9)
QUERY_POOL = Pool(size=4 if (os.cpu_count() or 1) > 2 else 2, memory=2 * 10**9)


class Engine:
    """Artifacts of one kind, open in whichever child takes the call."""

    def __init__(self, name: str, root: Path, artifacts: list[dict[str, Any]]) -> None:
        self._name, self._root, self._artifacts = name, root, artifacts
        self._pool = SEARCH_POOL if name == "documents" else QUERY_POOL
        self._key = next(_keys)
        self._pool.live_keys.add(self._key)

    def describe(self) -> Any:
        """Open the artifacts for the first time. Here a fault is a breach of the contract."""
        try:
            return self._ask("describe", OPEN_SECONDS, {})
        except ArtifactError as error:
            raise ArtifactError(self._without_root(error)) from None
        except (CrashError, TimeoutError) as error:
            paths = ", ".join(artifact["path"] for artifact in self._artifacts[:5])
            raise ArtifactError(f"{paths}: cannot be opened: {self._without_root(error)}") from None

    def call(self, method: str, **arguments: Any) -> Any:
        try:
            return self._ask(method, SQL_SECONDS if method == "query" else CALL_SECONDS, arguments)
        except (CallError, WsbError) as error:
            raise CallError(self._without_root(error)) from None
        except (CrashError, TimeoutError) as error:
            raise CallError(f"Stopped: {self._without_root(error)}.") from None

    def close(self) -> None:
        self._pool.forget(self._key)

    def _ask(self, method: str, seconds: float, arguments: dict[str, Any], *, fresh: bool = False) -> Any:
        if self._key not in self._pool.live_keys:
            raise CallError("The surface is closed.")
        with self._pool.child(self._key, fresh=fresh) as child:
            shared = bool(child.opened - {self._key})
            try:
                self._open_in(child)
                return child.ask(seconds, key=self._key, method=method, arguments=arguments)
            except CrashError:
                if not shared:
                    raise
        # Another surface may have used up that child's memory, which must not cost this one its score.
        return self._ask(method, seconds, arguments, fresh=True)

    def _open_in(self, child: Child) -> None:
        if self._key not in child.opened:
            arguments = {"root": str(self._root), "artifacts": self._artifacts}
            child.ask(OPEN_SECONDS, key=self._key, method="open", engine=self._name, arguments=arguments)
            child.opened.add(self._key)

    def _without_root(self, error: Exception) -> str:
        """A model is not told the host's paths, and a recorded reply does not depend on them."""
        return str(error).replace(f"{self._root}/", "").replace(f"{self._root}/"[1:], "")
