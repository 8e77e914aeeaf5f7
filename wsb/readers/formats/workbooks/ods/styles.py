"""Read the styles of an ods file, and write its number styles as Excel's format codes."""

import re

from wsb.readers.formats.office.package import Element, local_name
from wsb.readers.formats.workbooks.details import PLAIN_FONT, Font, Style
from wsb.readers.formats.workbooks.number_formats import telling_format
from wsb.readers.formats.workbooks.printed import PAGE_NUMBER, printed_lines
from wsb.readers.formats.workbooks.xml_parts import is_on
from wsb.readers.symbol_fonts import is_symbol_font

_MOST_PARENTS = 20
_MOST_DIGITS = 30
_LINE_THROUGH = ("text-line-through-style", "text-line-through-type")
_NUMBER_STYLES = ("number-style", "currency-style", "percentage-style", "text-style", "time-style")
_FIELDS = (
    "{*}page-number",
    "{*}page-count",
    "{*}sheet-name",
    "{*}date",
    "{*}time",
    "{*}title",
    "{*}file-name",
)


def attributes(element: Element) -> dict[str, str]:
    """Give an element's attributes without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


class Styles:
    def __init__(self) -> None:
        self._styles: dict[tuple[str, str], dict[str, str]] = {}
        self._codes: dict[str, tuple[str, list[dict[str, str]]]] = {}
        self._elapsed: set[str] = set()
        self._families: dict[str, str] = {}
        self._printed: dict[str, list[str]] = {}

    def add(self, holder: Element) -> None:
        """Take in the styles below an element."""
        for each in holder.iter(
            "{*}style", "{*}font-face", "{*}master-page", *(f"{{*}}{kind}" for kind in _NUMBER_STYLES)
        ):
            own, kind = attributes(each), local_name(each)
            name = own.get("name", "")
            if kind == "style":
                for properties in each.iterchildren("{*}text-properties"):
                    own |= attributes(properties)
                self._styles[own.get("family", ""), name] = own
            elif kind == "font-face":
                self._families[name] = own.get("font-family", name)
            elif kind == "master-page":
                self._printed[name] = [line for part in each for line in _printed(part)]
            elif kind != "time-style":
                self._codes[name] = _code(each), [attributes(other) for other in each.iterchildren("{*}map")]
            elif own.get("truncate-on-overflow") == "false":
                self._elapsed.add(name)

    def names(self, family: str) -> list[str]:
        return [name for kind, name in self._styles if kind == family]

    def of_cell(self, name: str) -> Style:
        properties = self._inherited("table-cell", name)
        code, maps = self._codes.get(properties.get("data-style-name", ""), ("", []))
        return Style(telling_format(self._with_sections(code, maps)), self._font(properties, PLAIN_FONT))

    def shows_elapsed_time(self, name: str) -> bool:
        return self._inherited("table-cell", name).get("data-style-name") in self._elapsed

    def of_span(self, name: str, around: Font) -> Font:
        return self._font(self._inherited("text", name), around)

    def printed(self, table_style: str) -> list[str]:
        return self._printed.get(self._inherited("table", table_style).get("master-page-name", ""), [])

    def _inherited(self, family: str, name: str) -> dict[str, str]:
        properties: dict[str, str] = {}
        for _ in range(_MOST_PARENTS):
            if not (own := self._styles.get((family, name))):
                break
            if any(key in properties for key in _LINE_THROUGH):  # A style that sets either decides alone.
                own = {key: value for key, value in own.items() if key not in _LINE_THROUGH}
            properties, name = own | properties, own.get("parent-style-name", "")
        return properties

    def _font(self, properties: dict[str, str], font: Font) -> Font:
        if lines := [properties[key] for key in _LINE_THROUGH if key in properties]:
            font = font._replace(struck="none" not in lines)
        if shift := properties.get("text-position"):
            is_level, is_lowered = re.match(r"-?0+(?:\.0*)?%", shift), shift.startswith(("sub", "-"))
            font = font._replace(position="" if is_level else "lowered" if is_lowered else "raised")
        name = properties.get("font-name", "")
        if family := self._families.get(name, name) or properties.get("font-family"):
            font = font._replace(symbols=family if is_symbol_font(family) else "")
        return font

    def _with_sections(self, code: str, maps: list[dict[str, str]]) -> str:
        """A style maps some values to other styles, and is itself for the rest."""
        conditions = [each.get("condition", "").removeprefix("value()").replace("!=", "<>") for each in maps]
        codes = [self._codes.get(each.get("apply-style-name", ""), ("", []))[0] for each in maps]
        if conditions[:2] not in ([">=0"], [">0"], [">0", "<0"], [">=0", "<0"]):
            codes = [f"[{condition}]{each}" for condition, each in zip(conditions, codes, strict=True)]
        return ";".join([*codes, code])


def _code(style: Element) -> str:
    pieces = []
    for part in style:
        kind, own, text = local_name(part), attributes(part), (part.text or "").replace('"', "")
        if kind == "text":
            quoted = f'"{text}"'
            pieces.append(quoted.replace("%", '"%"') if local_name(style) == "percentage-style" else quoted)
        elif kind == "currency-symbol":
            pieces.append(f"[${text}-{own.get('language', '')}-{own.get('country', '')}]")
        elif kind == "text-content":
            pieces.append("@")
        elif kind == "number":
            pieces.append(_digit_places(part, own))
        elif kind in ("scientific-number", "fraction"):
            pieces.append("General")
    return "".join(pieces)


def _digit_places(number: Element, own: dict[str, str]) -> str:
    least, decimals = (
        min(int(own.get(key, 0)), _MOST_DIGITS) for key in ("min-integer-digits", "decimal-places")
    )
    if "decimal-places" not in own and least < 2:
        return "General"
    whole = list("0" * least or "#")
    for text in number.findall("{*}embedded-text")[:_MOST_DIGITS]:
        position = min(int(attributes(text).get("position", 0)), _MOST_DIGITS)
        whole[:0] = "#" * (position + 1 - len(whole))
        whole[-1 - max(position, 0)] += f'"{text.text or ""}"'
    thousands = own.get("display-factor", "1").partition(".")[0].count("000")
    grouping = "#,##" if is_on(own.get("grouping")) else ""
    return grouping + "".join(whole) + ("." + "0" * decimals if decimals else "") + "," * thousands


def _printed(part: Element) -> list[str]:
    place = local_name(part).partition("-")[0]
    if place not in ("header", "footer") or attributes(part).get("display") == "false":
        return []
    for field in part.iter(*_FIELDS):
        field.text = PAGE_NUMBER if local_name(field).startswith("page") else ""
    for space in part.iter("{*}s"):
        space.text = " "
    return printed_lines(place, ["".join(line.itertext()) for line in part.iter("{*}p")])
