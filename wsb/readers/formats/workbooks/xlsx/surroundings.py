"""Read what an xlsx sheet has around its cells: hidden columns, links, comments, shapes, printed headers."""

from collections.abc import Iterator, Mapping

from wsb.readers.asides import aside
from wsb.readers.formats.workbooks.details import MAX_COLUMNS, PLAIN_FONT, SheetDetails, written
from wsb.readers.formats.workbooks.printed import printed_on_pages
from wsb.readers.formats.workbooks.xlsx.package import Package, link_id
from wsb.readers.formats.workbooks.xlsx.sheet_xml import SheetXml, place_of
from wsb.readers.formats.workbooks.xlsx.styles import runs_of, unescaped
from wsb.readers.formats.workbooks.xml_parts import Element, is_on, local_name
from wsb.readers.runs import Run, joined
from wsb.readers.symbol_fonts import from_symbol_font


def add_surroundings(
    package: Package, sheet: SheetXml, people: Mapping[str, str], details: SheetDetails
) -> None:
    root, links = sheet.without_rows(), package.links(sheet.name)
    for columns in root.findall("{*}cols/{*}col")[:MAX_COLUMNS]:
        if is_on(columns.get("hidden")) or columns.get("width") == "0":
            details.hidden_columns.update(
                range(MAX_COLUMNS)[int(columns.get("min")) - 1 : int(columns.get("max"))]
            )
    for each in root.iterfind("{*}hyperlinks/{*}hyperlink"):
        if link := links.get(link_id(each)):
            address = "#".join(filter(None, [link.target, each.get("location")]))
            details.add_link(*place_of(each.get("ref", "")), address)
    _add_comments(package, sheet.name, people, details)
    for drawing in package.linked(sheet.name, "drawing"):
        details.has_pictures |= bool(package.linked(drawing, "image", "chart", "chartEx"))
        details.remarks += filter(None, _drawn_texts(package, drawing))
    for each in root.iterfind("{*}headerFooter/*"):
        details.remarks += printed_on_pages(local_name(each)[-6:].lower(), unescaped(each.text or ""))


def _add_comments(package: Package, sheet: str, people: Mapping[str, str], details: SheetDetails) -> None:
    threaded = set()
    for name in package.linked(sheet, "threadedComment"):
        for each in package.part(name).iterfind("{*}threadedComment"):
            threaded.add(place := place_of(each.get("ref", "")))
            author = people.get(each.get("personId"), "")
            details.add_comment(*place, each.findtext("{*}text", ""), author, is_on(each.get("done")))
    for part in map(package.part, package.linked(sheet, "comments")):
        authors = {str(at): each.text or "" for at, each in enumerate(part.iterfind("{*}authors/*"))}
        for each in part.iterfind("{*}commentList/{*}comment"):
            # A thread is saved as a note too, for older programs.
            if (place := place_of(each.get("ref", ""))) not in threaded:
                text = "".join(map(_note_text, each.iterfind("{*}text")))
                details.add_comment(*place, text, authors.get(each.get("authorId"), ""))


def _note_text(text: Element) -> str:
    return written((words, font or PLAIN_FONT) for words, font in runs_of(text)) or unescaped(
        text.findtext("{*}t", "")
    )


def _drawn_texts(package: Package, drawing: str) -> Iterator[str]:
    for shape in package.part(drawing).iter("{*}sp"):
        # A fallback only says that the program is too old for a slicer or the like, unless it is an equation.
        fallback = next(shape.iterancestors("{*}Fallback"), None)
        has_equation = fallback is not None and fallback.getparent().find(".//{*}oMath") is not None
        if (fallback is None or has_equation) and shape.find(".//{*}oMath") is None:
            # The label of a form control is in a shape that is marked as hidden, though the control shows it.
            is_control = shape.find(".//{*}compatExt") is not None
            is_hidden = any(is_on(each.get("hidden")) for each in shape.iter("{*}cNvPr")) and not is_control
            yield aside("text box", _paragraphs(shape), "(hidden)" if is_hidden else "")
    for name in package.linked(drawing, "diagramData"):
        yield aside("text box", _paragraphs(package.part(name)), "in a diagram")
    for name in package.linked(drawing, "chart", "chartEx"):
        yield aside("text box", _paragraphs(package.part(name)), "in a chart")


def _paragraphs(holder: Element) -> str:
    lines = (
        joined(map(_drawn_run, each.iterchildren("{*}r", "{*}fld", "{*}br"))) for each in holder.iter("{*}p")
    )
    return " ".join(lines)


def _drawn_run(run: Element) -> Run:
    if local_name(run) == "br":
        return Run(" ")
    text, style = run.findtext("{*}t", ""), run.find("{*}rPr")
    if style is None:
        return Run(text)
    for font in style.iterfind("{*}latin"):
        text = from_symbol_font(text, font.get("typeface", ""))
    baseline = float(style.get("baseline", "0").removesuffix("%"))
    is_struck = style.get("strike", "noStrike") != "noStrike"
    return Run(text, "raised" if baseline > 0 else "lowered" if baseline < 0 else "", is_struck)
