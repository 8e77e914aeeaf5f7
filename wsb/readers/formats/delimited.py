"""CSV and TSV files, whatever their separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from wsb.readers.records import Part, Problem
from wsb.readers.tables.detection import FormatHints
from wsb.readers.tables.sheets import Sheet, read_sheet
from wsb.readers.text import read_decoded

_SEPARATORS = "\t;,|"  # The earlier wins a tie, as it is less likely to be part of a value.
_NO_SEPARATOR = "\x1f"
_DECLARED = re.compile(rb'"?sep=([\t -~])"?\s*', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(rb"-?[\d.]*(?:,\d+)?\s*")
_SAMPLE_ROWS = 200

csv.field_size_limit(2**31 - 1)


def read(path: Path) -> Iterator[Part]:
    found = sheet(path)
    if found.hints.note:
        yield Problem("guessed", found.hints.note)
    yield from read_sheet(found)


def sheet(path: Path) -> Sheet:
    decoded = read_decoded(path)
    # Unlike text, bytes split only at real line ends.
    lines = decoded.text.encode().splitlines(keepends=True)
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        separator = declared[1].decode()
        del lines[0]
    else:
        separator = _separator(lines[: 5 * _SAMPLE_ROWS])
    # Semicolons are the custom where the comma is the decimal mark, but not only there.
    usual_mark = None if separator == ";" else "."
    hints = FormatHints(usual_mark=usual_mark, has_separators=True, note=decoded.warning)
    return Sheet(None, _rows(lines, separator), hints)


def _rows(lines: list[bytes], separator: str) -> Iterator[list[str]]:
    """Parse the rows. A stray quote spoils only its own line, and never swallows the rows after it."""
    done = 0
    while done < len(lines):
        start = done
        rest = (lines[at].decode() for at in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                done = start + reader.line_num
                yield row
        except csv.Error:
            yield _loose_row(lines[done].decode().rstrip("\r\n"), separator)
            done += 1


def _loose_row(line: str, separator: str) -> list[str]:
    if line.count('"') % 2:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _separator(lines: list[bytes]) -> str:
    """Choose the separator that gives the most rows of one width. Titles and notes mislead `csv.Sniffer`."""
    widths = {each: [len(row) for row in islice(_rows(lines, each), _SAMPLE_ROWS)] for each in _SEPARATORS}
    best = max(_SEPARATORS, key=lambda each: _regularity(widths[each]))
    filled = [width for width in widths[best] if width]
    mostly_single = filled.count(1) > 0.8 * len(filled)
    decimal_commas = all(map(_DECIMAL_COMMA.fullmatch, lines[1:]))
    return _NO_SEPARATOR if filled[:1] == [1] and (mostly_single or decimal_commas) else best


def _regularity(widths: list[int]) -> int:
    counts = Counter(width for width in widths if width > 1)
    runs = [len(list(run)) for width, run in groupby(widths) if width > 1]
    return counts.total() + max(counts.values(), default=0) + max(runs, default=0)
