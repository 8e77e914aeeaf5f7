"""What an importer hands to the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from wsb.protocol.origins import Origin
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Episode, Track, Workspace


@dataclass(frozen=True)
class UnitDraft:
    id: str
    track: Track
    role: str
    files: Mapping[str, Path]  # its path in the workspace -> where to read it now
    workspaces: Sequence[Workspace]
    questions: Sequence[Question] = ()
    gold: Sequence[Gold] = ()
    calibration: Sequence[Episode] = ()
    facts: Mapping[str, JsonValue] = field(default_factory=dict)  # public, but not shown to Builders
    upstream_record: Path | None = None  # kept untouched beside ours, and never shown to Builders
    hashes: Mapping[str, str] = field(default_factory=dict)  # of files that the store is known to hold
    warnings: Sequence[str] = ()  # for the user: skipped files, evidence that maps to nothing
    origin: Origin | None = None  # kept beside the unit, so that it changes no version
