"""Outline any number of files in a given room: by name if they fit, and else by folder."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from wsb.surface.formatting import column_names, shared_start

EXAMPLES = 2
NAMES_SHOWN = (100, 30, 10, EXAMPLES, 0)  # a folder with more files than this shows only examples
SHORTEST_SHARED = 8
MAX_DEPTH = 8

Folders = dict[str, list[str]]  # the paths in each folder, from that folder


def outline(files: Sequence[str], chars: int) -> str:
    """Give a line for each folder, as deep as the room allows; or only for the largest, if it is short."""
    by_parent = _by_folder(files, MAX_DEPTH)
    if len(text := _drawn(by_parent, len(files), abbreviate=False)) <= chars:
        return text
    # Folders get most of the room, and names the rest.
    depths = (_by_folder(files, depth) for depth in range(MAX_DEPTH, 0, -1))
    folders = next((each for each in depths if len(_drawn(each, 0)) <= 0.8 * chars), None)
    if folders is None:
        return _largest(_by_folder(files, _first_fork(files)), chars)
    return next(text for names in NAMES_SHOWN if len(text := _drawn(folders, names)) <= chars)


def _by_folder(files: Sequence[str], depth: int) -> Folders:
    folders: Folders = {}
    for file in sorted(files):
        folder = "".join(f"{part}/" for part in file.split("/")[:-1][:depth])
        folders.setdefault(folder, []).append(file.removeprefix(folder))
    return dict(sorted(folders.items()))


def _first_fork(files: Sequence[str]) -> int:
    return len(PurePosixPath(posixpath.commonpath(files)).parts) + 1


def _drawn(folders: Folders, most_names: int, *, abbreviate: bool = True) -> str:
    """Indent a folder under the one that it lies in, so that no path is spelled twice."""
    lines: list[str] = []
    above: list[str] = []
    for folder, names in folders.items():
        above = [parent for parent in above if folder.startswith(parent)]
        label = " " * len(above) + folder.removeprefix(above[-1] if above else "")
        lines.append(
            f"{label} {_contents(names, most_names, abbreviate)}"
            if folder
            else _contents(names, most_names, abbreviate)
        )
        above += [folder] if folder else []
    return "\n".join(lines)


def _contents(names: list[str], most_names: int, abbreviate: bool) -> str:
    if len(names) <= most_names:
        return _abbreviated(names) if abbreviate else ", ".join(names)
    types = Counter(PurePosixPath(name).suffix.lower().lstrip(".") or "other" for name in names)
    tally = [f"{count} {kind}" for kind, count in types.most_common(3)] + ["…"] * (len(types) > 3)
    examples = f" e.g. {min(names, key=len)}" if most_names else ""
    return f"({', '.join(tally)}){examples}"


def _abbreviated(names: list[str]) -> str:
    """Spell once the start and the suffix that most names share: `sales_2031_{north,south}.csv`."""
    ends = Counter(_ends(name) for name in names)
    shared = [name for name in names if _ends(name) == ends.most_common(1)[0][0]]
    start = re.sub(r"[^\W_]*$", "", shared_start(shared))
    suffix = PurePosixPath(shared[0]).suffix
    if len(shared) < 3 or len(start + suffix) < SHORTEST_SHARED:
        return ", ".join(names)
    middles = column_names([name.removeprefix(start).removesuffix(suffix) for name in shared], len(shared))
    return ", ".join([f"{start}{{{middles}}}{suffix}", *(name for name in names if name not in shared)])


def _ends(name: str) -> tuple[str, str]:
    return name[:3], PurePosixPath(name).suffix


def _largest(folders: Folders, chars: int) -> str:
    kept: Folders = {}
    for folder in sorted(folders, key=lambda folder: -len(folders[folder])):
        if len(_drawn(kept | {folder: folders[folder]}, 0)) > chars - 30:
            break
        kept[folder] = folders[folder]
    rest = [f"{len(folders) - len(kept)} more folders"] if len(kept) < len(folders) else []
    return "\n".join([_drawn(dict(sorted(kept.items())), 0), *rest]).strip()
