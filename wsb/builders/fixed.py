"""The `fixed` Builder: what `rag` builds, with SQL tables and a graph, whatever the workspace holds."""

from pathlib import Path

from wsb.builders.steps.assemble import build_surface
from wsb.builders.steps.plan import Plan
from wsb.protocol.builds import UnitSpec


def build(workspace: Path, out: Path, unit: UnitSpec) -> None:
    build_surface(workspace, out, unit, Plan.always("vectors", "tables", "graph"))
