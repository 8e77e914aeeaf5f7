"""Write a small working Builder for a submitter to start from."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.errors import InputError
from wsb.util.output import Output

TEMPLATES = Path(__file__).with_name("template")


@dataclass(frozen=True, repr=False)
class Starter(Output):
    files: Sequence[str]

    def lines(self) -> Iterator[str]:
        folder = Path(self.files[0]).parent
        yield f"Wrote {', '.join(Path(file).name for file in self.files)} in {folder}."
        yield f"Try it: wsb check --builder {shlex.quote(str(folder / 'builder.py:build'))}"


def write_starter(folder: Path) -> Starter:
    """Copy the templates into a folder. Nothing is written if it would replace a file."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    targets = {folder / template.stem: template for template in sorted(TEMPLATES.glob("*.template"))}
    if taken := [target.name for target in targets if target.exists() or target.is_symlink()]:
        raise InputError(f"{folder} already has {', '.join(taken)}. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for target, template in targets.items():
        target.write_bytes(template.read_bytes())
    return Starter(list(map(str, targets)))
