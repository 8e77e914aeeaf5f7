"""The demo's units, from the files beside this module."""

from pathlib import Path

from wsb.datasets.entries import read_entries
from wsb.datasets.evidence import with_questions
from wsb.datasets.walk import list_files
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.units import Workspace

ROLES = {"checkout": "Backend Developer", "freight": "Logistics Manager", "streams": "Researcher"}


def demo_drafts() -> list[UnitDraft]:
    return [_draft(name, role) for name, role in ROLES.items()]


def _draft(name: str, role: str) -> UnitDraft:
    folder = Path(__file__).parent / name
    draft = UnitDraft(
        id=f"demo_{name}",
        track="demo",
        role=role,
        files=list_files(folder / "workspace").files,
        workspaces=[Workspace(id=f"demo_{name}", persona=role)],
        facts={"source": "demo"},
    )
    return with_questions(draft, read_entries(folder / "questions.jsonl"))
