"""DDR-Bench's files as units: the data is the workspace, and the checklist is sealed."""

import re
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from wsb.datasets.walk import Listing, list_files
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.units import Workspace
from wsb.research.ddr_checklist import CHECKLIST, ENTITIES, holds_checklist, read_checklist
from wsb.util.progress import log

# Each scenario, and how it speaks of an entity.
NOUNS = {"10k": "the company with CIK", "mimic": "the patient with subject_id", "globem": "the user with pid"}
TELLING_TABLES = {"10k": "financial_facts", "mimic": "admissions"}
DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def ddr_drafts(directory: Path, scenario: str | None, exclude: Sequence[Path] = ()) -> list[UnitDraft]:
    """`directory` is one scenario's folder, or holds several. `exclude` names the store and its key."""
    if not directory.is_dir():
        raise InputError(f"{directory} is not a folder. Give the one that holds {CHECKLIST}.")
    private = {path.resolve() for path in exclude}
    folders = _scenario_folders(directory.resolve(), scenario, private)
    drafts: dict[str, UnitDraft] = {}
    for folder in folders:
        listing = _data_in(folder, private)
        if listing.files:
            draft = _draft(folder, listing, scenario or _scenario_of(folder, listing.files))
            if drafts.setdefault(draft.id, draft) is not draft:
                raise InputError(f"Two folders in {directory} would be {draft.id}. Import one of them.")
        elif len(folders) > 1:
            log.warning("Left out, having no database and no CSV files: %s", folder)
    if not drafts:
        raise InputError(f"There is no SQLite database and no CSV file beside {CHECKLIST} in {directory}.")
    return list(drafts.values())


def _scenario_folders(root: Path, scenario: str | None, private: Collection[Path]) -> list[Path]:
    if (root / CHECKLIST).is_file():
        return [root]
    folders = [path.parent for path in list_files(root, private).files.values() if path.name == CHECKLIST]
    if not folders:
        raise InputError(f"There is no {CHECKLIST} in {root}. For tables alone, use `wsb import folder`.")
    if scenario is None or len(folders) == 1:
        return folders
    named = [folder for folder in folders if _named_in(folder.name) == {scenario}]
    if not named:
        raise InputError(f"No folder in {root} is named {scenario}. Give that scenario's own folder.")
    return named


def _data_in(folder: Path, private: Collection[Path]) -> Listing:
    """List its databases or, with none, its CSV files and their descriptions. Old logs are left out."""
    listing = list_files(folder, private)
    databases = [name for name in listing.files if name.lower().endswith(DATABASE_SUFFIXES)]
    has_csv = any(name.lower().endswith(".csv") for name in listing.files)
    for name, path in list(listing.files.items()):
        if path.name in (CHECKLIST, ENTITIES):
            del listing.files[name]
        elif name.removesuffix("-wal") in databases:
            continue
        elif databases or not has_csv:
            listing.skip(name, "not a database")
        elif holds_checklist(path):
            listing.skip(name, "a copy of the checklist")
    return listing


def _draft(folder: Path, listing: Listing, scenario: str) -> UnitDraft:
    _table_names(listing.files)  # refuses a database that is empty or damaged
    name = f"ddr_{scenario}"
    checklist = read_checklist(folder, name)
    return UnitDraft(
        id=name,
        track="ddr",
        role="",
        files=listing.files,
        workspaces=[Workspace(id=name)],
        questions=checklist.questions,
        gold=checklist.gold,
        facts={"scenario": scenario, "noun": NOUNS[scenario], "entities": list(checklist.entities)},
        warnings=listing.warnings() + checklist.warnings,
    )


def _scenario_of(folder: Path, files: Mapping[str, Path]) -> str:
    """By the folder's name, else the files' names, else the tables."""
    tables = _table_names(files)
    by_tables = {name for name, table in TELLING_TABLES.items() if any(table in each for each in tables)}
    for found in (_named_in(folder.name), _named_in(" ".join(files)), by_tables if tables else {"globem"}):
        if len(found) == 1:
            return found.pop()
    raise InputError(f"The files in {folder} do not show their scenario. Give --scenario {'|'.join(NOUNS)}.")


def _named_in(text: str) -> set[str]:
    text = text.lower().replace("10-k", "10k")
    return {name for name in NOUNS if re.search(rf"(?<![a-z0-9]){name}", text)}


def _table_names(files: Mapping[str, Path]) -> list[str]:
    names = []
    for path in (path for path in files.values() if path.suffix.lower() in DATABASE_SUFFIXES):
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
                tables = database.execute("SELECT lower(name) FROM sqlite_master WHERE type = 'table'")
                found = [name for (name,) in tables]
        except sqlite3.Error as error:
            raise InputError(f"{path} cannot be read as SQLite ({error}). Download it again.") from None
        if not found and not Path(f"{path}-wal").exists():
            raise InputError(f"The database {path} is empty: it has no tables.")
        names += found
    return names
