"""Check raw files against `wsb_lock.json`, in which the benchmark gives the SHA-256 of each."""

import json
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError

from wsb.datasets.layouts import TaskWorkspace, unit_id
from wsb.protocol.digests import sha256_file
from wsb.protocol.errors import InputError
from wsb.protocol.origins import LockCheck
from wsb.protocol.record import first_problem
from wsb.surface.file_names import has_prefix, without_prefix
from wsb.util.text import some_of

LOCK_NAME = "wsb_lock.json"
LOCK_FILE = f"resources/{LOCK_NAME}"

_Hash = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"(?i)^(sha256:)?[0-9a-f]{64}$")
]


class _LockFile(BaseModel):
    task_id_to_file_hashes: dict[str, dict[str, _Hash]]


@dataclass(frozen=True)
class Lock:
    hashes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # unit -> file's name -> SHA-256
    problem: str | None = None  # why nothing can be checked

    def check(self, unit: str, workspace: TaskWorkspace) -> LockCheck:
        if self.problem:
            return LockCheck(unchecked=self.problem)
        matched: set[str] = set()
        unmet = {}
        for name, sha256 in self.hashes.get(unit, {}).items():
            named = _files_named(name, workspace.files)
            if equal := [file for file in named if _hash_of(workspace.files[file]) == sha256]:
                matched.update(equal)
            elif named or not _files_named(name, workspace.left_out):
                unmet[name] = set(named)
        # A namesake that matches another entry has not changed.
        changed = {file for files in unmet.values() for file in files - matched}
        missing = [name for name, files in unmet.items() if files <= matched]

        def in_unit(names: Collection[str]) -> tuple[str, ...]:
            return tuple(f"{unit}/{name}" for name in sorted(names))

        return LockCheck(
            matched=len(matched),
            changed=in_unit(changed),
            missing=in_unit(missing),
            unlisted=in_unit(workspace.files.keys() - matched - changed),
        )


def read_lock(path: Path, units: Collection[str]) -> Lock:
    """Read the hashes. A lock that cannot vouch for any of `units` gives a reason, and no error."""
    try:
        tasks = _LockFile.model_validate(json.loads(path.read_bytes())).task_id_to_file_hashes
    except OSError as error:
        return Lock(problem=f"{path} cannot be read: {error.strerror}.")
    except ValidationError as error:
        return Lock(problem=f"{path} has another shape than wsb knows: {first_problem(error)}.")
    except (ValueError, RecursionError) as error:
        return Lock(problem=f"{path} is not valid JSON: {error}.")
    hashes = {
        unit_id(task.strip()): {name: sha256.removeprefix("sha256:") for name, sha256 in files.items()}
        for task, files in tasks.items()
    }
    if not any(map(hashes.get, units)):
        return Lock(problem=f"{path} lists no file of {some_of(units)}.")
    return Lock(hashes)


def _files_named(name: str, files: Collection[str]) -> list[str]:
    """Find the files that an entry may mean. Either side may lack the prefix, or the leading folders."""
    if has_prefix(name) and name in files:
        return [name]
    wanted = _parts(name)
    paths = {file: _parts(file) for file in files}
    return [file for file, parts in paths.items() if parts == wanted] or [
        file
        for file, parts in paths.items()
        if parts[-len(wanted) :] == wanted or wanted[-len(parts) :] == parts
    ]


def _parts(name: str) -> tuple[str, ...]:
    """macOS may store an accent apart from its letter."""
    return PurePosixPath(without_prefix(unicodedata.normalize("NFC", name).replace("\\", "/"))).parts


def _hash_of(path: Path) -> str:
    try:
        return sha256_file(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
