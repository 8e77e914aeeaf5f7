"""Time whole commands, and watch the memory of everything that they start."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wsb-benchmarks"
WSB = Path(sys.executable).with_name("wsb")
SECONDS_BETWEEN_LOOKS = 0.5


@dataclass(frozen=True)
class Finished:
    seconds: float
    printed: str
    peak_bytes: int = 0

    @property
    def document(self) -> Any:
        return json.loads(self.printed)


def timed(command: Sequence[object], variables: Mapping[str, str] | None = None) -> Finished:
    """A command that fails ends the benchmark, as its time would mean nothing."""
    words = [str(word) for word in command]
    environment = {**os.environ, **(variables or {})}
    started = time.perf_counter()
    process = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{process.stderr}")
    return Finished(seconds, process.stdout)


def wsb(home: Path, *arguments: object) -> list[object]:
    return [WSB, *arguments, "--home", home, "--json"]


def watched(command: Sequence[object], home: Path) -> Finished:
    """Also the most memory that the command, its children and the containers on `home` held together."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(timed, command)
        while wait([running], SECONDS_BETWEEN_LOOKS).not_done:
            peak = max(peak, bytes_held(home))
    return replace(running.result(), peak_bytes=peak)


def bytes_held(home: Path) -> int:
    """The memory that our children and the containers on `home` hold now."""
    return sum(map(_resident_bytes, {*psutil.Process().children(recursive=True), *_contained(home)}))


def _contained(home: Path) -> list[psutil.Process]:
    """A container's processes are the daemon's children. They are known by what they have mounted."""
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if (
                os.fsencode(f"/{home.parent.name}/{home.name}/")
                in Path(f"/proc/{pid}/mountinfo").read_bytes()
            ):
                found.append(psutil.Process(pid))
    return found


def _resident_bytes(process: psutil.Process) -> int:
    """The resident size, so a library that several processes share counts once for each."""
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def machine() -> str:
    gigabytes = psutil.virtual_memory().total / 2**30
    return (
        f"{os.cpu_count()} cores, {gigabytes:.0f} GiB, {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start"
    )
