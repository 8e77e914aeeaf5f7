"""What a sandbox is asked to run, and how it ended."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from socket import socket
from threading import Event
from typing import Protocol

from wsb.protocol.builds import BuildBudget, Limit
from wsb.protocol.usage import Usage
from wsb.sandbox.progress import OnProgress

OUT = "/out"
TMP = "/tmp"


class JobGateway(Protocol):
    """A job's way to a model."""

    @property
    def usage(self) -> Usage: ...

    @property
    def exhausted(self) -> bool:
        """Whether the job has passed its tokens, and must end."""

    def raise_host_failure(self) -> None: ...

    def listening(self, socket: Path) -> AbstractContextManager[None]: ...


@dataclass(frozen=True)
class Stdio:
    """The job's end of a conversation with the host."""

    socket: socket  # its stdin and stdout; only stderr goes to the log
    over: Event = field(default_factory=Event)  # the host sets it to end the job


@dataclass(frozen=True)
class Job:
    """A command to run. It can write to /out and /tmp, and sees only what is named here.

    Without an image, it has the host's Python (as `python`) and packages. The `process` sandbox mounts
    nothing, and instead replaces such paths in arguments and variables with real ones.
    """

    command: Sequence[str]  # empty for an image's own command
    out: Path
    log: Path
    budget: BuildBudget = field(default_factory=BuildBudget)
    image: str | None = None
    packages: Path | None = None  # a folder of Python packages, in place of the host's
    mounts: Mapping[str, Path] = field(default_factory=dict)  # path inside -> what it shows, read-only
    files: Mapping[str, bytes] = field(default_factory=dict)  # path inside -> content, read-only
    env: Mapping[str, str] = field(default_factory=dict)
    hidden: Sequence[Path] = ()  # kept out of sight even if they lie under something mounted
    gateway: JobGateway | None = None
    stdio: Stdio | None = None  # makes it a server, whose /out is read-only and is its working folder
    on_progress: OnProgress | None = None  # is given its reports, which then stay out of the log
    seconds_waited: Callable[[], float] = float  # for the host, so far; they do not count towards its time

    @property
    def writes_out(self) -> bool:
        return self.stdio is None

    @property
    def working_folder(self) -> str:
        return TMP if self.writes_out else OUT


@dataclass(frozen=True)
class Suspicion:
    """A sign that the host ended a job. It `is_proven` by what the job cannot feign."""

    cause: str
    is_proven: bool


@dataclass(frozen=True)
class Outcome:
    """How a job ended. Death by a signal gives 128 plus its number, as in a shell."""

    exit_code: int
    limit: Limit | None
    seconds: float
    usage: Usage = field(default_factory=Usage)
    suspicion: Suspicion | None = None
    engine: str | None = None

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and self.limit is None
