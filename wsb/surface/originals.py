"""Tell which raw file a converted file is named after, as `md/q3.pdf.md` or `q3.txt` is after `q3.pdf`."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

MAX_FOLDERS = 12  # of a path, that are compared
MAX_NAMESAKES = 20  # among more raw files than this, a name singles out none


def originals_of(paths: Iterable[str], raw_files: Collection[str]) -> dict[str, list[str]]:
    """Map each path that is named after raw files to them. With several, it is unclear which.

    The paths that share most of a raw file's path choose first, and what they take is gone. So a map called
    `notes.md` is not taken for the text of `notes.docx` if there is a `notes.docx.md`.
    """
    by_ending: dict[tuple[str, bool], list[str]] = {}
    for file in raw_files:
        for has_suffix, name in ((True, file), (False, _without_suffix(file))):
            for ending in {*_endings(name), _flattened(name)}:
                by_ending.setdefault((ending, has_suffix), []).append(file)

    claims: dict[tuple[int, bool], dict[str, list[str]]] = {}
    for path in paths:
        name = _without_suffix(path)
        endings = [*_endings(name), _flattened(name.rpartition("/")[2])]
        keys = ((ending, has_suffix) for ending in endings for has_suffix in (True, False))
        if key := next((key for key in keys if key in by_ending), None):
            claims.setdefault((key[0].count("/"), key[1]), {})[path] = by_ending[key]

    originals: dict[str, list[str]] = {}
    taken: set[str] = set()
    for strength in sorted(claims, reverse=True):
        chosen = {path: _narrowed(path, files, taken) for path, files in claims[strength].items()}
        originals |= {path: files for path, files in chosen.items() if files}
        taken.update(files[0] for files in chosen.values() if len(files) == 1)
    return originals


def _without_suffix(path: str) -> str:
    return path.removesuffix(PurePosixPath(path).suffix)


def _endings(name: str) -> list[str]:
    """List a path and its ends, the longest first."""
    parts = name.casefold().split("/")[-1 - MAX_FOLDERS :]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _flattened(name: str) -> str:
    """Spell a path as one name, so that `reports__q3_pdf` is `reports/q3.pdf`."""
    return re.sub(r"[\W_]+", "_", name.casefold())


def _narrowed(path: str, files: list[str], taken: set[str]) -> list[str]:
    """Keep the files that are free and, if any of them has its whole path in `path`, only those."""
    if len(files) > MAX_NAMESAKES:
        return files
    free = [file for file in files if file not in taken]
    name = f"/{_without_suffix(path)}"
    whole = [file for file in free if name.endswith((f"/{file}", f"/{_without_suffix(file)}"))]
    return whole or free
