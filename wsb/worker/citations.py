"""A file is cited when the Worker named it and a tool result really showed it."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from wsb.protocol.answers import Step
from wsb.protocol.tools import Toolbox
from wsb.surface.file_names import FileNames


def cite(named: Iterable[str], steps: Iterable[Step], toolbox: Toolbox) -> tuple[str, ...]:
    """List the named files that a tool result showed, as paths in the raw workspace, in the order named."""
    shown = sorted({source.file for step in steps for source in step.sources})
    files = (file for name in named for file in _files_meant(name, shown, toolbox))
    return tuple(dict.fromkeys(file for file in files if file in shown))


def _files_meant(name: str, shown: list[str], toolbox: Toolbox) -> list[str]:
    if name in shown:
        return [name]
    # A name that several files share means the one that the Worker was shown.
    if file := toolbox.resolve(name) or FileNames(shown).resolve(name):
        return [file]
    # Models add a page or a sheet, or put several names in one string.
    by_name: dict[str, list[str]] = {}
    for path in shown:
        by_name.setdefault(PurePosixPath(path).name, []).append(path)
    spellings = {path: path for path in shown} | {
        bare: paths[0] for bare, paths in by_name.items() if len(paths) == 1
    }
    return [path for spelling, path in spellings.items() if _mentions(name, spelling)]


def _mentions(text: str, file: str) -> bool:
    return bool(re.search(rf"(?<![\w./-]){re.escape(file)}(?![\w-]|\.\w)", text, re.IGNORECASE))
