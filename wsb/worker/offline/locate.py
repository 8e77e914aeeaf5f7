"""Questions about files: list them, count them, or find the one that holds something."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import JsonValue

from wsb.worker.offline import cues
from wsb.worker.offline.desk import Desk, Hit
from wsb.worker.offline.request import Finding, Request
from wsb.worker.offline.spans import passages_about
from wsb.worker.offline.words import among, stems, topic, whole, without

TABULAR = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
MAX_LITERALS = 3
MAX_HITS = 12
ENOUGH = 0.5  # of a subject's words, for a passage to be about it


def file_name(path: str) -> str:
    return PurePosixPath(path).name


def is_tabular(path: str) -> bool:
    return path.casefold().endswith(TABULAR)


def of_types_named(request: Request, files: Sequence[str]) -> list[str]:
    suffixes = tuple(suffix for cue, kind in cues.FILE_TYPES.items() if request.says(cue) for suffix in kind)
    return [file for file in files if file.casefold().endswith(suffixes or "")]


def list_files(request: Request, desk: Desk) -> Finding | None:
    files = of_types_named(request, desk.files)
    return _as_asked(request, files, "Listed the files.") if desk.files else None


def locate_value(request: Request, desk: Desk) -> Finding | None:
    """The files that hold all of the question's literals; one of them unless it asks for several."""
    holders: list[str] = []
    for literal in request.literals[:MAX_LITERALS]:
        files = _holders(literal, desk)
        holders = [file for file in holders if file in files] or holders or files
    holders = [file for file in holders if file not in request.files]
    return _located(request, holders, "Found the text.")


def locate_subject(request: Request, desk: Desk) -> Finding | None:
    subject = {word.stem for word in topic(without(request.text, cues.CONTAINS, cues.WHERE))}
    shares: dict[str, float] = {}
    for hit in passages_about(request, desk, k=5) if subject else ():
        held = set(stems(f"{hit.file} {hit.text}"))
        share = sum(among(stem, held) for stem in subject) / len(subject)
        shares[hit.file] = max(share, shares.get(hit.file, 0))
    best = max([ENOUGH, *shares.values()])
    return _located(request, [file for file, share in shares.items() if share == best], "Searched for it.")


def _holders(literal: str, desk: Desk) -> list[str]:
    """Best first: a whole value beats a part of a longer one, and prose beats a cell among thousands."""

    def rank(hit: Hit) -> tuple[bool, bool, bool]:
        as_written, in_any_case = whole(literal, 0).search(hit.text), whole(literal).search(hit.text)
        return not in_any_case, is_tabular(hit.file), not as_written

    spellings = dict.fromkeys(
        [literal, literal.strip(" .,?"), literal.lstrip("$€£¥"), literal.replace(",", "")]
    )
    hits = next(filter(None, (desk.find(text, k=MAX_HITS) for text in spellings if text)), None)
    hits = sorted(hits or desk.find(literal, k=MAX_HITS, insist=True), key=rank)
    return list(dict.fromkeys(hit.file for hit in hits if rank(hit)[0] == rank(hits[0])[0]))


def _located(request: Request, files: list[str], how: str) -> Finding | None:
    if not files:
        return None
    if request.wants_several:
        return _as_asked(request, files, how)
    return Finding(file_name(files[0]), files[:1], how)


def _as_asked(request: Request, files: list[str], how: str) -> Finding:
    names: list[JsonValue] = [file_name(file) for file in files]
    counts = request.says(cues.COUNT, cues.SUM) or "number" in stems(request.prose)
    return Finding(len(files) if counts else names, files, how)
