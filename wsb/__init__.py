"""Run the WorkSurface-Build protocol. `__all__` is the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wsb.api import Harness
    from wsb.builders.own_tools import add_tools
    from wsb.builders.progress import counted
    from wsb.protocol.builds import UnitSpec
    from wsb.protocol.errors import ArtifactError, InputError, IntegrityError, WsbError
    from wsb.scoring.answers import score_answer, score_efficiency
    from wsb.surface.surface import open_surface

__all__ = [
    "ArtifactError",
    "Harness",
    "InputError",
    "IntegrityError",
    "UnitSpec",
    "WsbError",
    "add_tools",
    "counted",
    "open_surface",
    "score_answer",
    "score_efficiency",
]

_MODULES = {
    "Harness": "wsb.api",
    "UnitSpec": "wsb.protocol.builds",
    "add_tools": "wsb.builders.own_tools",
    "counted": "wsb.builders.progress",
    "open_surface": "wsb.surface.surface",
    "score_answer": "wsb.scoring.answers",
    "score_efficiency": "wsb.scoring.answers",
}


def __getattr__(name: str) -> Any:
    """Load a name on first use, so that `import wsb` costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'wsb' has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, "wsb.protocol.errors")), name)


def __dir__() -> list[str]:
    return __all__
