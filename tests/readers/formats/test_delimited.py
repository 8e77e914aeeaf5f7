import pytest

from wsb.readers.tables import grids, lines

CLEAN = {"Port": ["Oslo, east", "Bergen"], "Rate": [1234.5, 2.25]}


@pytest.mark.parametrize(
    "saved",
    [
        'Port,Rate\n"Oslo, east","1,234.5"\nBergen,2.25',
        '\ufeffPort,Rate\r\n"Oslo, east",1234.5\r\nBergen,2.25\r\n',
        'Port,Rate\r"Oslo, east",1234.5\rBergen,2.25\r',
        'Port, Rate\n "Oslo, east" , 1234.5\nBergen, 2.25\n',
        "Port;Rate\nOslo, east;1.234,5\nBergen;2,25\n",
        "Rates, 2024\nPort;Rate\nOslo, east;1234,5\nBergen;2,25\n\nSource: logs, checked\n",
        "Port\tRate\nOslo, east\t1234.5\nBergen\t2.25\n",
        "Port|Rate\nOslo, east|1234.5\nBergen|2.25\n",
        "sep=^\nPort^Rate\nOslo, east^1234.5\nBergen^2.25\n",
        'Port,Rate,\n"Oslo,\xa0east",1234.5,\nBergen,2.25,\n,,\n',
        "Port\tRate\nOslo, east\t1234.5\nBergen\t2.25\n".encode("utf-16"),
    ],
)
def test_separators_and_line_ends_do_not_matter(table, saved):
    assert table(saved).data.to_pydict() == CLEAN


@pytest.mark.parametrize("name", ["export.TSV", "export.txt", "export.xls"])
def test_tab_separated_text_is_a_table_under_other_names(table, name):
    assert table("Port\tRate\nOslo, east\t1234.5\nBergen\t2.25\n", name).data.to_pydict() == CLEAN


def test_semicolons_inside_values_are_not_separators(table):
    assert table("Port,Tags\nOslo,a;b;c\nBergen,d;e;f\n").data["Tags"].to_pylist() == ["a;b;c", "d;e;f"]


def test_one_column_of_decimal_commas_is_not_two_columns(table):
    assert table("Rate\n1,5\n2,25\n3\n").data.to_pydict() == {"Rate": [1.5, 2.25, 3.0]}


def test_a_stray_quote_swallows_no_rows(table):
    found = table('Item,Count\n"12 inch pipe,1\nbolt,2\n"nut\nand washer",3\n').data

    assert found.to_pydict() == {"Item": ['"12 inch pipe', "bolt", "nut\nand washer"], "Count": [1, 2, 3]}


def test_the_grid_and_the_text_keep_values_as_saved(read):
    document = read("Asset,Value,Rate\n\n0006,¥19232,5%\n")

    assert document.passages[0].text == "| Asset | Value | Rate |\n\n| 0006 | ¥19232 | 5% |"
    assert document.grids[0].data["B"].to_pylist() == ["Value", None, "¥19232"]
    assert document.tables[0].data.to_pylist() == [{"Asset": "0006", "Value": 19232, "Rate": 5}]


def test_a_guessed_encoding_is_noted(read):
    document = read("Name;Straße\nMüller;Königsweg\nSchäfer;Hauptstraße\n".encode("cp1252"))

    (found,) = document.tables
    assert [problem.kind for problem in document.problems] == ["guessed"]
    assert found.data["Name"].to_pylist() == ["Müller", "Schäfer"]
    assert "guessed (cp1252)" in found.notes[0]


def test_long_text_is_cut_and_the_table_is_not(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_CHARACTERS", 100)

    document = read("n,m\n" + "1,2\n" * 50)

    assert document.tables[0].data.num_rows == 50
    assert [problem.kind for problem in document.problems] == ["cut"]
    assert "first 10 rows" in document.problems[0].reason


def test_rows_past_the_limit_are_reported(read, monkeypatch):
    monkeypatch.setattr(grids, "MAX_CELLS", 100)

    document = read("n,m\n" + "1,2\n" * 5000)

    assert document.tables[0].data.num_rows == 1999
    assert "only the first 2,000 rows were read" in document.problems[0].reason
