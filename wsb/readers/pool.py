"""Read files in child processes, so that no file can crash or stall the caller."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from wsb.models.threads import thread_count
from wsb.readers.records import Document, Problem

SECONDS = 300
MEMORY = 2 * 10**9
MAX_CHILDREN = 4

_CHILD_ENVIRONMENT = {
    # The memory limit counts what is reserved, and by default these libraries reserve far more than they use.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "OPENBLAS_NUM_THREADS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


def read_files(
    root: Path, relatives: Iterable[str], *, seconds: float = SECONDS, memory: int = MEMORY
) -> Iterator[Document]:
    """A document for each file, in order. One that passes `seconds` or `memory` bytes is unread."""
    workers = min(thread_count(), MAX_CHILDREN)
    children = _Children(seconds, memory)
    threads = ThreadPoolExecutor(workers)
    pending: deque[Future[Document]] = deque()
    try:
        for relative in relatives:
            pending.append(threads.submit(children.read, root.absolute() / relative, relative))
            if len(pending) > workers:  # Reading further ahead would only pile documents up in memory.
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        children.kill()
        threads.shutdown(cancel_futures=True)
        children.release()


class _Children:
    """One child for each thread, started when first needed and replaced when it dies."""

    def __init__(self, seconds: float, memory: int) -> None:
        self._seconds = seconds
        self._memory = memory
        self._by_thread: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._killed = False

    def read(self, path: Path, relative: str) -> Document:
        child = self._own_child()
        assert child.stdin and child.stdout
        try:
            pickle.dump((path, relative), child.stdin)
            child.stdin.flush()
            document: Document = pickle.load(child.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            with self._lock:
                del self._by_thread[threading.get_ident()]
            _release(child)
            return Document(relative, problems=(Problem("unread", self._cause(child.returncode)),))
        return document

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
                self._by_thread[thread] = self._start()
            return self._by_thread[thread]

    def _start(self) -> subprocess.Popen[bytes]:
        # The child finds this package as the caller did, and with -P nothing in the current folder.
        search_path = [*filter(None, sys.path), str(Path(__file__).parents[2])]
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "wsb.readers.child", str(self._seconds), str(self._memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **_CHILD_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(search_path)},
        )

    def _cause(self, status: int) -> str:
        if status == -signal.SIGALRM:
            return f"reading it took more than {self._seconds:g} seconds; split it"
        ending = signal.strsignal(-status) if status < 0 else f"exit code {status}"
        gigabytes = self._memory / 1e9
        return f"its reader crashed ({ending}): it is damaged, or needs more than {gigabytes:g} GB of memory"


def _release(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        pass  # Leaving the block closes the pipes.
    child.wait()
