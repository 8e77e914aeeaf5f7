"""An update after a few of a drive's files have changed."""

import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import timed, wsb
from benchmarks.scale.drive import drive, edit_three_files
from benchmarks.speed.comparison import Comparison, duration
from benchmarks.speed.peer import MODEL, run_peer

FILES = 300
ROUNDS = 3
ENOUGH_SECONDS, ENOUGH_SPEEDUP = 5, 10  # either will do


def update(scratch: Path) -> Iterator[Comparison]:
    """Each side is timed as a whole command. They take turns, after the same edits."""
    home, folder = scratch / "store", shutil.copytree(drive(FILES) / "files", scratch / "files")
    cold = timed(wsb(home, "import", "folder", folder, "--name", "drive")).seconds
    cold += timed(wsb(home, "build", "drive")).seconds
    ingest = ("ingestion.py", MODEL, folder, scratch / "llamaindex")
    first = run_peer(*ingest)
    updates, ingestions = [], []
    for _ in range(ROUNDS):
        edit_three_files(folder)
        updates.append(timed(wsb(home, "update", "drive")))
        ingestions.append(run_peer(*ingest))
    ours = statistics.median(each.seconds for each in updates)
    once_loaded = statistics.median(each.document["once_loaded"] for each in ingestions)
    yield Comparison(
        f"an update after {len(updates[-1].document['changed'])} of {FILES} files change",
        ours,
        "LlamaIndex's ingestion cache",
        statistics.median(each.seconds for each in ingestions),
        target=1,
        note=f"cold: {duration(cold)} against {duration(first.seconds)}; the peer embedded "
        f"{ingestions[-1].document['embedded']} of {first.document['embedded']} chunks again, "
        f"and took {duration(once_loaded)} once its model was loaded",
        holds=ours < ENOUGH_SECONDS or cold / ours >= ENOUGH_SPEEDUP,
    )
