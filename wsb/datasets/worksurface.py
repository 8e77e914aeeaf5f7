"""Import WorkSurface-Build's workspaces, with WorkSurface-Bench's questions."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wsb.datasets.entries import QuestionEntry, read_entries
from wsb.datasets.evidence import names_prefixed_file, with_questions
from wsb.datasets.layouts import TaskWorkspace, read_workspace, unit_id
from wsb.datasets.personas import persona_draft, persona_id, persona_slug
from wsb.datasets.prefixes import drop_prefixes
from wsb.datasets.release import (
    WORKSPACES_DATASET,
    ReleasePart,
    at_or_main,
    check_revision,
    fetch_questions,
    fetch_workspaces,
    find_lock,
)
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.origins import LockCheck, Origin
from wsb.protocol.units import Workspace
from wsb.util.progress import log
from wsb.util.text import some_of


def worksurface_drafts(
    workspaces: Path | None,
    tasks: Path | None,
    *,
    only: Collection[str] = (),
    revision: str | None = None,
    tasks_revision: str | None = None,
    ignore_lock: bool = False,
) -> list[UnitDraft]:
    """Draft the task units, then the persona units, or `only` some. A path that is None is downloaded."""
    if workspaces and not tasks and tasks_revision is None:
        revision, tasks_revision = None, revision
    check_revision("--revision", revision, "--workspaces", workspaces)
    check_revision("--tasks-revision", tasks_revision, "--tasks", tasks)
    local = ReleasePart(workspaces) if workspaces else None
    folders = local.task_folders() if local else {}  # a wrong folder is refused before any download
    if revision and not (tasks or tasks_revision):  # it is for each dataset that has it
        questions, is_used = at_or_main(fetch_questions, revision)
    else:
        questions, is_used = ReleasePart(tasks) if tasks else fetch_questions(tasks_revision), False
    asked = _entries_by_unit(questions.path)
    wanted = _tasks_needed_for(only, asked)
    personas = not only or any(unit.startswith("persona_") for unit in only)
    fetch = partial(fetch_workspaces, tasks=wanted, personas=personas)
    release = local or (at_or_main(fetch, revision)[0] if revision and is_used else fetch(revision))
    folders = folders or release.task_folders()
    if missing := sorted((wanted or asked.keys()) - folders.keys()):
        if only or not asked.keys() & folders.keys():
            raise InputError(f"{workspaces or WORKSPACES_DATASET} has no workspace for {some_of(missing)}.")
        log.warning("Left out the questions of tasks that have no workspace here: %s", some_of(missing))
    chosen = sorted(wanted or folders, key=lambda unit: (len(unit), unit))
    sources = {unit: read_workspace(folders[unit]) for unit in chosen}

    lock = find_lock(release, questions, chosen)
    checks = {unit: lock.check(unit, source) for unit, source in sources.items()}
    if not ignore_lock:
        _refuse_differences(LockCheck.total(list(checks.values())), is_cached=not local)
    drafts = [_task_draft(unit, source, asked.get(unit, [])) for unit, source in sources.items()]
    _refuse_unmapped_evidence(drafts, questions)
    drafts += _persona_drafts(drafts, folders[chosen[0]].parent.parent)

    def with_origin(draft: UnitDraft) -> UnitDraft:
        check = LockCheck.total([checks[workspace.id] for workspace in draft.workspaces])
        origin = Origin(revision=release.commit, tasks_revision=questions.commit, lock=check)
        return replace(draft, origin=origin)

    return [with_origin(draft) for draft in drafts if not only or draft.id in only]


def _entries_by_unit(tasks: Path) -> dict[str, list[QuestionEntry]]:
    asked = defaultdict(list)
    for entry in read_entries(tasks):
        if not entry.task:
            raise InputError(
                f"{entry.place}: source.task_id is missing. For your own questions, use `wsb import folder`."
            )
        asked[unit_id(entry.task)].append(entry)
    return dict(asked)


def _tasks_needed_for(only: Collection[str], asked: Mapping[str, Sequence[QuestionEntry]]) -> set[str]:
    wanted = set()
    for unit in only:
        tasks = {task for task, entries in asked.items() if unit in (task, persona_id(entries[0].persona))}
        if not tasks:
            raise InputError(f"WorkSurface-Bench has no questions for {unit}. Check the id.")
        wanted |= tasks
    return wanted


def _refuse_differences(check: LockCheck, *, is_cached: bool) -> None:
    if not (check.changed or check.missing):
        return
    kinds = {"changed": check.changed, "missing": check.missing}
    listed = "".join(f"  {kind}: {some_of(names)}\n" for kind, names in kinds.items() if names)
    remedy = (
        f"Clear the download (`hf cache rm dataset/{WORKSPACES_DATASET}`), or choose another --revision"
        if is_cached
        else "Download them again"
    )
    raise IntegrityError(
        f"Raw files differ from the release's wsb_lock.json, so nothing was imported.\n{listed}"
        f"{remedy}. `wsb import worksurface --ignore-lock` takes them as they are."
    )


def _refuse_unmapped_evidence(drafts: Sequence[UnitDraft], questions: ReleasePart) -> None:
    """With no evidence, every Builder's evidence score would mean nothing."""
    if any(gold.files for draft in drafts for gold in draft.gold):
        return
    for draft in drafts:
        if names := list(dict.fromkeys(name for gold in draft.gold for name in gold.unmapped)):
            raise InputError(
                "No evidence names a single raw file, so nothing was imported. "
                f"In {draft.id}, the questions name {some_of(names, 3)}, but the files are "
                f"{some_of(draft.files, 3)}. Check that the workspaces and questions are of one release."
            )
    if questions.commit:
        raise InputError(
            f"No question has gold_evidence at {questions.commit}, so nothing was imported. "
            "Choose another --tasks-revision in `wsb import worksurface`."
        )
    log.warning("No question in %s has gold_evidence, so evidence will not be scored.", questions.path)


def _task_draft(unit: str, source: TaskWorkspace, entries: Sequence[QuestionEntry]) -> UnitDraft:
    # Many gold answers are file names, so a Worker must see them as the questions spell them.
    files, warnings = source.files, list[str]()
    if source.has_stored_names and not names_prefixed_file(entries, files):
        files, warnings = drop_prefixes(files)
    role = next((entry.persona for entry in entries if entry.persona), source.persona)
    unasked = [] if entries else ["No question belongs to this workspace."]
    draft = UnitDraft(
        id=unit,
        track="task",
        role=role,
        files=files,
        workspaces=[Workspace(id=unit, persona=role)],
        facts={"source": "worksurface"},
        upstream_record=source.record,
        warnings=source.warnings + warnings + unasked,
    )
    return with_questions(draft, entries)


def _persona_drafts(tasks: Sequence[UnitDraft], release: Path) -> list[UnitDraft]:
    by_persona = defaultdict(list)
    for task in tasks:
        if slug := persona_slug(task.role):
            by_persona[slug].append(task)
    drafts = []
    for slug, members in sorted(by_persona.items()):
        record = release / "persona_units" / slug / "unit.json"
        drafts.append(persona_draft(members, record if record.is_file() else None))
    return drafts
