"""Read files in child processes, so that no file can crash or stall the caller."""

from __future__ import annotations

import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import accumulate, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsb.children.pool import ChildPool
from wsb.children.process import Child, ChildSpec, CrashError
from wsb.children.tries import FAILURES, Tries
from wsb.models.threads import thread_count
from wsb.readers.records import Document, Problem, TableSource
from wsb.readers.transfer import document_from_message
from wsb.readers.unpacking import MAX_FAILURES

if TYPE_CHECKING:
    import pyarrow as pa

SECONDS = 300
SECONDS_FOR_INNER_FILES = 1800  # all those of one file
MEMORY = 2 * 10**9
MAX_CHILDREN = 4
FEW_FILES, FEW_BYTES = 20, 200_000  # one child reads that much before a second would have started
BYTES_AHEAD = 5 * 10**6
MAX_IDLE_BYTES = 250 * 10**6

_CHILD_ENVIRONMENT = {
    # The memory limit counts what is reserved, and by default these libraries reserve far more than they use.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "OPENBLAS_NUM_THREADS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


def reader_pool(memory: int = MEMORY) -> ChildPool:
    return ChildPool(ChildSpec("wsb.readers.child", memory, _CHILD_ENVIRONMENT), MAX_CHILDREN)


def read_files(
    root: Path,
    relatives: Iterable[str],
    *,
    seconds: float | None = None,
    memory: int = MEMORY,
    pool: ChildPool | None = None,
    meanwhile: Callable[[], object] = lambda: None,
    as_suffix: str = "",
) -> Generator[Document]:
    """Yield a document for each file, in order. A file that exceeds `seconds` or `memory` bytes is unread.

    By default a file has `SECONDS`, or that much for each gigabyte if it is larger. Pass a `reader_pool`
    to keep the children for the next call; that pool's memory limit then applies.
    Each file inside another has as long again, but with `seconds` given, none is opened after those.
    A fault of the machine never makes a file unread: if it recurs, `HostError` is raised.
    `meanwhile` is called once the first files are being read. `as_suffix` is added to each file's name,
    so that it chooses the reader.
    """
    children = pool or reader_pool(memory)
    relatives = list(relatives)
    workers = 1 if _is_little(root, relatives) else min(thread_count(), MAX_CHILDREN)
    threads = ThreadPoolExecutor(workers)
    cancelled = threading.Event()
    readings = (
        threads.submit(_read, children, root.absolute() / each, each + as_suffix, seconds, cancelled)
        for each in relatives
    )
    try:
        # Reading far ahead would only pile documents up in memory.
        pending = deque(islice(readings, _files_ahead(root, relatives, workers)))
        meanwhile()
        while pending:
            yield pending.popleft().result()
            pending += islice(readings, max(0, workers + 1 - len(pending)))
    finally:
        cancelled.set()
        threads.shutdown(cancel_futures=True)
        children.for_each_idle(_kill_if_grown if pool else Child.close)


def _files_ahead(root: Path, relatives: list[str], workers: int) -> int:
    """How many files to start on: one for each child and the next, or more if they are small."""
    totals = accumulate(_size(root / each) for each in relatives[:FEW_FILES])
    return max(workers + 1, sum(total <= BYTES_AHEAD for total in totals))


def _is_little(root: Path, relatives: list[str]) -> bool:
    return len(relatives) <= FEW_FILES and sum(_size(root / each) for each in relatives) <= FEW_BYTES


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # The child will say what is wrong with it.
        return 0


def read_batches(source: TableSource, *, seconds: float = SECONDS) -> Generator[pa.RecordBatch | Problem]:
    """Yield all rows of a large table, with `seconds` for each batch. A problem ends them early."""
    tries, given = Tries(), 0
    try:
        while True:
            try:
                with closing(_batches_after(given, source, seconds)) as batches:
                    for batch in batches:
                        given += 0 if isinstance(batch, Problem) else batch.num_rows
                        yield batch
                return
            except FAILURES as error:
                tries.count(error)
    except (CrashError, TimeoutError) as error:
        yield _problem(error, seconds, MEMORY)


def _batches_after(rows: int, source: TableSource, seconds: float) -> Generator[pa.RecordBatch | Problem]:
    """Read a table in a child of its own, and leave out the first rows, which an earlier child gave."""
    with closing(Child(reader_pool().spec)) as child:
        reply = child.ask({"source": source}, seconds)
        while reply.tables:
            if rows < (count := reply.tables[0].num_rows):
                yield from reply.tables[0].slice(rows).to_batches()
            rows = max(0, rows - count)
            reply = child.receive(seconds)
    if reply.value:
        yield Problem("cut", reply.value)


def _read(
    pool: ChildPool, path: Path, relative: str, seconds: float | None, cancelled: threading.Event
) -> Document:
    """If an inner file crashes or stalls the child, read the file again without that one."""
    failed: dict[str, str] = {}
    request: dict[str, Any] = {"path": str(path), "relative": relative, "failed": failed}
    request["seconds_in_all"] = seconds or SECONDS_FOR_INNER_FILES
    seconds = seconds or _seconds_for(path)
    while True:
        reached = [""]
        try:
            return _ask(pool, request, seconds, cancelled, reached)
        except (CrashError, TimeoutError) as error:
            problem = _problem(error, seconds, pool.spec.memory)
        if not reached[0] or reached[0] in failed or len(failed) >= MAX_FAILURES:
            return Document(relative, problems=(problem,))
        failed[reached[0]] = problem.reason


def _ask(
    pool: ChildPool, request: dict[str, Any], seconds: float, cancelled: threading.Event, reached: list[str]
) -> Document:
    """Have a child read a file. `reached` holds the inner file that it is at, which has `seconds` anew."""
    tries = Tries()
    while True:
        try:
            with pool.child(fresh=tries.have_failed) as child:
                reached[0] = ""
                reply = child.ask(request, seconds, cancelled)
                while isinstance(reply.value, str):
                    if cancelled.is_set():
                        child.close()
                        raise CancelledError
                    reached[0] = reply.value
                    reply = child.receive(seconds, cancelled)
                return document_from_message(reply)
        except FAILURES as error:
            tries.count(error)


def _seconds_for(path: Path) -> float:
    return SECONDS * max(1, _size(path) / 1e9)


def _problem(error: CrashError | TimeoutError, seconds: float, memory: int) -> Problem:
    if isinstance(error, TimeoutError):
        return Problem("unread", f"reading it took more than {seconds:g} seconds; split it")
    status = error.exit_status
    ending = signal.strsignal(-status) if status < 0 else f"exit code {status}"
    cause = f"it is damaged, or needs more than {memory / 1e9:g} GB of memory; save it again, or split it"
    return Problem("unread", f"its reader crashed ({ending}): {cause}")


def _kill_if_grown(child: Child) -> None:
    """Kill a child that has grown. It would hold that memory while idle, and leave less for its next file."""
    import psutil

    with suppress(psutil.Error):  # it has just been killed
        if psutil.Process(child.process.pid).memory_info().rss >= MAX_IDLE_BYTES:
            child.close()
