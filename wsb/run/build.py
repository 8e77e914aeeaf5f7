"""Run Builders over units, and freeze what they leave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile

from wsb.builders.registry import BUILTINS
from wsb.protocol.builds import Build, BuildBudget, BuilderSpec, UnitSpec
from wsb.protocol.digests import key_of, sha256_file
from wsb.protocol.errors import CostLimitError, InputError, TransportError, WsbError
from wsb.protocol.freeze import manifest_of
from wsb.protocol.ledger import Ledger
from wsb.protocol.units import Unit
from wsb.run.context import Models
from wsb.run.executors import Executor
from wsb.run.launch import prepare_builder, run_builder
from wsb.run.verdict import verdict_of
from wsb.sandbox.choice import backend, choose
from wsb.sandbox.job import Outcome
from wsb.sandbox.on_demand import sandbox_for_code
from wsb.store.integrity import verify_build
from wsb.store.paths import BuildFolder, Store
from wsb.store.runs import RevisionWriter, StoredBuild, recipe
from wsb.store.units import verify_workspace
from wsb.util.files import remove, remove_partials, replacing, write_atomically
from wsb.util.progress import log, progress


@dataclass(frozen=True)
class BuildSettings:
    budget: BuildBudget = field(default_factory=BuildBudget)
    sandbox: str = "auto"
    rebuild: bool = False


@dataclass(frozen=True)
class BuildTask:
    models: Models
    run: str
    unit: Unit
    builder: BuilderSpec
    settings: BuildSettings
    threads: int = 1

    @property
    def store(self) -> Store:
        return self.models.store

    @property
    def key(self) -> str:
        model = self.builder.model
        endpoint = self.models.chat(model, for_builder=True).identity if model else None
        return key_of(recipe(self.builder, self.settings.budget), self.unit.version, endpoint)


@dataclass(frozen=True)
class Unbuilt:
    """An outage or the spending limit stopped the build. That is no verdict, so nothing is recorded."""

    run: str
    unit: Unit
    builder: BuilderSpec
    reason: str


def plan_builds(
    models: Models, builders: Mapping[str, BuilderSpec], units: Sequence[Unit], settings: BuildSettings
) -> list[BuildTask]:
    """`builders` maps the name of each run to its Builder."""
    return [
        BuildTask(models, run, unit, builder, settings) for run, builder in builders.items() for unit in units
    ]


def build_all(tasks: Sequence[BuildTask], executor: Executor, *, warn: bool = True) -> list[StoredBuild]:
    """For work that cannot go on without every build."""
    builds, unbuilt = try_builds(tasks, executor, warn=warn)
    if unbuilt:
        raise WsbError(unbuilt[0].reason)
    return builds


def try_builds(
    tasks: Sequence[BuildTask], executor: Executor, *, warn: bool = True
) -> tuple[list[StoredBuild], list[Unbuilt]]:
    """Finished builds are checked and kept. One that is left unbuilt stops no other."""
    tasks = _made_ready(tasks, executor)
    revisions = RevisionWriter()
    warned_runs: set[str] = set()
    with progress("Building", len(tasks)) as advance:

        def on_done(build: StoredBuild | Unbuilt) -> None:
            if isinstance(build, StoredBuild):
                revisions.add(build)
                if warn and (record := build.record).status != "frozen":
                    log.warning(
                        "%s on %s: %s. Log: %s", build.run, record.unit, record.reason, build.folder.log
                    )
            elif warn and build.run not in warned_runs:
                warned_runs.add(build.run)
                log.warning("%s is left unbuilt on %s. %s", build.run, build.unit.id, build.reason)
            advance()

        outcomes = executor.run(_try_build, tasks, on_done)
    return (
        [each for each in outcomes if isinstance(each, StoredBuild)],
        [each for each in outcomes if isinstance(each, Unbuilt)],
    )


def reusable_build(task: BuildTask) -> StoredBuild | None:
    """A crash is tried again, as its cause may lie outside. A verdict against the budget stands."""
    attempts = _attempts(task)
    if not attempts or task.settings.rebuild:
        return None
    build = StoredBuild.load(task.store, task.run, task.unit.id, attempts[-1])
    in_wanted_sandbox = task.settings.sandbox in ("auto", build.record.sandbox)
    return build if in_wanted_sandbox and build.record.status != "failed" else None


def _made_ready(tasks: Sequence[BuildTask], executor: Executor) -> Sequence[BuildTask]:
    """Nothing is probed or downloaded unless a build is missing."""
    reusable = [reusable_build(task) is not None for task in tasks]
    missing = [task for task, done in zip(tasks, reusable, strict=True) if not done]
    if not missing:
        return tasks
    sandbox, threads = _prepare(missing), executor.threads_each(len(missing))
    return [
        task if done else _in_sandbox(task, sandbox, threads)
        for task, done in zip(tasks, reusable, strict=True)
    ]


def _prepare(tasks: Sequence[BuildTask]) -> str:
    """Fetch what the Builders need, and name the one sandbox that they all run in."""
    builders = {task.run: task.builder for task in tasks}
    wanted = tasks[0].settings.sandbox
    if any(builder.kind == "image" for builder in builders.values()):
        if wanted not in ("auto", "docker"):
            raise InputError(f"An image runs only in Docker, not with --sandbox {wanted}.")
        wanted = "docker"
    if wanted == "auto" and any(map(_runs_a_models_code, builders.values())):
        wanted = sandbox_for_code(wanted).name
    sandbox = choose(wanted).name
    for builder in builders.values():
        prepare_builder(builder)
    log.info("Building %s in the %s sandbox (%d to build)", ", ".join(builders), sandbox, len(tasks))
    return sandbox


def _runs_a_models_code(builder: BuilderSpec) -> bool:
    return builder.kind == "builtin" and BUILTINS[builder.name].runs_a_models_code


def _in_sandbox(task: BuildTask, sandbox: str, threads: int) -> BuildTask:
    return replace(task, settings=replace(task.settings, sandbox=sandbox), threads=threads)


def _attempts(task: BuildTask) -> list[str]:
    ids = (f"{task.key}-{number}" for number in count(1))
    return list(takewhile(lambda build: task.store.build(task.run, task.unit.id, build).path.exists(), ids))


def _try_build(task: BuildTask) -> StoredBuild | Unbuilt:
    try:
        return _build_unit(task)
    except (TransportError, CostLimitError) as error:
        return Unbuilt(task.run, task.unit, task.builder, str(error))


def _build_unit(task: BuildTask) -> StoredBuild:
    store, unit = task.store, task.unit
    with store.lock("builds", task.run, unit.id):
        if build := reusable_build(task):
            verify_build(build)
            return build
        verify_workspace(store, unit)
        remove_partials(store.builds(task.run, unit.id))
        build_id = f"{task.key}-{len(_attempts(task)) + 1}"
        with replacing(store.build(task.run, unit.id, build_id).path) as staged:
            folder = BuildFolder(staged)
            outcome = _run(task, folder)
            record = _freeze_and_record(task, build_id, folder, outcome)
    return StoredBuild(store, task.run, unit, record)


def _run(task: BuildTask, folder: BuildFolder) -> Outcome:
    store, unit, builder = task.store, task.unit, task.builder
    spec = UnitSpec(
        id=unit.id,
        track=unit.track,
        role=unit.role,
        budget=task.settings.budget,
        files=unit.files,
        workspaces=unit.workspaces,
        calibration=unit.calibration,
        options=builder.options,
        model=builder.model,
    )
    folder.artifacts.mkdir(parents=True)
    return run_builder(
        backend(task.settings.sandbox),
        builder,
        spec,
        workspace=store.workspace(unit.digest),
        out=folder.artifacts,
        log=folder.log,
        chat=task.models.chat(builder.model, for_builder=True) if builder.model else None,
        scope=f"build/{task.key}",
        threads=task.threads,
        hidden=[store.home, store.seal_key],
    )


def _freeze_and_record(task: BuildTask, build_id: str, folder: BuildFolder, outcome: Outcome) -> Build:
    store, unit = task.store, task.unit
    verdict = verdict_of(outcome, folder, task.settings.budget)
    frozen = verdict.frozen
    record = Build(
        id=build_id,
        unit=unit.id,
        unit_version=unit.version,
        builder=task.builder,
        budget=task.settings.budget,
        status=verdict.status,
        limit=verdict.limit,
        reason=verdict.reason,
        digest=frozen.digest if frozen else None,
        sandbox=task.settings.sandbox,
        isolated=backend(task.settings.sandbox).isolated,
        post_release=any(store.first_release(workspace.id).exists() for workspace in unit.workspaces),
        seconds=round(outcome.seconds, 3),
        bytes=sum(file.size for file in frozen.files) if frozen else 0,
        usage=outcome.usage,
    )
    record.write(folder.record)
    ledger = Ledger([], folder.ledger)
    ledger.record(
        "built", build=sha256_file(folder.record), unit=sha256_file(store.unit_record(unit.id, unit.version))
    )
    if frozen:
        frozen.write(folder.freeze)
        write_atomically(folder.manifest, manifest_of(frozen.files))
    else:
        remove(folder.artifacts)
    # A failed build is frozen too, as nothing: its questions are released and score 0.
    ledger.record("frozen", digest=record.digest)
    return record
