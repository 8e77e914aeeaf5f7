"""A file is cited when the Worker named it, and a tool result or the notes really showed it."""

import glob
import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from wsb.protocol.answers import Step
from wsb.protocol.tools import Toolbox
from wsb.readers.places import place_of
from wsb.surface.file_names import FileNames, without_prefix

_FILE_COUNT = re.compile(r" \(\d+ files\)$")


def cite(named: Iterable[str], steps: Sequence[Step], toolbox: Toolbox) -> tuple[str, ...]:
    """List the named files that were shown, as paths in the raw workspace, in the order named."""
    shown = sorted({source.file for step in steps for source in step.sources})
    notes = toolbox.notes
    inner = {
        place.path_in(source.file): source.file
        for step in steps
        for source in step.sources
        if (place := place_of(source.sheet)).inner
    }
    files = (
        file
        for name in named
        for file in _outer_files(name, inner, shown)
        or _files_meant(name, shown, toolbox)
        or _files_of_group(name, steps)
        if file in shown or _is_in_notes(file, notes, toolbox)
    )
    return tuple(dict.fromkeys(files))


def _outer_files(name: str, inner: Mapping[str, str], shown: list[str]) -> list[str]:
    """Credit the bare name of an inner file to the file that holds it, unless a raw file is named too."""
    if not inner or any(_mentions(name, PurePosixPath(file).name) for file in shown):
        return []
    spelled = name.replace("/", " ")
    files = {file for path, file in inner.items() if _mentions(spelled, PurePosixPath(path).name)}
    return list(files) if len(files) == 1 else []


def _files_meant(name: str, shown: list[str], toolbox: Toolbox) -> list[str]:
    if name in shown:
        return [name]
    # A name that several files share means the one that the Worker was shown.
    if file := toolbox.resolve(name) or FileNames(shown).resolve(name):
        return [file]
    # Models add a page or a sheet, or put several names in one string.
    by_name: dict[str, list[str]] = {}
    for path in shown:
        for bare in dict.fromkeys(PurePosixPath(each).name for each in (path, without_prefix(path))):
            by_name.setdefault(bare, []).append(path)
    spellings = {path: path for path in shown} | {
        bare: paths[0] for bare, paths in by_name.items() if len(paths) == 1
    }
    return [path for spelling, path in spellings.items() if _mentions(name, spelling)]


def _files_of_group(name: str, steps: Sequence[Step]) -> list[str]:
    """Expand a folder, or a pattern such as `sales/*.csv`. If a result gave it, take that one's files."""
    name = _FILE_COUNT.sub("", name).strip("/")
    pattern = glob.escape(name).replace("[*]", "*") + ("" if "*" in name else "/*")
    giving = [step for step in steps if re.search(rf"{re.escape(name)}(/\*\S*)? \(\d+ files\)", step.result)]
    if not (giving or any(map(str.isalnum, name))):
        return []
    files = (source.file for step in giving or steps for source in step.sources)
    return [file for file in files if fnmatchcase(f"/{file}", f"*/{pattern}")]


def _is_in_notes(file: str, notes: str, toolbox: Toolbox) -> bool:
    """Whether the notes give the file's name, with enough of its path to tell it from others."""
    parts = PurePosixPath(file).parts
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    return any(_mentions(notes, tail) and toolbox.resolve(tail) == file for tail in tails)


def _mentions(text: str, file: str) -> bool:
    return bool(re.search(rf"(?<![\w./-]){re.escape(file)}(?![\w-]|\.\w)", text, re.IGNORECASE))
