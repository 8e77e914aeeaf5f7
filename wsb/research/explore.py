"""Explore the entities that are not frozen yet, over one build of the unit's tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wsb.builders.options import NO_EMBEDDER
from wsb.builders.registry import DEFAULT
from wsb.models.recorded import RecordedReplies
from wsb.options.commands import ResearchOptions
from wsb.protocol.answers import Step
from wsb.protocol.builds import BuildBudget
from wsb.protocol.errors import CostLimitError, InputError, TransportError, WsbError
from wsb.protocol.freeze import freeze
from wsb.protocol.replies import Replies, ReplyTally
from wsb.protocol.units import Unit
from wsb.readers.records import ONLY_TEXT_WAS_CUT
from wsb.research.explorer.explore import Topic, explore, task_for
from wsb.research.explorer.schema import Schema, readable_files
from wsb.research.explorer.tools import ExplorerTools
from wsb.research.records import NO_ENTITY, Exploration, Findings, entities_of
from wsb.research.studies import StoredExploration, StoredStudy
from wsb.run.build import require_builds
from wsb.run.build_task import BuildTask
from wsb.run.builders import resolve_builder
from wsb.run.context import Context
from wsb.run.executors import Threads
from wsb.sandbox.base import Sandbox
from wsb.sandbox.on_demand import NoSandboxError
from wsb.store.builds import StoredBuild
from wsb.store.paths import RESEARCH_TABLES, ExplorationFolder
from wsb.surface.manifest import read_manifest
from wsb.surface.surface import Surface, open_surface
from wsb.util.files import remove_partials, replacing, write_atomically
from wsb.util.progress import log, progress

UNREAD_SHOWN = 3


def explore_missing(
    context: Context, study: StoredStudy, entities: Sequence[str], options: ResearchOptions
) -> list[str]:
    """Freeze each entity's findings, and say what stood in the way of the rest. The caller holds the lock."""
    python = _python_sandbox(context)
    tables = _build_tables(context, study.unit, rebuild=options.rebuild)
    with open_surface(tables.folder.artifacts, files=study.unit.files) as surface:
        schema = Schema.of(surface, readable_files(tables.folder.artifacts, study.unit.files))
        _check_entities(tables, surface, schema, entities)
        for problem in _unread(tables)[:UNREAD_SHOWN]:
            log.warning("Not all of it was loaded. %s", problem)
        study.save()
        for earlier in study.frozen():
            for name in earlier.record.replies.models:
                context.chat(study.record.explorer.model).note_model(name)
        remove_partials(study.path.parent)
        steps_each = 2 * study.record.explorer.rounds  # a result, and its insight
        at_once = max(1, options.concurrency // len(entities))
        with progress("Exploring, in steps at most", steps_each * len(entities)) as advance:
            exploring = _Exploring(context, study, tables, surface, schema, python, at_once)

            def work(entity: str) -> str:
                steps = _ProgressShare(steps_each, advance)
                problem = exploring.explore(entity, steps.take_one)
                steps.take_all()
                return problem

            return list(filter(None, Threads(options.concurrency).run(work, entities, lambda _: None)))


@dataclass
class _ProgressShare:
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
class _Exploring:
    """What all entities of a study share."""

    context: Context
    study: StoredStudy
    tables: StoredBuild
    surface: Surface
    schema: Schema
    python: Sandbox | None
    at_once: int  # insights that one entity may write together

    def explore(self, entity: str, on_step: Callable[[], None]) -> str:
        """Explore one entity and freeze its insights. Returns the problem, if the model was out of reach."""
        unit, explorer = self.study.unit, self.study.record.explorer
        topic = Topic(entity, task_for(entity, unit.role, str(unit.facts.get("noun", ""))), self.schema)
        scope = f"research/{self.study.record.run}/{self.study.record.key}/{entity}"
        recorded = RecordedReplies(self.study.store.replies)
        tools = ExplorerTools(self.surface, self.context.code_sandbox, scope, recorded)
        chat, replies = self.context.chat(explorer.model), ReplyTally()
        try:
            findings, trace = explore(
                chat, explorer, topic, tools, scope, at_once=self.at_once, on_step=on_step, replies=replies
            )
        except (TransportError, CostLimitError) as error:
            return str(error)
        self._freeze(self.study.exploration(entity), findings, trace, replies.take())
        return ""

    def _freeze(
        self, exploration: StoredExploration, findings: Findings, trace: Sequence[Step], replies: Replies
    ) -> None:
        with replacing(exploration.folder.path) as staged:
            folder = ExplorationFolder(staged)
            findings.write(folder.findings)
            write_atomically(folder.trace, "".join(f"{step.model_dump_json()}\n" for step in trace).encode())
            frozen = freeze(folder.artifacts)
            record = Exploration(
                entity=exploration.entity,
                explorer=self.study.record.explorer,
                tables=self.tables.record.id,
                gaps=_unread(self.tables),
                digest=frozen.digest,
                sandbox=self.python.name if self.python else None,
                isolated=self.python is None or self.python.isolated,
                post_release=any(marker.exists() for marker in exploration.release_markers()),
                replies=replies,
            )
            exploration.write_freeze(folder, record, frozen)


def _python_sandbox(context: Context) -> Sandbox | None:
    try:
        return context.code_sandbox()
    except NoSandboxError as error:
        if context.sandbox != "auto":
            raise InputError(str(error)) from None
        log.warning("The model can use SQL, but not Python. %s", error)
        return None


def _build_tables(context: Context, unit: Unit, *, rebuild: bool) -> StoredBuild:
    builder = resolve_builder(DEFAULT, None, {"embedder": NO_EMBEDDER}, None)
    (build,) = require_builds(
        context, [BuildTask(context, RESEARCH_TABLES, unit, builder, BuildBudget(), rebuild)]
    )
    if build.record.status != "frozen":
        raise WsbError(f"The tables of {unit.id} could not be loaded. With --rebuild, it is tried again.")
    return build


def _unread(tables: StoredBuild) -> tuple[str, ...]:
    """List the files that were not read in full. A cut in a table's text copy is no loss to SQL."""
    report = read_manifest(tables.folder.artifacts).report
    return tuple(f"{each.file}: {each.reason}" for each in report if ONLY_TEXT_WAS_CUT not in each.reason)


def _check_entities(tables: StoredBuild, surface: Surface, schema: Schema, entities: Sequence[str]) -> None:
    unit = tables.unit
    if not (schema.has_rows or schema.documents):
        found = "its tables are empty" if schema.columns else "it has no tables and no documents"
        raise InputError(
            " ".join([f"There is nothing to explore in {unit.id}: {found}.", *_unread(tables)[:UNREAD_SHOWN]])
        )
    for entity in set(entities) - {NO_ENTITY, *entities_of(unit)}:
        if not schema.may_hold(surface, entity):
            raise InputError(
                f"No table or document of {unit.id} mentions the entity {entity!r}. "
                "Spell it as the data does, or leave out --entity."
            )
