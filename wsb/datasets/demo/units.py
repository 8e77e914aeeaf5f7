"""The demo's units, from the files beside this module."""

from pathlib import Path

from wsb.datasets.entries import read_entries
from wsb.datasets.evidence import bind
from wsb.datasets.walk import list_files
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.units import Workspace

ROLES = {"checkout": "Backend Developer", "freight": "Logistics Manager", "streams": "Researcher"}


def demo_drafts() -> list[UnitDraft]:
    return [_draft(name, role) for name, role in ROLES.items()]


def _draft(name: str, role: str) -> UnitDraft:
    folder = Path(__file__).parent / name
    workspace = Workspace(id=f"demo_{name}", persona=role)
    files = list_files(folder / "workspace").files
    bound = bind(read_entries(folder / "questions.jsonl"), workspace, files)
    return UnitDraft(
        id=workspace.id,
        track="demo",
        role=role,
        files=files,
        workspaces=[workspace],
        questions=bound.questions,
        gold=bound.gold,
        facts={"source": "demo"},
    )
