"""Say when a folder is no longer what a freeze was built from, and which command mends that."""

import shlex
import threading
import time
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from wsb.protocol.changes import Changes, hashes_of
from wsb.protocol.errors import WsbError
from wsb.run.folders import changes_in_folder
from wsb.run.snapshots import Snapshot, has_files, snapshot_of
from wsb.store.builds import StoredBuild
from wsb.store.sources import CLOCK_STEP_NS, FolderSource, folder_source, stamp_of
from wsb.store.units import load_unit
from wsb.util.progress import log
from wsb.util.text import some_of

FILES_NAMED = 3  # of each kind, since a model is told with every result
QUICK_SECONDS = 0.015  # a folder that is stamped within this is looked at on every call
POLL_SECONDS = 1.0
POLLING_SHARE = 0.03  # of the time, so a large folder is looked at less often


@dataclass(frozen=True)
class Stale:
    """How the folder differs from the files that were frozen."""

    added: Sequence[str]
    changed: Sequence[str]
    removed: Sequence[str]
    command: str  # the one that mends it
    _is_pinned: bool

    def notice(self, cited: Collection[str] = ()) -> str:
        """The files in `cited` are named first, since the reader is about to rely on them."""
        kinds = {"changed": self.changed, "added": self.added, "removed": self.removed}
        files = "; ".join(
            f"{kind}: {some_of(sorted(paths, key=lambda path: path not in cited), FILES_NAMED)}"
            for kind, paths in kinds.items()
            if paths
        )
        unpin = ", and name the run with no @REVISION" if self._is_pinned else ""
        return (
            f"The folder has changed since this surface was frozen ({files}), "
            f"so results may be out of date. Run `{self.command}`{unpin}."
        )


def staleness(build: StoredBuild, *, pinned: bool, name_store: bool = False) -> Stale | None:
    """Compare a build's files with the folder or, if that is out of reach, with its last import."""
    changes = changes_in_folder(build.store, build.unit)
    has_folder = changes is not None
    if changes is None:
        imported = load_unit(build.store, build.unit.id)
        changes = Changes.between(hashes_of(build.unit.files), hashes_of(imported.files))
    if not changes:
        return None
    words = ["update", build.unit.id] if has_folder else ["build", build.unit.id, "--run", build.run]
    return Stale(
        changes.added, changes.changed, changes.removed, _command(build, words, name_store=name_store), pinned
    )


def out_of_reach(build: StoredBuild, *, name_store: bool = False) -> str | None:
    """Say so if the build's folder cannot be checked for edits."""
    source = folder_source(build.store, build.unit.id)
    if source is None or has_files(source):
        return None
    command = _command(build, ["update", build.unit.id, "--folder", "DIR"], name_store=name_store)
    remedy = f"If it moved, run `{command}`."
    return f"{source.folder} is gone or empty, so it could not be checked for edits. {remedy}"


def _command(build: StoredBuild, words: Sequence[str], *, name_store: bool) -> str:
    return shlex.join(["wsb", *words, *(["--home", str(build.store.home)] if name_store else [])])


class FolderMonitor:
    """Keeps one build's `staleness` current for a server, at little cost to each call."""

    def __init__(self, build: StoredBuild, *, pinned: bool) -> None:
        self._build, self._pinned = build, pinned
        self._lock = threading.Lock()
        self._stale: Stale | None = None
        self._out_of_reach: str | None = None
        self._has_seen_folder = self._has_told = False
        self._source: FolderSource | None = None
        self._records: object = None
        self._compared: Snapshot | None = None
        self._seconds: deque[float] = deque(maxlen=3)  # of the last snapshots, as one may be slow by chance
        self._next_look = 0.0
        self._look()

    def notices(self, cited: Collection[str]) -> list[str]:
        """A small folder is looked at now. For a large one this is what `poll` last saw.

        A folder that was never there is mentioned once, as the store may be a copy on another machine.
        """
        if min(self._seconds, default=0) < QUICK_SECONDS:
            self._look()
        stale, gone = self._stale, self._out_of_reach if self._has_seen_folder or not self._has_told else None
        self._has_told = True
        return [notice for notice in (gone, stale and stale.notice(cited)) if notice]

    def poll(self) -> None:
        if time.monotonic() >= self._next_look:
            self._look()

    def _look(self) -> None:
        # If the store cannot be read just now, what was last seen stands.
        with self._lock, suppress(WsbError, OSError):
            self._read_source()
            began, settled = time.monotonic(), time.time_ns() - CLOCK_STEP_NS
            snapshot = snapshot_of(self._source)
            self._seconds.append(time.monotonic() - began)
            if snapshot != self._compared:
                self._compare()
                # A file that was written just now can change again and keep its stamp.
                is_settled = all(stamp[2] < settled for stamp in snapshot.values() if stamp)
                self._compared = snapshot if is_settled else None
            took = time.monotonic() - began  # comparing is slower, and a folder may never stop changing
            pause = max(POLL_SECONDS, min(self._seconds) / POLLING_SHARE, 2 * took)
            self._next_look = time.monotonic() + pause

    def _read_source(self) -> None:
        """Find out where the folder is, at first and after each import."""
        store, unit_id = self._build.store, self._build.unit.id
        records = stamp_of(store.unit_source(unit_id)), stamp_of(store.current_unit(unit_id))
        if records != self._records:
            self._source, self._records, self._compared = folder_source(store, unit_id), records, None

    def _compare(self) -> None:
        # The command names the store, as whoever runs it may be in any working folder.
        stale = staleness(self._build, pinned=self._pinned, name_store=True)
        if stale and not self._stale:
            log.warning("%s", stale.notice())
        gone = out_of_reach(self._build, name_store=True)
        if gone and not self._out_of_reach:
            log.warning("%s", gone)
        self._stale, self._out_of_reach = stale, gone
        self._has_seen_folder |= not gone
