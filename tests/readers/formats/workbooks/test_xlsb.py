import io
import struct
from zipfile import ZipFile

import pytest


def record(kind, content=b""):
    return (
        (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7]))
        + bytes([len(content)])
        + content
    )


def text(words):
    return struct.pack("<I", len(words)) + words.encode("utf-16-le")


def hidden_sheet_with_one_number(*other_parts):
    sheet = [
        record(0x81),
        record(0x94, bytes(16)),
        record(0x91),
        record(0x00, bytes(17)),
        record(0x05, bytes(8) + struct.pack("<d", 73)),
        record(0x92),
    ]
    entry = record(0x9C, struct.pack("<2I", 1, 1) + text("r1") + text("Old"))
    links = '<Relationships><Relationship Id="r1" Target="worksheets/sheet1.bin"/></Relationships>'
    saved = io.BytesIO()
    with ZipFile(saved, "w") as archive:
        archive.writestr("xl/workbook.bin", entry + record(0x90) + record(0x84))
        archive.writestr("xl/_rels/workbook.bin.rels", links)
        archive.writestr("xl/worksheets/sheet1.bin", b"".join(sheet))
        for name in other_parts:
            archive.writestr(name, "")
    return saved.getvalue()


@pytest.mark.parametrize("parts", [[], ["xl/comments1.bin"]])
def test_a_hidden_sheet_is_marked_and_comments_are_reported_as_unread(read, parts):
    document = read(hidden_sheet_with_one_number(*parts), "a.xlsb")

    assert [passage.text for passage in document.passages] == ["[hidden sheet]\n| 73 |"]
    assert ["save it as xlsx" in problem.reason for problem in document.problems] == [True] * len(parts)
