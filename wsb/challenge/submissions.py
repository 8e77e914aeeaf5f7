"""Find the submissions in a folder, and identify each by its code. Nothing here runs any of it."""

import ast
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wsb.protocol.digests import canonical, sha256, sha256_file
from wsb.protocol.errors import InputError
from wsb.run.siblings import find_siblings
from wsb.sandbox.images import ARCHIVE_SUFFIXES
from wsb.util.clutter import clutter_kind
from wsb.util.text import natural_order

BUILDER_FILE = "builder.py"
LARGEST_BUILDER_FILE = 10**7
MAX_ENTRANT_BYTES = 60  # it becomes part of file names


@dataclass(frozen=True)
class Submission:
    path: Path
    name: str  # its entrant's, unless it turns out to be a renamed one
    code: str = ""  # a digest of its own bytes alone, so that no path and no version of wsb changes it
    files: Mapping[str, bytes] = field(default_factory=dict)  # of a Python Builder
    archive: Path | None = None
    problem: str = ""  # why it could not be read


def find_submissions(folder: Path, own: Collection[Path]) -> tuple[list[Submission], list[str]]:
    """Return the submissions, and the names of what is none. `own` are the organiser's files and folders."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the one that holds the submissions.")
    if (folder / BUILDER_FILE).exists():
        raise InputError(
            f"{folder} has a {BUILDER_FILE}, so it looks like one submission. Name the folder above it, "
            "or name that file after its entrant."
        )
    submissions, others, skipped = [], [], {path.resolve() for path in own}
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        if _is_clutter(path.name) or path.resolve() in skipped:
            continue
        name = _entrant(path)
        try:
            if source := _source_in(path):
                submissions.append(_read(path, name, source))
            else:
                others.append(path.name)
        except (InputError, OSError) as error:
            problem = f"It cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
            submissions.append(Submission(path, name, problem=problem))
    return submissions, others


def _is_clutter(name: str) -> bool:
    """An editor's backup is no submission either."""
    return bool(clutter_kind(name)) or name.startswith("~") or name.endswith("~")


def _entrant(path: Path) -> str:
    """`Team A.py`, `team-a/` and `team_a.tar.gz` are of one entrant."""
    name = unicodedata.normalize("NFKC", path.name).lower()
    name = re.sub(r"(\.py|\.tar(\.\w+)?|\.tgz)$", "", name)
    name = re.sub(r"[\W_]+", "-", name).strip("-") or "unnamed"
    if len(whole := name.encode()) <= MAX_ENTRANT_BYTES:
        return name
    ending = f"-{sha256(whole)[:8]}"  # keeps apart the names that start alike
    return whole[: MAX_ENTRANT_BYTES - len(ending)].decode(errors="ignore").rstrip("-") + ending


def _source_in(path: Path) -> Path | None:
    """Find the Builder's file or archive. Unzipping may have left it in a lone inner folder."""
    if not path.is_dir():
        return path if path.name.lower().endswith((".py", *ARCHIVE_SUFFIXES)) else None
    inside = [each for each in path.iterdir() if not _is_clutter(each.name)]
    archives = [each for each in inside if each.name.lower().endswith(ARCHIVE_SUFFIXES)]
    if len(inside) == 1 and inside[0].is_dir() and not inside[0].is_symlink():
        inside = list(inside[0].iterdir())
    found = [each for each in inside if each.name == BUILDER_FILE] or archives
    if len(found) == 1 and found[0].is_symlink():  # it could lead to a rival's code, or to the questions
        raise InputError(f"Its {found[0].name} is a link. Send the file itself.")
    return found[0] if len(found) == 1 else None


def _read(path: Path, name: str, source: Path) -> Submission:
    if not source.is_file():
        raise InputError(f"{source.name} is not a file.")
    if source.suffix.lower() != ".py":
        return Submission(path, name, sha256_file(source), archive=source)
    if source.stat().st_size > LARGEST_BUILDER_FILE:
        raise InputError(f"{source.name} has more than {LARGEST_BUILDER_FILE:,} bytes.")
    files = {BUILDER_FILE: source.read_bytes()}
    try:
        tree = ast.parse(files[BUILDER_FILE], source.name)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = str(error).replace(f"({source.name}, ", "(") or "it is nested too deeply"
        raise InputError(f"{source.name} is not valid Python: {cause}.") from None
    if source != path:  # the files beside a lone one are its rivals
        files = find_siblings(source, tree, []).files | files
    code = sha256(canonical({file: sha256(content) for file, content in files.items()}))
    return Submission(path, name, code, files)
