"""Import each DAB dataset as a unit. Only its databases and their description go into the workspace."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from wsb.datasets.dab.checkout import CONFIG, dataset_folders, dataset_name, first_bytes, queries_in, text_of
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.questions import Question
from wsb.protocol.units import Workspace
from wsb.readers.choice import READERS_BY_CONTENT
from wsb.readers.tables.stored import MAX_BYTES
from wsb.readers.text import read_text

DESCRIPTION = "db_description.txt"
HINTS = "db_description_withhint.txt"

_PLACE_KEYS = {"sqlite": "db_path", "duckdb": "db_path", "postgres": "sql_file", "mongo": "dump_folder"}
_ROLE = "Data analyst"
_ONLY_THROUGH_TOOLS = "Here you reach these databases only through your tools, which list the tables' names."
_AS_VALIDATORS_READ = (
    "Answer with only what is asked for, each name directly before its value. "
    "Copy names exactly, and give an average with six decimals, as 2.333333, or as 2.0."
)


def dab_drafts(root: Path, *, hints: bool) -> list[UnitDraft]:
    return [_draft(folder, hints) for folder in dataset_folders(root)]


def with_description(query: str, workspace: Path) -> str:
    """Add the databases' description to a query, as DAB does, so that no Builder or workflow can lose it."""
    files = (workspace / name for name in (DESCRIPTION, HINTS))
    description = "\n\n".join(read_text(file).strip() for file in files if file.exists())
    return f"{query}\n\n{description}\n\n{_ONLY_THROUGH_TOOLS} {_AS_VALIDATORS_READ}"


def _draft(folder: Path, hints: bool) -> UnitDraft:
    name = dataset_name(folder)
    unit_id = f"dab_{name.lower()}"
    files = _databases(folder / CONFIG)
    for text in (DESCRIPTION, HINTS) if hints else (DESCRIPTION,):
        text_of(folder / text)
        files[text] = folder / text
    queries = queries_in(folder)
    gold = [query.gold() for query in queries]
    for query, item in zip(queries, gold, strict=True):
        if item.validator is None and not item.answer:
            raise InputError(f"{query.folder} has neither validate.py nor ground_truth.csv to score it by.")
    unchecked = [item.id for item in gold if item.validator is None]
    return UnitDraft(
        id=unit_id,
        track="dab",
        role=_ROLE,
        files=files,
        workspaces=[Workspace(id=unit_id, persona=_ROLE)],
        questions=[Question(id=query.id, text=query.text(), workspace=unit_id) for query in queries],
        gold=gold,
        facts={"source": "dab", "dataset": name, "hints": hints, "without_validator": len(unchecked)},
        warnings=list(_warnings(files, unchecked)),
    )


def _warnings(files: Mapping[str, Path], unchecked: Sequence[str]) -> Iterator[str]:
    if unchecked:
        yield (
            f"No validate.py for {', '.join(unchecked)}: answers must match ground_truth.csv as text, "
            "so their scores are not DAB's."
        )
    for name, path in files.items():
        if name.endswith(".pgdump") and path.stat().st_size > MAX_BYTES:
            yield (
                f"The built-in Builders load only {MAX_BYTES // 10**6} MB of rows from {name}, which may "
                "hold more. A build's surface.json says if it was cut."
            )


def _databases(config: Path) -> dict[str, Path]:
    """Find the databases in a config, each under the name that the dataset's description uses."""
    try:
        document = yaml.safe_load(text_of(config))
    except yaml.YAMLError as error:
        raise InputError(f"{config} is not YAML: {' '.join(str(error).split())}") from None
    clients = document.get("db_clients") if isinstance(document, dict) else None
    if not clients or not isinstance(clients, dict):
        raise InputError(f"{config} names no database under db_clients.")
    files: dict[str, Path] = {}
    for name, client in clients.items():
        files |= _files_of(str(name), client if isinstance(client, dict) else {}, config)
    return files


def _files_of(name: str, client: Mapping[str, Any], config: Path) -> dict[str, Path]:
    given = str(client.get("db_type")).strip().lower()
    kind = {"postgresql": "postgres", "mongodb": "mongo"}.get(given, given)
    if kind not in _PLACE_KEYS:
        raise InputError(f"{config}: the db_type of {name} is {given}, not one of {', '.join(_PLACE_KEYS)}.")
    if not client.get(_PLACE_KEYS[kind]):
        raise InputError(f"{config}: {name} has no {_PLACE_KEYS[kind]}.")
    path = config.parent / str(client[_PLACE_KEYS[kind]])
    if kind == "mongo":
        return {f"{name}/{file.name}": file for file in _collections(path, str(client.get("db_name", "")))}
    start = first_bytes(path)
    if kind == "postgres":
        if not start or start.startswith((b"PGDMP", b"\x1f\x8b")):
            raise InputError(f"{path} is not a dump in plain SQL, as `pg_dump --format plain` writes it.")
        return {f"{name}.pgdump": path}
    readers = (reader for signature, reader in READERS_BY_CONTENT.items() if re.match(signature, start, re.S))
    if f"databases:read_{kind}" not in readers:
        raise InputError(f"{path} is not a {kind} database, as {config.name} says it is.")
    return {f"{name}.{kind}": path}


def _collections(dump: Path, database: str) -> list[Path]:
    files = sorted((dump / database).glob("*.bson")) or sorted(dump.glob("*.bson"))
    if not files:
        raise InputError(f"{dump / database} is missing, or holds no .bson file of mongodump's.")
    # mongodump writes a metadata file beside each collection, so a missing collection can be noticed.
    described = files[0].parent.glob("*.metadata.json")
    expected = [path for path in described if '"viewOn"' not in text_of(path)]
    for file in files + [path.with_name(path.name.replace(".metadata.json", ".bson")) for path in expected]:
        first_bytes(file)
    return files
