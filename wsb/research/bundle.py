"""A research run as a signed bundle.

Insights quote raw data, and a judge's marks quote the checklist, so both stay secret unless asked for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from wsb.options.commands import ExportOptions
from wsb.protocol.record import Record
from wsb.protocol.seal import Opening
from wsb.publish.export import record_text
from wsb.publish.records import InTotoStatement, Signed, Subject
from wsb.publish.signing import Export, SignedFile, Signer, checking, expect
from wsb.publish.verify import BundledFreeze, VerifiedBundle, text_hash
from wsb.report import figures
from wsb.research.records import INSIGHT_KINDS, Exploration, Marks, Study
from wsb.research.studies import StoredExploration, StoredStudy, selected_studies
from wsb.research.summary import ResearchSummary, accuracy_of, summarize_study
from wsb.research.tables import KINDS
from wsb.store.sealed import unseal
from wsb.store.selection import Selection
from wsb.util.output import ListOutput
from wsb.util.text import aligned


class BundledExploration(Record):
    exploration: str
    freeze: str
    ledger: str
    files: dict[str, str] = Field(description="The frozen insights and trace, with --with-traces.")
    marks: str | None = Field(description="With --with-gold.")


class BundledStudy(Record):
    unit: str
    study: Study
    summary: ResearchSummary
    explorations: tuple[BundledExploration, ...]
    questions: Opening | None
    gold: Opening | None


class ResearchBundle(Signed):
    studies: tuple[BundledStudy, ...]


class ResearchStatement(InTotoStatement):
    """The results of a research run."""

    predicateType: Literal["urn:worksurface-build:research:v1"] = "urn:worksurface-build:research:v1"
    predicate: ResearchBundle


@dataclass(frozen=True, repr=False)
class BundledResearch(ListOutput[ResearchSummary]):
    research: Sequence[ResearchSummary]

    def lines(self) -> list[str]:
        header = ["run", "unit", "entities", "judge", *(f"{name.lower()}, %" for name in KINDS.values())]
        return aligned(header, map(_cells, self))


def export_research(selection: Selection, target: Path, options: ExportOptions) -> Export:
    signer = Signer(selection.store, options.key)
    studies = tuple(_bundled(study, options) for study in selected_studies(selection))
    bundle = ResearchBundle(**signer.origin, studies=studies)
    statement = ResearchStatement(subject=_subjects(studies), predicate=bundle)
    return signer.write(statement, target, complete=all(study.summary.complete for study in studies))


def verify_research(file: SignedFile) -> VerifiedBundle:
    """Check each entity's freeze and ledger, and count the judge's marks again if the bundle holds them."""
    with checking(file.path):
        statement = ResearchStatement.model_validate_json(file.payload)
        studies = statement.predicate.studies
        expect(statement.subject == _subjects(studies), "its subjects are not its insights")
        recounted = [_check_study(study) for study in studies]
    return VerifiedBundle(
        [],
        BundledResearch([study.summary for study in studies]),
        bundle=str(file.path),
        signer=file.signer,
        trusted=file.trusted,
        recomputed=all(recounted),
    )


def _bundled(study: StoredStudy, options: ExportOptions) -> BundledStudy:
    store, unit = study.store, study.unit
    with store.unless_read_only(study.lock()):
        study.verify_tables(set())
        summary = summarize_study(study.result())
        return BundledStudy(
            unit=record_text(store.unit_record(unit.id, unit.version)),
            study=study.record,
            summary=summary.but(entities=tuple(each.but(path="") for each in summary.entities)),
            explorations=tuple(_bundled_exploration(each, study.record, options) for each in study.frozen()),
            questions=unseal(store, unit, "questions") if options.with_questions else None,
            gold=unseal(store, unit, "gold") if options.with_gold else None,
        )


def _bundled_exploration(
    exploration: StoredExploration, study: Study, options: ExportOptions
) -> BundledExploration:
    folder = exploration.folder
    marks = folder.marks(study.judge.key) if study.judge and options.with_gold else None
    return BundledExploration(
        exploration=record_text(folder.record),
        freeze=record_text(folder.freeze),
        ledger=record_text(folder.ledger),
        files={
            file.name: record_text(file) for file in (folder.findings, folder.trace) if options.with_traces
        },
        marks=record_text(marks) if marks and marks.exists() else None,
    )


def _subjects(studies: Sequence[BundledStudy]) -> tuple[Subject, ...]:
    return tuple(
        Subject(
            name=f"{each.study.unit}/{entity.entity or 'all'}/insights", digest={"dirHash": entity.digest}
        )
        for each in studies
        for entity in each.summary.entities
    )


def _check_study(bundled: BundledStudy) -> bool:
    """Check one study's records against its summary. Returns whether its accuracy could be counted again."""
    study, summary, records, marks = bundled.study, bundled.summary, [], {}
    for each in bundled.explorations:
        frozen = BundledFreeze(bundled.unit, each.ledger)
        record = Exploration.parse(each.exploration.encode(), frozen.origin)
        frozen.check_record("exploration", each.exploration, study=study.key, entity=record.entity)
        hashes = {file.path: file.sha256 for file in frozen.check_freeze(each.freeze, record.digest)}
        frozen.expect(
            all(hashes.get(name) == text_hash(text) for name, text in each.files.items()), "insights file"
        )
        frozen.check_openings(bundled.questions, bundled.gold)
        frozen.expect((frozen.unit.id, record.explorer) == (summary.unit, summary.explorer), "summary")
        if each.marks or summary.accuracy:
            hashed = {"marks": text_hash(each.marks)} if each.marks else {}
            frozen.expect(
                study.judge and frozen.ledger.find("scored", judge=study.judge.key, **hashed), "marks file"
            )
        if each.marks:
            marks[record.entity] = Marks.parse(each.marks.encode(), frozen.origin)
        records.append(record)
    claimed = (
        [(each.entity or "", each.digest) for each in summary.entities],
        summary.isolated,
        summary.post_release,
    )
    found = (
        [(each.entity, each.digest) for each in records],
        all(each.isolated for each in records),
        any(each.post_release for each in records),
    )
    expect(claimed == found, f"the summary of {summary.unit} does not agree with its other records")
    if not (summary.accuracy and len(marks) == len(records)):
        return False
    scored = {entity: each for entity, each in marks.items() if each.marks}
    recounted = {kind: accuracy_of(scored, kind) for kind in INSIGHT_KINDS} if scored else None
    expect(
        summary.accuracy == recounted,
        f"the accuracy on {summary.unit} does not follow from the judge's marks",
    )
    return True


def _cells(summary: ResearchSummary) -> list[object]:
    accuracy = [
        summary.accuracy[kind].over_items if summary.accuracy and kind in summary.accuracy else None
        for kind in KINDS
    ]
    return [
        summary.run,
        summary.unit,
        len(summary.entities),
        summary.judge or "none",
        *map(figures.percent, accuracy),
    ]
