"""Read the text and tables of DrawingML, in which slides and SmartArt are written."""

from collections.abc import Iterator, Sequence

from wsb.readers.formats.flow import Block, FlowCell, FlowTable, Paragraph
from wsb.readers.formats.office.counting import BULLET, bullet, list_item, written_number
from wsb.readers.formats.office.equations import equation_text
from wsb.readers.formats.office.package import A, Element, Member, R, attribute, local_name, whole_number
from wsb.readers.runs import Run, joined
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font

# An automatic number is named by its digits and then its punctuation, as in `alphaLcParenR`.
_DIGITS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "ea1": "chineseCounting",
    "hebrew2": "hebrew2",
    "thaiAlpha": "thaiLetters",
    "thaiNum": "thaiNumbers",
    "hindiNum": "hindiNumbers",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{}-"}
_DEEPEST = 8
_MARKERS = (f"{A}buNone", f"{A}buAutoNum", f"{A}buChar", f"{A}buBlip")


def paragraphs(
    body: Element | None, member: Member, inherited: Sequence[Element] = ()
) -> Iterator[Paragraph]:
    """Read a shape's text. `inherited` are the list styles of its layout and master, nearest first."""
    if body is None:
        return
    styles = [*body.iterfind(f"{A}lstStyle"), *inherited]
    levels: dict[int, list[Element]] = {}
    counts: dict[int, tuple[tuple[str, int], int]] = {}
    for paragraph in body.iterfind(f"{A}p"):
        if not (text := joined(_runs(paragraph, member))).strip():
            continue
        own = list(paragraph.iterchildren(f"{A}pPr"))
        depth = min(max(whole_number(own[0].get("lvl")), 0), _DEEPEST) if own else 0
        if depth not in levels:
            levels[depth] = [level for style in styles for level in style.iterfind(f"{A}lvl{depth + 1}pPr")]
        layers = [*own, *levels[depth]]
        marker = next((each for layer in layers for each in layer.iterchildren(*_MARKERS)), None)
        kind = "" if marker is None else local_name(marker)
        earlier = counts.get(depth)
        counts = {above: count for above, count in counts.items() if above < depth}
        label = BULLET if kind == "buBlip" else ""
        if marker is not None and kind == "buAutoNum":
            scheme = marker.get("type", "arabicPeriod"), whole_number(marker.get("startAt"), 1)
            counts[depth] = scheme, earlier[1] + 1 if earlier and earlier[0] == scheme else scheme[1]
            label = _label(scheme[0], counts[depth][1])
        elif marker is not None and kind == "buChar":
            label = bullet(marker.get("char", ""), attribute(marker.getparent(), f"{A}buFont", "typeface"))
        yield Paragraph(list_item(label, text, depth))


def table(element: Element, member: Member) -> FlowTable:
    return FlowTable(
        [
            [
                FlowCell(
                    list(paragraphs(cell.find(f"{A}txBody"), member)),
                    whole_number(cell.get("gridSpan"), 1),
                    whole_number(cell.get("rowSpan"), 1),
                )
                for cell in row.iterfind(f"{A}tc")
                if not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}
            ]
            for row in element.iterfind(f"{A}tr")
        ]
    )


def smart_art(member: Member) -> Iterator[Block]:
    """Give a diagram's boxes as a list, with each box above those that hang from it."""
    points = {point.get("modelId"): point for point in member.root.iterfind("{*}ptLst/{*}pt")}
    children: dict[str | None, list[str | None]] = {}
    ties = (tie for tie in member.root.iterfind("{*}cxnLst/{*}cxn") if tie.get("type", "parOf") == "parOf")
    for tie in sorted(ties, key=lambda tie: whole_number(tie.get("srcOrd"))):
        children.setdefault(tie.get("srcId"), []).append(tie.get("destId"))
    tops = sorted(points, key=lambda name: points[name].get("type") != "doc")
    waiting = [(name, 0) for name in reversed(tops)]
    while waiting:
        name, depth = waiting.pop()
        if (point := points.pop(name, None)) is None:
            continue
        if text := " ".join(each.text for each in paragraphs(point.find("{*}t"), member)):
            yield Paragraph(list_item(BULLET, text, min(depth, _DEEPEST)))
        waiting += [(child, depth + bool(text)) for child in reversed(children.get(name, []))]


def _runs(paragraph: Element, member: Member) -> Iterator[Run]:
    for child in paragraph:
        kind = local_name(child)
        if kind == "br":
            yield Run("\n")
        elif kind in ("m", "oMath", "oMathPara"):
            before, after = (_words(each) for each in (child.getprevious(), child.getnext()))
            yield Run(" " * before[-1:].isdigit() + equation_text(child) + " " * after[:1].isalnum())
        elif kind in ("r", "fld"):
            yield _run(child.findtext(f"{A}t") or "", child.find(f"{A}rPr"), member)


def _words(run: Element | None) -> str:
    return "" if run is None else "".join(run.itertext())


def _run(text: str, style: Element | None, member: Member) -> Run:
    if style is None:
        return Run(from_private_use(text))
    text = from_symbol_font(text, attribute(style, f"{A}latin", "typeface"))
    if not text.isascii() and (font := attribute(style, f"{A}sym", "typeface")):
        text = "".join(
            from_symbol_font(each, font) if "\uf000" <= each <= "\uf0ff" else each for each in text
        )
    baseline = whole_number(style.get("baseline"))
    return Run(
        from_private_use(text),
        "raised" if baseline > 0 else "lowered" if baseline < 0 else "",
        struck=style.get("strike", "noStrike") != "noStrike",
        link=member.address(attribute(style, f"{A}hlinkClick", f"{R}id")),
    )


def _label(scheme: str, number: int) -> str:
    digits = next((name for start, name in _DIGITS.items() if scheme.startswith(start)), "decimal")
    form = next((form for ending, form in _PUNCTUATION.items() if scheme.endswith(ending)), "{}")
    return form.format(written_number(number, digits))
