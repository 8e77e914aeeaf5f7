import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.needs import need_data
from wsb.readers.read import read_file
from wsb.readers.records import Problem
from wsb.readers.tables.detection import FormatHints
from wsb.readers.tables.sheets import Sheet, read_sheet

HEADER = "Port,Ships,Tonnes\n"
ROWS = "Oslo,3,1200\nBergen,5,412\nBodø,1,87\n"
CLEAN = {"Port": ["Oslo", "Bergen", "Bodø"], "Ships": [3, 5, 1], "Tonnes": [1200, 412, 87]}


@pytest.mark.parametrize(
    "saved",
    [
        "Freight report\n" + HEADER + ROWS,
        "Freight report,,\n,,\n" + HEADER + ROWS,
        "Exported by,Kari\nExported on,2024-01-31\n" + HEADER + ROWS,
        "Exported by,Kari\nExported on,2024-01-31\n\n" + HEADER + ROWS,
        "Company:,Acme,Year:,2024\n" + HEADER + ROWS,
        "\n\n" + "".join(f",{line}\n" for line in (HEADER + ROWS).splitlines()),
        HEADER + "\n" + ROWS,
        HEADER + ROWS.replace("\n", "\n\n", 1),
        (HEADER + ROWS).replace("\n", "\r\r\n"),
        HEADER + ROWS.replace("Bodø", HEADER + "Bodø"),
        HEADER + ",(count),(t)\n" + ROWS,
        HEADER + "----,-----,------\n" + ROWS,
        ",Traffic,\n" + HEADER + ROWS,
        HEADER + ROWS + "Total,9,1699\n",
        HEADER + ROWS + "\n合计,9,1699\n",
        HEADER + ROWS + ",9,1699\n",
        HEADER + "All ports,9,1699\n" + ROWS,
        HEADER + ROWS + "Total,9,1699\nAverage,3,566.3\nSource: harbour logs\n",
        HEADER
        + ROWS.replace("Bodø", "South subtotal,8,1612\nBodø")
        + "North subtotal,1,87\nGrand total,9,1699",
        HEADER + ROWS + "Mean,3,566.3\nMax,5,1200\nMin,1,87\n",
        HEADER + ROWS + "\nMin,1,87\nMax,5,1200\nStd. dev.,2,572.3\nTotal,9,1699\n",
        HEADER + ROWS + "Total,9,1699\nMedian,3,412\nSource: harbour logs\n",
        HEADER + ROWS + "Max,5,1200\n",
        HEADER + ROWS + "Highest,5 (Bergen),1200 (Oslo)\nLowest,1 (Bodø),87 (Bodø)\n",
        HEADER + ROWS + "Moyenne,3,566\nMaximum,5,1200\n",
        HEADER + ROWS + "Total^1,9,1699\n",
        HEADER + ROWS.replace("Bodø", "Zwischensumme,8,1612\nBodø") + "Gesamtsumme,9,1699",
        HEADER + ROWS.replace("Bodø", "South total,8,1612\nSouth average,4,806\nBodø"),
        HEADER + ROWS + "Maximum:,,1200\n",
        HEADER + ROWS + "3-port average,3,566\n",
        HEADER + ROWS + "* Provisional\n\nChecked by Kari\n",
        HEADER + ROWS + "Total,9,1699\nFigures are unaudited\n",
        HEADER + ROWS + "Prepared by Kari\n",
        HEADER + ROWS + "合计,9,1699\n制表人：张三,,审核：李四\n",
        "Freight report,,2024-01-31\n" + HEADER + ROWS,
        "Port,,Ships,Tonnes\nOslo,,3,1200\nBergen,,5,412\nBodø,,1,87\n",
    ],
)
def test_what_surrounds_a_table_does_not_change_it(table, saved):
    assert table(saved).data.to_pydict() == CLEAN


def test_the_title_totals_and_footnotes_are_kept_beside_the_table(read):
    document = read("Freight report\n\n" + HEADER + ROWS + "Total,9,1699\n\nSource: harbour logs\n")

    (found,) = document.tables
    assert found.title == "Freight report"
    assert found.notes == (
        "Total row, not in the table: Port: Total; Ships: 9; Tonnes: 1699",
        "Source: harbour logs",
    )
    assert document.grids[found.grid].rows_below_first == 8
    assert "| Total | 9 | 1699 |" in document.passages[0].text


