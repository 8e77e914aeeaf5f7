"""Read the equations that Word writes in RTF, which are those of docx in another spelling."""

from lxml import etree
from striprtf.striprtf import destinations

from wsb.readers.formats.office.equations import equation_text
from wsb.readers.formats.office.package import M
from wsb.readers.formats.rtf.fonts import Fonts
from wsb.readers.formats.rtf.groups import Group, Word

_TAGS = {name.lower(): name[1:] for name in destinations if name.startswith("m")}
_TAGS |= {"mlimlow": "limLow", "mlimupp": "limUpp"}


def equation(group: Group, fonts: Fonts) -> str:
    root = etree.Element("equation")
    _add(root, group, fonts)
    return "\n".join(map(equation_text, root.iter(f"{M}oMath")))


def _add(parent: etree._Element, group: Group, fonts: Fonts) -> None:
    tag = _TAGS.get(group.name.lower())
    if tag == "mathPict":
        return
    if tag and tag != "r":
        parent = etree.SubElement(
            parent, M + tag, {f"{M}val": fonts.plain(group).strip()} if parent.tag.endswith("Pr") else {}
        )
    for item in group:
        if isinstance(item, Group):
            _add(parent, item, fonts)
        elif not isinstance(item, Word):
            run = etree.SubElement(parent, f"{M}r")
            etree.SubElement(run, f"{M}t").text = "".join(
                filter(str.isprintable, fonts.decoded(item, fonts.default))
            )
