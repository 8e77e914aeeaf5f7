"""Open a frozen build as a Worker's tools."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wsb.protocol.tools import Fallback, Toolbox
from wsb.run.context import Context
from wsb.sandbox.base import Sandbox
from wsb.store.builds import StoredBuild

ToolboxFor = Callable[[str], Toolbox]  # from the folder of a question's workspace to its tools


@contextmanager
def open_tools(
    context: Context,
    build: StoredBuild,
    fallback: Fallback,
    python: Sandbox | None = None,
    *,
    python_has_files: bool = False,
) -> Iterator[ToolboxFor]:
    """Open a build's artifacts as read-only tools. With a sandbox for it, there is a `python` tool too."""
    from wsb.run.static_surface import open_static

    with open_static(context, build, fallback) as surface:
        if python:
            from wsb.agents.python_tool import PythonToolbox

            yield lambda folder: PythonToolbox(
                surface.within(folder), lambda: python, with_files=python_has_files
            )
        else:
            yield surface.within
