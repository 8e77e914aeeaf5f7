"""A seeded corpus in the release's layout, with its mix of file types and question types."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass, replace
from itertools import repeat
from pathlib import Path
from random import Random
from statistics import NormalDist, fmean
from typing import Any

from benchmarks.measure import CACHE
from benchmarks.scale import content, files, questions
from benchmarks.scale.questions import Written
from wsb.protocol.digests import key_of, sha256_file
from wsb.util.files import replacing

CHINESE_SHARE = 0.1
FACTS_IN_A_DOCUMENT = 5


@dataclass(frozen=True)
class Size:
    units: int
    files: int
    questions: int
    rows: int = 1
    """Times the release's rows in each table."""


@dataclass(frozen=True)
class Kind:
    """The release's count of files of one type, and our guess at what they hold on average."""

    count: int
    characters: int = 0
    rows: int = 0
    picture_bytes: int = 0


RELEASE = Size(units=100, files=760, questions=1151)
# The release's four .doc files and one .ppt file are written in the newer formats.
KINDS = {
    "md": Kind(250, characters=12_000),
    "txt": Kind(140, characters=20_000),
    "json": Kind(115, rows=400),
    "xlsx": Kind(91, rows=4_000),
    "csv": Kind(45, rows=12_000),
    "pdf": Kind(36, characters=90_000, picture_bytes=3_000_000),
    "docx": Kind(24, characters=20_000, picture_bytes=600_000),
    "py": Kind(23, characters=10_000),
    "png": Kind(14, picture_bytes=900_000),
    "pptx": Kind(9, characters=12_000, picture_bytes=3_900_000),
    "xls": Kind(6, rows=2_000),
    "java": Kind(5, characters=10_000),
    "xml": Kind(1, characters=50_000),
    "html": Kind(1, characters=50_000),
}


@dataclass(frozen=True)
class PlannedFile:
    suffix: str
    weight: float
    """Its size beside the average of its type."""
    is_widest: bool = False


def corpus(size: Size) -> Path:
    """The folder with `task_units/` and `tasks.jsonl`. It is kept until this generator changes."""
    code = [
        sha256_file(Path(source))
        for source in (__file__, content.__file__, files.__file__, questions.__file__)
    ]
    folder = CACHE / "corpora" / key_of(astuple(size), code)
    if not folder.exists():
        with replacing(folder) as partial:
            _write_corpus(partial, size)
    return folder


def _write_corpus(folder: Path, size: Size) -> None:
    random = Random(0)
    planned = planned_files(size)
    task_types = _in_proportion(questions.MIX, size.questions)
    random.shuffle(planned)
    random.shuffle(task_types)
    tasks = range(size.units)
    with ProcessPoolExecutor() as pool:
        asked = pool.map(
            _write_unit,
            repeat(folder),
            tasks,
            (planned[task :: size.units] for task in tasks),
            (task_types[task :: size.units] for task in tasks),
            repeat(size.rows),
        )
        lines = [json.dumps(question) + "\n" for of_unit in asked for question in of_unit]
    (folder / "tasks.jsonl").write_text("".join(lines))


def _in_proportion(counts: Mapping[str, int], total: int) -> list[str]:
    every = [name for name, count in counts.items() for _ in range(count)]
    return [every[number * len(every) // total] for number in range(total)]


def planned_files(size: Size) -> list[PlannedFile]:
    suffixes = _in_proportion({suffix: kind.count for suffix, kind in KINDS.items()}, size.files)
    return [
        PlannedFile(suffix, weight, is_widest=size == RELEASE and suffix == "xlsx" and rank == 0)
        for suffix in dict.fromkeys(suffixes)
        for rank, weight in enumerate(_skewed_weights(suffixes.count(suffix)))
    ]


def _skewed_weights(count: int) -> list[float]:
    """Log-normal with a mean of 1: many small files and a few large ones."""
    weights = [3 ** NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)]
    mean = fmean(weights)
    return [weight / mean for weight in weights]


def _write_unit(
    root: Path, task: int, planned: list[PlannedFile], task_types: list[str], rows: int
) -> list[dict[str, Any]]:
    random = Random(task)
    workspace = root / "task_units" / f"task_{task}" / "workspace"
    workspace.mkdir(parents=True)
    written = []
    for file in planned:
        path = workspace / f"{content.rare_words(random, 2).replace(' ', '_')}.{file.suffix}"
        kind = KINDS[file.suffix]
        written.append(write_file(random, path, replace(kind, rows=kind.rows * rows), file.weight))
        if file.is_widest:
            files.add_widest_sheet(path)
    return [
        {"id": f"q{task}_{number}", "source": {"task_id": str(task)}}
        | questions.question(random, task_type, written)
        for number, task_type in enumerate(task_types)
    ]


def write_file(
    random: Random, path: Path, kind: Kind, weight: float, header: Sequence[str] = content.HEADER
) -> Written:
    suffix = path.suffix[1:]
    if kind.rows:
        count = max(1, round(kind.rows * weight))
        rows = content.rows(random, min(count, files.MOST_XLS_ROWS) if suffix == "xls" else count)
        files.TABLE_WRITERS[suffix](path, header, rows)
        return Written(path.name, rows=rows)
    picture = files.picture(random, round(kind.picture_bytes * weight))
    if not kind.characters:
        path.write_bytes(picture)
        return Written(path.name)
    chinese = suffix != "pdf" and random.random() < CHINESE_SHARE
    paragraphs = content.paragraphs(random, round(kind.characters * weight), chinese=chinese)
    facts = [content.fact(random) for _ in range(FACTS_IN_A_DOCUMENT)]
    for fact in facts:
        paragraphs[random.randrange(len(paragraphs))] += f" {fact}"
    files.DOCUMENT_WRITERS[suffix](path, paragraphs, picture)
    return Written(path.name, facts=facts)
