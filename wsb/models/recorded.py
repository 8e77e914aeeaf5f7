"""Recorded replies, so that no model call is paid for twice."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wsb.protocol.record import Stored
from wsb.util.files import replacing


class Recording(Stored):
    """A server's reply. The request is not kept, because it holds a sealed question."""

    body: dict[str, Any]
    seconds: float
    flags: tuple[str, ...] = ()


class RecordedReplies:
    """Stores each reply in its own file. Writes are atomic, so processes need no lock to share them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> Recording | None:
        try:
            return Recording.model_validate_json(self._path(key).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def put(self, key: str, recording: Recording) -> None:
        # Not synced: a killed process loses nothing, and a file torn by a power cut is only asked again.
        with replacing(self._path(key)) as partial:
            partial.write_bytes(recording.model_dump_json().encode())

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / f"{key}.json"
