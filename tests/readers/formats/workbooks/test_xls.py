import io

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
