"""Pick a job's reports of progress out of what it prints. See "Progress" in specs/builder-contract.md."""

import re
from collections.abc import Callable, Iterable, Iterator

LONGEST_STAGE = 40

OnProgress = Callable[[str, int, int], None]
"""Takes the stage, how many of its items are done, and how many there are."""

_REPORT = re.compile(rb"^wsb-progress: +(\d{1,12})/(\d{1,12})(?:[ \r](.{0,1000}))?\n", re.MULTILINE)
_COLOUR_OR_MOVE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def without_reports(pieces: Iterable[bytes], on_progress: OnProgress) -> Iterator[bytes]:
    """Pass on pieces of whole lines, less the reports. Of several in one piece, the last is told."""
    for piece in pieces:
        if reports := _REPORT.findall(piece):
            done, total, stage = reports[-1]
            on_progress(_plain(stage), min(int(done), int(total)), int(total))
        yield _REPORT.sub(b"", piece) if reports else piece


def _plain(stage: bytes) -> str:
    """A Builder is untrusted, so keep only a few characters, and none that could steer a terminal."""
    text = _COLOUR_OR_MOVE.sub("", stage.decode(errors="replace"))
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:LONGEST_STAGE]
