"""Write rows as lines of text, so that a search finds each value as it was saved."""

import re
from collections.abc import Iterable, Iterator, Sequence

from wsb.readers.records import ONLY_TEXT_WAS_CUT, Passage, Problem

MAX_CHARACTERS = 2_000_000

_LINE_BREAK = re.compile(r"[\r\n]+")
_LONG_GAP = re.compile(r"(?:\|  ){20,}")


def row_line(row: Sequence[str]) -> str:
    if not any(row):
        return ""
    line = _LINE_BREAK.sub(" ", " | ".join(row))
    while line.endswith(" | "):
        line = line.removesuffix(" | " * 100).removesuffix(" | ")
    return _LONG_GAP.sub("|  ", f"| {line} |")


class RowText:
    """Collects a sheet's first rows as text, up to a limit."""

    def __init__(self, sheet: str | None) -> None:
        self._sheet = sheet
        self._lines: list[str] = []
        self._characters = 0
        self.is_cut = False

    @property
    def is_full(self) -> bool:
        return self._characters >= MAX_CHARACTERS

    def add(self, row: Sequence[str]) -> None:
        if self.is_full:
            self.is_cut = self.is_cut or any(row)
            return
        line = row_line(row)
        if line or (self._lines and self._lines[-1]):
            self._lines.append(line)
            self._characters += len(line) + 1

    def noting(self, rows: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
        """Yield the rows unchanged, adding each to the text."""
        for row in rows:
            self.add(row)
            yield row

    def parts(self) -> Iterator[Passage | Problem]:
        yield Passage("\n".join(self._lines), sheet=self._sheet)
        if self.is_cut:
            where = f" of {self._sheet}" if self._sheet else ""
            rows = len(self._lines)
            yield Problem("cut", f"only the first {rows:,} rows{where} are text too; {ONLY_TEXT_WAS_CUT}")
