"""Call engines in child processes, which all the surfaces of a process share."""

import itertools
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from wsb.children.pool import ChildPool
from wsb.children.process import Child, ChildSpec, CrashError
from wsb.children.tries import FAILURES, Tries
from wsb.protocol.errors import ArtifactError
from wsb.surface.errors import CallError

OPEN_SECONDS = 120.0
SQL_SECONDS = 10.0
CALL_SECONDS = 60.0
MAX_REPLY_BYTES = 64 * 10**6

# Thread stacks and allocators' reserves count against the memory limit, and would grow with the cores.
_CHILD_ENVIRONMENT = {
    "OMP_NUM_THREADS": "2",
    "OPENBLAS_NUM_THREADS": "2",
    "LANCE_CPU_THREADS": "2",
    "TOKIO_WORKER_THREADS": "2",
    "RAYON_NUM_THREADS": "2",
    "MALLOC_ARENA_MAX": "2",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
_ERRORS = {"call": CallError, "artifact": ArtifactError, "crash": CrashError}
_keys = itertools.count()


class EnginePool(ChildPool):
    """Runs at most `size` children, and tracks which engines, each known by a key, are open in which."""

    def __init__(self, size: int, memory: int) -> None:
        # In its own session, or Ctrl-C would look like an artifact that crashed its parser.
        spec = ChildSpec(
            "wsb.surface.engines.child", memory, _CHILD_ENVIRONMENT, MAX_REPLY_BYTES, own_session=True
        )
        super().__init__(spec, size)
        self.keep_until_exit()

    def _reset(self) -> None:
        super()._reset()
        self._slots = threading.Semaphore(self.size)
        self._opened: WeakKeyDictionary[Child, set[int]] = WeakKeyDictionary()
        self.live_keys: set[int] = set()

    def open_keys(self, child: Child) -> set[int]:
        return self._opened.setdefault(child, set())

    @contextmanager
    def child_for(self, key: int, *, fresh: bool) -> Iterator[Child]:
        """Lend a child, if possible one in which this engine is open already."""
        try:
            with self._slots, self.child(lambda idle: key in self.open_keys(idle), fresh=fresh) as child:
                yield child
        finally:
            self.for_each_idle(self._close_unused)

    def forget(self, key: int) -> None:
        self.live_keys.discard(key)
        self.for_each_idle(self._close_unused)

    def _close_unused(self, child: Child) -> None:
        with suppress(*FAILURES):
            for key in self.open_keys(child) - self.live_keys:
                self.open_keys(child).remove(key)
                _call_in(child, SQL_SECONDS, key, "close", {})


# Two pools, so that killing a query does not cost the import of LanceDB and the load of an embedder.
SEARCH_POOL = EnginePool(size=2, memory=4 * 10**9)
QUERY_POOL = EnginePool(size=4 if (os.cpu_count() or 1) > 2 else 2, memory=2 * 10**9)


class Engine:
    """The host's handle on artifacts of one kind. They are opened in whichever child takes a call."""

    def __init__(self, name: str, root: Path, artifacts: list[dict[str, Any]], **shared: Any) -> None:
        self._name, self._root, self._artifacts, self._shared = name, root, artifacts, shared
        self._pool = SEARCH_POOL if name == "documents" else QUERY_POOL
        self._key = next(_keys)
        self._pool.live_keys.add(self._key)

    def describe(self) -> Any:
        """Open the artifacts and say what they hold. A crash or a timeout that recurs is blamed on them."""
        try:
            return self._ask("describe", OPEN_SECONDS, {})
        except ArtifactError as error:
            raise ArtifactError(self._without_root(error)) from None
        except (CrashError, TimeoutError) as error:
            paths = ", ".join(artifact["path"] for artifact in self._artifacts[:5])
            raise ArtifactError(f"{paths}: cannot be opened: {self._without_root(error)}") from None

    def call(self, method: str, **arguments: Any) -> Any:
        """Raises `CallError`, which a model may be shown, or `HostError`, which it must not be."""
        try:
            return self._ask(method, SQL_SECONDS if method == "query" else CALL_SECONDS, arguments)
        except (CallError, ArtifactError) as error:
            raise CallError(self._without_root(error)) from None
        except (CrashError, TimeoutError) as error:
            raise CallError(f"Stopped: {self._without_root(error)}.") from None

    def close(self) -> None:
        self._pool.forget(self._key)

    def _ask(self, method: str, seconds: float, arguments: dict[str, Any]) -> Any:
        if self._key not in self._pool.live_keys:
            raise CallError("The surface is closed.")
        # A failure to open costs a whole unit its score, so even a slow one gets a second try.
        tries = Tries(repeats_any_timeout=method == "describe")
        while True:
            try:
                # Fresh, since another surface may have used up the memory of a child that is running.
                with self._pool.child_for(self._key, fresh=tries.have_failed) as child:
                    self._open_in(child)
                    return _call_in(child, seconds, self._key, method, arguments)
            except FAILURES as error:
                tries.count(error)

    def _open_in(self, child: Child) -> None:
        if self._key not in (opened := self._pool.open_keys(child)):
            engine = {"engine": self._name, "root": str(self._root), "artifacts": self._artifacts}
            _call_in(child, OPEN_SECONDS, self._key, "open", engine | self._shared)
            opened.add(self._key)

    def _without_root(self, error: Exception) -> str:
        """Strip the host's paths from a message, so that neither a model nor a recorded reply has them."""
        return str(error).replace(f"{self._root}/", "").replace(f"{self._root}/"[1:], "")


def _call_in(child: Child, seconds: float, key: int, method: str, arguments: dict[str, Any]) -> Any:
    reply = child.ask([key, method, arguments], seconds).value
    # Half a surrogate pair is legal in JSON, but could be neither stored nor sent to a model.
    error, result = json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))
    if error == "crash":
        child.close()
    if error:
        raise _ERRORS[error](result)
    return result
