"""Step 3, build: run each Builder on each unit in a sandbox, and freeze what it leaves."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from wsb.builders.registry import BUILTINS
from wsb.protocol.builds import Build, BuildBudget, BuildStatus, Freeze, Limit, Update
from wsb.protocol.changes import Changes, hashes_of
from wsb.protocol.errors import ArtifactError, CostLimitError, InputError, TransportError, WsbError
from wsb.protocol.freeze import freeze
from wsb.protocol.replies import Replies, ReplyTally
from wsb.run.build_task import BuildTask, attempts, reusable_build
from wsb.run.context import Context
from wsb.run.launch import check_sandbox, prepare_builder, run_builder, unit_spec, warn_of_shadowed_files
from wsb.run.rebuilding import end_rebuilds, reply_scope, start_rebuilds
from wsb.run.why_again import say_why_again
from wsb.sandbox.choice import backend, choose, trial_problem
from wsb.sandbox.job import Outcome
from wsb.sandbox.logs import last_lines
from wsb.sandbox.progress import OnProgress
from wsb.store.builds import StoredBuild
from wsb.store.carrying import carry_over
from wsb.store.copies import raw_files
from wsb.store.paths import BuildFolder
from wsb.store.releases import is_known_outside_private_challenges, releases_of
from wsb.store.runs import RevisionWriter, current_build
from wsb.store.sharing import share_as_umask_allows, share_equal_files
from wsb.store.units import verify_workspace
from wsb.util.files import remove, remove_partials, replacing
from wsb.util.progress import activity, log, progress
from wsb.util.text import printable

LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Unbuilt:
    """A task that an outage or the spending limit stopped. It has not failed, so nothing is stored."""

    task: BuildTask
    reason: str


def build_all(
    context: Context, tasks: Sequence[BuildTask], *, warn: bool = True
) -> tuple[list[StoredBuild], list[Unbuilt]]:
    """Do the tasks that have no stored build, verify the others, and add each to its run."""
    pool, missing = context.pool, [task for task in tasks if reusable_build(task) is None]
    tasks = _with_backend(context, tasks, missing)
    start_rebuilds(tasks)
    revisions = RevisionWriter()
    warned_runs: set[str] = set()
    updates = {(task.run, task.unit.id) for task in tasks if task.previous}
    # Stored builds end at once, and would spoil the estimate. A lone build has a line of its own.
    counted = {(task.run, task.unit.id) for task in missing or tasks}
    with progress(_verb(missing), 0 if len(missing) == 1 else len(counted)) as advance:

        def on_done(done: StoredBuild | Unbuilt) -> None:
            if isinstance(done, StoredBuild):
                # This is how serving finds it. After an update that failed, the last freeze still serves.
                if done.digest or (done.run, done.unit.id) not in updates:
                    revisions.add(done)
                if warn and (record := done.record).status != "frozen":
                    log.warning(
                        "%s on %s: %s. Log: %s", done.run, record.unit, record.reason, done.folder.log
                    )
                    if record.status == "failed" and record.replies.models:
                        log.warning("A rerun replays what its model said. --rebuild asks the model again.")
                elif warn and done.record.builder.model:
                    _warn_of_cut_notes(done)
            elif warn and done.task.run not in warned_runs:
                warned_runs.add(done.task.run)
                log.warning("%s is left unbuilt on %s. %s", done.task.run, done.task.unit.id, done.reason)
            ended = done.task if isinstance(done, Unbuilt) else done
            if (ended.run, ended.unit.id) in counted:
                advance()

        done = pool.run(_build, tasks, on_done)
    unbuilt = [each for each in done if isinstance(each, Unbuilt)]
    if not unbuilt:
        end_rebuilds(tasks)
    return [each for each in done if isinstance(each, StoredBuild)], unbuilt


def _warn_of_cut_notes(build: StoredBuild) -> None:
    """Pass on a Builder's report that the notes which its model wrote are too long to be shown whole."""
    from wsb.surface.manifest import read_manifest

    with suppress(ArtifactError):  # serving says what is wrong with the manifest
        manifest = read_manifest(build.folder.artifacts)
        notes = {artifact.path for artifact in manifest.artifacts if artifact.kind == "notes"}
        for problem in manifest.report:
            if problem.status == "cut" and problem.file in notes:
                said = printable(f"{problem.file} is cut: {problem.reason}"[:LONGEST_QUOTE])
                log.warning("%s on %s: %s.", build.run, build.unit.id, said)


