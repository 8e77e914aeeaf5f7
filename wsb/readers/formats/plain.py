"""Text, source code, XML, and any other file that turns out to be text."""

from collections.abc import Iterator
from pathlib import Path

from wsb.readers.records import Part, Passage
from wsb.readers.text import text_of


def read(path: Path) -> Iterator[Part]:
    text = yield from text_of(path)
    yield Passage(text)


def read_txt(path: Path) -> Iterator[Part]:
    """Read a .txt file as text, or as a table if a spreadsheet saved it with tabs."""
    text = yield from text_of(path)
    lines = [line for line in text[:100_000].splitlines()[:-1] if line.strip()]
    tabs = {line.count("\t") for line in lines}
    if len(lines) > 1 and len(tabs) == 1 and "\t" in lines[0].strip():
        from wsb.readers.formats import delimited

        yield from delimited.read(path)
    else:
        yield Passage(text)
