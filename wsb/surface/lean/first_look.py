"""The first look: what a Worker would ask for first, sent with the question.

It is paid for on every turn, so it holds only what is likely to answer or to lead to a query.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from wsb.protocol.tools import ToolResult
from wsb.surface.errors import CallError
from wsb.surface.lean.results import joined, overview
from wsb.surface.lean.tools import LeanTools
from wsb.surface.parts import Parts
from wsb.surface.search.hits import Found, Room
from wsb.surface.search.words import MAX_QUERY_CHARACTERS
from wsb.surface.text.numbers import Number
from wsb.surface.text.rows import is_row
from wsb.surface.tools.hits import hits_result
from wsb.surface.tools.text import TextTools

LISTING_CHARS = 1_500
MAX_LITERALS = 3
RARE_MATCHES = 4  # a literal with more matches than this singles out nothing
MAX_RAW_FILES = 300  # finding in raw files means parsing them all
HITS = 10
ROOM = Room(best=550, other=400, whole_table=1_400)
# The share of the question that a hit must hold. A table is worth less of it, since it leads to a query.
TABLE_SHARE, PROSE_SHARE = 0.25, 0.4
SHORT_QUESTION_CHARS = 100
RIVAL_SCORE = 0.85  # of the best hit's, for another to be as likely

_TOKEN = re.compile(r"[$€£¥]?\w(?:[\w.,/'’-]*\w)?", re.ASCII)
_QUOTATION = re.compile(r"""(?<!\w)["“'‘`]([^"“”'‘’`\n]{4,100})["”'’`](?!\w)""")
_YEAR_OR_PERIOD = re.compile(r"(?:[A-Za-z]{0,2}\d?'?(?:19|20)\d\d\W?)+")


def first_look(parts: Parts, folder: str, notes: str, question: str) -> ToolResult:
    # Raw files are looked at only where nothing was built, so that no Builder is charged a fallback unasked.
    text = parts.raw if parts.raw and not (parts.is_built or parts.has_own_tools or notes) else parts.text
    files = text.index.nearby(folder)
    listing = None if _orients(notes, files) else _listing(parts, text, folder, files)
    found = None
    with suppress(CallError):
        known = f"{notes}\n{listing.text if listing else ''}"
        found = _evidence(parts, text, folder, known, question[-MAX_QUERY_CHARACTERS:])
    look = joined([listing, found])
    return replace(look, fallback=True) if text is parts.raw else look


def _orients(notes: str, files: Sequence[str]) -> bool:
    """Whether the notes are a map: they count the files, or name most of them or of their folders."""
    named = sum(any(part in notes for part in file.split("/")[-2:]) for file in files) if notes else 0
    return 2 * named > len(files) or bool(re.search(rf"(?<![\d,]){len(files)} files", notes))


def _listing(parts: Parts, text: TextTools, folder: str, files: Sequence[str]) -> ToolResult:
    unbuilt = set(parts.raw.index.nearby(folder)).difference(files) if parts.raw and parts.is_built else ()
    return joined(
        [
            overview(text, files, LISTING_CHARS) if files else None,
            ToolResult(f"{len(unbuilt)} more are only raw.") if unbuilt else None,
            parts.sql.summary(folder, LISTING_CHARS) if parts.sql else None,
        ]
    )


def _evidence(parts: Parts, text: TextTools, folder: str, known: str, question: str) -> ToolResult | None:
    """Find the question's rare literals, or else the passages that hold most of it."""
    file, question = _named_file(text, folder, question)
    # Unlike a tool, the look never strays into another workspace's folder.
    scope = file or (folder and f"{folder}/")
    exact = ToolResult("")
    if file or text is parts.text or len(text.index.nearby(folder)) <= MAX_RAW_FILES:
        for literal in sorted(dict.fromkeys(_literals(question)), key=len, reverse=True)[:MAX_LITERALS]:
            if literal not in exact.text:
                exact = joined([exact, _rare(text, folder, literal, scope, can_rank=bool(parts.search))])
    if exact.text:
        return exact
    tools = LeanTools(parts, known)
    if not parts.search:
        return tools.graph_facts(folder, question)
    hits = parts.search.hits(folder, question, HITS, scope, ROOM)
    if hits and hits[0]["is_table"]:
        return tools.with_tables(_likely_tables(hits, question))
    return tools.with_tables(_likely_passage(hits, is_of_one_file=bool(file)))


def _named_file(text: TextTools, folder: str, question: str) -> tuple[str, str]:
    """Return the file that the question names, if it names just one, and the rest of the question."""
    tokens = [token for token in _TOKEN.findall(question) if not token.isalpha() and not Number.read(token)]
    files = {token: file for token in tokens if (file := text.index.names.resolve(token, folder))}
    if len(set(files.values())) != 1:
        return "", question
    return next(iter(files.values())), _TOKEN.sub(
        lambda token: " " if token[0] in files else token[0], question
    )


def _likely_tables(hits: list[Found], question: str) -> list[Found]:
    """Choose the best hit, and one from another file if the question names that too."""
    best = hits[0]
    named = [hit for hit in hits if hit["is_named"] and hit["hit"]["file"] != best["hit"]["file"]]
    # Much of a long question says how to compute and round, which no table holds.
    least = TABLE_SHARE * min(1, SHORT_QUESTION_CHARS / len(question))
    return [best, *named[:1]] if best["share"] >= least else []


def _likely_passage(hits: list[Found], *, is_of_one_file: bool) -> list[Found]:
    """Choose the best hit if it stands out. One among many equals is seldom the answer."""
    stands_out = is_of_one_file or all(hit["score"] < RIVAL_SCORE * hits[0]["score"] for hit in hits[1:])
    return [hit for hit in hits[:1] if stands_out and hit["share"] >= PROSE_SHARE]


def _literals(question: str) -> Iterator[str]:
    """Yield the quotations, and the figures and codes that are not years."""
    yield from _QUOTATION.findall(question)
    for token in _TOKEN.findall(question):
        if len(re.sub(r"\D", "", token).rstrip("0")) > 2 and not _YEAR_OR_PERIOD.fullmatch(token):
            yield token


def _rare(text: TextTools, folder: str, literal: str, file: str, *, can_rank: bool) -> ToolResult | None:
    found = text.exact_hits(folder, literal, 2, file, few_rows=True)
    if not 0 < found.matches <= RARE_MATCHES:
        return None
    # A header alone tells little. A search shows it with its rows.
    if can_rank and all(is_row(each["hit"]["text"]) and not each["header"] for _, each in found.snippets):
        return None
    return hits_result(found.snippets[: found.files], f"{literal}: {found.tally}")
