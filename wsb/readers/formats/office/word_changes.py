"""Show a paragraph's tracked changes without breaking its words and numbers apart."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from wsb.readers.runs import Run

Change = Literal["", "inserted", "deleted"]

_UNSPACED = "\u0e00-\u0e7f\u3000-\u9fff"  # Thai, Chinese and Japanese
# A note or a comment stays in one piece.
_PIECE = re.compile(rf"^ \[[^\[\]]*\]$|\s+|[{_UNSPACED}]+|[^\s{_UNSPACED}]+")
_BETWEEN_WORDS = re.compile(rf"[\s{_UNSPACED}]")


class TrackedRun(NamedTuple):
    run: Run
    change: Change = ""


def with_whole_words(runs: Sequence[TrackedRun]) -> Iterator[Run]:
    """Strike out what was deleted. 30 with its 0 changed to 5 gives a struck-out 30, and then 35."""
    pieces: list[TrackedRun] = []
    for is_deleted, alike in groupby(runs, lambda each: each.change == "deleted"):
        stretch = list(alike)
        if not is_deleted or any(each.run.text.strip() for each in stretch):
            pieces += [
                TrackedRun(run._replace(text=text, struck=run.struck or is_deleted), change)
                for run, change in stretch
                for text in _PIECE.findall(run.text)
            ]
    for is_between, together in groupby(pieces, lambda piece: bool(_BETWEEN_WORDS.match(piece.run.text))):
        word = list(together)
        is_partly_kept = any(not change and re.search(r"\w", run.text) for run, change in word)
        if not is_between and is_partly_kept and any(change == "deleted" for _, change in word):
            yield from (run._replace(struck=True) for run, change in word if change != "inserted")
            yield Run(" ")
            yield from (run for run, change in word if change != "deleted")
        else:
            yield from (run for run, _ in word)
