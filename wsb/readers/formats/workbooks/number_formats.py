"""Work out what an Excel number format says about a number, and how it shows it: 7.5%, €1,200.50, 00742."""

import functools
import locale
import math
import operator
import re
from dataclasses import dataclass
from datetime import timedelta

from wsb.readers.formats.workbooks.format_sections import TEXT_PLACE, Section

MAX_CODE_CHARACTERS = 1000  # Excel allows 255
# Excel spells out a built-in currency format, unless it is that of the United States.
BUILT_IN_FORMATS = {
    **dict.fromkeys((5, 6, 42), "$#,##0"),
    **dict.fromkeys((7, 8, 44), "$#,##0.00"),
    9: "0%",
    10: "0.00%",
    **dict.fromkeys((18, 19, 20, 21, 32, 33, 45, 47), "h:mm"),  # Times are all read alike.
}

_MOST_DAYS_OF_A_DURATION = 10_000  # A larger number is a date, of which only the time is shown.

# The parts of a format: quoted or escaped text, a bracket, padding, or one character.
_PART = re.compile(r'"([^"]*)"|\\(.)|\[([^\]]*)\]|[_*].|((?i:General)|.)')
_WRITTEN_GROUPING = re.compile(r'(?<=[#0])(?:\\[ ,.\xa0\']|"[ ,.\xa0\']"|[ \xa0])(?=#[#0]{1,2})')
_CONDITION = re.compile(r"(<=|>=|<>|[<>=]) ?(-?\d+(?:\.\d+)?)")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


@dataclass(frozen=True, eq=False)
class NumberFormat:
    sections: tuple[Section, ...]

    @functools.cached_property
    def changes_meaning(self) -> bool:
        first = self.sections[0]
        if first.is_date or "@" in first.codes:
            return first.is_time
        return (
            first.is_code
            or first.is_blank
            or any(section.words for section in self.sections)
            or first.rescales
        )

    @property
    def misleads_calamine(self) -> bool:
        """Whether calamine may make a date in 1900 of a number in this format."""
        return self.sections[0].has_date_letters

    def corrected(self, stored: float) -> float | timedelta | None:
        """Give the value that is meant, in a format that misleads calamine. None if calamine has it right."""
        if not self.sections[0].is_time:
            return stored
        is_duration = not 0 <= stored < 1 and abs(stored) < _MOST_DAYS_OF_A_DURATION
        return timedelta(days=stored) if is_duration else None

    def section_for(self, value: float) -> Section:
        """Choose a section. The first stands in for one that differs only in how it writes the sign."""
        first, *others = self.sections
        if value > 0 and not first.condition:
            return first
        if first.condition:
            return next((each for each in self.sections if _holds(each, value)), self.sections[-1])
        chosen = others[:1] if value < 0 else others[1:2] if value == 0 else []
        return chosen[0] if chosen and chosen[0].words not in ("", first.words) else first

    def shown(self, value: float) -> str | None:
        section = self.section_for(value)
        text = section.shown(value) if math.isfinite(value) else None
        is_unsigned = section is self.sections[0] or self.sections[0].condition
        return f"-{text}" if text and value < 0 and is_unsigned and not text.startswith(("-", "(")) else text


@functools.lru_cache(maxsize=4096)
def parse_format(code: str) -> NumberFormat:
    sections: list[list[tuple[str, str, str, str]]] = [[]]
    for part in _PART.findall(_WRITTEN_GROUPING.sub(",", code[:MAX_CODE_CHARACTERS]) or "General"):
        if part[3] == ";":
            sections.append([])
        else:
            sections[-1].append(part)
    # A fourth section is for text.
    for_numbers = [each for each in map(_section, sections[:3]) if "@" not in each.codes]
    return NumberFormat(tuple(for_numbers) or (_section(sections[0]),))


def telling_format(code: str) -> NumberFormat | None:
    """Parse a format; None if the stored number says all that it shows."""
    number_format = parse_format(code)
    return number_format if number_format.changes_meaning else None


def _section(parts: list[tuple[str, str, str, str]]) -> Section:
    template, texts, condition, country = "", [], None, ""
    for quoted, escaped, bracket, code in parts:
        text = quoted or escaped
        if bracket.startswith("$"):
            text, _, place = bracket[1:].partition("-")
            country = _country(place) if text else country
        elif compared := _CONDITION.fullmatch(bracket):
            condition = compared[1], float(compared[2])
        elif re.fullmatch("(?i)h+|m+|s+", bracket):
            code = bracket
        template += code or (TEXT_PLACE if text else "")
        texts += [text] if text else []
    if not (template or condition) and any(
        bracket for _, _, bracket, _ in parts
    ):  # only a colour or a locale
        template = "General"
    return Section(template, tuple(texts), condition, country)


def _country(place: str) -> str:
    """Read the country from a Windows locale number, such as C09, or from a name, such as en-AU."""
    if re.fullmatch("[0-9A-Fa-f]+", place):
        place = locale.windows_locale.get(int(place, 16) & 0xFFFF, "")
    return "".join(re.findall("[-_]([A-Z]{2})$", place))


def _holds(section: Section, value: float) -> bool:
    return not section.condition or _COMPARISONS[section.condition[0]](value, section.condition[1])
