"""Join runs of styled text, so that what a style means is not lost with it: 10^6 never reads as 106."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from wsb.readers.asides import aside

_ORDINAL_ENDING = re.compile(r"st|nd|rd|th|er|re|[èe]re|[èe]me|º|ª", re.IGNORECASE)
_NEEDS_NO_BRACKETS = re.compile(r"[-+−]?\d+|[^\W\d_]|\([^()]*\)|\[[^\[\]]*\]")
# A comment may end in the middle of a word or a number, which it must not split.
_COMMENT_IN_A_WORD = re.compile(r"( \[comment(?<=\w \[comment)[^\[\]]*\]\0?)((?:[.,]?\d|[A-Za-zÀ-ӿ])+)")


class Run(NamedTuple):
    text: str
    position: Literal["", "raised", "lowered"] = ""
    struck: bool = False
    hidden: bool = False
    link: str = ""


def joined(runs: Iterable[Run]) -> str:
    """Write a paragraph or a cell. Runs of one style count as one, however the file has split them."""
    pieces: list[str] = []
    is_after_whole_words = False
    for (hidden, struck, link), alike in groupby((run for run in runs if run.text), _standing):
        text = _positioned(alike)
        if link and link.removeprefix("mailto:").rstrip("/") not in text:
            text = _spaced(text, f"{text.strip()} {aside('link', link)}".strip())
        if struck:
            text = _spaced(text, aside("struck out", text))
        text = _spaced(text, aside("hidden", text)) if hidden else text
        if is_after_whole_words and not text[0].isspace() and text[0] not in ".,;:!?)":
            text = f" {text}"
        starts_a_word = not pieces or pieces[-1][-1].isspace() or text[0].isspace()
        is_after_whole_words = (struck or hidden) and starts_a_word and text.endswith("]")
        pieces.append(text)
    return _COMMENT_IN_A_WORD.sub(r"\2\1", "".join(pieces))


def raised(text: str, before: str = "", after: str = "") -> str:
    """Write raised text that stands between `before` and `after`: 10^6, 410^(a), but 2nd and Acme™."""
    core = text.strip()
    is_ordinal = before[-1:].isdigit() and _ORDINAL_ENDING.fullmatch(core)
    if is_ordinal or not any(character.isalnum() for character in core):
        return text
    return _shifted("^", text, after)


def lowered(text: str, before: str = "", after: str = "") -> str:
    """Write lowered text: x_i and 101_2, but CO2 and H2O, as people type and search for them."""
    is_formula = before[-1:].isalpha() and text.strip().isdecimal() and not after[:1].isdigit()
    return text if is_formula or not text.strip() else _shifted("_", text, after)


def _standing(run: Run) -> tuple[bool, bool, str]:
    return run.hidden, run.struck, run.link


def _positioned(runs: Iterable[Run]) -> str:
    spans = [
        (at, "".join(run.text for run in alike)) for at, alike in groupby(runs, lambda run: run.position)
    ]
    texts = ["", *(text for _, text in spans), ""]
    writers = {"raised": raised, "lowered": lowered}
    return "".join(
        writers[position](text, texts[at], texts[at + 2]) if position else text
        for at, (position, text) in enumerate(spans)
    )


def _shifted(sign: str, text: str, after: str) -> str:
    core = text.strip()
    runs_on = core[-1].isalnum() and not text[-1].isspace() and after[:1].isalnum()
    is_clear = _NEEDS_NO_BRACKETS.fullmatch(core) and not runs_on
    return _spaced(text, sign + (core if is_clear else f"({core})"))


def _spaced(original: str, text: str) -> str:
    """Give `text` the white space that is around `original`."""
    if not original.strip():
        return original + text
    return original[: len(original) - len(original.lstrip())] + text + original[len(original.rstrip()) :]
