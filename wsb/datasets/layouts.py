"""Read WorkSurface's workspaces in either published layout: the release's, or the `lite` one."""

import filecmp
import json
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError

from wsb.datasets.walk import list_files, refuse_lfs_pointer
from wsb.protocol.errors import InputError
from wsb.protocol.record import first_problem


@dataclass
class TaskWorkspace:
    files: dict[str, Path] = field(default_factory=dict)
    persona: str = ""
    record: Path | None = None
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # files that are there, but belong in no workspace
    has_stored_names: bool = False  # no manifest gave the names, so they may still have their prefixes


class _ManifestItem(BaseModel):
    filename: str
    stored_relpath: str


class _Metadata(BaseModel):
    """The only fields of `metadata.json` that are read. The others could give the questions away."""

    persona: str = ""
    data_manifest: list[_ManifestItem]


def unit_id(task_id: str) -> str:
    return f"task_{task_id.removeprefix('task_')}"


def task_folders(root: Path) -> dict[str, Path]:
    """Find each task's folder, by unit id. `root` is a whole download, its folder of tasks, or one task."""
    if not root.is_dir():
        raise InputError(f"The workspaces folder {root} does not exist.")
    patterns = ("task_units/*", "task_lite_clean_en/*", "*")
    for folders in ([root.resolve()], *(sorted(root.glob(pattern)) for pattern in patterns)):
        if tasks := [folder for folder in folders if _is_release_layout(folder) or _is_lite_layout(folder)]:
            return {unit_id(folder.name): folder for folder in tasks}
    raise InputError(
        f"{root} holds neither task_units/task_<id>/workspace nor task_lite_clean_en/<id>/metadata.json. "
        "For a folder of your own, use `wsb import folder`."
    )


def read_workspace(folder: Path) -> TaskWorkspace:
    workspace = _read_lite_layout(folder) if _is_lite_layout(folder) else _read_release_layout(folder)
    if not workspace.files:
        raise InputError(f"The workspace in {folder} has no files. Download it again.")
    for path in workspace.files.values():
        refuse_lfs_pointer(path)
    return workspace


def _is_release_layout(folder: Path) -> bool:
    return folder.name.startswith("task_") and (folder / "workspace").is_dir()


def _is_lite_layout(folder: Path) -> bool:
    return (folder / "metadata.json").is_file()


def _read_release_layout(folder: Path) -> TaskWorkspace:
    listing = list_files(folder / "workspace")
    record = folder / "unit.json"
    return TaskWorkspace(
        files=listing.files,
        record=record if record.is_file() else None,
        warnings=listing.warnings(),
        left_out=listing.skipped.get("hidden", []) + listing.skipped.get("Office lock file", []),
        has_stored_names=True,
    )


def _read_lite_layout(folder: Path) -> TaskWorkspace:
    metadata = _metadata(folder / "metadata.json")
    workspace = TaskWorkspace(persona=metadata.persona)
    for item in metadata.data_manifest:
        name = _checked_path(item.filename, folder)
        stored = folder / _checked_path(item.stored_relpath, folder)
        if not stored.is_file():
            raise InputError(f"{stored} is in the task's manifest but is missing. Download the task again.")
        namesake = workspace.files.get(name)
        if namesake and not filecmp.cmp(namesake, stored, shallow=False):
            workspace.warnings.append(f"Two different files are called {name}; one is kept as {stored.name}.")
            name = stored.name
        workspace.files[name] = stored
    return workspace


def _metadata(path: Path) -> _Metadata:
    try:
        return _Metadata.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path} is not a task's metadata: {first_problem(error)}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def _checked_path(name: str, folder: Path) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise InputError(f"{folder / 'metadata.json'} names {name!r}, which is not inside the task's folder.")
    return str(path)
