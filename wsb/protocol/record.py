"""The base of every record: frozen, strict, and versioned when it is stored."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wsb.protocol.errors import InputError, IntegrityError
from wsb.util.files import write_atomically

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Record(BaseModel):
    # Validators are built on first use, so that a command pays only for the records it touches.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Stored(Record):
    """A record that is a file, or a line of one."""

    format: Literal[1] = 1

    def to_file(self) -> bytes:
        return json.dumps(self.model_dump(), indent=1, ensure_ascii=False).encode(errors="replace") + b"\n"

    def write(self, path: Path) -> None:
        write_atomically(path, self.to_file())

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(read_record(path), path)

    @classmethod
    def read_lines(cls, path: Path) -> list[Self]:
        return cls.parse_lines(read_record(path), path)

    @classmethod
    def parse_lines(cls, data: bytes, origin: Path) -> list[Self]:
        return [cls.parse(line, origin) for line in data.splitlines()]

    @classmethod
    def parse(cls, data: bytes, origin: Path) -> Self:
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            if any(problem["loc"] == ("format",) for problem in error.errors()):
                raise InputError(f"{origin} was written by a later wsb. Upgrade to open it.") from None
            raise IntegrityError(f"The record {origin} is damaged: {first_problem(error)}") from None


def read_record(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise IntegrityError(f"The record {path} is missing.") from None


def to_lines(records: Iterable[Stored]) -> bytes:
    """Write records as JSON Lines. Half a surrogate pair, which a model can send, becomes `?`."""
    lines = (json.dumps(record.model_dump(), ensure_ascii=False) + "\n" for record in records)
    return "".join(lines).encode(errors="replace")


def first_problem(error: ValidationError) -> str:
    """Name the first field that is wrong, and say why, in one line."""
    problem = error.errors()[0]
    field = ".".join(str(part) for part in problem["loc"])
    return f"{field}: {problem['msg']}" if field else problem["msg"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
