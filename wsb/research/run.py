"""`wsb research`: explore what is missing, freeze it, and score it if a judge is named."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError
from wsb.protocol.record import now
from wsb.protocol.units import Unit
from wsb.research.explorer.prompts import WORDING
from wsb.research.records import NO_ENTITY, Explorer, Study, StudyResult, entities_of
from wsb.research.score import score_study
from wsb.research.studies import StoredStudy
from wsb.run.build import BuildSettings
from wsb.run.context import Models
from wsb.store.paths import LONGEST_NAME, checked_name

ENTITIES_SHOWN = 5


@dataclass(frozen=True)
class ResearchSettings:
    explorer: Explorer
    run: str | None
    judge: str | None
    building: BuildSettings  # for the tables; its sandbox runs the model's Python too
    concurrency: int


def research(
    models: Models, unit: Unit, entities: Sequence[str], settings: ResearchSettings, *, with_items: bool
) -> StudyResult:
    """The result covers these entities; with none, all that the unit lists, or else its tables as a whole."""
    if settings.judge and unit.track != "ddr":
        raise InputError(
            f"{unit.id} has no checklist for a judge. Leave out --judge, or import one with `wsb import ddr`."
        )
    study = _study(models, unit, _chosen(unit, entities), settings)
    with study.lock():
        problems = _explore(models, study, settings)
        if settings.judge:
            return score_study(models, study, settings.judge, problems, with_items=with_items)
        return _with_earlier_marks(study).result(problems, with_items=with_items)


def _explore(models: Models, study: StoredStudy, settings: ResearchSettings) -> list[str]:
    frozen = study.frozen()
    for entity in frozen:
        study.verify(entity)
    if missing := [entity for entity in study.record.entities if entity not in frozen]:
        from wsb.research.explore import explore_missing

        return explore_missing(models, study, missing, settings.building, settings.concurrency)
    study.verify_tables(set())
    study.save()
    return []


def _with_earlier_marks(study: StoredStudy) -> StoredStudy:
    """Scores that were paid for are shown again, if they cover every entity that is asked for."""
    judge = Study.read(study.path).judge
    if judge and all(study.folder(entity).marks(judge.key).exists() for entity in study.record.entities):
        return replace(study, record=study.record.but(judge=judge))
    return study


def _study(models: Models, unit: Unit, entities: Sequence[str], settings: ResearchSettings) -> StoredStudy:
    explorer = settings.explorer
    default_run = re.sub(r"[^\w.-]+", "-", f"research-{explorer.model}")[:LONGEST_NAME]
    record = Study(
        run=checked_name(settings.run or default_run, "run"),
        unit=unit.id,
        unit_version=unit.version,
        key=key_of(explorer.as_json(), models.chat(explorer.model).identity, WORDING, unit.version),
        explorer=explorer,
        entities=tuple(entities),
        at=now(),
    )
    return StoredStudy(models.store, unit, record)


def _chosen(unit: Unit, entities: Sequence[str]) -> list[str]:
    known = entities_of(unit)
    wanted = [entity.strip() for entity in entities]
    if NO_ENTITY in wanted:
        raise InputError("--entity is empty. Give an id, or leave the option out.")
    if known:
        wanted = [_as_listed(unit, entity, known) for entity in wanted]
    return list(dict.fromkeys(wanted or known or [NO_ENTITY]))


def _as_listed(unit: Unit, entity: str, known: Sequence[str]) -> str:
    """Letter case is passed over, and so are leading zeros: a CIK is often written with ten digits."""
    if entity in known:
        return entity
    matches = [each for each in known if each.casefold().lstrip("0") == entity.casefold().lstrip("0")]
    if len(matches) == 1:
        return matches[0]
    nearest = get_close_matches(entity, known, ENTITIES_SHOWN, cutoff=0)
    raise InputError(
        f"{unit.id} has no entity {entity!r}. Of its {len(known):,}, the nearest are {', '.join(nearest)}."
    )
