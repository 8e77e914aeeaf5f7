"""Open a frozen build for a Worker."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wsb.protocol.errors import ArtifactError
from wsb.protocol.questions import Question
from wsb.protocol.tools import Fallback, Toolbox
from wsb.run.launch import builder_weights
from wsb.store.runs import StoredBuild

ToolboxOf = Callable[[str], Toolbox]

DAB_TABLES = "Here you reach these databases only through your tools, which list the tables' names."


@contextmanager
def open_build(build: StoredBuild, fallback: Fallback, sandbox: str | None = None) -> Iterator[ToolboxOf]:
    """Yield a function from a source workspace's folder to the tools for one question about it.

    With a `sandbox`, the DAB track has `python` too. Raises `NoSandboxError` if that could not run.
    """
    from wsb.surface.surface import open_surface

    if build.record.status != "frozen":
        raise ArtifactError(f"The Builder {build.record.reason}.")
    with open_surface(
        build.folder.artifacts,
        workspace=build.store.workspace(build.unit.digest),
        files=build.unit.files,
        fallback=fallback,
        embedders=builder_weights(build.record.builder),
    ) as surface:
        if sandbox and build.unit.track == "dab":
            from wsb.agents.python_tool import PythonToolbox
            from wsb.sandbox.on_demand import sandbox_for_code

            backend = sandbox_for_code(sandbox)
            yield lambda folder: PythonToolbox(surface.within(folder), lambda: backend)
        else:
            yield surface.within


def as_put_to_a_model(build: StoredBuild, question: Question) -> Question:
    """DAB gives the databases' description with each query, so no Builder or workflow can lose it."""
    if build.unit.track != "dab":
        return question
    from wsb.datasets.dab.units import description_in

    description = description_in(build.store.workspace(build.unit.digest))
    return question.but(text=f"{question.text}\n\n{description}\n\n{DAB_TABLES}")
