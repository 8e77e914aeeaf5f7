"""Count a Word document's numbered paragraphs, whose numbers are not stored."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from wsb.readers.formats.office.counting import bullet, written_number
from wsb.readers.formats.office.package import Element, W, attribute, is_on, whole_number
from wsb.readers.formats.office.word_styles import ParagraphStyle
from wsb.readers.symbol_fonts import from_private_use

_DEEPEST = 8
_MAX_PATTERN_CHARACTERS = 200


class _Level(NamedTuple):
    start: int
    number_format: str
    pattern: str
    """As in "%1.%2", where %1 stands for the number of the first level."""
    restarts_below: int
    """The count starts again after an item of any level that is less than this one."""
    is_legal: bool
    style: str
    font: str


@dataclass
class _List:
    levels: dict[int, _Level]
    counts: dict[int, int]
    """Shared by all the lists of one definition, which go on counting from each other."""
    new_starts: dict[int, int] = field(default_factory=dict)
    """Each holds once, for the list's first item of that level."""


class Numbering:
    def __init__(self, root: Element) -> None:
        self._definitions = {
            each.get(f"{W}abstractNumId", ""): each for each in root.iterfind(f"{W}abstractNum")
        }
        self._of_list_styles = {
            style: name
            for name, each in self._definitions.items()
            if (style := attribute(each, f"{W}styleLink"))
        }
        self._written = {each.get(f"{W}numId", ""): each for each in root.iterfind(f"{W}num")}
        self._counts: dict[str, dict[int, int]] = {}
        self._lists: dict[str, _List] = {}

    def next_label(self, style: ParagraphStyle) -> tuple[str, int]:
        """Count a paragraph. Give its number or bullet, and its level."""
        if style.list_id == "0" or style.list_id not in self._written:
            return "", 0
        if style.list_id not in self._lists:
            self._lists[style.list_id] = self._list(self._written[style.list_id])
        found = self._lists[style.list_id]
        depths = {level.style: depth for depth, level in found.levels.items() if level.style}
        depth = whole_number(style.list_level, depths.get(style.name, depths.get(style.list_style, 0)))
        if not (level := found.levels.get(depth)):
            return "", 0
        _count(found, depth)
        if level.number_format == "bullet":
            return bullet(level.pattern, level.font) if level.pattern.strip() else "", depth
        label = re.sub(r"%([1-9])", lambda place: _number(found, int(place[1]) - 1, level), level.pattern)
        return from_private_use(label).strip(), depth

    def _list(self, written: Element) -> _List:
        name = attribute(written, f"{W}abstractNumId")
        name = self._of_list_styles.get(attribute(self._definitions.get(name), f"{W}numStyleLink"), name)
        definition = self._definitions.get(name)
        levels = [] if definition is None else list(islice(definition.iterfind(f"{W}lvl"), _DEEPEST + 1))
        found = _List(
            {_depth(each): _level(each, _depth(each)) for each in levels}, self._counts.setdefault(name, {})
        )
        for override in written.iterfind(f"{W}lvlOverride"):
            depth = _depth(override)
            if (replacement := override.find(f"{W}lvl")) is not None:
                found.levels[depth] = _level(replacement, depth)
            if depth in found.levels and (start := attribute(override, f"{W}startOverride")):
                found.new_starts[depth] = whole_number(start)
                found.levels[depth] = found.levels[depth]._replace(start=whole_number(start))
        return found


def _depth(element: Element) -> int:
    return min(max(whole_number(element.get(f"{W}ilvl")), 0), _DEEPEST)


def _level(element: Element, depth: int) -> _Level:
    return _Level(
        start=whole_number(attribute(element, f"{W}start")),
        number_format=attribute(element, f"{W}numFmt", f"{W}format") or attribute(element, f"{W}numFmt"),
        pattern=attribute(element, f"{W}lvlText")[:_MAX_PATTERN_CHARACTERS],
        restarts_below=whole_number(attribute(element, f"{W}lvlRestart"), depth),
        is_legal=is_on(element.find(f"{W}isLgl")),
        style=attribute(element, f"{W}pStyle"),
        font=attribute(element, f"{W}rPr/{W}rFonts", f"{W}ascii"),
    )


def _count(found: _List, depth: int) -> None:
    counts = found.counts
    for other, level in found.levels.items():
        if other < depth and other not in counts:  # Word counts a level that was skipped.
            counts[other] = found.new_starts.pop(other, level.start)
        elif other > depth and depth < level.restarts_below:
            counts.pop(other, None)
    following = counts[depth] + 1 if depth in counts else found.levels[depth].start
    counts[depth] = found.new_starts.pop(depth, following)


def _number(found: _List, depth: int, shown_in: _Level) -> str:
    if not (level := found.levels.get(depth)) or level.number_format == "bullet":
        return ""
    is_plain = shown_in.is_legal and level.number_format != "decimalZero"
    return written_number(
        found.counts.get(depth, level.start), "decimal" if is_plain else level.number_format
    )
