"""Capture a job's stdout and stderr as bytes, up to a limit."""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from wsb.sandbox.progress import OnProgress, without_reports

KEPT_AT_EACH_END = 10**6
LONGEST_HELD_LINE = 2**16
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

Frame = tuple[bytes | None, bytes | None]  # of stdout, or of stderr


class JobLog:
    """Counts all that a job prints, and keeps the start and the end of it, less its progress."""

    def __init__(self, path: Path, limit: int, on_progress: OnProgress | None = None) -> None:
        self.size = 0
        self._on_progress = on_progress
        self._path = path
        self._kept = min(KEPT_AT_EACH_END, limit // 2)
        self._reader: threading.Thread | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")

    def follow(self, chunks: Iterable[bytes]) -> None:
        self._reader = threading.Thread(target=self._read, args=(chunks,), daemon=True)
        self._reader.start()

    def finish(self) -> None:
        """Wait for the remaining output of a job that has ended."""
        if self._reader:
            self._reader.join(timeout=10)

    def _read(self, chunks: Iterable[bytes]) -> None:
        chunks = self._counted(chunks)
        if self._on_progress:
            chunks = without_reports(whole_lines((chunk, None) for chunk in chunks), self._on_progress)
        end, length = bytearray(), 0
        for chunk in chunks:
            room = max(0, self._kept - length)
            length += len(chunk)
            self.append(chunk[:room])
            end += chunk[room:]
            del end[: max(0, len(end) - self._kept)]
        if (left_out := length - 2 * self._kept) > 0:
            self.append(f"\n[{left_out} bytes left out]\n".encode())
        self.append(bytes(end))

    def _counted(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.size += len(chunk)
            yield chunk

    def append(self, data: bytes) -> None:
        # A log that cannot be written must not block the job on a full pipe.
        if data:
            with suppress(OSError), self._path.open("ab") as stream:
                stream.write(data)


def whole_lines(frames: Iterable[Frame]) -> Iterator[bytes]:
    """Merge Docker's stdout and stderr frames, so that neither breaks into a line of the other."""
    unfinished = [b"", b""]
    for frame in frames:
        for stream, piece in enumerate(frame):
            text = unfinished[stream] + (piece or b"")
            end = text.rfind(b"\n") + 1
            if len(text) - end > LONGEST_HELD_LINE:  # held bytes do not count towards the log's limit yet
                end = len(text)
            unfinished[stream] = text[end:]
            if end:
                yield text[:end]
    if last := b"\n".join(filter(None, unfinished)):
        yield last


def last_lines(path: Path, count: int = 10) -> str:
    """The end of a log, safe to show on a terminal."""
    text = path.read_bytes()[-400 * count :].decode(errors="replace")
    lines = [_CONTROL_CHARACTERS.sub("", line) for line in text.splitlines() if line.strip()]
    return "\n".join(lines[-count:])
