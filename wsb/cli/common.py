"""What every command takes, and how it prints.

A command's module imports the code that does the work inside the command, so that `wsb --help` stays quick.
"""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument, Option

from wsb.store.paths import Store

if TYPE_CHECKING:
    from rich.console import Console

UNIT_HELP = "A unit's id, a glob, `demo`, or `all` for the task track."

UnitArgument = Annotated[str, Argument(metavar="UNIT", help="A unit's id.")]
UnitsArgument = Annotated[list[str], Argument(metavar="UNIT", help=UNIT_HELP)]
OptionalUnits = Annotated[list[str] | None, Argument(metavar="UNIT", help=UNIT_HELP)]
RunsOption = Annotated[
    list[str] | None,
    Option("--run", metavar="RUN[@REVISION][:WORKER]", help="Repeat it for several. Default: every run."),
]


class Common(NamedTuple):
    home: Annotated[Path, Option(envvar="WSB_HOME", help="The store.")] = Path(".wsb")
    as_json: Annotated[bool, Option("--json", help="Print one JSON document on stdout.")] = False

    @property
    def store(self) -> Store:
        return Store.open(self.home)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def console() -> "Console":
    """Users' text stays text: no markup, emoji codes or highlighting."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    """Without the control characters that would let a file name or a log steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" or c > "\x9f" else "?" for c in text)


def say(text: str) -> None:
    print(printable(text))


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain aligned columns, which are quick to start and easy to pipe."""
    lines = [list(header), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
