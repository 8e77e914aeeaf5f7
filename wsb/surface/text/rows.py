"""Recognise the rows of a table in text, and find the header above one."""

import re

MAX_ROW_CHARS = 1_500
HEADER_ROWS = 8  # a header is among the first rows of its table, below any titles
FIGURES_HEADER_CHARS = 4_000  # how far above a row of figures its header may be

_FIGURE = re.compile(r"[(\-–−+$€£¥ ]*\d[\d,.:/ -]*[%) ]*")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?![\d,])")
_ENDS_IN_FIGURES = re.compile(r"(?:[ $€£¥(]++(?:[-–—−]?\d(?:[\d,.]{0,20}\d)?[)%]*(?: %)?|[-–—])){2}$")
_SENTENCE_END = re.compile(r"[.!?。！？][”\"]?\s*$")


def is_row(line: str) -> bool:
    """Whether the line is a row as the readers and Markdown write them: `| a | b |`."""
    return line.startswith("|")


def is_figures(line: str) -> bool:
    """Whether the line is a row of a printed table, which has no marks between its cells."""
    return not ends_sentence(line) and bool(_ENDS_IN_FIGURES.search(line.rstrip()[-60:]))


def ends_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line[-10:]))


def line_around(text: str, at: int) -> tuple[int, int]:
    """Return where the line that holds `at` starts and ends."""
    end = text.find("\n", at)
    return text.rfind("\n", 0, at) + 1, len(text) if end < 0 else end


def header_above(text: str, at: int) -> str:
    """Return the header for the line at `at`. It is empty if that is no row, or is the header itself."""
    start, end = line_around(text, at)
    line = text[start:end]
    if is_row(line):
        return _header_of_rows(text, start, line)[:MAX_ROW_CHARS]
    return _header_of_figures(text, start) if is_figures(line) and not _has_years(line) else ""


def _header_of_rows(text: str, start: int, row: str) -> str:
    """Try the rows since the last blank line. Blank lines also divide one table, so then try the top."""
    width = len(_cells(row))
    for top in (text.rfind("\n\n", 0, start) + 1, 0):
        lines = text[top : top + HEADER_ROWS * MAX_ROW_CHARS].lstrip().split("\n")[:HEADER_ROWS]
        for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
            cells = _cells(line)
            if not is_row(line) or len(cells) < max(min(2, width), width / 2):
                continue
            if top and not _are_names(cells):
                break
            if len(set(cells)) < len(cells) and is_row(above) and len(_cells(above)) > 1 and line != row:
                return f"{above}\n{line}"  # Only the groups above tell these columns apart.
            # Names of groups stand above the columns' own, repeated or with gaps between them.
            has_two_rows = len(set(cells)) < len(_cells(below)) and _are_names(_cells(below))
            return "" if line == row else f"{line}\n{below}" if has_two_rows and below != row else line
    return ""


def _cells(row: str) -> list[str]:
    return [cell for cell in map(str.strip, row[:MAX_ROW_CHARS].split("|")) if cell]


def _are_names(cells: list[str]) -> bool:
    return not any(_FIGURE.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in cells)


def _header_of_figures(text: str, start: int) -> str:
    """A printed table's columns are most often years, so take the nearest line above that has several."""
    for line in reversed(text[max(0, start - FIGURES_HEADER_CHARS) : start].splitlines()):
        if ends_sentence(line):
            break
        if _has_years(line):
            return line[:MAX_ROW_CHARS]
    return ""


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def _has_years(line: str) -> bool:
    return len(_YEAR.findall(line)) > 1
