"""A PDF's tables in SQL: which get there, under what names, and how little room they take in listings."""

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.support.builders import run_builder
from wsb.protocol.tools import Source
from wsb.readers.read import read_file
from wsb.surface.surface import open_surface

PORTS = ["Faro", "Vigo", "Brest", "Cork", "Leith", "Bergen", "Kiel", "Riga", "Oulu"]


def write_tables(path, pages):
    """A page is a caption and rows. Cells after the first stand flush right."""
    canvas = Canvas(str(path))
    for caption, rows in pages:
        canvas.drawString(72, 780, caption)
        for at, (label, *cells) in enumerate(rows):
            canvas.drawString(72, 740 - 16 * at, label)
            for column, cell in enumerate(cells):
                canvas.drawRightString(330 + 100 * column, 740 - 16 * at, cell)
        canvas.drawString(72, 60, "These figures have not been audited, and may yet change.")
        canvas.showPage()
    canvas.save()
    return path


def fees(first, header=("", "2031", "2030")):
    rows = [["Pilots", f"$ {first:,}", "$ 900"], ["Tugs", "(35)", "60"], ["Cranes", "100", "40"]]
    return [header, *rows, ["Total", f"$ {first + 65:,}", "$ 1,000"]]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    pages = [
        (f"Fees at {port} were as follows (in thousands):", fees(1200 + n)) for n, port in enumerate(PORTS)
    ]
    write_tables(workspace / "annual.pdf", pages)
    for month, first in (("may", 10), ("june", 20)):
        write_tables(workspace / f"bill_{month}.pdf", [("Bill", fees(first, ("Service", "Due", "Paid")))])
    (workspace / "ships.csv").write_text("ship,tons\nAda,410\nBea,388\n")
    out = run_builder("adaptive", workspace, tmp_path_factory.mktemp("built") / "out", embedder="none")
    with open_surface(out, workspace=workspace) as surface:
        yield surface


def test_a_printed_table_is_typed_without_its_total_and_cited_by_its_page(built):
    result = built.call("sql", query='SELECT sum("2031"), count(item) FROM annual__p3')

    assert result.data["rows"] == [[1267, 3]]
    assert result.sources == (Source("annual.pdf", page=3),)


def test_a_reports_tables_take_one_line_until_they_are_asked_for(built):
    listing, asked = built.call("tables").text, built.call("tables", filter="Cork")

    assert listing.count("annual") == 2 and "annual.pdf: 9 tables" in listing and "ships" in listing
    assert [table["name"] for table in asked.data] == ["annual__p4"]
    assert "(in thousands)" in asked.text and "annual.pdf page 4" in asked.text
    assert len(built.call("tables", filter="annual.pdf").data) == len(PORTS)


def test_the_map_counts_them(built):
    assert "9 tables of PDF pages" in built.notes and "annual__p2" not in built.notes


def test_like_bills_are_united_but_not_a_reports_tables(built):
    (view,) = [
        table for table in built.call("tables").data if table["rows"] is None or len(table["files"]) > 1
    ]

    assert sorted(view["files"]) == ["bill_june.pdf", "bill_may.pdf"]


def test_reading_a_page_names_the_table_on_it(built):
    text = built.lean().call("read", file="annual.pdf", page="5").text

    assert "| Tugs | (35) | 60 |" in text
    assert "annual__p5" in text and text.count("annual__p") == 1


def test_a_list_of_contents_is_no_sql_table(tmp_path):
    contents = [[f"The harbour of {port}", str(3 * n + 2)] for n, port in enumerate(PORTS)]

    document = read_file(write_tables(tmp_path / "a.pdf", [("Contents", contents)]), "a.pdf")

    assert "Brest" in document.passages[0].text and not document.tables