def require_builds(context: Context, tasks: Sequence[BuildTask], *, warn: bool = True) -> list[StoredBuild]:
    """Build as `build_all` does, for work that cannot go on while a task is left unbuilt."""
    builds, unbuilt = build_all(context, tasks, warn=warn)
    if unbuilt:
        raise WsbError(unbuilt[0].reason)
    return builds


def _build(task: BuildTask) -> StoredBuild | Unbuilt:
    store, unit = task.context.store, task.unit
    with store.lock("builds", task.run, unit.id):
        if build := reusable_build(task):
            build = carry_over(build, unit)
            build.verify()
            return build
        verify_workspace(store, unit)
        if task.previous:
            task.previous.verify_artifacts()
        remove_partials(store.builds(task.run, unit.id))
        build_id = f"{task.key}-{attempts(task) + 1}"
        try:
            with (
                activity(f"{task.run} on {unit.id}") as shown,
                replacing(store.build(task.run, unit.id, build_id).path) as staged,
            ):
                folder, replies = BuildFolder(staged), ReplyTally()
                outcome = _run_in_sandbox(task, folder, shown.report, replies)
                return _store_build(task, build_id, folder, outcome, replies.take())
        except (TransportError, CostLimitError) as error:
            return Unbuilt(task, str(error))


def _run_in_sandbox(
    task: BuildTask, folder: BuildFolder, on_progress: OnProgress, replies: ReplyTally
) -> Outcome:
    """Show the Builder the raw files and a `UnitSpec`. Neither holds a question."""
    store, unit, builder = task.context.store, task.unit, task.builder
    folder.artifacts.mkdir(parents=True)
    previous = None
    if last := task.previous:
        previous = last.artifacts, Changes.between(hashes_of(last.unit.files), hashes_of(unit.files))
    return run_builder(
        backend(task.backend),
        builder,
        unit_spec(unit, builder, task.budget),
        workspace=raw_files(store, unit),
        out=folder.artifacts,
        log=folder.log,
        chat=task.context.builder_chat(builder) if builder.model else None,
        scope=reply_scope(task),
        threads=task.threads,
        hidden=store.secret_paths,
        previous=previous,
        on_progress=on_progress,
        replies=replies,
    )


def _store_build(
    task: BuildTask, build_id: str, folder: BuildFolder, outcome: Outcome, replies: Replies
) -> StoredBuild:
    store, unit = task.context.store, task.unit
    status, reason, hashes = _ending(outcome, folder, task.budget)
    share_as_umask_allows(folder.path)
    if not hashes:
        remove(folder.artifacts)
    elif last := current_build(store, task.run, unit.id):
        share_equal_files(folder.artifacts, hashes.files, last.folder.artifacts, last.frozen_files())
    record = Build(
        id=build_id,
        unit=unit.id,
        unit_version=unit.version,
        builder=task.builder.but(reference=task.shown_as or task.builder.reference),
        budget=task.budget,
        status=status,
        limit=outcome.limit,
        reason=reason,
        digest=hashes.digest if hashes else None,
        sandbox=task.backend,
        engine=outcome.engine,
        isolated=backend(task.backend).isolated,
        post_release=_is_late(task),
        seconds=round(outcome.seconds, 3),
        bytes=sum(file.size for file in hashes.files) if hashes else 0,
        usage=outcome.usage,
        replies=replies,
        update=_update_of(task.previous.record) if task.previous else None,
    )
    build = StoredBuild(store, task.run, unit, record)
    build.write_freeze(folder, record, hashes)
    return build


