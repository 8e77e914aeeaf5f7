"""Read the cell styles and rich texts of an xlsx file, keeping those that change what a cell means."""

import re
from collections.abc import Sequence

from wsb.readers.formats.office.package import Element, Member, local_name
from wsb.readers.formats.workbooks.details import PLAIN_FONT, PLAIN_STYLE, Font, Style
from wsb.readers.formats.workbooks.number_formats import BUILT_IN_FORMATS, telling_format
from wsb.readers.formats.workbooks.xml_parts import chunks, elements, is_on, opened
from wsb.readers.symbol_fonts import is_symbol_font

Runs = Sequence[tuple[str, Font | None]]

_ESCAPED = re.compile(r"_x([0-9A-Ca-c][0-9A-Fa-f]{3})_")


def telling_styles(styles: Element) -> dict[str, Style]:
    """Give the styles by their numbers, as cells write them."""
    custom = {
        each.get("numFmtId", ""): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    codes = {str(number): code for number, code in BUILT_IN_FORMATS.items()} | custom
    fonts = {str(at): _font(each) for at, each in enumerate(styles.iterfind("{*}fonts/{*}font"))}
    found = {
        str(number): Style(
            telling_format(codes.get(each.get("numFmtId", ""), "")),
            fonts.get(each.get("fontId", ""), PLAIN_FONT),
        )
        for number, each in enumerate(styles.iterfind("{*}cellXfs/*"))
    }
    return {number: style for number, style in found.items() if style != PLAIN_STYLE}


def rich_strings(strings: Member, has_telling_fonts: bool) -> dict[str, Runs]:
    """Give the shared strings in several fonts by their numbers, if they or their cell's font may matter."""
    if not any(b"rPr" in chunk for chunk in chunks(opened(strings))):
        return {}
    with opened(strings) as xml:
        return {
            str(number): runs
            for number, runs in enumerate(map(runs_of, elements(xml, "{*}si")))
            if runs and (has_telling_fonts or any(font and font != PLAIN_FONT for _, font in runs))
        }


def runs_of(text: Element) -> Runs:
    """Give the runs of a rich text; none for a plain one."""
    runs: list[tuple[str, Font | None]] = []
    for run in text.iterchildren("{*}r"):
        font = run.find("{*}rPr")
        runs.append((unescaped(run.findtext("{*}t", "")), None if font is None else _font(font)))
    return [(unescaped(text.findtext("{*}t", "")), None), *runs] if runs else []


def unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)


def _font(font: Element) -> Font:
    values = {local_name(each): each.get("val", "true") for each in font}
    name, position = values.get("name") or values.get("rFont", ""), values.get("vertAlign")
    return Font(
        struck=is_on(values.get("strike")),
        position="raised" if position == "superscript" else "lowered" if position == "subscript" else "",
        symbols=name if is_symbol_font(name) else "",
    )
