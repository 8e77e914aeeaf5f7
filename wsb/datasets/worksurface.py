"""Import WorkSurface-Build's workspaces, with WorkSurface-Bench's questions."""

import glob
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from wsb.datasets.entries import QuestionEntry, read_entries
from wsb.datasets.evidence import with_questions
from wsb.datasets.layouts import read_workspace, task_folders, unit_id
from wsb.datasets.personas import persona_draft, persona_id, persona_slug
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.units import Workspace
from wsb.util.progress import log
from wsb.util.text import some_of

WORKSPACES_DATASET = "lhpku20010120/WorkSurface-Build"
QUESTIONS_DATASET = "lhpku20010120/WorkSurface-Bench"
QUESTIONS_FILE = "data/tasks.jsonl"
REMEDY = "Check the network, or import local copies: `wsb import worksurface --workspaces DIR --tasks FILE`."


def worksurface_drafts(
    workspaces: Path | None, tasks: Path | None, *, only: Collection[str] = ()
) -> list[UnitDraft]:
    """Draft the task units, then the persona units, or `only` some. A path that is None is downloaded."""
    folders = task_folders(workspaces) if workspaces else None
    asked = _entries_by_unit(tasks or _download(QUESTIONS_DATASET, [QUESTIONS_FILE]) / QUESTIONS_FILE)
    wanted = _tasks_needed_for(only, asked)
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


def _download(dataset: str, patterns: Sequence[str]) -> Path:
    """Download a Hub dataset's matching files and return their folder. Offline, a complete cache will do."""
    import httpx2
    from huggingface_hub import snapshot_download

    log.info("Fetching %s from the Hub", dataset)
    try:
        return Path(snapshot_download(dataset, repo_type="dataset", allow_patterns=list(patterns)))
    except (OSError, httpx2.HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise WsbError(f"Could not fetch the Hub dataset {dataset}: {cause}. {REMEDY}") from None


def _fetch_folders(wanted: Collection[str], only: Collection[str]) -> dict[str, Path]:
    patterns = [f"task_units/{glob.escape(unit)}/*" for unit in sorted(wanted)] or ["task_units/*"]
    if not only or any(unit.startswith("persona_") for unit in only):
        patterns.append("persona_units/*/unit.json")
    snapshot = _download(WORKSPACES_DATASET, patterns)
    return task_folders(snapshot) if (snapshot / "task_units").is_dir() else {}


def _task_draft(unit: str, folder: Path, entries: Sequence[QuestionEntry]) -> UnitDraft:
    source = read_workspace(folder)
    if not source.files:
        raise InputError(f"The workspace in {folder} has no files. Download it again.")
    role = next((entry.persona for entry in entries if entry.persona), source.persona)
    unasked = [] if entries else ["No question belongs to this workspace."]
    draft = UnitDraft(
        id=unit,
        track="task",
        role=role,
        files=source.files,
        workspaces=[Workspace(id=unit, persona=role)],
        facts={"source": "worksurface"},
        upstream_record=source.record,
        warnings=source.warnings + unasked,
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
