"""Read what a document or a slide holds besides text: charts, SmartArt and embedded files."""

import posixpath
from collections.abc import Iterator
from functools import partial

from wsb.readers.formats.flow import Block, Paragraph
from wsb.readers.formats.office.charts import chart_blocks
from wsb.readers.formats.office.drawing_text import smart_art
from wsb.readers.formats.office.ole_objects import unwrapped
from wsb.readers.formats.office.package import Element, Member, Package, R, local_name
from wsb.readers.inner import read_inner

GRAPHIC_NAMES = ("chart", "relIds", "OLEObject", "objectEmbed", "oleObj", "altChunk", "control")
OLD_EQUATIONS = "equations of the old Equation Editor or MathType were not read; convert them in Office"
OTHER_OBJECTS = "linked files, controls or other embedded objects were not read; save it as PDF"


def graphic_blocks(element: Element, member: Member) -> Iterator[Block]:
    """Read an element that is named in `GRAPHIC_NAMES`."""
    package = member.package
    match local_name(element):
        case "chart":
            with package.reporting_damage("a chart"):
                yield from chart_blocks(member.linked(element.get(f"{R}id")))
        case "relIds":
            with package.reporting_damage("a SmartArt diagram"):
                yield from smart_art(member.linked(element.get(f"{R}dm")))
        case _:
            yield from _embedded(element, member)


def _embedded(element: Element, member: Member) -> Iterator[Block]:
    package = member.package
    program = next((value for key, value in element.items() if str(key).lower().endswith("progid")), "")
    link = member.links.get(element.get(f"{R}id", ""))
    if program.startswith(("Equation.", "MathType")):
        package.report(OLD_EQUATIONS)
        yield Paragraph("(equation not read)")
    elif not link or link.is_external or link.kind == "control" or link.target.lower() not in package.entries:
        package.report(OTHER_OBJECTS)
    elif link.target not in package.embedded:
        package.embedded.add(link.target)
        with package.reporting_damage("an embedded file"):
            if name := _read_embedded(package, link.target):
                yield Paragraph(f"(embedded file: {name})")


def _read_embedded(package: Package, target: str) -> str:
    """Read an embedded file, and give its name."""
    name = posixpath.basename(target)
    if not name.lower().endswith(".bin"):
        entry = package.entries[target.lower()]
        package.later_parts += read_inner(name, partial(package.archive.open, entry), entry.file_size)
        return name
    if not (inner := unwrapped(package.unpacked(target), name.rpartition(".")[0])):
        package.report(OTHER_OBJECTS)
        return ""
    package.later_parts += read_inner(*inner)
    return inner[0]
