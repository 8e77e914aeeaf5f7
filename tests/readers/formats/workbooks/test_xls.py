import io
import struct

import pytest
import xlwt


@pytest.fixture
def book():
    return xlwt.Workbook()


@pytest.fixture
def sheet(book):
    sheet = book.add_sheet("Stock")
    for number, row in enumerate([["Item", "Cost"], ["Rope"], ["Net"], ["Oar"]]):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    return sheet


@pytest.fixture
def opened(read, book):
    def save_and_read():
        book.save(saved := io.BytesIO())
        return read(saved.getvalue(), "a.xls")

    return save_and_read


def test_number_formats_and_fonts_are_read(sheet, opened):
    sheet.write(1, 1, 40, xlwt.easyxf(num_format_str='"£"0.00'))
    sheet.write_rich_text(2, 1, [("48", xlwt.easyfont("struck_out on")), ("36", xlwt.easyfont(""))])
    sheet.write(3, 1, 15, xlwt.easyxf(num_format_str='0 "SEK"'))

    document = opened()

    assert document.passages[0].text.splitlines()[1:] == [
        "| Rope | £40.00 |",
        "| Net | [struck out: 48] 36 |",
        "| Oar | 15 SEK |",
    ]
    assert document.tables[0].data["Cost"].to_pylist() == [40, 36, 15]
    assert "mixed currencies (£, SEK)" in document.tables[0].notes[0]


def test_hidden_cells_errors_headers_and_unsaved_formulas_are_read(sheet, opened):
    sheet.write(1, 1, xlwt.Formula("2*3"))
    sheet.row(2).set_cell_error(1, "#REF!")
    sheet.write(3, 1, 15)
    sheet.row(3).hidden = sheet.col(0).hidden = True
    sheet.header_str = b"&CFor the yard only"

    document = opened()

    assert document.passages[0].text.splitlines()[1:] == [
        "| [hidden: Rope] | [no saved result] |",
        "| [hidden: Net] | #REF! |",
        "| [hidden row] [hidden: Oar] | 15 |",
        "",
        "[printed header: For the yard only]",
    ]
    assert "1 formula has no saved result" in document.problems[0].reason


def test_a_password_is_named_as_the_cause(book, sheet, read):
    book.save(saved := io.BytesIO())
    data = saved.getvalue()
    second_record = data.index(b"\x09\x08\x10\0") + 20

    document = read(data[:second_record] + b"\x2f\0" + data[second_record + 2 :], "a.xls")

    assert "locked by a password" in document.problems[0].reason


def test_a_unit_without_quotes_and_a_long_time_make_no_dates(sheet, opened):
    sheet.write(1, 1, 60, xlwt.easyxf(num_format_str="0.0 CHF"))
    sheet.write(2, 1, 1.25, xlwt.easyxf(num_format_str="h:mm"))

    assert opened().passages[0].text.splitlines()[1:3] == ["| Rope | 60.0 CHF |", "| Net | 30:00 |"]


def test_links_and_text_boxes_are_read(sheet, opened):
    def record(kind, content):
        return struct.pack("<2H", kind, len(content)) + content

    address = "https://example.org/rope\0".encode("utf-16-le")
    link_class = bytes.fromhex("d0c9ea79f9bace118c8200aa004ba90b")
    link = struct.pack("<4H16s2I", 1, 1, 0, 0, link_class, 2, 3) + b"\xe0" + link_class[1:]
    added = [
        record(0x1B8, link + struct.pack("<I", len(address)) + address),
        record(0x5D, struct.pack("<3H20x", 0x15, 18, 6)),
        record(0x1B6, struct.pack("<10x2H4x", 10, 8)),
        record(0x3C, b"\0Quay "),
        record(0x3C, b"\1" + "Łeba.".encode("utf-16-le")),
        record(0x3C, bytes(8)),
    ]
    saved = sheet.get_biff_data
    sheet.get_biff_data = lambda: saved()[:-4] + b"".join(added) + record(0x0A, b"")

    lines = opened().passages[0].text.splitlines()

    assert (lines[1], lines[-1]) == ("| Rope [link: https://example.org/rope] |", "[text box: Quay Łeba.]")
