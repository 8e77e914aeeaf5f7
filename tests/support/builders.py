"""Run a built-in Builder in this process, with no sandbox and no store."""

import hashlib
from pkgutil import resolve_name

from wsb.builders.registry import BUILTINS
from wsb.protocol.builds import BuildBudget, UnitSpec
from wsb.protocol.units import HashedFile, Workspace


def unit_spec(workspace, *, folders=("",), model=None, **options):
    files = [
        HashedFile(
            path=path.relative_to(workspace).as_posix(),
            sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
            size=path.stat().st_size,
        )
        for path in sorted(workspace.rglob("*"))
        if path.is_file() and not path.name.startswith(".")
    ]
    return UnitSpec(
        id="unit",
        track="task" if len(folders) == 1 else "persona",
        role="Analyst",
        budget=BuildBudget(),
        files=tuple(files),
        workspaces=tuple(Workspace(id=folder or "unit", folder=folder) for folder in folders),
        options=options,
        model=model,
    )


def run_builder(name, workspace, out, **settings):
    """Build `workspace` into the new folder `out`, and return that. `settings` go to `unit_spec`."""
    out.mkdir(parents=True)
    resolve_name(BUILTINS[name].target)(workspace, out, unit_spec(workspace, **settings))
    return out
