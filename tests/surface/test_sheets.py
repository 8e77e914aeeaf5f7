"""Tables as text: whole rows under their header, sheets by name, and listings that show columns."""

import pytest
from openpyxl import load_workbook

from tests.support.artifacts import write
from tests.support.builders import run_builder
from tests.support.documents import write_xlsx
from wsb.protocol.tools import Source
from wsb.surface.surface import open_surface

HEADER = "| crate | depot | remark |"
REMARK = "kept dry and away from the doors " * 6 + "at all times"


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    crates = [["crate", "depot", "remark"], *([f"C-{n}", "Faro", REMARK] for n in range(60))]
    write_xlsx(workspace / "stock.xlsx", {"Cover": [["Stock"]], "Crates": crates, "Old Returns": crates[:3]})
    for month in ("jan", "feb"):
        write(workspace / f"loads/2031_Loads_{month}.csv", "Loads\n\nconsignment;weight in kg\nA;1\nB;2\n")
    with open_surface(tmp_path_factory.mktemp("out"), workspace=workspace) as surface:
        yield surface


def test_a_hit_is_a_whole_row_under_its_header_with_the_page_that_read_takes(raw):
    result = raw.call("raw_find", text="C-55")

    heading, _, rows = result.text.splitlines()[1].partition("] ")
    assert (rows, result.text.splitlines()[2]) == (HEADER, f"| C-55 | Faro | {REMARK} |")
    page = int(heading.split("page ")[1].split(",")[0])
    assert "C-55" in raw.call("raw_read", file="stock.xlsx", page=page).data["text"]
    assert result.sources == (Source("stock.xlsx", sheet="Crates"),)


def test_one_tables_rows_do_not_flood_the_hits_unless_more_are_asked_for(raw):
    few, many = raw.call("raw_find", text="Faro"), raw.call("raw_find", text="Faro", k=20)

    assert few.text.startswith("62 matches in 1 file; raise k")
    assert [source.sheet for source in few.sources] == ["Crates"] * 3 + ["Old Returns"] * 2
    assert (len(many.data), many.text.count(HEADER)) == (20, 1)


def test_a_sheet_is_found_and_read_by_its_name(raw):
    assert raw.call("raw_find", text="old returns").sources == (Source("stock.xlsx", sheet="Old Returns"),)
    assert raw.call("raw_read", file="stock.xlsx", sheet="old returns").sources[0].sheet == "Old Returns"
    assert "Closest: Crates" in raw.call("raw_read", file="stock.xlsx", sheet="crate").text


def test_a_later_page_repeats_the_header(raw):
    second = raw.call("raw_read", **raw.call("raw_read", file="stock.xlsx", sheet="Crates").data["next"])

    assert second.text.splitlines()[1] == HEADER
    assert HEADER not in second.data["text"]


def test_a_listing_shows_sheets_columns_and_row_counts(raw):
    _, feb, jan, stock = raw.call("raw_list").text.splitlines()

    assert feb == "loads/2031_Loads_feb.csv 2 rows (consignment, weight in kg)"
    assert jan == "loads/2031_Loads_jan.csv 2 rows (as 2031_Loads_feb.csv)"
    assert (
        "sheet Crates 60 rows (crate, depot, remark); sheet Old Returns 2 rows (as stock.xlsx Crates)"
        in stock
    )
    assert "sheet Cover" in stock


def test_the_end_of_a_name_is_enough_if_only_one_file_has_it(raw):
    assert raw.call("raw_read", file="loads_jan.csv").data["file"] == "loads/2031_Loads_jan.csv"
    assert raw.call("raw_read", file="2031_Loads").text.startswith("Which one?")


def test_a_row_of_a_hidden_sheet_is_never_shown_without_saying_so(workspace, tmp_path):
    rows = [["crate", "remark"], *([f"C-{n}", REMARK] for n in range(60))]
    path = write_xlsx(workspace / "stock.xlsx", {"Now": [["crate", "kg"], ["D-1", 4]], "Draft": rows})
    book = load_workbook(path)
    book["Draft"].sheet_state = "hidden"
    book.save(path)

    with open_surface(run_builder("adaptive", workspace, tmp_path / "built", embedder="none")) as surface:
        shown = [
            surface.call("find", text="C-55"),
            surface.call("search", query="C-55", k=1),
            surface.call("read", file="stock.xlsx", sheet="Draft", page=3),
        ]
        assert [result.text.count("[hidden sheet]\n| crate | remark |") for result in shown] == [1, 1, 1]
        assert "hidden" not in surface.call("find", text="D-1").text
        assert "60 rows, hidden" in surface.notes
