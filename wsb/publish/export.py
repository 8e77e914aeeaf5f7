"""Write a run's records as one signed file."""

from collections.abc import Sequence
from pathlib import Path

from wsb.options.commands import ExportOptions
from wsb.protocol.answers import Serving
from wsb.protocol.challenges import Entry
from wsb.publish.records import Bundle, BundledTrial, BundledUnit, Statement
from wsb.publish.signing import Export, Signer
from wsb.publish.verify import claims_of, subjects_of
from wsb.run.left_out import namesakes
from wsb.store.builds import StoredBuild
from wsb.store.results import load_result
from wsb.store.runs import builds_of
from wsb.store.sealed import unseal
from wsb.store.selection import Selection
from wsb.store.units import load_unit
from wsb.util.progress import log, progress


def export_run(
    selection: Selection, target: Path, options: ExportOptions, entry: Entry | None = None
) -> Export:
    """Sign the records of one run. Questions, gold and traces stay secret unless `options` say otherwise."""
    store, selected = selection.store, selection.servings(or_earlier=False)
    revision, servings = selected[0][0], [serving for _, serving in selected]
    for note in namesakes(selection, selected):
        log.warning("%s", note)
    signer = Signer(store, options.key)
    builds = builds_of(store, revision, [unit for serving in servings for unit in serving.units])
    units = []
    with progress("Exporting", len(builds)) as advance:
        for build in builds:
            units.append(_bundled(build, servings, options))
            advance()
    results = {serving.key: load_result(store, revision, serving) for serving in servings}
    bundle = Bundle(
        **signer.origin,
        revision=revision,
        servings=tuple(servings),
        claims=claims_of(results),
        units=tuple(units),
        entry=entry,
    )
    subjects = subjects_of([(build.unit, build.record) for build in builds])
    complete = all(result.complete for found in results.values() for result in found)
    return signer.write(Statement(subject=subjects, predicate=bundle), target, complete=complete)


def _bundled(build: StoredBuild, servings: Sequence[Serving], options: ExportOptions) -> BundledUnit:
    store, unit, folder = build.store, build.unit, build.folder
    current = load_unit(store, unit.id)
    if superseded := current.commitment != unit.commitment:
        log.warning("These scores of %s rest on superseded gold, and the bundle says so.", unit.id)
    with build.lock():
        build.verify()
        trials = [
            BundledTrial(
                worker=trial.worker,
                trial=trial.trial,
                predictions=record_text(trial.predictions),
                scores=record_text(trial.scores),
                traces=record_text(trial.traces) if options.with_traces else None,
            )
            for serving in servings
            for trial in folder.scored_trials(serving.key, serving.trials)
        ]
        return BundledUnit(
            unit=record_text(store.unit_record(unit.id, unit.version)),
            build=record_text(folder.record),
            freeze=record_text(folder.freeze) if build.record.digest else None,
            ledger=record_text(folder.ledger),
            trials=tuple(trials),
            questions=unseal(store, unit, "questions") if options.with_questions else None,
            gold=unseal(store, unit, "gold") if options.with_gold else None,
            superseded=superseded,
            files_changed=current.digest != unit.digest,
        )


def record_text(record: Path) -> str:
    """Read a record exactly as the ledger hashed it."""
    return record.read_bytes().decode()