def _is_late(task: BuildTask) -> bool:
    """A later command may build for questions that are out already. That is allowed, and marked."""
    if task.previous:  # its Builder is the one that made that freeze, so it has learned nothing since
        return task.previous.is_late_for(task.unit)
    if task.context.in_private_challenge:
        return is_known_outside_private_challenges(task.context.store, task.unit)
    return bool(releases_of(task.context.store, task.unit))


def _update_of(previous: Build) -> Update:
    return Update(
        previous=previous.digest,
        cold_seconds=previous.cold_seconds,
        cold_usage=previous.cold_usage,
        earlier_replies=previous.all_replies,
    )


def _ending(
    outcome: Outcome, folder: BuildFolder, budget: BuildBudget
) -> tuple[BuildStatus, str, Freeze | None]:
    """Say how a build ended and why, and hash its artifacts if it ended well."""
    if outcome.limit:
        status: BuildStatus = "timeout" if outcome.limit == "time" else "over_budget"
        return status, f"stopped at its limit of {_limit_text(outcome.limit, budget)}", None
    if outcome.exit_code != 0:
        last_line = last_lines(folder.log, 1).strip()[:LONGEST_QUOTE]
        return "failed", f"exited with code {outcome.exit_code}" + (last_line and f" ({last_line})"), None
    try:
        return "frozen", "", freeze(folder.artifacts)
    except ArtifactError as error:
        return "failed", str(error), None


def _limit_text(limit: Limit, budget: BuildBudget) -> str:
    return {
        "time": f"{budget.seconds:g} seconds",
        "memory": f"{budget.memory:,} bytes of memory",
        "processes": f"{budget.processes:,} processes",
        "bytes": f"{budget.bytes:,} bytes of output",
        "files": f"{budget.files:,} files",
        "log": f"{budget.log_bytes:,} bytes of log",
        "tokens": f"{budget.tokens:,} tokens",
    }[limit]


def _with_backend(
    context: Context, tasks: Sequence[BuildTask], missing: Sequence[BuildTask]
) -> Sequence[BuildTask]:
    """Choose one sandbox, and fetch what the Builders need. Neither is done if every build is stored."""
    if not missing:
        return tasks
    builders = {task.run: task.builder for task in missing}
    context.require_prices(builders.values())
    sandbox = choose(_wanted_sandbox(context, missing)).name
    for builder in builders.values():
        check_sandbox(builder, sandbox)
        prepare_builder(builder)
        warn_of_shadowed_files(builder)
    log.info(
        "%s %s in the %s sandbox (%d to build)", _verb(missing), ", ".join(builders), sandbox, len(missing)
    )
    say_why_again(missing)
    threads = context.pool.threads_each(len(missing))
    return [replace(task, backend=sandbox, threads=threads) for task in tasks]


def _verb(missing: Sequence[BuildTask]) -> str:
    return "Updating" if missing and all(task.previous for task in missing) else "Building"


def _wanted_sandbox(context: Context, tasks: Sequence[BuildTask]) -> str:
    builders = [task.builder for task in tasks]
    if any(builder.kind == "image" for builder in builders):
        if context.sandbox not in ("auto", "docker"):
            raise InputError(f"An image runs only in Docker, not with --sandbox {context.sandbox}.")
        return "docker"
    last, *others = {task.previous.record.sandbox if task.previous else "" for task in tasks}
    if context.sandbox == "auto" and last and not others and not trial_problem(backend(last)):
        return last
    builtins = (BUILTINS[builder.name] for builder in builders if builder.kind == "builtin")
    if context.sandbox == "auto" and any(builtin.runs_a_models_code for builtin in builtins):
        return context.code_sandbox().name
    return context.sandbox
