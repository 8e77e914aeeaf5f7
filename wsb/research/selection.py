"""What `score`, `report` and `verify` cover: Builders' runs, research runs, or both."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsb.protocol.errors import InputError, IntegrityError
from wsb.research.records import Exploration
from wsb.research.studies import StoredStudy, latest_studies
from wsb.store.integrity import Check
from wsb.store.paths import Store
from wsb.store.runs import select_revisions, select_servings
from wsb.store.sealed import unseal


@dataclass(frozen=True)
class Selection:
    """With no research selected, Builders' runs are always covered, so that they say what is missing."""

    store: Store
    unit_ids: Sequence[str] | None
    studies: Sequence[StoredStudy]
    runs: Sequence[str] | None  # the Builders' runs that were named; None if no run was

    @classmethod
    def of(cls, store: Store, selectors: Sequence[str] | None, unit_ids: Sequence[str] | None) -> "Selection":
        research_only = set(store.research_run_names()) - set(store.run_names())
        studies = [study for study in latest_studies(store) if unit_ids is None or study.unit.id in unit_ids]
        if not selectors:
            return cls(store, unit_ids, studies, None)
        studies = [study for study in studies if study.record.run in selectors]
        if elsewhere := research_only.intersection(selectors) - {study.record.run for study in studies}:
            raise InputError(f"{min(elsewhere)} has explored none of these units. Run `wsb research UNIT`.")
        return cls(store, unit_ids, studies, [run for run in selectors if run not in research_only])

    @property
    def covers_builds(self) -> bool:
        if self.runs is not None or not self.studies:
            return self.runs != []
        revisions = select_revisions(self.store, None) if self.store.run_names() else []
        return any(self.unit_ids is None or revision.builds.keys() & self.unit_ids for revision in revisions)

    @property
    def covers_answers(self) -> bool:
        if self.runs is not None or not self.studies:
            return self.runs != []
        try:
            return bool(select_servings(self.store, None, self.unit_ids))
        except InputError:  # nothing has been served
            return False


def verify_studies(studies: Sequence[StoredStudy]) -> list[Check]:
    """One check for each entity. It goes on past one that fails."""
    checks = []
    verified: set[str] = set()
    for study in studies:
        with study.lock():
            shared = _shared_problem(study, verified)
            checks += [_check(study, entity, shared) for entity in study.frozen()]
    return checks


def _shared_problem(study: StoredStudy, verified: set[str]) -> str:
    try:
        study.verify_tables(verified)
        if study.store.seal_key.exists():
            unseal(study.store, study.unit, "questions")
    except IntegrityError as error:
        return str(error)
    return ""


def _check(study: StoredStudy, entity: str, problem: str) -> Check:
    digest = None
    try:
        study.verify(entity)
        digest = Exploration.read(study.folder(entity).record).digest
    except IntegrityError as error:
        problem = str(error)
    return Check(study.record.run, study.unit.id, not problem, digest, problem, entity or None)
