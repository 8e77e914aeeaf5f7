"""A seeded shared drive: nested folders of small files, in the release's mix of types."""

import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from random import Random

from benchmarks.measure import CACHE
from benchmarks.scale import content, corpus, files
from wsb.protocol.digests import key_of, sha256_file
from wsb.util.files import replacing

FILES_IN_A_FOLDER = 25
FOLDERS_IN_A_TEAM = 20
TEXT_SHARE = 0.5  # of a release file's text
DATA_SHARE = 0.05  # of its rows and pictures
QUERIES = "queries.json"


def drive(count: int) -> Path:
    """The folder with `files/`, and a search for one fact of each subfolder. It is kept for the next run."""
    code = [
        sha256_file(Path(source)) for source in (__file__, content.__file__, corpus.__file__, files.__file__)
    ]
    folder = CACHE / "drives" / key_of(count, code)
    if not folder.exists():
        planned = corpus.planned_files(corpus.Size(units=1, files=count, questions=0))
        Random(0).shuffle(planned)
        shares = [planned[start : start + FILES_IN_A_FOLDER] for start in range(0, count, FILES_IN_A_FOLDER)]
        with replacing(folder) as partial, ProcessPoolExecutor() as pool:
            queries = pool.map(_write_folder, repeat(partial / "files"), range(len(shares)), shares)
            found = {query: file for of_folder in queries for query, file in of_folder.items()}
            (partial / QUERIES).write_text(json.dumps(found))
    return folder


def _write_folder(root: Path, number: int, planned: list[corpus.PlannedFile]) -> dict[str, str]:
    """Its tables share a header that no other folder has, as one system's exports do."""
    random = Random(number)
    folder = Path(f"team_{number // FOLDERS_IN_A_TEAM}", f"{content.rare_words(random, 1)}_{number}")
    (root / folder).mkdir(parents=True)
    header = [f"{content.rare_words(random, 1)}_{column}" for column in content.HEADER]
    queries = {}
    for file in planned:
        name = folder / f"{content.rare_words(random, 2).replace(' ', '_')}.{file.suffix}"
        kind = corpus.KINDS[file.suffix]
        smaller = replace(
            kind,
            characters=round(kind.characters * TEXT_SHARE),
            rows=round(kind.rows * DATA_SHARE),
            picture_bytes=round(kind.picture_bytes * DATA_SHARE),
        )
        if facts := corpus.write_file(random, root / name, smaller, file.weight, header).facts:
            queries = {f"What is the allowance for {facts[0].subject}?": name.as_posix()}
    return queries


def edit_three_files(folder: Path) -> None:
    """Add a line to two documents, and take a row from a table, which makes its view and the joins stale."""
    for pattern in ("*.md", "*.txt"):
        with min(folder.rglob(pattern)).open("ab") as document:
            document.write(b"\n\nThis page was revised.\n")
    table = min(folder.rglob("*.csv"))
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:-1]))
