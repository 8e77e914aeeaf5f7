"""Choose the build that `ask` or `mcp` uses, and open it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from wsb.builders.registry import DEFAULT
from wsb.protocol.errors import ArtifactError, InputError
from wsb.protocol.tools import Fallback
from wsb.run.context import Context
from wsb.run.tools import BuildTools, open_tools
from wsb.sandbox.base import Sandbox
from wsb.store.builds import StoredBuild
from wsb.store.paths import Store
from wsb.store.runs import builds_of, current_build
from wsb.store.selection import only_unit, select_revisions, select_units
from wsb.surface.live.connection import with_log

BEST = "best"


def choose_build(store: Store, unit_name: str, run: str | None, own_worker: str | None = None) -> StoredBuild:
    """Find the named or the best run's build of a unit; else the default Builder's, or the only one."""
    unit = only_unit(select_units(store, [unit_name]), unit_name)
    name, _, worker = (run or "").partition(":")
    wants_best = name == BEST and not current_build(store, BEST, unit.id)  # a run may have that name
    if name.startswith(f"{BEST}@") and BEST not in store.run_names():
        raise InputError(f"--run {BEST} takes no revision: it uses the winner's newest freeze.")
    run = None if wants_best else run
    revisions = select_revisions(store, [run] if run else [])
    builds = {build.run: build for revision in revisions for build in builds_of(store, revision, [unit.id])}
    if not builds:
        raise InputError(f"{unit.id} is not frozen in {run or 'any run'}. Run `wsb build {unit.id}`.")
    if wants_best:
        from wsb.run.best_run import best_build

        return best_build(unit, list(builds.values()), worker, own_worker)
    if len(builds) > 1 and DEFAULT not in builds:
        raise InputError(
            f"Several runs hold {unit.id}: {', '.join(builds)}. Choose one with --run, or give --run {BEST}."
        )
    return builds.get(DEFAULT) or next(iter(builds.values()))


def is_pinned(run: str | None) -> bool:
    """Whether one revision was asked for, as in `adaptive@2`."""
    return "@" in (run or "").partition(":")[0]


@contextmanager
def verified_tools(
    context: Context, build: StoredBuild, fallback: Fallback, python: Sandbox | None = None
) -> Iterator[BuildTools]:
    with build.in_use(), ExitStack() as stack:
        build.verify()
        try:
            tools = stack.enter_context(open_tools(context, build, fallback, python, python_has_files=True))
        except ArtifactError as error:
            raise ArtifactError(with_log(error)) from None
        yield tools
