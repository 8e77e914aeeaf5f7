"""`wsb research`: explore what is missing, freeze it, and score it if a judge is named."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from wsb.options.commands import ResearchOptions
from wsb.options.values import files_to_write
from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError
from wsb.protocol.record import now
from wsb.protocol.units import Unit
from wsb.research.explorer.prompts import WORDING
from wsb.research.records import NO_ENTITY, Explorer, Study, entities_of
from wsb.research.report import ResearchResults
from wsb.research.score import score_study
from wsb.research.studies import StoredStudy
from wsb.run.context import Context
from wsb.run.importing import fetch_units
from wsb.store.paths import LONGEST_NAME, checked_name
from wsb.store.selection import only_unit
from wsb.util.progress import log

ENTITIES_SHOWN = 5


def research(context: Context, name: str, options: ResearchOptions) -> ResearchResults:
    """Explore the entities named; with none, all that the unit lists, or else the unit as a whole."""
    paths = files_to_write(options)
    unit = only_unit(fetch_units(context.store, [name]), name)
    if options.judge and unit.track != "ddr":
        raise InputError(
            f"{unit.id} has no checklist for a judge. Leave out --judge, or import one with `wsb import ddr`."
        )
    study = _study(context, unit, options)
    with study.lock():
        problems = _explore(context, study, options)
        if options.judge:
            result = score_study(context, study, options.judge, problems, with_items="html" in paths)
        else:
            result = _with_earlier_marks(study).result(problems, with_items="html" in paths)
    return ResearchResults.of([result], context.prices, paths)


def _explore(context: Context, study: StoredStudy, options: ResearchOptions) -> list[str]:
    frozen = set()
    for exploration in study.frozen():
        exploration.verify()
        frozen.add(exploration.entity)
    if missing := [entity for entity in study.record.entities if entity not in frozen]:
        from wsb.research.explore import explore_missing

        return explore_missing(context, study, missing, options)
    if options.rebuild:
        log.warning("Frozen insights stay, so --rebuild does nothing. To explore again, give another --run.")
    study.verify_tables(set())
    study.save()
    return []


def _with_earlier_marks(study: StoredStudy) -> StoredStudy:
    """Name the last judge again, if its marks cover every entity that is asked for."""
    judge = Study.read(study.path).judge
    if judge and all(
        study.exploration(entity).folder.marks(judge.key).exists() for entity in study.record.entities
    ):
        return replace(study, record=study.record.but(judge=judge))
    return study


def _study(context: Context, unit: Unit, options: ResearchOptions) -> StoredStudy:
    entities = _chosen(unit, list(map(str, options.entities)))
    chat = context.chat(options.model)
    given = vars(options) | {"model_options": chat.options}
    explorer = Explorer(**{name: given[name] for name in Explorer.model_fields if given[name] is not None})
    default_run = re.sub(r"[^\w.-]+", "-", f"research-{explorer.model}")[:LONGEST_NAME]
    record = Study(
        run=checked_name(options.run or default_run, "run"),
        unit=unit.id,
        unit_version=unit.version,
        key=key_of(explorer.as_json(), chat.identity, WORDING, unit.version),
        explorer=explorer,
        entities=tuple(entities),
        at=now(),
    )
    return StoredStudy(context.store, unit, record)


def _chosen(unit: Unit, entities: Sequence[str]) -> list[str]:
    known = entities_of(unit)
    wanted = [entity.strip() for entity in entities]
    if NO_ENTITY in wanted:
        raise InputError("--entity is empty. Give an id, or leave the option out.")
    if known:
        wanted = [_as_listed(unit, entity, known) for entity in wanted]
    return list(dict.fromkeys(wanted or known or [NO_ENTITY]))


def _as_listed(unit: Unit, entity: str, known: Sequence[str]) -> str:
    """Find an entity, whatever its letter case or leading zeros: a CIK is often written with ten digits."""
    if entity in known:
        return entity
    matches = [each for each in known if each.casefold().lstrip("0") == entity.casefold().lstrip("0")]
    if len(matches) == 1:
        return matches[0]
    nearest = get_close_matches(entity, known, ENTITIES_SHOWN, cutoff=0)
    raise InputError(
        f"{unit.id} has no entity {entity!r}. Of its {len(known):,}, the nearest are {', '.join(nearest)}."
    )
