"""Read files in child processes, so that no file can crash or stall the caller."""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsb.models.threads import thread_count
from wsb.readers.records import Document, Problem, Source

if TYPE_CHECKING:
    import pyarrow as pa

SECONDS = 300
MEMORY = 2 * 10**9
MAX_CHILDREN = 4
MAX_SPARE_BYTES = 250 * 10**6

_CHILD_ENVIRONMENT = {
    # The memory limit counts what is reserved, and by default these libraries reserve far more than they use.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "OPENBLAS_NUM_THREADS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


class Spares:
    """Children that wait between calls with the same limits. Starting one takes longer than most files."""

    def __init__(self) -> None:
        self._waiting: deque[subprocess.Popen[bytes]] = deque()
        atexit.register(self._end_all)
        os.register_at_fork(after_in_child=self._waiting.clear)

    def take(self) -> subprocess.Popen[bytes] | None:
        with suppress(IndexError):
            while (child := self._waiting.pop()).poll() is not None:
                _release(child)
            return child
        return None

    def offer(self, child: subprocess.Popen[bytes]) -> None:
        """One that has grown is ended: it would hold that memory, and leave the next file less."""
        import psutil

        is_wanted = len(self._waiting) < MAX_CHILDREN and child.poll() is None
        if is_wanted and psutil.Process(child.pid).memory_info().rss < MAX_SPARE_BYTES:
            self._waiting.append(child)
        else:
            _end(child)

    def _end_all(self) -> None:
        while child := self.take():
            _end(child)


def read_files(
    root: Path,
    relatives: Iterable[str],
    *,
    seconds: float | None = None,
    memory: int = MEMORY,
    spares: Spares | None = None,
) -> Iterator[Document]:
    """A document for each file, in order. One that passes `seconds` or `memory` bytes is unread.

    Unless `seconds` is given, a file has `SECONDS`, and a larger one as much for each gigabyte.
    """
    workers = min(thread_count(), MAX_CHILDREN)
    children = _Children(memory, spares)
    threads = ThreadPoolExecutor(workers)
    pending: deque[Future[Document]] = deque()
    try:
        for relative in relatives:
            pending.append(threads.submit(children.read, root.absolute() / relative, relative, seconds))
            if len(pending) > workers:  # Reading further ahead would only pile documents up in memory.
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        children.hand_back()
    finally:
        children.kill()
        threads.shutdown(cancel_futures=True)
        children.release()


def read_batches(source: Source, *, seconds: float = SECONDS) -> Generator[pa.RecordBatch | Problem]:
    """All rows of a large table, with `seconds` for each batch. If they end early, a problem comes last."""
    children = _Children(MEMORY, None)
    try:
        answer = children.answer(seconds, source)
        while answer is not None:
            yield answer
            answer = None if isinstance(answer, Problem) else children.answer(seconds)
    finally:
        children.kill()
        children.release()


def _seconds_for(path: Path) -> float:
    try:
        return SECONDS * max(1, path.stat().st_size / 1e9)
    except OSError:  # The child will say what is wrong with it.
        return SECONDS


class _Children:
    """One child for each thread, started when first needed and replaced when it dies."""

    def __init__(self, memory: int, spares: Spares | None) -> None:
        self._memory = memory
        self._spares = spares
        self._by_thread: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._killed = False

    def read(self, path: Path, relative: str, seconds: float | None) -> Document:
        answer = self.answer(seconds or _seconds_for(path), (path, relative))
        return answer if isinstance(answer, Document) else Document(relative, problems=(answer,))

    def answer(self, seconds: float, request: tuple[Path, str] | Source | None = None) -> Any:
        """The child's next answer, to a new request or to the last. A `Problem` if it dies."""
        child = self._own_child()
        assert child.stdin and child.stdout
        try:
            if request:
                pickle.dump((request, seconds), child.stdin)
                child.stdin.flush()
            return pickle.load(child.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            with self._lock:
                del self._by_thread[threading.get_ident()]
            _release(child)
            return Problem("unread", self._cause(child.returncode, seconds))

    def hand_back(self) -> None:
        """Only once every file is read."""
        while self._spares and self._by_thread:
            self._spares.offer(self._by_thread.popitem()[1])

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            for child in self._by_thread.values():
                child.kill()

    def release(self) -> None:
        for child in self._by_thread.values():
            _release(child)

    def _own_child(self) -> subprocess.Popen[bytes]:
        thread = threading.get_ident()
        with self._lock:
            if self._killed:
                raise RuntimeError("the caller has stopped reading")
            if thread not in self._by_thread:
                spare = self._spares.take() if self._spares else None
                self._by_thread[thread] = spare or self._start()
            return self._by_thread[thread]

    def _start(self) -> subprocess.Popen[bytes]:
        # The child finds this package as the caller did, and with -P nothing in the current folder.
        search_path = [*filter(None, sys.path), str(Path(__file__).parents[2])]
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "wsb.readers.child", str(self._memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **_CHILD_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(search_path)},
        )

    def _cause(self, status: int, seconds: float) -> str:
        if status == -signal.SIGALRM:
            return f"reading it took more than {seconds:g} seconds; split it"
        ending = signal.strsignal(-status) if status < 0 else f"exit code {status}"
        gigabytes = self._memory / 1e9
        return f"its reader crashed ({ending}): it is damaged, or needs more than {gigabytes:g} GB of memory"


def _end(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    _release(child)


def _release(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        pass  # Leaving the block closes the pipes.
    child.wait()
