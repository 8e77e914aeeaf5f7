"""Read the Markdown of a workflow file: shared rules, and a section for each stage."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

NumberedLine = tuple[int, str]  # its number from 1, and its text

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_QUOTED_NAME = re.compile(r"(?:stage:?\s*|\d+\.\s*)?`([\w-]+)`", re.IGNORECASE)
_BULLET = re.compile(r"(\s*)(?:[-*+]\s+)?[*_]*(inputs?|outputs?|good|bad)[*_]*\s*:", re.IGNORECASE)
_FILE = re.compile(r"(?<![\w./*{}<>-])[\w./*{}<>-]*[\w*}>]\.[a-z]{2,5}(?![\w/])", re.IGNORECASE)
_PLAIN_SUFFIXES = (".md", ".json", ".txt", ".csv", ".sql", ".yaml", ".yml")


@dataclass
class Section:
    line: int
    level: int
    lines: list[NumberedLine] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self.lines).strip()

    def files(self, label: str) -> dict[str, int]:
        """The files that the `input` or `output` bullet names, each with its line."""
        return {name: number for number, text in self._bullet(label) for name in _files_in(text)}

    def _bullet(self, label: str) -> Iterator[NumberedLine]:
        indent: int | None = None  # of the bullet, while we are in it
        for number, text in self.lines:
            if start := _BULLET.match(text):
                indent = len(start[1]) if start[2].lower().startswith(label) else None
                is_list_item = text.lstrip()[:2] in ("- ", "* ", "+ ")
            elif indent is not None and text.strip():
                is_nested = len(text) - len(text.lstrip()) > indent
                is_item_under_label = not is_list_item and text.lstrip()[:2] in ("- ", "* ", "+ ")
                indent = indent if is_nested or is_item_under_label else None
            if indent is not None:
                yield number, text


@dataclass
class Prose:
    rules: str
    sections: dict[str, Section]
    problems: list[NumberedLine]


def read_prose(lines: Sequence[NumberedLine], stages: Collection[str]) -> Prose:
    """Split lines into rules and sections. A stage's section ends at a heading of its level or higher."""
    rules: list[str] = []
    prose = Prose("", {}, [])
    section: Section | None = None
    for number, text, level, title in _with_headings(lines):
        if level and section and level <= section.level:
            section = None
        quoted = _QUOTED_NAME.match(title)
        name = (quoted[1] if quoted else title.strip("*_ :")).casefold()
        if name in stages and (quoted or level > 1):
            if name in prose.sections:
                prose.problems.append((number, f"The stage {name} already has a section."))
            section = prose.sections[name] = Section(number, level)
        elif section:
            section.lines.append((number, text))
        elif quoted:
            prose.problems.append((number, f"Unknown stage {name}: it is not in stages.states."))
            section = Section(number, level)
        else:
            rules.append(text)
    prose.rules = "\n".join(rules).strip()
    return prose


def file_name(path: str) -> str:
    return PurePosixPath(path.strip()).name.casefold()


def _with_headings(lines: Sequence[NumberedLine]) -> Iterator[tuple[int, str, int, str]]:
    """Yield each line with its heading level and title, which are 0 and "" if it is not a heading."""
    in_code = False
    for number, text in lines:
        if text.lstrip().startswith(("```", "~~~")):
            in_code = not in_code
        heading = None if in_code else _HEADING.match(text)
        yield number, text, len(heading[1]) if heading else 0, heading[2].strip("# ") if heading else ""


def _files_in(text: str) -> list[str]:
    """Find file names in a line: any between backticks, and others only if they have a common suffix."""
    paths = _FILE.findall(text)
    files = [path for path in paths if f"`{path}`" in text or path.lower().endswith(_PLAIN_SUFFIXES)]
    return [file_name(path.lstrip("*")) for path in files]
