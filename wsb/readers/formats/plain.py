"""Text, source code, XML, and any other file that turns out to be text."""

from collections.abc import Iterator
from pathlib import Path

from wsb.readers.records import Part, Passage
from wsb.readers.text import read_text


def read(path: Path) -> Iterator[Part]:
    yield Passage(read_text(path))


def read_txt(path: Path) -> Iterator[Part]:
    """Spreadsheets save tab-separated tables under this suffix too."""
    text = read_text(path)
    lines = [line for line in text[:100_000].splitlines()[:-1] if line.strip()]
    tabs = {line.count("\t") for line in lines}
    if len(lines) > 1 and len(tabs) == 1 and "\t" in lines[0].strip():
        from wsb.readers.formats import delimited

        yield from delimited.read(path)
    else:
        yield Passage(text)
