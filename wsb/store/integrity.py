"""Check a build against its ledger: the raw files, the artifacts, and every record made since."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.builds import Freeze, Revision
from wsb.protocol.digests import sha256_file
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.freeze import changes, digest_of, manifest_of
from wsb.protocol.ledger import Kind, Ledger
from wsb.protocol.record import read_record
from wsb.store.paths import BuildFolder, Store, TrialFolder
from wsb.store.runs import StoredBuild
from wsb.store.sealed import unseal
from wsb.store.units import verify_workspace
from wsb.util.progress import progress


@dataclass(frozen=True)
class Check:
    run: str
    unit: str
    ok: bool
    digest: str | None = None
    problem: str = ""
    entity: str | None = None  # of a research run


def verify_revisions(
    store: Store, revisions: Sequence[Revision], unit_ids: Sequence[str] | None
) -> list[Check]:
    """Check every build, and go on past one that fails."""
    builds = [
        (revision.run, unit_id, build_id)
        for revision in revisions
        for unit_id, build_id in sorted(revision.builds.items())
        if unit_ids is None or unit_id in unit_ids
    ]
    if not builds:
        raise InputError("None of these units is frozen. Run `wsb build UNIT`.")
    checks = []
    with progress("Verifying", len(builds)) as advance:
        for run, unit_id, build_id in builds:
            checks.append(_check(store, run, unit_id, build_id))
            advance()
    return checks


def _check(store: Store, run: str, unit_id: str, build_id: str) -> Check:
    try:
        with store.lock("builds", run, unit_id):
            build = StoredBuild.load(store, run, unit_id, build_id)
            verify_build(build)
        if store.seal_key.exists():
            unseal(store, build.unit, "questions")
    except IntegrityError as error:
        return Check(run, unit_id, ok=False, problem=str(error))
    return Check(run, unit_id, ok=True, digest=build.record.digest)


def verify_build(build: StoredBuild) -> Ledger:
    ledger = verify_records(build)
    verify_workspace(build.store, build.unit)
    if build.record.status == "frozen":
        _verify_artifacts(build, ledger)
    return ledger


def verify_records(build: StoredBuild) -> Ledger:
    """The cheap part. An event is written before its file, so a file with no event has been changed."""
    ledger = Ledger.read(build.folder.ledger)
    require_recorded(ledger, "built", "build", build.folder.record)
    require_recorded(ledger, "built", "unit", build.store.unit_record(build.unit.id, build.unit.version))
    for trial in build.folder.trials():
        _verify_trial(ledger, trial)
    for event in ledger.events:
        if event.event == "answered":
            trial = build.folder.trial(str(event.data["worker"]), int(str(event.data["trial"])))
            if not trial.predictions.exists() and not trial.journal.exists():
                raise IntegrityError(f"{trial.predictions} is in the ledger, but missing.")
    return ledger


def _verify_trial(ledger: Ledger, trial: TrialFolder) -> None:
    if trial.predictions.exists():
        require_recorded(
            ledger, "answered", "predictions", trial.predictions, worker=trial.worker, trial=trial.trial
        )
        require_recorded(ledger, "answered", "traces", trial.traces, worker=trial.worker, trial=trial.trial)
    if trial.scores.exists():
        require_recorded(ledger, "scored", "scores", trial.scores, worker=trial.worker, trial=trial.trial)


def require_recorded(ledger: Ledger, kind: Kind, field: str, path: Path, **where: str | int) -> None:
    if not path.is_file():
        raise IntegrityError(f"The record {path} is missing.")
    if not ledger.find(kind, **where, **{field: sha256_file(path)}):
        raise IntegrityError(f"{path} is not what the ledger recorded.")


def _verify_artifacts(build: StoredBuild, ledger: Ledger) -> None:
    if changed := changed_artifacts(build.folder, ledger):
        raise IntegrityError(
            f"The artifacts of {build.run} for {build.unit.id} are not as they were frozen. "
            f"Restore {build.folder.artifacts}, or build again with --rebuild.\n  " + "\n  ".join(changed)
        )


def changed_artifacts(folder: BuildFolder, ledger: Ledger) -> list[str]:
    """Check the freeze against the ledger, and list the files that differ from it."""
    frozen = Freeze.read(folder.freeze)
    if not ledger.find("frozen", digest=digest_of(frozen.files)):
        raise IntegrityError(f"{folder.freeze} is not what the ledger recorded.")
    if read_record(folder.manifest) != manifest_of(frozen.files):
        raise IntegrityError(f"{folder.manifest} is not what the ledger recorded.")
    return changes(folder.artifacts, frozen.files)
