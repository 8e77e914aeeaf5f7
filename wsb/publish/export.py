"""Write a run's records as one signed file."""

from collections.abc import Sequence
from pathlib import Path

from wsb.options.commands import ExportOptions
from wsb.protocol.answers import Serving
from wsb.protocol.challenges import Entry
from wsb.protocol.errors import InputError
from wsb.publish.records import Bundle, BundledTrial, BundledUnit, Release, Statement
from wsb.publish.scores_only import scores_statement
from wsb.publish.signing import Export, Signer
from wsb.publish.verify import checked_standings, claims_of, subjects_of
from wsb.report.figures import listed
from wsb.run.left_out import namesakes
from wsb.store.builds import StoredBuild
from wsb.store.results import load_result
from wsb.store.runs import builds_of
from wsb.store.sealed import unseal
from wsb.store.selection import Selection
from wsb.store.sources import unit_origin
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
    statement = Statement(subject=subjects, predicate=bundle)
    if options.scores_only:
        # Made from the whole bundle, so that it has the very figures that a verifier of that would get.
        scores = scores_statement(bundle, checked_standings(statement))
        return signer.write(scores, target, complete=complete)
    return signer.write(statement, target, complete=complete)


def check_secrecy(options: ExportOptions, *, is_research: bool) -> None:
    """Refuse `--scores-only` where it would not keep its word."""
    if not options.scores_only:
        return
    shown = {"gold": options.with_gold, "questions": options.with_questions, "traces": options.with_traces}
    if flags := [f"--with-{name}" for name, is_asked in shown.items() if is_asked]:
        raise InputError(f"--scores-only cannot go with {listed(flags)}: it publishes no question or answer.")
    if is_research:
        raise InputError(
            "--scores-only is for a Builder's run. A research bundle shows its insights, and has no rank."
        )


def _bundled(build: StoredBuild, servings: Sequence[Serving], options: ExportOptions) -> BundledUnit:
    store, unit, folder = build.store, build.unit, build.folder
    current = load_unit(store, unit.id)
    if superseded := current.commitment != unit.commitment:
        log.warning("These scores of %s rest on superseded gold, and the bundle says so.", unit.id)
    origin = unit_origin(store, unit)
    with store.unless_read_only(build.lock()):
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
            release=Release.of(origin) if origin else None,
        )


def record_text(record: Path) -> str:
    """Read a record exactly as the ledger hashed it."""
    return record.read_bytes().decode()