@pytest.mark.parametrize(
    "rows",
    [
        "Shell,1,5\nTotal,2,9\nEni,4,7\n",
        "Shell,1,5\nEni,2,9\nTotal Recall,4,7\n",
        "Oslo,1,5\nBergen,2,9\nBodø,,\n",
        "Oslo,,\nBergen,2,9\nBodø,4,7\n",
        "Oslo,1,5\n\nBergen,M,9\nBodø,4,7\n",
        "Oslo,-,-\nBergen,2,9\nBodø,4,7\n",
        "Oslo,unknown,\nBergen,2,9\nBodø,4,7\n",
        "Oslo,unknown,4\nBergen,2,9\nBodø,4,7\n",
        "Oslo,1,5\nBergen,2,9\n,4,7\n",
        "Ada,1,5\nBo,2,9\nMax,4,7\n",
        "Ada,1,5\nBo,2,9\nMax,2,7\n",
        "Ada,1,5\nBo,2,9\nMax,4,17\nTotal,7,31\n",
        "Ada,1,5\nMax,1,5\nBo,1,4\n",
        "Food,1,5\nRent,9,9\nMedia,4,6\n",
        "Up,1,5\nHer,9,9\nMean Girls,4,6\n",
        "Asked,120,90\nReplied,80,70\nMean,4.2,3.9\n",
        "1,Shell,5\n2,Eni,9\n3,Total,7\n",
    ],
)
def test_rows_that_only_resemble_totals_headers_or_notes_are_data(table, rows):
    found = table(HEADER + rows).data

    assert found.column_names == list(CLEAN)
    assert found.num_rows == 3


def test_years_stay_numbers_above_statistics_and_beside_marks_for_missing(table):
    found = table("Year,Jan,Feb\n2021,M,4\n2022,1.5,M\n2023,2.5,8\nMean,2.0,M\nMax,2.5,8\n,2023,2023\n")

    assert found.data.to_pydict() == {
        "Year": [2021, 2022, 2023],
        "Jan": [None, 1.5, 2.5],
        "Feb": [4, None, 8],
    }
    assert "Year: Mean; Jan: 2.0" in " ".join(found.notes)


def test_under_numbered_rows_all_that_follows_a_statistic_is_summary(table):
    found = table("Day,Rain\n1,2\n2,T\n3,6\nMean,4\nWettest,6 on day 3\n")

    assert found.data.to_pydict() == {"Day": [1, 2, 3], "Rain": [2, None, 6]}
    assert "Day: Wettest; Rain: 6 on day 3" in found.notes[-1]


@pytest.mark.parametrize("gap", ["\n", ""])
def test_tables_below_each_other_are_told_apart(read, gap):
    document = read(f"Freight\n\nPorts\n{HEADER}{ROWS}{gap}Crew\nName,Age\nKari,41\nOla,38\n")

    assert [(found.title, found.data.to_pydict()) for found in document.tables] == [
        ("Freight > Ports", CLEAN),
        ("Freight > Crew", {"Name": ["Kari", "Ola"], "Age": [41, 38]}),
    ]


def test_tables_side_by_side_are_told_apart(read):
    document = read("Port,Tonnes,,Name,Age\nOslo,1200,,Kari,41\nBergen,412,,Ola,38\nBodø,87,,,\n")

    assert [found.data.to_pydict() for found in document.tables] == [
        {"Port": CLEAN["Port"], "Tonnes": CLEAN["Tonnes"]},
        {"Name": ["Kari", "Ola"], "Age": [41, 38]},
    ]


@pytest.mark.parametrize(
    "header",
    [
        "Port,2023,,2024,\n,In,Out,In,Out",
        ",2023,,2024,\nPort,In,Out,In,Out",
        "Port,2023,2023,2024,2024\n,In,Out,In,Out",
        "Freight\nPort,2023,,2024,\n,In,Out,In,Out",
    ],
)
def test_a_header_of_two_rows_names_each_column_in_full(table, header):
    found = table(f"{header}\nOslo,1,2,3,4\nBergen,5,6,7,8\n").data

    assert found.column_names == ["Port", "2023 In", "2023 Out", "2024 In", "2024 Out"]
    assert found["2024 Out"].to_pylist() == [4, 8]


