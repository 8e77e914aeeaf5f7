"""Read a chart's numbers, which its XML keeps beside the references to its workbook."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from wsb.readers.asides import aside
from wsb.readers.formats.flow import Block, FlowCell, FlowTable, Paragraph
from wsb.readers.formats.office.package import A, Element, Member, attribute, is_on, local_name, whole_number

Points = dict[int, str]

_NOT_A_CODE = re.compile(r'"[^"]*"|\[[^\[\]]*\]|\\.')
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_MOST_SERIES = 50  # in one table
_MOST_LEVELS = 9  # of categories
_LAST_DAY = 2_900_000  # near the year 9999


def chart_blocks(member: Member) -> list[Block]:
    """Give a table for each set of categories, with a column for each series."""
    chart = member.root
    first_day = datetime(1904, 1, 1) if is_on(chart.find("{*}date1904"), "val") else datetime(1899, 12, 30)
    title = _words(chart.find("{*}chart/{*}title"))
    caption = f"Chart: {title}" if title else "Chart"
    columns: dict[tuple[tuple[int, str], ...], list[tuple[str, Points]]] = {}
    for name, categories, values in _series(chart, first_day):
        if values:
            columns.setdefault(tuple(categories.items()), []).append((name, values))
    blocks: list[Block] = [
        _table(dict(categories), alike[first : first + _MOST_SERIES], caption)
        for categories, alike in columns.items()
        for first in range(0, len(alike), _MOST_SERIES)
    ]
    if not blocks:
        member.package.report("a chart with no saved numbers was not read; open it in Office, and save it")
    axes = [_words(each) for each in chart.iterfind("{*}chart/{*}plotArea/*/{*}title")]
    remarks = [f"Axis: {axis}" for axis in axes if axis]
    remarks += [aside("text box", _words(box)) for box in member.related_root("chartUserShapes")]
    return (blocks or [Paragraph(caption)]) + [Paragraph(remark) for remark in remarks]


def _series(chart: Element, first_day: datetime) -> Iterator[tuple[str, Points, Points]]:
    # Newer kinds of chart, such as waterfalls, keep their data apart from their series.
    apart = {data.get("id"): data for data in chart.iterfind("{*}chartData/{*}data")}
    for number, series in enumerate(chart.iter("{*}ser", "{*}series"), 1):
        name = _words(series.find("{*}tx")) or f"Series {number}"
        name += " (hidden)" if local_name(series.getparent()).startswith("filtered") else ""
        data = apart.pop(attribute(series, "{*}dataId", "val"), series)
        categories = _points(next(data.iterchildren("{*}cat", "{*}xVal", "{*}strDim"), None), first_day)
        for values in data.iterchildren("{*}val", "{*}yVal", "{*}numDim", "{*}bubbleSize"):
            is_size = local_name(values) == "bubbleSize"
            yield f"{name} size" if is_size else name, categories, _points(values, first_day)


def _points(source: Element | None, first_day: datetime) -> Points:
    if source is None:
        return {}
    levels = list(source.iter("{*}lvl"))[:_MOST_LEVELS] or [source]
    code = _NOT_A_CODE.sub("", source.findtext(".//{*}formatCode") or levels[0].get("formatCode", ""))
    is_text = next(source.iter("{*}numCache", "{*}numLit", "{*}numDim"), None) is None
    innermost, *groups = (
        {whole_number(point.get("idx")): "".join(point.itertext()).strip() for point in level.iter("{*}pt")}
        for level in levels
    )
    points = {
        at: text if is_text else _shown(text, code, first_day) for at, text in sorted(innermost.items())
    }
    for group in groups:
        name = ""
        for at in points:
            name = group.get(at, name)  # A group is named only at its first category.
            points[at] = f"{name} {points[at]}".strip()
    return points


def _shown(text: str, code: str, first_day: datetime) -> str:
    if not _NUMBER.fullmatch(text):
        return text
    value = float(text)
    if re.search("[dy]|mmm", code.lower()) and 0 <= value < _LAST_DAY:
        return str(first_day + timedelta(seconds=round(value * 86400))).removesuffix(" 00:00:00")
    return f"{value * 100:.13g}%" if "%" in code else f"{value:.15g}"


def _table(categories: Points, columns: list[tuple[str, Points]], caption: str) -> FlowTable:
    places = sorted({at for _, values in columns for at in values})
    rows = [["Category", *(name for name, _ in columns)]]
    rows += [
        [categories.get(at, str(at + 1)), *(values.get(at, "") for _, values in columns)] for at in places
    ]
    return FlowTable([[FlowCell([Paragraph(text)]) for text in row] for row in rows], caption, headed=True)


def _words(label: Element | None) -> str:
    if label is None:
        return ""
    cached = [value.text or "" for value in label.iter("{*}v")]
    typed = ["".join(text.text or "" for text in line.iter(f"{A}t")) for line in label.iter(f"{A}p")]
    return " ".join(" ".join(cached or typed).split())
