"""Name what in a tool's result would cost a Builder its score without a word."""

from collections.abc import Iterator

from wsb.surface.live.results import LABEL, MAX_CHARS, Reading
from wsb.util.text import printable, some_of

MAX_QUOTED_CHARS = 300
_LONGEST_EMPTY_ANSWER = 40  # such as "No match."


def mistakes_in(tool: str, reading: Reading) -> Iterator[tuple[str, str]]:
    """Yield each mistake's topic and its description."""
    result = reading.result
    said = result.text.removeprefix(LABEL).strip()
    if result.error:
        yield "error", f"Its `{tool}` gave an error: {printable(said[:MAX_QUOTED_CHARS])}"
    elif reading.unknown:
        names = printable(some_of(reading.unknown, 3)[:MAX_QUOTED_CHARS])
        yield (
            "unknown",
            f"Its `{tool}` cites what is no path within the workspace, and earns nothing: {names}",
        )
    elif tool == "search" and not result.sources and len(said) > _LONGEST_EMPTY_ANSWER:
        yield "uncited", "Its `search` cites no raw file, and so earns no evidence. Give each hit its `file`."
    if reading.is_cut:
        yield "cut", f"Its `{tool}` returned more than {MAX_CHARS:,} characters. The rest is cut."
