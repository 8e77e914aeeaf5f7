"""Cut what a Worker was shown into pieces, each with the raw files that it was said to come from."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from wsb.protocol.answers import Step
from wsb.surface.live.results import LABEL

MAX_FILES_PER_PIECE = 50

_HEADING = re.compile(r"\[([^\n]{1,1000}?)\](?: |$)")
_PLACE = re.compile(r", (?:page|sheet|from) ")
_LISTINGS = ("look", "read", "tables", "graph")  # outside a heading, these print names and counts
_PRINTS_ANYTHING = "python"
_COMPUTES = re.compile(r"\w\s*\(|[\w)]\s*[-+*/]\s*(?!from\b)[\w(]", re.IGNORECASE)
# What `sql` itself writes below a header: its remarks, and its words for values that no file spells so.
_NOT_DATA = re.compile(
    r"^(?:\[from |more rows: |\(no rows\)|\d+ more columns: |\[all rows: ).*|\b(?:NULL|True|False|None)\b",
    re.MULTILINE,
)
_LITERAL = re.compile(r"'[^']*'|\"[^\"]*\"")


class Piece(NamedTuple):
    text: str
    files: tuple[str, ...]
    asked: str = ""  # the call's arguments, which a result may only echo
    is_rows: bool = False
    is_computed: bool = False  # its numbers need not be in any file


def pieces_shown(trace: Sequence[Step], cited: Collection[str]) -> list[Piece]:
    """List what the artifacts showed of the cited files. What came from the raw files needs no check."""
    steps = [step for step in trace if step.sources and not (step.error or step.fallback)]
    pieces = dict.fromkeys(piece for step in steps for piece in _pieces_of(step))
    return [p for p in pieces if len(p.files) <= MAX_FILES_PER_PIECE and any(f in cited for f in p.files)]


def pieces_in_notes(notes: str, files: Collection[str]) -> list[Piece]:
    """Give each file the lines that name it."""
    lines = notes.splitlines()
    named = {
        file: [line for line in lines if PurePosixPath(file).name.casefold() in line.casefold()]
        for file in files
    }
    return [Piece("\n".join(own), (file,)) for file, own in named.items() if own]


def _pieces_of(step: Step) -> Iterator[Piece]:
    files = tuple(dict.fromkeys(source.file for source in step.sources))
    asked = json.dumps(step.args, ensure_ascii=False)
    is_own = step.result.startswith(LABEL)
    lines = step.result.split("\n")[is_own:]
    if step.tool == "sql" and not is_own:
        query = _LITERAL.sub("x", str(step.args.get("query", "")))
        rows = _NOT_DATA.sub("", "\n".join(lines[1:]))
        yield Piece(rows, files, asked, is_rows=True, is_computed=bool(_COMPUTES.search(query)))
        return
    if step.tool == _PRINTS_ANYTHING and not is_own:
        return
    blocks: list[tuple[tuple[str, ...], list[str]]] = [(files, [])]
    for line in lines:
        heading = _HEADING.match(line)
        if heading and (named := _files_in(heading[1], files)) is not None:
            blocks.append((named, [line[heading.end() :]]))
        else:
            blocks[-1][1].append(line)
    # Text under no heading is a listing or a count, unless it is a server's or has no other place.
    is_claimed = is_own or step.tool == "graph" or (len(blocks) == 1 and step.tool not in _LISTINGS)
    for named, block in blocks[0 if is_claimed and blocks[0][1] else 1 :]:
        yield Piece("\n".join(block), named, asked)


def _files_in(heading: str, files: Sequence[str]) -> tuple[str, ...] | None:
    """Give the sources that a heading names, perhaps by a path's end. None if it is no heading."""
    if heading.startswith("from ") or ", from " in heading:
        return tuple(file for file in files if PurePosixPath(file).name in heading) or tuple(files)
    path = _PLACE.split(heading)[0]
    named = [file for file in files if f"{path}/".startswith(f"{file}/")]
    named = named or [file for file in files if file.endswith(f"/{path}")]
    named = named or [file for file in files if f"/{PurePosixPath(file).name}/" in f"/{path}"]
    return tuple(named) if named or path.startswith("/out/") else None