@pytest.mark.parametrize(
    "header", ["Port,2022,2023,2024", "Port,1,2,3", "Port,2024-01,2024-02,2024-03", "Port,5%,10%,Total"]
)
def test_a_header_may_hold_years_months_or_numbers(table, header):
    assert table(f"{header}\nOslo,10,20,35\nBergen,4,5,7\n").data.column_names == header.split(",")


def test_a_blank_column_does_not_part_names_from_their_details(table):
    found = table("Id,Name,,Town,Age\n1,Kari,,Oslo,41\n2,Ola,,Alta,38\n")

    assert found.data.column_names == ["Id", "Name", "Town", "Age"]


@pytest.mark.parametrize("title", ["Freight report, 2024", "Run: today,By: Kari"])
def test_a_title_may_be_as_wide_as_its_table(table, title):
    assert table(f"{title}\nPort,Ships\nOslo,3\nBergen,5\n").data.column_names == ["Port", "Ships"]


def test_rows_longer_than_the_header_are_noted(table):
    assert "longer than the header" in table("Port,Tonnes\nOslo,1,200\nBergen,412\nAlta,87\n").notes[0]


def test_a_table_without_a_header_loses_no_row(table):
    found = table(ROWS)

    assert found.data.to_pydict() == dict(
        zip(["column_1", "column_2", "column_3"], CLEAN.values(), strict=True)
    )
    assert found.notes == ("The table has no header.",)


def test_a_table_of_text_alone_goes_on_after_a_blank_row(table):
    assert table("Name,Town\nKari,Oslo\n\nOla,Bodø\nPer,Alta\n").data["Name"].to_pylist() == [
        "Kari",
        "Ola",
        "Per",
    ]


def test_a_single_column_has_its_title_and_footnote_set_aside(table):
    found = table("Ports of call\n\nPort\nOslo\nBergen\n\nSource: harbour logs\n")

    assert (found.title, found.data.to_pydict()) == ("Ports of call", {"Port": ["Oslo", "Bergen"]})


def test_types_come_from_all_rows(table):
    rows = "".join(f"{number},{number},{number}\n" for number in range(25_000))

    found = table(f"amount,id,code\n{rows}2.5,12345678901234567891,007\n").data

    assert found.num_rows == 25_001
    assert found.slice(25_000).to_pylist() == [{"amount": 2.5, "id": "12345678901234567891", "code": "007"}]


CELLS = st.sampled_from(
    ["", "", " ", "a", "b:", "Total", "1", "2", "2024", "1,5", "-", "(t)", "1/2/2024", "* x"]
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(CELLS, max_size=5), max_size=9))
def test_any_grid_is_read_without_a_fault(rows):
    assert not [part for part in read_sheet(Sheet(None, rows, FormatHints())) if isinstance(part, Problem)]


def is_amount(text):
    return re.fullmatch(r"-?\$?[\d,.]+[%M]?", text.strip()) is not None


def rows_without_amounts(path):
    rows = csv.reader(io.StringIO(path.read_bytes().decode("cp1252"), newline=""))
    cells = [[" ".join(cell.split()) for cell in row if cell.strip()] for row in rows]
    return [row for row in cells if row and not any(map(is_amount, row))]


def test_each_kramabench_file_gives_its_real_header_and_typed_numbers():
    paths = sorted(need_data("kramabench/legal/workspace").rglob("*.csv"))
    assert len(paths) == 131

    for path in paths:
        tables = read_file(path, path.name).tables
        assert tables, path
        for found in tables:
            names = [name for name in found.data.column_names if not name.startswith("column_")]
            assert names in rows_without_amounts(path), path
            assert len(names) > 1 or found.data.num_columns == 1, path
            values = [value for row in found.data.to_pylist() for value in row.values()]
            assert values, path
            assert not any(is_amount(value) for value in values if isinstance(value, str)), path


@pytest.mark.parametrize(("first", "shops"), [(40, 3), (41, 4)])
def test_an_average_above_the_rows_is_a_note_if_it_fits_them(table, first, shops):
    found = table(f"Shop,Sold\nAverage,{first}\nQuay,25\nMill,35\nPark,60\n")

    assert found.data.num_rows == shops


def test_only_a_file_with_separators_blames_them_for_a_column_with_no_name(table):
    page = "<table><tr><th>Shop<th>Sold<th><tr><td>Quay<td>25<td>shut<tr><td>Mill<td>35<td></table>"

    assert table(page, "a.html").notes == ("The header has no name for column_3.",)
