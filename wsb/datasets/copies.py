"""Recognise a questions file by what it holds, whatever its name or format."""

import re
from collections.abc import Collection
from pathlib import Path

from wsb.datasets.question_files import SUFFIXES, WORKBOOKS, read_question_rows
from wsb.protocol.errors import InputError
from wsb.readers.rows import read_rows
from wsb.readers.text import decode

MAX_BY_CHANCE = 2  # any document may happen to ask this many of the questions
_JSON_ESCAPE = re.compile(r"\\u([0-9a-f]{4})|\\n")
_SPACES_AND_QUOTES = dict.fromkeys(map(ord, ' \t\r\n\xa0"\\'))


def holds_questions(path: Path, questions: Collection[str]) -> bool:
    """Whether a file has at least half of the questions. A row that is half typed does not hide them."""
    try:
        text = _bare(_text_of(path))
        held = sum(_bare(question) in text for question in questions)
        if not held or 2 * held < len(questions):
            return False
        return held > MAX_BY_CHANCE or bool(read_question_rows(path))
    except (InputError, OSError):
        return False


def _text_of(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return "".join(cell for rows in read_rows(path).values() for row in rows for cell in row)
    # To guess the encoding of every picture and PDF would be slow.
    return decode(path.read_bytes()) if suffix in SUFFIXES else path.read_bytes().decode(errors="ignore")


def _bare(text: str) -> str:
    """Drop what CSV and JSON add to a text."""
    text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else "", text)
    return text.casefold().translate(_SPACES_AND_QUOTES)
