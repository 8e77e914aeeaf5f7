"""Tell cheaply whether anything in a unit's folder has been touched."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wsb.datasets.walk import is_store
from wsb.store.sources import FolderSource, Stamp, stamp_of
from wsb.util.clutter import clutter_kind

Snapshot = dict[str, Stamp | None]


def snapshot_of(source: FolderSource | None) -> Snapshot:
    """Stamp the questions file and every file that an import could take. No file is opened."""
    if source is None:
        return {}
    stamps = dict(_stamps_under(source.folder))
    return stamps | ({source.questions: stamp_of(Path(source.questions))} if source.questions else {})


def has_files(source: FolderSource) -> bool:
    return any(_stamps_under(source.folder))


def _stamps_under(root: str) -> Iterator[tuple[str, Stamp | None]]:
    """It runs often, so it makes no `Path` for a file: `list_files` is several times slower."""
    pending = [root]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if clutter_kind(entry.name):
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    yield entry.path, stamp_of(entry)
                elif not is_store(Path(entry.path)):
                    pending.append(entry.path)
