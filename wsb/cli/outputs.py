"""The files that a user asks a command to write."""

from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Option

from wsb.protocol.errors import InputError


class Outputs(NamedTuple):
    html: Annotated[
        Path | None, Option(metavar="FILE", help="One page that works offline. It shows questions and gold.")
    ] = None
    markdown: Annotated[Path | None, Option(metavar="FILE", help="The tables, with no question text.")] = None
    csv: Annotated[Path | None, Option(metavar="FILE", help="A row for each answer.")] = None
    parquet: Annotated[Path | None, Option(metavar="FILE", help="The same rows, typed.")] = None

    def wanted(self) -> dict[str, Path]:
        paths = {kind: output_file(path) for kind, path in self._asdict().items() if path}
        if len({path.resolve() for path in paths.values()}) < len(paths):
            raise InputError("Give each format a file of its own.")
        return paths


def output_file(path: Path) -> Path:
    """A file is put in place by a rename, which must not take the place of a device or a link."""
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "a device or a pipe"
        raise InputError(f"{path} is {kind}. Name a file to write.")
    return path.resolve() if path.is_symlink() else path
