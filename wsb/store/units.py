"""Put units into the store, and load them again."""

import os
import shutil
from collections import Counter
from pathlib import Path, PurePosixPath

from pydantic import Field

from wsb.protocol.digests import key_of, sha256_file
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.freeze import changes, digest_of, in_manifest_order
from wsb.protocol.origins import Origin
from wsb.protocol.record import Stored
from wsb.protocol.units import Commitment, HashedFile, Track, Unit
from wsb.store.paths import Store, checked_name
from wsb.store.sealed import load_or_create_key
from wsb.store.sharing import link_or_copy
from wsb.util.files import remove, replacing, write_atomically

RESERVED_NAMES = ("all", "demo")


class CurrentUnit(Stored):
    """The version that a unit's name stands for, with what a listing shows."""

    id: str
    version: str
    track: Track
    role: str
    files: int
    bytes: int
    questions: int
    revision: str | None = Field(default=None, exclude_if=lambda commit: commit is None)
    tasks_revision: str | None = Field(default=None, exclude_if=lambda commit: commit is None)


def add_unit(store: Store, draft: UnitDraft) -> Unit:
    """Copy the raw files in, seal the questions, and make this the unit's current version."""
    _check(draft)
    store.create()
    key = load_or_create_key(store)
    with store.lock("import"):
        files = in_manifest_order(
            _add_blob(store, path, source, draft.hashes.get(path)) for path, source in draft.files.items()
        )
        questions, gold = key.salted(draft.questions), key.salted(draft.gold)
        unversioned = Unit(
            id=draft.id,
            version="",
            track=draft.track,
            role=draft.role,
            files=tuple(files),
            digest=digest_of(files),
            workspaces=tuple(draft.workspaces),
            questions=len(draft.questions),
            commitment=Commitment(questions=questions.commitment, gold=gold.commitment),
            calibration=tuple(draft.calibration),
            facts=dict(draft.facts),
        )
        unit = unversioned.but(version=key_of(unversioned.as_json()))
        _link_workspace(store, unit)
        write_atomically(
            store.sealed(unit.id, unit.version, "questions"), key.seal(unit, "questions", questions)
        )
        write_atomically(store.sealed(unit.id, unit.version, "gold"), key.seal(unit, "gold", gold))
        if draft.upstream_record:
            write_atomically(store.upstream_record(unit.id, unit.version), draft.upstream_record.read_bytes())
        if draft.origin:
            draft.origin.write(store.origin(unit.id, unit.version))
        unit.write(store.unit_record(unit.id, unit.version))
        _summary(unit, draft.origin).write(store.current_unit(unit.id))
    return unit


def load_unit(store: Store, unit_id: str, version: str | None = None) -> Unit:
    """Load the unit's current version, unless another is named."""
    version = version or CurrentUnit.read(store.current_unit(unit_id)).version
    return Unit.read(store.unit_record(unit_id, version))


def _summary(unit: Unit, origin: Origin | None) -> CurrentUnit:
    return CurrentUnit(
        id=unit.id,
        version=unit.version,
        track=unit.track,
        role=unit.role,
        files=len(unit.files),
        bytes=sum(file.size for file in unit.files),
        questions=unit.questions,
        revision=origin.revision if origin else None,
        tasks_revision=origin.tasks_revision if origin else None,
    )


def verify_workspace(store: Store, unit: Unit) -> None:
    if changed := changes(store.workspace(unit.digest), unit.files):
        raise IntegrityError(
            f"The raw workspace of {unit.id} is not as it was imported; importing it again restores it.\n  "
            + "\n  ".join(changed)
        )


def _check(draft: UnitDraft) -> None:
    if checked_name(draft.id, "unit") in RESERVED_NAMES:
        raise InputError(f"{draft.id!r} already stands for a set of units. Choose another name.")
    for workspace in draft.workspaces:
        checked_name(workspace.id, "workspace")
    for path in draft.files:
        parts = PurePosixPath(path)
        if parts.is_absolute() or ".." in parts.parts or path != str(parts):
            raise InputError(f"{draft.id}: the file name {path!r} does not lie inside the workspace.")
    for question_id, count in Counter(question.id for question in draft.questions).items():
        if count > 1:
            raise InputError(f"{draft.id}: {count} questions have the id {question_id!r}.")


def _add_blob(store: Store, path: str, source: Path, known_hash: str | None) -> HashedFile:
    if known_hash and (known := store.blob(known_hash)).is_file():
        return HashedFile(path=path, sha256=known_hash, size=known.stat().st_size)
    try:
        digest = sha256_file(source)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None
    blob = store.blob(digest)
    if not blob.is_file() or sha256_file(blob) != digest:
        with replacing(blob) as copy:
            shutil.copyfile(source, copy)
            if sha256_file(copy) != digest:
                raise InputError(f"{source} changed while it was being imported. Import it again.")
            copy.chmod(0o444)
    return HashedFile(path=path, sha256=digest, size=blob.stat().st_size)


def _link_workspace(store: Store, unit: Unit) -> None:
    workspace = store.workspace(unit.digest)
    if workspace.is_dir() and not changes(workspace, unit.files):
        return
    with replacing(workspace) as staged:
        staged.mkdir()
        for file in unit.files:
            link = staged / file.path
            link.parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(store.blob(file.sha256), link)
        # A Builder runs as another user, whatever our umask is.
        for folder, _, _ in os.walk(staged):
            Path(folder).chmod(0o755)
        remove(workspace)
