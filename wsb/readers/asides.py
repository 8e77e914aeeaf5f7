"""Write what stands beside a document's own words, such as a comment, in one form for every format."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

AsideKind = Literal["struck out", "hidden", "comment", "footnote", "link", "picture", "printed", "text box"]

HIDDEN_SHEET = "hidden sheet"  # in square brackets, the first line of its text

_ASIDE = re.compile(rf" ?\[(?:{'|'.join(get_args(AsideKind))})(?: [^\[\]:]{{0,300}})?: [^\[\]]*\]")
_MAX_DETAIL_CHARACTERS = 300
_MAX_QUOTED_CHARACTERS = 120
_MAX_NOTED = 10
_ROUND_BRACKETS = str.maketrans("[]", "()")


def aside(kind: AsideKind, text: str, detail: str = "") -> str:
    """Give `[comment by Ada: Too high]` for ("comment", "Too high", "by Ada"), and nothing for no text."""
    if not text.strip():
        return ""
    label = f"{kind} {detail.replace(':', ' ')[:_MAX_DETAIL_CHARACTERS]}"
    return "[" + " ".join(f"{label.strip()}: {text}".translate(_ROUND_BRACKETS).split()) + "]"


def comment(text: str, author: str = "", words: str = "") -> str:
    """Write a comment, with the start of the words that it is on."""
    words = " ".join(words.split())
    quoted = words if len(words) <= _MAX_QUOTED_CHARACTERS else f"{words[:_MAX_QUOTED_CHARACTERS]}…"
    return aside("comment", text, (author and f"by {author} ") + (quoted and f'on "{quoted}"'))


def split_asides(text: str) -> tuple[str, list[str]]:
    """Separate a cell's value, or a heading's words, from the asides in it."""
    if "[" not in text or not (asides := _ASIDE.findall(text)):
        return text, []
    return _ASIDE.sub("", text).strip(), [each.strip() for each in asides]


def without_asides(rows: Iterable[Sequence[str]]) -> tuple[list[list[str]], str]:
    """Give a table's values, and a note that lists the first asides. Links and pictures are left out."""
    values, noted = [], []
    for row in rows:
        cells = [split_asides(cell) for cell in row]
        values.append([value for value, _ in cells])
        label = next(filter(None, values[-1]), "")[:40]
        asides = [each for _, held in cells for each in held if not each.startswith(("[link", "[picture"))]
        noted += [f"{label} {' '.join(asides)}".strip()] if asides else []
    more = f"; and {len(noted) - _MAX_NOTED} more" if len(noted) > _MAX_NOTED else ""
    return values, f"Not among the values: {'; '.join(noted[:_MAX_NOTED])}{more}" if noted else ""
