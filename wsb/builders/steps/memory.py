"""What a build works out and leaves among its artifacts, so that an update need not work it out again."""

import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import pyarrow as pa
from pydantic import TypeAdapter

Value = TypeVar("Value")

MEMORY_NAME = "memory"
PART_BYTES = 400_000
MAX_PARTS = 256

_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def previous_artifacts() -> Path | None:
    """In an update, the folder that this same code froze last."""
    return Path(os.environ["WSB_PREVIOUS"]) if "WSB_PREVIOUS" in os.environ else None


class Memory:
    """Values by a `key_of` all that they depend on. Only those that this build used are passed on."""

    def __init__(self, earlier: Mapping[str, bytes] | None = None) -> None:
        self._earlier = earlier or {}
        self._used: dict[str, bytes] = {}

    @classmethod
    def read(cls, artifacts: Path | None) -> Self:
        earlier = {}
        for part in artifacts.glob(f"{MEMORY_NAME}/*.zst") if artifacts else ():
            with pa.input_stream(part) as stream:
                for line in stream.read().splitlines():
                    key, _, value = line.partition(b" ")
                    earlier[key.decode()] = value
        return cls(earlier)

    def find(self, kind: type[Value], key: str) -> Value | None:
        return _adapter(kind).validate_json(self._earlier[key]) if key in self._earlier else None

    def keep(self, kind: type[Value], key: str, value: Value) -> None:
        self._used[key] = _adapter(kind).dump_json(value)

    def recall(self, kind: type[Value], key: str, work_out: Callable[[], Value]) -> Value:
        found = self.find(kind, key)
        value = work_out() if found is None else found
        self.keep(kind, key, value)
        return value

    def note(self, key: str) -> None:
        """Record that this build made what the key stands for."""
        self.keep(bool, key, True)

    def was_noted(self, key: str) -> bool:
        return key in self._earlier

    def write(self, out: Path) -> None:
        """A large memory is written in parts, since the store keeps a part that has not changed only once."""
        count = min(MAX_PARTS, 1 << (sum(map(len, self._used.values())) // PART_BYTES).bit_length())
        parts: dict[int, list[str]] = {}
        for key in sorted(self._used):
            parts.setdefault(int(key, 16) % count, []).append(key)
        for name, keys in parts.items():
            (out / MEMORY_NAME).mkdir(exist_ok=True)
            with pa.output_stream(out / MEMORY_NAME / f"{name}.zst") as stream:
                stream.write(b"".join(b"%b %b\n" % (key.encode(), self._used[key]) for key in keys))
