"""Freezing a large folder, beside hashing it in one thread."""

import hashlib
import os
import timeit
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.speed.comparison import Comparison
from wsb.protocol.freeze import freeze

FILES_BY_SIZE = {500_000_000: 1, 100_000_000: 7, 5_000_000: 120, 200_000: 950, 5_000: 2_000}
BLOCK_BYTES = 2**20
REPEATS = 3


def freezing(scratch: Path) -> Iterator[Comparison]:
    """The files are in the page cache for both sides, as a Builder's fresh output is."""
    paths = _write_files(scratch)
    os.sync()  # or the kernel would take a core to write them out while we measure
    ours = min(timeit.repeat(lambda: freeze(scratch), repeat=REPEATS, number=1))
    theirs = min(timeit.repeat(lambda: _hash_each(paths), repeat=REPEATS, number=1))
    tracemalloc.start()
    frozen = freeze(scratch)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    gigabytes = sum(file.size for file in frozen.files) / 1e9
    yield Comparison(
        f"freezing {gigabytes:.0f} GB in {len(paths):,} files",
        ours,
        "one thread of `hashlib.sha256`",
        theirs,
        target=1.5,
        note=f"{peak / 1e6:.0f} MB allocated at most",
    )


def _write_files(folder: Path) -> list[Path]:
    block = Random(0).randbytes(BLOCK_BYTES)
    paths = []
    for size, count in FILES_BY_SIZE.items():
        (folder / str(size)).mkdir()
        for number in range(count):
            paths.append(folder / str(size) / f"{number}.bin")
            with paths[-1].open("wb") as stream:
                stream.writelines(block[: size - start] for start in range(0, size, BLOCK_BYTES))
    return paths


def _hash_each(paths: list[Path]) -> None:
    for path in paths:
        with path.open("rb", buffering=0) as stream:
            hashlib.file_digest(stream, "sha256")
