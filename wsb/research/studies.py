"""Research in the store. A study is one explorer on one unit, with an exploration for each entity."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wsb.protocol.digests import key_of
from wsb.protocol.errors import IntegrityError
from wsb.protocol.ledger import Ledger
from wsb.protocol.questions import Question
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
from wsb.run.verify import FreezeCheck, check_freeze
from wsb.scoring.unjudged import score_command
from wsb.store.builds import StoredBuild
from wsb.store.frozen import Frozen, require_recorded
from wsb.store.paths import RESEARCH_TABLES, ExplorationFolder, Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.selection import Selection
from wsb.store.units import load_unit

UNEXPLORED = "Some entities are not explored yet; the same `wsb research` command does the rest."
UNSCORED = "Some entities are not scored yet; `{command}` does the rest."


@dataclass(frozen=True)
class StoredExploration(Frozen):
    """One entity's insights, which are frozen, verified and released as a build is."""

    study_key: str
    entity: str

    @property
    def folder(self) -> ExplorationFolder:
        return self.store.exploration(self.run, self.unit.id, self.study_key, self._entity_key)

    @property
    def record(self) -> Exploration:
        return Exploration.read(self.folder.record)

    @property
    def digest(self) -> str:
        return self.record.digest

    @property
    def identity(self) -> dict[str, str]:
        return {"study": self.study_key, "entity": self.entity}

    def lock(self) -> AbstractContextManager[None]:
        return self.store.lock("research", self.run, self.unit.id, self.study_key)

    def release_markers(self, questions: Iterable[Question] = ()) -> list[Path]:
        return [self.store.first_release(f"{self.unit.id}@{self._entity_key}")]

    def verify_later_records(self, ledger: Ledger) -> None:
        for marks in self.folder.all_marks():
            # Read anew: a report takes no lock, and another command may have just added these marks.
            require_recorded(Ledger.read(self.folder.ledger), "scored", "marks", marks, judge=marks.stem)

    def describe_change(self) -> str:
        return (
            f"The insights of {self.run} on {self.entity or self.unit.id} are not as they were frozen. "
            f"Restore {self.folder.artifacts}, or explore again under another --run."
        )

    @property
    def _entity_key(self) -> str:
        """A folder's name that is readable, and differs for every entity."""
        return f"{re.sub(r'[^A-Za-z0-9]+', '_', self.entity)[:40] or 'all'}-{key_of(self.entity)[:8]}"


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
        """Write the record, keeping the entities and judge of earlier commands. The caller holds the lock."""
        earlier = Study.read(self.path) if self.path.exists() else self.record
        entities = tuple(dict.fromkeys(earlier.entities + self.record.entities))
        self.record.but(entities=entities, judge=self.record.judge or earlier.judge).write(self.path)

    def exploration(self, entity: str) -> StoredExploration:
        return StoredExploration(self.store, self.record.run, self.unit, self.record.key, entity)

    def frozen(self) -> list[StoredExploration]:
        return [each for each in map(self.exploration, self.record.entities) if each.folder.path.exists()]

    def verify_tables(self, verified: set[str]) -> None:
        """Check the raw files and the builds of their tables, but not those whose ids are in `verified`.

        It adds to `verified`, so that a database is hashed once, however many entities and runs share it.
        """
        builds = {exploration.record.tables for exploration in self.frozen()}
        for build in builds - verified:
            StoredBuild.load(self.store, RESEARCH_TABLES, self.unit.id, build).verify()
            verified.add(build)

    def checklist(self) -> dict[str, list[Item]]:
        """Unseal the checklist, by entity. An entity's items may be used only after their release."""
        answers = {gold.id: str(gold.answer) for gold in open_gold(self.store, self.unit)}
        items = defaultdict(list)
        for question in open_questions(self.store, self.unit):
            items[entity_of(question.id)].append(Item(question.id, question.text, answers[question.id]))
        return items

    def result(self, problems: Sequence[str] = (), *, with_items: bool = False) -> StudyResult:
        """Gather what is frozen and marked. `problems` say why the rest is missing."""
        explored = list(map(self._explored, self.frozen()))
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
            return UNSCORED.format(command=score_command([], self.record.judge.model))
        return ""

    def _explored(self, exploration: StoredExploration) -> Explored:
        exploration.verify()
        folder, judge = exploration.folder, self.record.judge
        marks = Marks.read(folder.marks(judge.key)) if judge and folder.marks(judge.key).exists() else None
        return Explored(exploration.record, Findings.read(folder.findings), folder.findings, marks)


def selected_studies(selection: Selection) -> list[StoredStudy]:
    """Load the last study of each selected run and unit. One that froze nothing does not count."""
    store = selection.store
    records = sorted(map(Study.read, store.study_records()), key=lambda record: record.at)
    records = [each for each in records if (each.run, each.unit) in selection.research]
    studies = (StoredStudy(store, load_unit(store, each.unit, each.unit_version), each) for each in records)
    latest = {(study.unit.id, study.record.run): study for study in studies if study.frozen()}
    return [latest[key] for key in sorted(latest)]


def check_studies(selection: Selection) -> list[FreezeCheck]:
    """Verify each entity's insights, and the tables that they came from."""
    checks, verified = [], set[str]()
    for study in selected_studies(selection):
        run, unit = study.record.run, study.unit.id
        own = [
            check_freeze(run, unit, partial(study.exploration, each.entity), each.entity or None)
            for each in study.frozen()
        ]
        try:
            study.verify_tables(verified)
        except IntegrityError as error:
            own = [replace(check, ok=False, problem=check.problem or str(error)) for check in own]
        checks += own
    return checks
