"""Questions about files: list them, count them, or find those that hold or mention something."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import JsonValue

from wsb.worker.offline.desk import Desk, Hit
from wsb.worker.offline.documents.passages import passages_about
from wsb.worker.offline.finding import Finding
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.paths import file_name, is_tabular, title_words
from wsb.worker.offline.language.request import Request
from wsb.worker.offline.language.words import among, stems, whole

MAX_LITERALS = 3
MAX_HITS = 8
ENOUGH = 0.5  # of a subject's words, for a passage to be about it


def list_files(request: Request, desk: Desk) -> Finding | None:
    """All of them, or those of a type or in a folder that the question names."""
    files, subject = of_types_named(request, desk.files), request.subject()
    folders = {file: PurePosixPath(file.removeprefix(desk.folder)).parent.name for file in files}
    in_folder = [file for file in files if folders[file] and set(stems(folders[file])) <= set(subject)]
    return files_as_asked(request, in_folder or files, "Listed the files.") if desk.files else None


def of_types_named(request: Request, files: Sequence[str]) -> list[str]:
    suffixes = tuple(suffix for cue, kind in cues.FILE_TYPES.items() if request.says(cue) for suffix in kind)
    return [file for file in files if file.casefold().endswith(suffixes or "")]


def documents_meant(request: Request, desk: Desk) -> list[str]:
    """Those that the question names; else those whose titles it says."""
    if named := [file for file in request.files if not is_tabular(file)]:
        return named
    said = stems(request.text)
    titles = {file: title_words(file) for file in desk.files if not is_tabular(file)}
    return [file for file, title in titles.items() if title and all(among(stem, said) for stem in title)]


def locate_value(request: Request, desk: Desk) -> Finding | None:
    """The files that hold all of the question's literals; one of them unless it asks for several."""
    holders: list[str] = []
    for literal in request.literals[:MAX_LITERALS]:
        files = _holders(literal, desk)
        holders = [file for file in holders if file in files] or holders or files
        if len(holders) < 2:
            break
    return _located(request, of_types_named(request, holders) or holders, "Found the text.")


def locate_subject(request: Request, desk: Desk) -> Finding | None:
    subject = set(request.subject(cues.ABOUT, cues.WHERE))
    shares: dict[str, float] = {}
    for hit in passages_about(request, desk) if subject else ():
        held = set(stems(f"{hit.file} {hit.text}"))
        share = sum(among(stem, held) for stem in subject) / len(subject)
        shares[hit.file] = max(share, shares.get(hit.file, 0))
    best = max([ENOUGH, *shares.values()])
    return _located(request, [file for file, share in shares.items() if share == best], "Searched for it.")


def locate_references(request: Request, desk: Desk) -> Finding | None:
    """The files that a document names, or those that name a file."""
    meant = request.files or documents_meant(request, desk)
    if not meant:
        return None
    file = meant[0]
    verb = cues.REFERS.search(request.prose)
    is_its_subject = verb and any(word in request.prose[: verb.start()].split() for word in ("does", "it"))
    if is_its_subject and (named := _named_by(file, desk)):
        return Finding(files_as_asked(request, named, "").answer, [file, *named], "Read its references.")
    hits = desk.find(file_name(file), k=MAX_HITS)
    naming = list(dict.fromkeys(hit.file for hit in hits if hit.file != file))
    return _located(request, naming, "Found its name.")


def _named_by(file: str, desk: Desk) -> list[str]:
    """From the graph where there is one, since that is cheaper than reading."""
    edges = desk.call("graph", node=file).data or []
    targets = [desk.resolve(edge["target"]) for edge in edges if desk.resolve(edge["source"]) == file]
    if named := [target for target in targets if target and target != file]:
        return list(dict.fromkeys(named))
    text = "\n".join(part.text for part in desk.read(file).parts)
    return [other for other in desk.files if other != file and whole(file_name(other)).search(text)]


def files_as_asked(request: Request, files: list[str], how: str) -> Finding:
    names: list[JsonValue] = [file_name(file) for file in files]
    counts = request.says(cues.COUNT) or (
        request.says(cues.SUM, cues.NUMBER) and not request.says(cues.WHICH)
    )
    return Finding(len(files) if counts else names, files, how)


def _holders(literal: str, desk: Desk) -> list[str]:
    """Best first: a whole value beats a part of a longer one, and prose beats a cell among thousands."""

    def rank(hit: Hit) -> tuple[bool, bool, bool]:
        as_written, in_any_case = whole(literal, 0).search(hit.text), whole(literal).search(hit.text)
        return not in_any_case, is_tabular(hit.file), not as_written

    spellings = [literal, literal.strip(" .,?"), literal.lstrip("$€£¥"), literal.replace(",", "")]
    hits = next(filter(None, (desk.find(text, k=MAX_HITS) for text in spellings if text)), None)
    hits = sorted(hits or desk.find_raw(literal, k=MAX_HITS), key=rank)
    return list(dict.fromkeys(hit.file for hit in hits if rank(hit)[0] == rank(hits[0])[0]))


def _located(request: Request, files: list[str], how: str) -> Finding | None:
    if not files:
        return None
    if request.wants_several:
        return files_as_asked(request, files, how)
    return Finding(file_name(files[0]), files[:1], how)
