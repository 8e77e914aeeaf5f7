"""Names, sizes and columns as people read them."""

import re
from collections.abc import Iterable, Sequence


def some_of(names: Iterable[str], most: int = 10) -> str:
    names = list(names)
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def natural_order(name: str) -> str:
    """Make a sort key that puts `task_9` before `task_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)


def size_text(byte_count: int) -> str:
    for scale, unit in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if byte_count >= scale:
            return f"{byte_count / scale:.1f} {unit}"
    return f"{byte_count} B"


def printable(text: str) -> str:
    """Replace the control characters that would let a file name or a log steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" or c > "\x9f" else "?" for c in text)


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lay rows out as plain columns, which are easy to pipe."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
