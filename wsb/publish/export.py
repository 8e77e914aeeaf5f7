"""Write a run's records as one signed file."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from wsb.protocol.answers import Serving
from wsb.publish.envelope import Envelope, create_private_key, fingerprint, public_pem, read_private_key
from wsb.publish.records import Bundle, BundledTrial, BundledUnit, Statement
from wsb.publish.verify import claims_of, subjects_of
from wsb.store.integrity import verify_build
from wsb.store.paths import Store
from wsb.store.results import load_result
from wsb.store.runs import StoredBuild, builds_of, select_servings
from wsb.store.sealed import unseal
from wsb.util.files import write_atomically
from wsb.util.progress import progress


@dataclass(frozen=True)
class Disclosure:
    """What is secret unless the organiser says otherwise."""

    questions: bool = False
    gold: bool = False
    traces: bool = False


@dataclass(frozen=True)
class Exported:
    bundle: str
    signer: str
    public_key: str
    complete: bool


def export_run(
    store: Store, selector: str, target: Path, disclosure: Disclosure, key_file: Path | None
) -> Exported:
    selected = select_servings(store, [selector])
    revision, servings = selected[0][0], [serving for _, serving in selected]
    key = read_private_key(key_file or _own_key(store))
    builds = builds_of(store, revision, [unit for serving in servings for unit in serving.units])
    units = []
    with progress("Exporting", len(builds)) as advance:
        for build in builds:
            units.append(_bundled(build, servings, disclosure))
            advance()
    results = {serving.key: load_result(store, revision, serving) for serving in servings}
    pem = public_pem(key.public_key())
    bundle = Bundle(
        wsb=version("worksurface-build"),
        signer=pem.decode(),
        revision=revision,
        servings=tuple(servings),
        claims=claims_of(results),
        units=tuple(units),
    )
    statement = Statement(
        subject=subjects_of([(build.unit, build.record) for build in builds]), predicate=bundle
    )
    # No white space, so that every byte of the file is content.
    write_atomically(
        target, Envelope.sign(statement.model_dump_json().encode(), key).model_dump_json().encode()
    )
    write_atomically(store.public_key, pem)
    complete = all(result.complete for found in results.values() for result in found)
    return Exported(str(target), fingerprint(key.public_key()), str(store.public_key), complete)


def _own_key(store: Store) -> Path:
    with store.lock("signing"):
        if not store.signing_key.exists():
            create_private_key(store.signing_key)
    return store.signing_key


def _bundled(build: StoredBuild, servings: Sequence[Serving], disclosure: Disclosure) -> BundledUnit:
    store, unit, folder = build.store, build.unit, build.folder
    with store.lock("builds", build.run, unit.id):
        verify_build(build)
        trials = [
            BundledTrial(
                worker=trial.worker,
                trial=trial.trial,
                predictions=_text(trial.predictions),
                scores=_text(trial.scores),
                traces=_text(trial.traces) if disclosure.traces else None,
            )
            for serving in servings
            for trial in folder.scored_trials(serving.key, serving.trials)
        ]
        return BundledUnit(
            unit=_text(store.unit_record(unit.id, unit.version)),
            build=_text(folder.record),
            freeze=_text(folder.freeze) if build.record.digest else None,
            ledger=_text(folder.ledger),
            trials=tuple(trials),
            questions=unseal(store, unit, "questions") if disclosure.questions else None,
            gold=unseal(store, unit, "gold") if disclosure.gold else None,
        )


def _text(record: Path) -> str:
    return record.read_bytes().decode()
