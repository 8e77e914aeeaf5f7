"""The shape of a tool call, shared by surfaces, agents and Workers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

Fallback = Literal["allow", "deny"]


@dataclass(frozen=True)
class Source:
    """Where a hit came from: a path in the raw workspace, with its page (from 1) or sheet."""

    file: str
    page: int | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema


@dataclass(frozen=True)
class ToolResult:
    text: str  # what a model would read
    sources: tuple[Source, ...] = ()  # in rank order, one for each hit
    data: Any = None  # what `text` shows, as Python values, and never more than that
    fallback: bool = False
    error: bool = False


class Toolbox(Protocol):
    """What a Worker can use for one question."""

    @property
    def tools(self) -> Sequence[ToolSpec]:
        """The tools that these artifacts support."""

    @property
    def notes(self) -> str:
        """The Builder's notes, capped and quoted as data; empty if there are none."""

    @property
    def folder(self) -> str:
        """On the persona track, the folder of the question's workspace; else empty."""

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        """Call a tool. A bad call gives a result with `error` set, never an exception."""

    def lean(self) -> "Toolbox":
        """Give the same abilities as a few tools, whose definitions cost little."""

    def first_look(self, question: str) -> ToolResult:
        """Give what is worth sending with the question. Its text may be empty."""

    def resolve(self, name: str) -> str | None:
        """Find the raw file that a path, bare name or canonical name stands for."""


@runtime_checkable
class HoldsVariables(Protocol):
    def fresh(self) -> Toolbox:
        """Give the same tools with no Python variables."""
