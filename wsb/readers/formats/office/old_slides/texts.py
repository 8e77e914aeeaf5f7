"""Read the texts of an old deck, whose styles and links are listed after their characters."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from wsb.readers.formats.flow import Block, Paragraph
from wsb.readers.formats.office.old_slides.records import Kind, Record
from wsb.readers.runs import Run, joined
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font

_FIELDS = (0x0FD8, 0x0FF7, 0x0FF8, 0x0FF9, 0x0FFA, 0x1015)  # A star stands in for a date or a slide's number.
_TABS, _FONT, _OFFSET = 0x100000, 0x10000, 0x80000
# A style starts with a mask of the values that follow. These are their bits and sizes, in their order.
_PARAGRAPH_VALUES = dict.fromkeys([0xF, 0x80, 0x10, 0x40], 2) | {0x20: 4}
_PARAGRAPH_VALUES |= dict.fromkeys([0x800, 0x1000, 0x2000, 0x4000, 0x100, 0x400, 0x8000, _TABS], 2)
_PARAGRAPH_VALUES |= dict.fromkeys([0x10000, 0xE0000, 0x200000], 2)
_CHARACTER_VALUES = dict.fromkeys([0xFFFF, _FONT, 0x200000, 0x400000, 0x800000, 0x20000], 2)
_CHARACTER_VALUES |= {0x40000: 4, _OFFSET: 2}
_LEAST_OFFSET = 10  # in hundredths of a line. Smaller ones only align text.


class Text(NamedTuple):
    role: int
    blocks: list[Block]


class _Look(NamedTuple):
    font: str = ""
    position: Literal["", "raised", "lowered"] = ""


class Texts:
    def __init__(self, deck: Record) -> None:
        self._fonts = {
            font.instance: str(font.data[:64], "utf-16-le", "replace").partition("\0")[0]
            for font in deck.find(Kind.FONT)
        }
        self._addresses = {
            link.first(Kind.LINK_ID).number(0): link.words().get(1, "") for link in deck.find(Kind.LINK)
        }

    def among(self, records: Iterable[Record]) -> list[Text]:
        groups: list[list[Record]] = []
        for record in records:
            if record.kind == Kind.TEXT_START:
                groups.append([record])
            elif groups:
                groups[-1].append(record)
        return [Text(group[0].number(0), list(self._paragraphs(group))) for group in groups]

    def _paragraphs(self, records: list[Record]) -> Iterator[Block]:
        by_kind = {record.kind: record.data for record in records}
        wide = bytes(by_kind.get(Kind.WIDE_TEXT, b""))
        characters = list(map(chr, array("H", wide) if wide else by_kind.get(Kind.NARROW_TEXT, b"")))
        fields = {record.number(0) for record in records if record.kind in _FIELDS}
        looks = self._looks(Record(data=by_kind.get(Kind.TEXT_STYLES, memoryview(b""))), len(characters))
        links = self._links(records, len(characters))
        for is_end, places in groupby(range(len(characters)), lambda at: characters[at] == "\r"):
            stretches = groupby(places, lambda at: (looks[at], links[at]))
            text = joined(
                _run("".join(characters[at] for at in alike if at not in fields), *style)
                for style, alike in stretches
            )
            if not is_end and text.strip():
                yield Paragraph(text)

    def _looks(self, styles: Record, length: int) -> list[_Look]:
        """Give each character's look. The styles of the paragraphs come first, and are passed over."""
        at = covered = 0
        while covered <= length and at < len(styles.data):
            covered += styles.number(at)
            _, at = _values(styles, at + 6, _PARAGRAPH_VALUES)
        looks: list[_Look] = []
        while len(looks) < length and at < len(styles.data):
            how_many = min(styles.number(at), length - len(looks))
            values, at = _values(styles, at + 4, _CHARACTER_VALUES)
            offset = values.get(_OFFSET, 0)
            position: Literal["raised", "lowered"] = "raised" if offset > 0 else "lowered"
            font = self._fonts.get(values.get(_FONT, -1), "")
            looks += [_Look(font, position if abs(offset) >= _LEAST_OFFSET else "")] * how_many
        return looks + [_Look()] * (length - len(looks))

    def _links(self, records: list[Record], length: int) -> list[str]:
        links: list[str] = []
        for action, where in pairwise(records):
            if where.kind == Kind.ACTION_RANGE:
                links += [""] * (min(where.number(0), length) - len(links))
                address = self._addresses.get(action.first(Kind.ACTION).number(4), "")
                links += [address] * (min(where.number(4), length) - len(links))
        return links + [""] * (length - len(links))


def _values(styles: Record, at: int, sizes: dict[int, int]) -> tuple[dict[int, int], int]:
    mask, at, values = styles.number(at), at + 4, {}
    for bits, size in sizes.items():
        if mask & bits:
            values[bits] = int.from_bytes(styles.data[at : at + size], "little", signed=True)
            at += size + (4 * styles.number(at, 2) if bits == _TABS else 0)
    return values, at


def _run(halves: str, look: _Look, link: str) -> Run:
    text = halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\v", "\n")
    return Run(from_private_use(from_symbol_font(text, look.font)), look.position, link=link)
