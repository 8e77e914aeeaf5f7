"""What a raw file's path says about it."""

from pathlib import PurePosixPath

from wsb.worker.offline.language.words import topic

_TABULAR = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


def file_name(path: str) -> str:
    return PurePosixPath(path).name


def is_tabular(path: str) -> bool:
    return path.casefold().endswith(_TABULAR)


def title_words(path: str) -> list[str]:
    """The stems by which people describe a file: `2025_leave_policy.md` is `the leave policy`."""
    return [word.stem for word in topic(PurePosixPath(path).stem) if word.stem.isalpha()]
