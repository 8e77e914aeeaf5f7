"""What the files inside one raw file share: limits, names that tell them apart, and a list of problems."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import inf
from pathlib import PurePosixPath

from wsb.protocol.errors import InputError
from wsb.readers.records import Problem

MAX_DEPTH = 8
LEAST_FILES, MOST_FILES = 5_000, 50_000
BYTES_FOR_A_FILE = 5  # Between those bounds, a raw file may hold one file for so many of its bytes.
MAX_FILE_BYTES = 500 * 10**6  # It is copied to the temporary folder, which is memory in a sandbox.
LEAST_ROOM, MOST_ROOM = 200 * 10**6, 2 * 10**9  # for all the unpacked bytes
MAX_GROWTH = 200  # Between those bounds, the room is this many times the raw file's size.
MAX_KEPT_BYTES = 600 * 10**6  # of text and tables
MAX_FAILURES = 10
MAX_NAME_CHARACTERS = 100  # with `MAX_DEPTH`, a path fits in a passage's `sheet`
FILES_NAMED = 20  # for each reason

UNPACK_IT = "unpack the files that are needed"
TOO_MANY = "files or messages; split it"
PROBLEM_INSIDE = re.compile(r'"(?P<inner>[^"]+)" in it (?P<outcome>[a-z ]+): (?P<reason>.+)')
_OUTCOMES = {"unread": "not read", "cut": "read in part", "guessed": "perhaps misread"}


@dataclass(frozen=True)
class Watch:
    """Lets another process tell which inner file has ended this one, and have the others read without it."""

    announce: Callable[[str], None] = lambda _: None
    """Is given the inner file that is being read from now on."""
    failed: Mapping[str, str] = field(default_factory=dict)
    """The inner files that ended earlier tries, with the reasons."""
    deadline: float = inf
    """No inner file is opened after this `time.monotonic()`."""


class Unpacking:
    def __init__(self, name: str, size: int, watch: Watch) -> None:
        self._name, self._watch = name, watch
        self._open: list[str] = []
        self._names: Counter[str] = Counter()
        self._files = self._unpacked_bytes = self._failures = 0
        self._room = min(max(MAX_GROWTH * size, LEAST_ROOM), MOST_ROOM)
        self._max_files = min(max(size // BYTES_FOR_A_FILE, LEAST_FILES), MOST_FILES)
        self._problems: dict[Problem, list[str]] = {}
        self.kept_bytes = 0

    @property
    def name(self) -> str:
        """The name of the file that is being read, without its folders."""
        return PurePosixPath(self._open[-1] if self._open else self._name).name

    @contextmanager
    def inside(self, name: str) -> Iterator[str]:
        """Go into an inner file, and give its path from the raw file, which no other has."""
        around = self._open[-1] if self._open else ""
        path = plain = PurePosixPath(around, _shown(name))
        while self._names[str(path).casefold()]:
            self._names[str(plain).casefold()] += 1
            path = plain.with_name(f"{plain.stem} ({self._names[str(plain).casefold()]}){plain.suffix}")
        self._names[str(path).casefold()] = 1
        self._open.append(str(path))
        self._watch.announce(str(path))
        try:
            yield str(path)
        finally:
            self._open.pop()
            if around:
                self._watch.announce(around)

    def admit(self, inner: str) -> None:
        """Count an inner file, or say why it is not to be opened."""
        if inner in self._watch.failed:
            self._failures += 1
            raise InputError(self._watch.failed[inner])
        if self._failures >= MAX_FAILURES:
            raise InputError(f"{MAX_FAILURES} files before it crashed or stalled their readers; {UNPACK_IT}")
        if len(self._open) > MAX_DEPTH:
            raise InputError(f"it is packed more than {MAX_DEPTH} levels deep; {UNPACK_IT}")
        if self.kept_bytes > MAX_KEPT_BYTES or time.monotonic() > self._watch.deadline:
            raise InputError(f"the files before it took all the time or memory that is allowed; {UNPACK_IT}")
        self.require_room(files=1)
        self._files += 1

    def require_room(self, *, files: int = 0, size: int = 0) -> None:
        if self._files + files > self._max_files:
            raise InputError(f"the whole holds more than {self._max_files:,} {TOO_MANY}")
        if self._unpacked_bytes + size > self._room:
            raise InputError(f"the whole unpacks to more than {self._room // 10**6:,} MB; {UNPACK_IT}")

    def count_bytes(self, size: int) -> None:
        self.require_room(size=size)
        self._unpacked_bytes += size

    def report(self, inner: str, problem: Problem) -> None:
        self._problems.setdefault(problem, []).append(inner)

    def problems(self) -> Iterator[Problem]:
        """Give the inner files' problems as the raw file's own."""
        for problem, files in self._problems.items():
            outcome = _OUTCOMES[problem.kind]
            kind = problem.kind if problem.kind == "guessed" else "cut"
            for inner in files[:FILES_NAMED]:
                yield Problem(kind, f'"{inner}" in it was {outcome}: {problem.reason}')
            if rest := files[FILES_NAMED:]:
                yield Problem(kind, f'"{len(rest):,} more files" in it were {outcome}: {problem.reason}')


UNPACKING: ContextVar[Unpacking] = ContextVar("unpacking")
"""That of the raw file which is being read."""


def unread_inside(reason: str) -> tuple[str, str] | None:
    """Give the inner file and the cause, if that is what a raw file's problem is about."""
    found = PROBLEM_INSIDE.fullmatch(reason)
    return (found["inner"], found["reason"]) if found and found["outcome"] == "was not read" else None


def _shown(name: str) -> str:
    """Make a relative path on one line of whatever name an archive or a sender gave."""
    name = "".join(each if each.isprintable() else " " for each in name.replace('"', "'"))
    parts = (" ".join(part.split()) for part in re.split(r"[/\\]", name))
    path = "/".join(part for part in parts if part.strip(".")) or "unnamed"
    return path if len(path) <= MAX_NAME_CHARACTERS else f"…{path[-MAX_NAME_CHARACTERS:]}"
