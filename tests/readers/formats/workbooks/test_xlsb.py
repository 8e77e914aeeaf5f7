import io
import struct
from zipfile import ZipFile

import pytest


def seven_bits(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + seven_bits(number >> 7)


def record(kind, content=b""):
    return seven_bits(kind) + seven_bits(len(content)) + content


def text(words):
    return struct.pack("<I", len(words)) + words.encode("utf-16-le")


def row(number, *cells, hidden=False):
    return record(0, struct.pack("<I7xB5x", number, 0x10 * hidden)) + b"".join(cells)


def cell(column, value, style=0, kind=5):
    """Take a number, or the bytes of a value of another kind."""
    return record(
        kind, struct.pack("<2I", column, style) + (struct.pack("<d", value) if kind == 5 else value)
    )


def links(**targets):
    listed = (f'<Relationship Id="{kind}" Type="x/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f"<Relationships>{''.join(listed)}</Relationships>"


def styles(*codes):
    """Style 1 is struck out, and the codes are those of the styles after it. Font 2 is raised."""
    fonts = [
        struct.pack("<2xH2xH13x", flags, script) + text("Arial") for flags, script in [(0, 0), (8, 0), (0, 1)]
    ]
    formats = [record(44, struct.pack("<H", 164 + at) + text(code)) for at, code in enumerate(codes)]
    used = [(0, 0), (0, 1), *((164 + at, 0) for at in range(len(codes)))]
    return b"".join(
        [
            record(615, struct.pack("<I", len(codes))),
            *formats,
            *(record(43, font) for font in fonts),
            record(47, bytes(16)),
            record(617, struct.pack("<I", len(used))),
            *(record(47, struct.pack("<3H10x", 0, *each)) for each in used),
        ]
    )


@pytest.fixture
def opened(read):
    def save_and_read(*rows, around=b"", parts=None, hidden=False):
        entry = record(156, struct.pack("<2I", hidden, 1) + text("worksheet") + text("Stock"))
        start = record(129) + record(148, bytes(16)) + record(145)
        saved = io.BytesIO()
        with ZipFile(saved, "w") as archive:
            archive.writestr("xl/workbook.bin", entry + record(144) + record(132))
            own = {
                name: f"{name}.bin" for name in ("styles", "sharedStrings") if f"{name}.bin" in (parts or {})
            }
            archive.writestr("xl/_rels/workbook.bin.rels", links(worksheet="worksheets/sheet.bin", **own))
            archive.writestr("xl/worksheets/sheet.bin", start + b"".join(rows) + record(146) + around)
            for name, content in (parts or {}).items():
                archive.writestr(f"xl/{name}", content)
        return read(saved.getvalue(), "a.xlsb")

    return save_and_read


def test_what_is_hidden_is_marked_and_errors_are_kept(opened):
    second_column_hidden = record(60, struct.pack("<4IH", 1, 1, 2000, 0, 1))

    document = opened(
        row(0, cell(0, 73), cell(1, 5)),
        row(1, cell(0, b"\x07", kind=3), hidden=True),
        around=second_column_hidden,
        hidden=True,
    )

    assert document.problems == ()
    assert document.passages[0].text == "[hidden sheet]\n| 73 | [hidden: 5] |\n| [hidden row] #DIV/0! |"


def test_number_formats_and_fonts_are_read(opened):
    raised_last = b"\x01" + text("5202") + struct.pack("<I2H", 1, 3, 2)
    parts = {
        "styles.bin": styles("0%", "0.00 CHF"),
        "sharedStrings.bin": record(159, struct.pack("<2I", 1, 1)) + record(19, raised_last),
    }
    packed = struct.pack("<i", 1250 << 2 | 3)

    document = opened(
        row(
            0, cell(0, 9, 1), cell(1, 0.4, 2), cell(2, 3, 3), cell(3, packed, 3, 2), cell(4, bytes(4), kind=7)
        ),
        parts=parts,
    )

    assert document.passages[0].text == "| [struck out: 9] | 0.4 (40%) | 3.00 CHF | 12.50 CHF | 520^2 |"


def test_notes_links_and_printed_headers_are_read(opened):
    words = "Count again. " * 12
    notes = record(632, text("Ines")) + record(635, bytes(36)) + record(637, b"\0" + text(words))
    link = record(494, struct.pack("<4I", 0, 0, 1, 1) + text("web") + text(""))
    listing = links(comments="../notes.bin", web="https://example.org/x").replace(
        'x"/>', 'x" TargetMode="External"/>'
    )

    document = opened(
        row(0, cell(0, 73), cell(1, 5)),
        around=link + record(479, bytes(2) + text("&CYard only")),
        parts={"notes.bin": notes, "worksheets/_rels/sheet.bin.rels": listing},
    )

    assert document.passages[0].text.splitlines() == [
        f"| 73 [comment by Ines: {words.strip()}] | 5 [link: https://example.org/x] |",
        "",
        "[printed header: Yard only]",
    ]


def test_an_embedded_file_is_reported(opened):
    document = opened(
        row(0, cell(0, 73)), parts={"worksheets/_rels/sheet.bin.rels": links(oleObject="a.bin")}
    )

    assert "embedded in sheet Stock were not read" in document.problems[0].reason
