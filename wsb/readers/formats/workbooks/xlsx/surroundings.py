"""Read what an xlsx sheet has around its cells: hidden columns, links, comments, shapes, printed headers."""

from collections.abc import Iterable, Iterator

from wsb.readers.asides import aside
from wsb.readers.formats.flow import one_line
from wsb.readers.formats.office.drawing_text import paragraphs, smart_art
from wsb.readers.formats.office.graphics import graphic_blocks
from wsb.readers.formats.office.package import Element, Member, R, local_name, whole_number
from wsb.readers.formats.workbooks.details import MAX_COLUMNS, PLAIN_FONT, SheetDetails, written
from wsb.readers.formats.workbooks.printed import printed_on_pages
from wsb.readers.formats.workbooks.xlsx.sheet_xml import SheetXml, place_of
from wsb.readers.formats.workbooks.xlsx.styles import runs_of, unescaped
from wsb.readers.formats.workbooks.xml_parts import is_on, parsed
from wsb.readers.records import Part


def add_surroundings(xml: SheetXml, book: Member, details: SheetDetails) -> None:
    root, sheet = xml.without_rows(), xml.member
    for columns in root.findall("{*}cols/{*}col")[:MAX_COLUMNS]:
        if is_on(columns.get("hidden")) or columns.get("width") == "0":
            first, last = (whole_number(columns.get(end)) for end in ("min", "max"))
            details.hidden_columns.update(range(MAX_COLUMNS)[first - 1 : last])
    for each in root.iterfind("{*}hyperlinks/{*}hyperlink"):
        if address := sheet.address(each.get(f"{R}id")):
            details.add_link(*place_of(each.get("ref", "")), address, each.get("location", ""))
    _add_notes(sheet, add_threads(sheet, book, details), details)
    add_shapes(sheet, details, list(root.iter("{*}oleObject")))
    for each in root.iterfind("{*}headerFooter/*"):
        details.remarks += printed_on_pages(local_name(each)[-6:].lower(), unescaped(each.text or ""))


def add_shapes(sheet: Member, details: SheetDetails, objects: Iterable[Element] = ()) -> None:
    """Add what is drawn over the cells, which xlsb keeps as XML too. `objects` are the embedded files."""
    with sheet.package.reporting_damage("its text boxes"):
        for drawing in _related(sheet, "drawing"):
            _add_drawing(drawing, details)
    with sheet.package.reporting_damage("its tick boxes"):
        # The same part holds the frames of notes, so it is parsed only for a control.
        for forms in _related(sheet, "vmlDrawing"):
            if b"Checkbox" in (data := sheet.package.unpacked(forms.name)) or b"Radio" in data:
                # Excel writes line breaks here as in HTML, which is not XML.
                _add_tick_boxes(parsed(data.replace(b"<br>", b" "), recover=True), details)
    details.other_parts = _other_parts(sheet, objects)


def _other_parts(sheet: Member, objects: Iterable[Element]) -> Iterator[Part]:
    for each in objects:
        list(graphic_blocks(each, sheet))  # The package gathers what they hold.
    yield from sheet.package.later_parts
    sheet.package.later_parts.clear()


def _related(member: Member, *kinds: str) -> Iterator[Member]:
    names = (link.target for link in member.links.values() if link.kind in kinds and not link.is_external)
    return (Member(member.package, name) for name in dict.fromkeys(names))


def add_threads(sheet: Member, book: Member, details: SheetDetails) -> set[tuple[int, int]]:
    """Add the threads of comments. Return their cells, where each is also a note for older programs."""
    comments = sheet.related_root("threadedComment").findall("{*}threadedComment")
    people = (
        {each.get("id"): each.get("displayName", "") for each in book.related_root("person")}
        if comments
        else {}
    )
    threaded = set()
    for each in comments:
        threaded.add(place := place_of(each.get("ref", "")))
        author = people.get(each.get("personId"), "")
        details.add_comment(*place, each.findtext("{*}text", ""), author, is_on(each.get("done")))
    return threaded


def _add_notes(sheet: Member, threaded: set[tuple[int, int]], details: SheetDetails) -> None:
    notes = sheet.related_root("comments")
    authors = {str(at): each.text or "" for at, each in enumerate(notes.iterfind("{*}authors/*"))}
    for each in notes.iterfind("{*}commentList/{*}comment"):
        if (place := place_of(each.get("ref", ""))) not in threaded:
            text = "".join(map(_note_text, each.iterfind("{*}text")))
            details.add_comment(*place, text, authors.get(each.get("authorId", ""), ""))


def _note_text(text: Element) -> str:
    runs = runs_of(text) or [(unescaped(text.findtext("{*}t", "")), None)]
    return written((words, font or PLAIN_FONT) for words, font in runs)


def _add_drawing(drawing: Member, details: SheetDetails) -> None:
    details.has_pictures = any(_related(drawing, "image", "chart", "chartEx"))
    for shape in drawing.root.iter("{*}sp"):
        if shape.find(".//{*}compatExt") is None:  # or else it is the copy of a control's label
            is_hidden = any(is_on(each.get("hidden")) for each in shape.iter("{*}cNvPr"))
            text = one_line(paragraphs(shape.find("{*}txBody"), drawing))
            details.add_text_box(text, "(hidden)" if is_hidden else "")
    for diagram in _related(drawing, "diagramData"):
        details.add_text_box(one_line(smart_art(diagram)))
    for chart in _related(drawing, "chart", "chartEx"):
        title = one_line(paragraphs(chart.root.find("{*}chart/{*}title//{*}rich"), chart))
        details.chart_titles += filter(None, [aside("picture", title, "of a chart")])


def _add_tick_boxes(forms: Element, details: SheetDetails) -> None:
    for shape in forms.iter("{*}shape"):
        control = shape.find("{*}ClientData")
        if control is not None and control.get("ObjectType") in ("Checkbox", "Radio"):
            column, _, row, *_ = (
                whole_number(each.strip()) for each in f"{control.findtext('{*}Anchor')},,".split(",")
            )
            label = "".join(text for box in shape.iterfind("{*}textbox") for text in box.itertext())
            mark = "☒" if whole_number(control.findtext("{*}Checked")) == 1 else "☐"
            if column in range(MAX_COLUMNS):
                details.asides[row].append((column, aside("text box", f"{mark} {label}")))
