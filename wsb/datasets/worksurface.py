"""WorkSurface-Build's workspaces joined with WorkSurface-Bench's questions."""

import glob
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from wsb.datasets import hub
from wsb.datasets.entries import Entry, read_entries
from wsb.datasets.evidence import bind
from wsb.datasets.layouts import read_workspace, task_folders, unit_id
from wsb.datasets.personas import persona_draft, persona_id, persona_slug
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.units import Workspace
from wsb.util.progress import log
from wsb.util.text import some_of

WORKSPACES_DATASET = "lhpku20010120/WorkSurface-Build"
QUESTIONS_DATASET = "lhpku20010120/WorkSurface-Bench"
QUESTIONS_FILE = "data/tasks.jsonl"
REMEDY = "Check the network, or import local copies: `wsb import worksurface --workspaces DIR --tasks FILE`."

Asked = Mapping[str, Sequence[Entry]]  # by unit id


def worksurface_drafts(
    workspaces: Path | None, tasks: Path | None, *, only: Collection[str] = ()
) -> list[UnitDraft]:
    """Task units, then persona units. What is not given comes from the Hub; `only` limits it to some ids."""
    folders = task_folders(workspaces) if workspaces else None
    asked = _entries_by_unit(tasks or hub.fetch(QUESTIONS_DATASET, [QUESTIONS_FILE], REMEDY) / QUESTIONS_FILE)
    wanted = _tasks_behind(only, asked)
    if folders is None:
        folders = _fetch_folders(wanted, only)
    if missing := sorted((wanted or asked.keys()) - folders.keys()):
        if only or not asked.keys() & folders.keys():
            raise InputError(f"{workspaces or WORKSPACES_DATASET} has no workspace for {some_of(missing)}.")
        log.warning("Left out the questions of tasks that have no workspace here: %s", some_of(missing))
    chosen = sorted(wanted or folders, key=lambda unit: (len(unit), unit))
    drafts = [_task_draft(unit, folders[unit], asked.get(unit, [])) for unit in chosen]
    drafts += _persona_drafts(drafts, folders[chosen[0]].parent.parent)
    return [draft for draft in drafts if not only or draft.id in only]


def _entries_by_unit(tasks: Path) -> Asked:
    asked = defaultdict(list)
    for entry in read_entries(tasks):
        if not entry.task:
            raise InputError(
                f"{entry.place}: source.task_id is missing. For your own questions, use `wsb import folder`."
            )
        asked[unit_id(entry.task)].append(entry)
    return dict(asked)


def _tasks_behind(only: Collection[str], asked: Asked) -> set[str]:
    wanted = set()
    for unit in only:
        tasks = {task for task, entries in asked.items() if unit in (task, persona_id(entries[0].persona))}
        if not tasks:
            raise InputError(f"WorkSurface-Bench has no questions for {unit}. Check the id.")
        wanted |= tasks
    return wanted


def _fetch_folders(wanted: Collection[str], only: Collection[str]) -> dict[str, Path]:
    patterns = [f"task_units/{glob.escape(unit)}/*" for unit in sorted(wanted)] or ["task_units/*"]
    if not only or any(unit.startswith("persona_") for unit in only):
        patterns.append("persona_units/*/unit.json")
    snapshot = hub.fetch(WORKSPACES_DATASET, patterns, REMEDY)
    return task_folders(snapshot) if (snapshot / "task_units").is_dir() else {}


def _task_draft(unit: str, folder: Path, entries: Sequence[Entry]) -> UnitDraft:
    source = read_workspace(folder)
    if not source.files:
        raise InputError(f"The workspace in {folder} has no files. Download it again.")
    role = next((entry.persona for entry in entries if entry.persona), source.persona)
    workspace = Workspace(id=unit, persona=role)
    bound = bind(entries, workspace, source.files)
    unasked = [] if entries else ["No question belongs to this workspace."]
    return UnitDraft(
        id=unit,
        track="task",
        role=role,
        files=source.files,
        workspaces=[workspace],
        questions=bound.questions,
        gold=bound.gold,
        facts={"source": "worksurface"},
        upstream_record=source.record,
        warnings=source.warnings + unasked + bound.warnings(),
    )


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
