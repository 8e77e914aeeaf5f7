"""The exact side of the model Worker's `search`: several phrases at once, in little room."""

import re

from wsb.protocol.tools import ToolResult
from wsb.readers.places import place_of
from wsb.surface.errors import CallError
from wsb.surface.formatting import count_fitting, join_first
from wsb.surface.lean.results import joined
from wsb.surface.text.passages import Snippet
from wsb.surface.text.rows import is_row
from wsb.surface.tools.hits import hits_result
from wsb.surface.tools.text import ExactHits, TextTools

EXACT_HITS = 5
EXACT_ROWS = 60  # rows are short, and often all of them are wanted
EXACT_CHARS = 3_000
PLACES = 6  # named for the hits that are not shown
MAX_PHRASES = 12

_QUOTED = re.compile(r'["“]([^"“”]+)["”]')


def phrases_in(query: str, *, must_be_quoted: bool = False) -> list[str]:
    """List the texts to find exactly. Where passages can be ranked, the whole query must be in quotes."""
    if not _QUOTED.sub("", query).replace("OR", "").strip(" |,"):
        phrases = _QUOTED.findall(query)
    else:
        phrases = [] if must_be_quoted else [query.replace('"', "")]
    alternatives = (each.strip() for phrase in phrases for each in re.split(r"(?<! )\||\|(?! )", phrase))
    distinct = list(dict.fromkeys(filter(None, alternatives)))
    if len(distinct) > MAX_PHRASES:
        raise CallError(f"At most {MAX_PHRASES} alternatives at once.")
    return distinct


def find_each(text: TextTools, folder: str, phrases: list[str], file: str) -> ToolResult:
    """Find each phrase. What an earlier one's hits show is not shown again."""
    result = ToolResult("")
    for phrase in phrases:
        found = text.exact_hits(folder, phrase, EXACT_ROWS, file, few_rows=not file)
        new = [each for each in found.snippets if not _is_shown(each[1], phrase, result.text)]
        are_rows = all(is_row(snippet["hit"]["text"]) for _, snippet in new)
        count = len(new) if are_rows else max(2, EXACT_HITS // len(phrases))
        count = min(
            count,
            count_fitting([each["hit"]["text"] for _, each in new], EXACT_CHARS // min(len(phrases), 3)),
        )
        heading = f"{phrase}: " * (len(phrases) > 1) + _tally(found, [snippet for _, snippet in new[count:]])
        result = joined([result, hits_result(new[:count], heading)])
    return result


def _is_shown(snippet: Snippet, phrase: str, shown: str) -> bool:
    lines = snippet["hit"]["text"].strip("…").splitlines()
    holding = [line for line in lines if phrase.casefold() in line.casefold()] or lines
    return snippet["hit"]["file"] in shown and all(line in shown for line in holding)


def _tally(found: ExactHits, unshown: list[Snippet]) -> str:
    """Count the matches, and say where those are that are not shown."""
    if not found.matches:
        return "No exact match."
    parts = [found.tally]
    if 0 < found.in_words < found.matches:
        parts.append(f"{found.matches - found.in_words} as a whole word")
    by_page = found.files == 1 and not any(place_of(each["hit"]["sheet"]).inner for _, each in found.snippets)
    places = (
        each["read_page"]
        if by_page
        else place_of(each["hit"]["sheet"]).path_in(each["hit"]["file"].rpartition("/")[2])
        for each in unshown
    )
    if named := [str(place) for place in dict.fromkeys(places) if place]:
        parts.append(f"more {'on page' if by_page else 'in'} {join_first(named, PLACES)}{'…' * found.is_cut}")
    return "; ".join(parts)
