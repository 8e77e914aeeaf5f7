"""Use a frozen surface for questions of one's own."""

from collections.abc import Iterator
from contextlib import contextmanager

from wsb.builders.registry import DEFAULT
from wsb.protocol.answers import Prediction
from wsb.protocol.errors import InputError
from wsb.protocol.questions import Question
from wsb.protocol.tools import Fallback, Toolbox
from wsb.run.context import Models
from wsb.run.toolbox import open_build
from wsb.run.units import select_unit
from wsb.run.workers import WorkerSettings, make_worker
from wsb.store.integrity import verify_build
from wsb.store.paths import Store
from wsb.store.runs import StoredBuild, builds_of, select_revisions
from wsb.util.progress import log


def choose_build(store: Store, unit_name: str, run: str | None) -> StoredBuild:
    """The named run's build; else the default Builder's, or the only one there is."""
    unit = select_unit(store, unit_name)
    revisions = select_revisions(store, [run] if run else None)
    builds = {build.run: build for revision in revisions for build in builds_of(store, revision, [unit.id])}
    if not builds:
        raise InputError(f"{unit.id} is not frozen in {run or 'any run'}. Run `wsb build {unit.id}`.")
    if len(builds) > 1 and DEFAULT not in builds:
        raise InputError(f"Several runs hold {unit.id}: {', '.join(builds)}. Choose one with --run.")
    build = builds.get(DEFAULT) or next(iter(builds.values()))
    if build.unit.digest != unit.digest:
        log.warning("The files of %s were imported again after %s built it.", unit.id, build.run)
    return build


@contextmanager
def checked_toolbox(build: StoredBuild, fallback: Fallback) -> Iterator[Toolbox]:
    with build.store.lock("builds", build.run, build.unit.id):
        verify_build(build)
    with open_build(build, fallback) as toolbox_of:
        yield toolbox_of("")


def ask(build: StoredBuild, text: str, settings: WorkerSettings) -> Prediction:
    if not text.strip():
        raise InputError("The question is empty.")
    worker = make_worker(Models(build.store), settings)
    question = Question(id="ask", text=text, workspace=build.unit.id)
    with checked_toolbox(build, settings.fallback) as toolbox:
        return worker.answer(question, toolbox, f"ask/{build.record.id}")
