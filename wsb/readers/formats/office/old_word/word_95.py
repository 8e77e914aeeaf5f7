"""The bare text of a file from Word 95 or earlier."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wsb.protocol.errors import InputError
from wsb.readers.records import Part, Passage, Problem
from wsb.readers.text import decoded


def read_word_95(path: Path) -> Iterator[Part]:
    from office_oxide import Document

    with Document.from_bytes(path.read_bytes(), "doc") as document:
        text = document.plain_text()
    with suppress(UnicodeEncodeError, InputError):  # The library takes most code pages for the Western one.
        found = decoded(text.encode("cp1252"))
        if found.guessed and found.guessed != "cp1252" and not found.guessed.startswith("iso"):
            text = found.text
            yield Problem("guessed", f"its code page was guessed ({found.guessed}); save it as docx")
    yield Passage(text)
    yield Problem(
        "cut", "it is from Word 95 or earlier, whose styles and tables were not read; save it as docx"
    )
