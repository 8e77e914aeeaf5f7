import json
from datetime import date, datetime

import openpyxl
import pytest
import xlwt

from tests.support.documents import write_xlsx
from tests.support.needs import need_data
from wsb.readers.pool import read_files
from wsb.readers.read import read_file

LITTLE_MEMORY = 500 * 10**6


def test_a_title_is_no_header_na_is_text_and_whole_numbers_stay_whole(tmp_path):
    rows = [["Sales by region"], [], ["Region", "Units"], ["NA", 12], ["EU", None], [None, 7]]

    (found,) = read_file(write_xlsx(tmp_path / "a.xlsx", {"Sales": rows}), "a.xlsx").tables

    assert (found.sheet, found.title) == ("Sales", "Sales by region")
    assert found.data.to_pydict() == {"Region": ["NA", "EU", None], "Units": [12, None, 7]}
    assert found.data["Units"].type == "int64"


def test_cells_keep_their_types_and_each_table_names_its_grid(tmp_path):
    row = [date(2024, 1, 31), datetime(2024, 1, 31, 8, 30), 0.1 + 0.2, True, "007", 1.234]
    sheets = {"Blank": [], "One": [["n"], [1]], "Two": [[], [None, *"abcdef"], [None, *row]]}

    document = read_file(write_xlsx(tmp_path / "a.xlsx", sheets), "a.xlsx")

    found = document.tables[1]
    assert list(found.data.to_pylist()[0].values()) == [*row[:2], 0.3, *row[3:]]
    assert found.notes == ()
    grid = document.grids[found.grid]
    assert (grid.sheet, grid.rows_below_first, grid.data.column_names) == ("Two", 2, list("BCDEFG"))


def test_merged_cells_name_their_columns_and_label_their_rows(tmp_path):
    rows = [
        ["Freight"],
        ["Coast", "Import", None, "Export", None, "Fee"],
        [None, "Q1", "Q2", "Q1", "Q2"],
        ["West", 1, 2, 3, 4, 50],
        [None, 5, 6, 7, 8],
    ]
    merged = ["A1:F1", "A2:A3", "B2:C2", "D2:E2", "F2:F3", "A4:A5", "F4:F5"]

    (found,) = read_file(write_xlsx(tmp_path / "a.xlsx", {"S": rows}, merged), "a.xlsx").tables

    assert found.data.column_names == ["Coast", "Import Q1", "Import Q2", "Export Q1", "Export Q2", "Fee"]
    assert found.data["Coast"].to_pylist() == ["West", "West"]
    assert found.data["Fee"].to_pylist() == [50, None]


@pytest.mark.parametrize("dense_cells", [1000, 0], ids=["loaded", "streamed"])
def test_codes_keep_the_zeros_shown_and_a_percentage_is_text_both_ways(tmp_path, monkeypatch, dense_cells):
    monkeypatch.setattr("wsb.readers.formats.workbooks.MAX_DENSE_CELLS", dense_cells)
    book = openpyxl.Workbook()
    book.active.append([7])
    sheet = book.create_sheet("R&D")
    for row in [[], [None, "Code", "Rate"], [None, 6, 0.05], [None, 1200, -0.1225], [None, "9", None]]:
        sheet.append(row)
    for cell, code in {
        "B3": "0000",
        "B4": "0000",
        "B5": "0000",
        "C3": "0%",
        "C4": "0.0%",
        "C5": "0%",
    }.items():
        sheet[cell].number_format = code
    book.save(tmp_path / "a.xlsx")

    document = read_file(tmp_path / "a.xlsx", "a.xlsx")

    assert [passage.text for passage in document.passages] == [
        "| 7 |",
        "|  | Code | Rate |\n|  | 0006 | 0.05 (5%) |\n|  | 1200 | -0.1225 (-12.3%) |\n|  | 9 |",
    ]
    assert document.tables[-1].data.to_pydict() == {
        "Code": ["0006", "1200", "9"],
        "Rate": [0.05, -0.1225, None],
    }


def test_the_old_binary_format_is_read(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("港口")
    for at, row in enumerate([["港口", "吨"], ["上海", 1200]]):
        for column, value in enumerate(row):
            sheet.write(at, column, value)
    book.save(tmp_path / "a.xls")

    (found,) = read_file(tmp_path / "a.xls", "a.xls").tables

    assert (found.sheet, found.data.to_pylist()) == ("港口", [{"港口": "上海", "吨": 1200}])


def test_a_far_cell_and_formatting_to_the_last_row_cost_little_memory(tmp_path):
    book = openpyxl.Workbook()
    for row in [["n", "square"], *([n, n * n] for n in range(5000))]:
        book.active.append(row)
    book.active.cell(3, 16_377, "stray remark")
    book.active.cell(1_048_576, 1).number_format = "0.00"
    book.save(tmp_path / "a.xlsx")

    (document,) = read_files(tmp_path, ["a.xlsx"], memory=LITTLE_MEMORY)

    assert document.problems == ()
    assert [found.data.shape for found in document.tables] == [(5000, 2)]
    assert document.grids[0].rows_below_first == 5000
    assert "stray remark" in document.passages[0].text


def test_columns_past_the_limit_are_reported_and_stay_in_the_text(tmp_path):
    rows = [[f"c{n}" for n in range(16_377)], list(range(16_377))]
    write_xlsx(tmp_path / "a.xlsx", {"Wide": rows})

    (document,) = read_files(tmp_path, ["a.xlsx"], memory=LITTLE_MEMORY)

    assert document.tables[0].data.shape == (1, 2000)
    assert [problem.kind for problem in document.problems] == ["cut"]
    assert "c16376" in document.passages[0].text


def test_rows_are_counted_as_worksurface_bench_counts_them():
    data = need_data("worksurface")
    questions = map(json.loads, (data / "tasks.jsonl").read_text(encoding="utf-8").splitlines())
    question = next(each for each in questions if "data rows are in the Sheet1" in each["question"])
    (path,) = data.glob("*/15/data/*profit-statement*")

    assert read_file(path, path.name).grids[0].rows_below_first == int(question["gold_answer"])
