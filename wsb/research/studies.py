"""Studies in the store: their explorations, checked against their ledgers, and their results."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from wsb.protocol.digests import key_of
from wsb.protocol.errors import IntegrityError
from wsb.protocol.ledger import Ledger
from wsb.protocol.units import Unit
from wsb.research.records import (
    Exploration,
    Explored,
    Findings,
    Item,
    Marks,
    Study,
    StudyResult,
    entity_of,
)
from wsb.store.integrity import changed_artifacts, require_recorded, verify_build
from wsb.store.paths import RESEARCH_TABLES, ExplorationFolder, Store
from wsb.store.runs import StoredBuild
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import load_unit

UNEXPLORED = "Some entities are not explored yet; the same `wsb research` command does the rest."
UNSCORED = "Some entities are not scored yet; `wsb score --judge {judge}` does the rest."


@dataclass(frozen=True)
class StoredStudy:
    """A study with its unit. `record.entities` may be narrowed to those that one command asks for."""

    store: Store
    unit: Unit
    record: Study

    @property
    def path(self) -> Path:
        return self.store.study_record(self.record.run, self.unit.id, self.record.key)

    def lock(self) -> AbstractContextManager[None]:
        return self.store.lock("research", self.record.run, self.unit.id, self.record.key)

    def save(self) -> None:
        """Entities and a judge that earlier commands named are kept. The caller holds the lock."""
        earlier = Study.read(self.path) if self.path.exists() else self.record
        entities = tuple(dict.fromkeys(earlier.entities + self.record.entities))
        self.record.but(entities=entities, judge=self.record.judge or earlier.judge).write(self.path)

    def folder(self, entity: str) -> ExplorationFolder:
        return self.store.exploration(self.record.run, self.unit.id, self.record.key, _entity_key(entity))

    def release_marker(self, entity: str) -> Path:
        return self.store.first_release(f"{self.unit.id}@{_entity_key(entity)}")

    def frozen(self) -> list[str]:
        return [entity for entity in self.record.entities if self.folder(entity).path.exists()]

    def verify(self, entity: str) -> Ledger:
        """Check one entity's insights, and every record made since."""
        folder = self.folder(entity)
        # Listed first: another command may be adding marks, and it writes their event before their file.
        all_marks = folder.all_marks()
        ledger = Ledger.read(folder.ledger)
        require_recorded(ledger, "built", "exploration", folder.record, entity=entity, study=self.record.key)
        require_recorded(ledger, "built", "unit", self.store.unit_record(self.unit.id, self.unit.version))
        for marks in all_marks:
            require_recorded(ledger, "scored", "marks", marks, judge=marks.stem)
        if changed := changed_artifacts(folder, ledger):
            raise IntegrityError(
                f"The insights of {self.record.run} on {entity or self.unit.id} are not as they were frozen. "
                f"Restore {folder.artifacts}, or explore again under another --run.\n  "
                + "\n  ".join(changed)
            )
        return ledger

    def verify_tables(self, verified: set[str]) -> None:
        """Check the raw files and the builds of their tables, but not those whose ids are in `verified`.

        It adds to `verified`, so that a database is hashed once, however many entities and runs share it.
        """
        builds = {Exploration.read(self.folder(entity).record).tables for entity in self.frozen()}
        for build in builds - verified:
            verify_build(StoredBuild.load(self.store, RESEARCH_TABLES, self.unit.id, build))
            verified.add(build)

    def checklist(self) -> dict[str, list[Item]]:
        """Opens the seal. An entity's items are for use only once its ledger records their release."""
        answers = {gold.id: str(gold.answer) for gold in open_gold(self.store, self.unit)}
        items = defaultdict(list)
        for question in open_questions(self.store, self.unit):
            items[entity_of(question.id)].append(Item(question.id, question.text, answers[question.id]))
        return items

    def result(self, problems: Sequence[str] = (), *, with_items: bool = False) -> StudyResult:
        """`problems` are what stood in the way of the work that is missing."""
        explored = [self._explored(entity) for entity in self.frozen()]
        if with_items and any(each.marks for each in explored):
            items = self.checklist()
            explored = [
                replace(each, items=tuple(items[each.record.entity])) if each.marks else each
                for each in explored
            ]
        missing = self._missing(explored)
        reasons = tuple(dict.fromkeys(problems or [missing])) if missing else ()
        return StudyResult(self.record, self.unit, tuple(explored), reasons)

    def _missing(self, explored: Sequence[Explored]) -> str:
        if len(explored) < len(self.record.entities):
            return UNEXPLORED
        if self.record.judge and not all(each.marks for each in explored):
            return UNSCORED.format(judge=self.record.judge.model)
        return ""

    def _explored(self, entity: str) -> Explored:
        self.verify(entity)
        folder, judge = self.folder(entity), self.record.judge
        is_marked = judge and folder.marks(judge.key).exists()
        marks = Marks.read(folder.marks(judge.key)) if judge and is_marked else None
        return Explored(
            Exploration.read(folder.record), Findings.read(folder.findings), folder.findings, marks
        )


def latest_studies(store: Store) -> list[StoredStudy]:
    """For each run and unit, the last study asked for. One that froze nothing, as after a typo, is none."""
    records = sorted(map(Study.read, store.study_records()), key=lambda record: record.at)
    studies = (StoredStudy(store, load_unit(store, each.unit, each.unit_version), each) for each in records)
    latest = {(study.unit.id, study.record.run): study for study in studies if study.frozen()}
    return [latest[key] for key in sorted(latest)]


def _entity_key(entity: str) -> str:
    """A folder's name that is readable, and differs for every entity."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', entity)[:40] or 'all'}-{key_of(entity)[:8]}"
