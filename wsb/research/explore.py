"""Explore the entities that are not frozen yet, over one build of the unit's tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wsb.builders.options import NO_EMBEDDER
from wsb.builders.registry import DEFAULT
from wsb.models.recorded import RecordedReplies
from wsb.protocol.answers import Step
from wsb.protocol.digests import sha256_file
from wsb.protocol.errors import CostLimitError, InputError, TransportError, WsbError
from wsb.protocol.freeze import freeze, manifest_of
from wsb.protocol.ledger import Ledger
from wsb.protocol.units import Unit
from wsb.readers.tables.lines import ONLY_TEXT_WAS_CUT
from wsb.research.explorer.explore import Topic, explore, task_for
from wsb.research.explorer.schema import Schema
from wsb.research.explorer.tools import ExplorerTools
from wsb.research.records import NO_ENTITY, Exploration, Findings, entities_of
from wsb.research.studies import StoredStudy
from wsb.run.build import BuildSettings, build_all, plan_builds
from wsb.run.context import Models
from wsb.run.executors import Threads
from wsb.run.launch import resolve_builder
from wsb.sandbox.base import Sandbox
from wsb.sandbox.on_demand import NoSandboxError, sandbox_for_code
from wsb.store.paths import RESEARCH_TABLES, ExplorationFolder
from wsb.store.runs import StoredBuild
from wsb.surface.manifest import read_manifest
from wsb.surface.surface import Surface, open_surface
from wsb.util.files import remove_partials, replacing, write_atomically
from wsb.util.progress import log, progress

GAPS_SHOWN = 3


def explore_missing(
    models: Models, study: StoredStudy, entities: Sequence[str], building: BuildSettings, concurrency: int
) -> list[str]:
    """Freeze each entity's findings, and say what stood in the way of the rest. The caller holds the lock."""
    runner = _runner(building.sandbox)
    tables = _build_tables(models, study.unit, building)
    with open_surface(tables.folder.artifacts, files=study.unit.files) as surface:
        schema = Schema.of(surface)
        _check_subjects(tables, surface, schema, entities)
        for gap in _gaps(tables)[:GAPS_SHOWN]:
            log.warning("Not all of it was loaded. %s", gap)
        study.save()
        remove_partials(study.path.parent)
        steps_each = 2 * study.record.explorer.rounds  # a result, and its insight
        with progress("Exploring, in steps at most", steps_each * len(entities)) as advance:
            site = _Site(models, study, tables, surface, schema, building.sandbox, runner)

            def work(entity: str) -> str:
                steps = _Allowance(steps_each, advance)
                problem = site.explore(entity, steps.take_one)
                steps.take_all()
                return problem

            return list(filter(None, Threads(concurrency).run(work, entities, lambda _: None)))


@dataclass
class _Allowance:
    """One entity's share of the progress bar, which it may not use up, or may overrun."""

    left: int
    advance: Callable[[], None]

    def take_one(self) -> None:
        if self.left:
            self.left -= 1
            self.advance()

    def take_all(self) -> None:
        while self.left:
            self.take_one()


@dataclass(frozen=True)
class _Site:
    """What all entities of a study share."""

    models: Models
    study: StoredStudy
    tables: StoredBuild
    surface: Surface
    schema: Schema
    sandbox: str  # as the user asked for it
    runner: Sandbox | None

    def explore(self, entity: str, on_step: Callable[[], None]) -> str:
        """Why the entity is not frozen, if it is not."""
        unit, explorer = self.study.unit, self.study.record.explorer
        subject = Topic(entity, task_for(entity, unit.role, str(unit.facts.get("noun", ""))), self.schema)
        scope = f"research/{self.study.record.run}/{self.study.record.key}/{entity}"
        recorded = RecordedReplies(self.study.store.replies)
        tools = ExplorerTools(self.surface, lambda: sandbox_for_code(self.sandbox), scope, recorded)
        chat = self.models.chat(explorer.model)
        try:
            findings, trace = explore(chat, explorer, subject, tools, scope, on_step=on_step)
        except (TransportError, CostLimitError) as error:
            return str(error)
        with replacing(self.study.folder(entity).path) as staged:
            self._freeze(ExplorationFolder(staged), findings, trace)
        return ""

    def _freeze(self, folder: ExplorationFolder, findings: Findings, trace: Sequence[Step]) -> None:
        study, unit, entity = self.study, self.study.unit, findings.entity
        findings.write(folder.findings)
        write_atomically(folder.trace, "".join(f"{step.model_dump_json()}\n" for step in trace).encode())
        frozen = freeze(folder.artifacts)
        frozen.write(folder.freeze)
        write_atomically(folder.manifest, manifest_of(frozen.files))
        Exploration(
            entity=entity,
            explorer=study.record.explorer,
            tables=self.tables.record.id,
            gaps=_gaps(self.tables),
            digest=frozen.digest,
            sandbox=self.runner.name if self.runner else None,
            isolated=self.runner is None or self.runner.isolated,
            post_release=study.release_marker(entity).exists(),
        ).write(folder.record)
        ledger = Ledger([], folder.ledger)
        ledger.record(
            "built",
            study=study.record.key,
            entity=entity,
            exploration=sha256_file(folder.record),
            unit=sha256_file(study.store.unit_record(unit.id, unit.version)),
        )
        ledger.record("frozen", digest=frozen.digest)


def _runner(sandbox: str) -> Sandbox | None:
    try:
        return sandbox_for_code(sandbox)
    except NoSandboxError as error:
        if sandbox != "auto":
            raise InputError(str(error)) from None
        log.warning("The model can use SQL, but not Python. %s", error)
        return None


def _build_tables(models: Models, unit: Unit, settings: BuildSettings) -> StoredBuild:
    builder = resolve_builder(DEFAULT, None, {"embedder": NO_EMBEDDER}, None)
    tasks = plan_builds(models, {RESEARCH_TABLES: builder}, [unit], settings)
    (build,) = build_all(tasks, Threads())
    if build.record.status != "frozen":
        raise WsbError(f"The tables of {unit.id} could not be loaded. With --rebuild, it is tried again.")
    return build


def _gaps(tables: StoredBuild) -> tuple[str, ...]:
    """Not those of a table's copy as text, which the explorer never reads."""
    report = read_manifest(tables.folder.artifacts).report
    return tuple(f"{gap.file}: {gap.reason}" for gap in report if ONLY_TEXT_WAS_CUT not in gap.reason)


def _check_subjects(tables: StoredBuild, surface: Surface, schema: Schema, entities: Sequence[str]) -> None:
    unit = tables.unit
    if not schema.has_rows:
        found = "its tables are empty" if schema.columns else "it has no tables"
        raise InputError(
            " ".join([f"There is nothing to explore in {unit.id}: {found}.", *_gaps(tables)[:GAPS_SHOWN]])
        )
    for entity in set(entities) - {NO_ENTITY, *entities_of(unit)}:
        if not schema.may_hold(surface, entity):
            raise InputError(
                f"No table of {unit.id} mentions the entity {entity!r}. Spell it as the data does, "
                "or leave out --entity."
            )
