"""Read `surface.json`, in which a Builder may describe its artifacts and the raw files behind them."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, ValidationError, field_validator, model_validator

from wsb.protocol.errors import ArtifactError
from wsb.protocol.record import Record, Stored, first_problem
from wsb.surface.provenance import workspace_path

MANIFEST_NAME = "surface.json"
MAX_MANIFEST_BYTES = 16 * 10**6
LONGEST_REASON = 300
MAX_WORK_LINES, LONGEST_WORK_LINE = 200, 600

ArtifactKind = Literal["documents", "sql", "graph", "notes", "files", "mcp"]
ProblemStatus = Literal["unread", "empty", "cut", "guessed"]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


RawPaths = Annotated[tuple[Annotated[str, Field(max_length=1_000)], ...], BeforeValidator(_as_list)]
_SOURCES = AliasChoices("sources", "provenance", "source", "files", "file")


class DeclaredTable(Record, extra="ignore"):
    """What a Builder says about one table or view of a `sql` artifact."""

    name: str
    sources: RawPaths = Field(default=(), validation_alias=_SOURCES, description="Paths in the workspace.")
    sheet: str | None = None
    page: int | None = Field(default=None, ge=1)
    description: str = ""
    grid_rows: int | None = Field(default=None, ge=0, description="Rows as saved, below the first.")
    grid: str | None = Field(
        default=None,
        description="The table that holds the cells as saved. It can be queried, but is not listed.",
    )


class Artifact(Record, extra="ignore"):
    """One file or folder in /out."""

    kind: ArtifactKind | None = Field(default=None, description="Recognised by type when it is left out.")
    path: str = Field(description="Relative to /out. A folder stands for all that it holds.")
    sources: RawPaths = Field(default=(), validation_alias=_SOURCES, description="Paths in the workspace.")
    embedder: str | None = Field(default=None, description="The model behind a LanceDB table's vectors.")
    tables: tuple[DeclaredTable, ...] = ()
    command: tuple[Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")], ...] = Field(
        default=(), max_length=100, description="Starts an `mcp` server, in /out. Default: run its path."
    )

    @field_validator("command", mode="before")
    @classmethod
    def _split_one_string(cls, command: Any) -> Any:
        return shlex.split(command) if isinstance(command, str) else command

    @model_validator(mode="before")
    @classmethod
    def _spell_out_tables(cls, entry: Any) -> Any:
        """Accept tables as a mapping from name to sources, under `tables` or in place of `sources`."""
        if not isinstance(entry, dict):
            return entry
        for key in ("tables", "sources", "provenance"):
            if isinstance(entry.get(key), dict):
                tables = [_named(name, facts) for name, facts in entry[key].items()]
                return {**entry, key: None, "tables": tables}
        return entry


def _named(name: str, facts: Any) -> dict[str, Any]:
    return {**facts, "name": name} if isinstance(facts, dict) else {"name": name, "sources": facts}


class FileProblem(Record, extra="ignore"):
    """A raw file that the artifacts do not hold in full, or whose encoding was guessed."""

    file: str
    status: ProblemStatus = "unread"
    reason: str = ""


class Manifest(Stored, extra="ignore"):
    """`/out/surface.json`. A bare list stands for `artifacts`."""

    artifacts: tuple[Artifact, ...] = Field(
        default=(Artifact(path="."),),
        max_length=100_000,
        description="When it is left out, all of /out is recognised by type.",
    )
    report: tuple[FileProblem, ...] = ()
    work: tuple[str, ...] = Field(
        default=(), exclude_if=lambda lines: not lines, description="What the Builder did, for the report."
    )

    @field_validator("work", mode="before")
    @classmethod
    def _only_lines(cls, work: Any) -> list[str]:
        """Ignore any other value, as was done before the field had a meaning."""
        lines = work if isinstance(work, list | tuple) else [work]
        return [line for line in lines if isinstance(line, str)]

    @model_validator(mode="before")
    @classmethod
    def _wrap_a_bare_list(cls, manifest: Any) -> Any:
        return {"artifacts": manifest} if isinstance(manifest, list) else manifest


def read_manifest(artifacts: Path) -> Manifest:
    path = artifacts / MANIFEST_NAME
    if not path.is_file():
        return Manifest()
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise ArtifactError(f"{MANIFEST_NAME} is larger than {MAX_MANIFEST_BYTES // 10**6} MB.")
    try:
        return Manifest.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise ArtifactError(f"{MANIFEST_NAME} is not valid: {first_problem(error)}") from None


def reported_problems(artifacts: Path, *statuses: ProblemStatus) -> list[FileProblem]:
    """List such problems, each with its reason as one short line; none if the manifest is broken."""
    try:
        report = read_manifest(artifacts).report
    except ArtifactError:
        return []
    return [
        each.but(file=workspace_path(each.file), reason=" ".join(each.reason.split())[:LONGEST_REASON])
        for each in report
        if each.status in statuses
    ]


def reported_work(artifacts: Path) -> tuple[str, ...]:
    """Give the Builder's first lines on what it did, each cut short; none if the manifest is broken."""
    try:
        lines = read_manifest(artifacts).work[:MAX_WORK_LINES]
    except ArtifactError:
        return ()
    return tuple(" ".join(line.split())[:LONGEST_WORK_LINE] for line in lines if line.strip())


def unread_files(artifacts: Path) -> set[str]:
    """List the raw files that the Builder reports as unread or empty."""
    return {problem.file for problem in reported_problems(artifacts, "unread", "empty")}
