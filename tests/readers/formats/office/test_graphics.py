import struct

import pytest

from tests.support.containers import compound_file
from tests.support.documents import write_xlsx
from tests.support.office_xml import NAMESPACES, paragraph, word_file


def embedded(program):
    return paragraph(
        "See ", f'<w:r><w:object><o:OLEObject ProgID="{program}" r:id="inner"/></w:object></w:r>'
    )


def test_smart_art_is_a_list_in_the_order_of_its_tree(word_text):
    points = '<dgm:pt modelId="0" type="doc"/>' + "".join(
        f'<dgm:pt modelId="{name}"><dgm:t><a:p><a:r><a:t>{name}</a:t></a:r></a:p></dgm:t></dgm:pt>'
        for name in ["Mate", "Cook", "Captain"]
    )
    ties = "".join(
        f'<dgm:cxn srcId="{above}" destId="{below}" srcOrd="{order}"/>'
        for above, below, order in [
            ("Captain", "Cook", 1),
            ("Captain", "Mate", 0),
            (0, "Captain", 0),
            ("Cook", 0, 0),
        ]
    )
    lists = f"<dgm:ptLst>{points}</dgm:ptLst><dgm:cxnLst>{ties}</dgm:cxnLst>"
    data = f"<dgm:dataModel {NAMESPACES}>{lists}</dgm:dataModel>"

    text = word_text(
        paragraph('<w:r><w:drawing><dgm:relIds r:dm="data"/></w:drawing></w:r>'), files={"data.xml": data}
    )

    assert list(filter(None, text.splitlines())) == ["• Captain", "  • Mate", "  • Cook"]


def test_a_chart_with_no_saved_numbers_is_reported(read):
    chart = f"<c:chartSpace {NAMESPACES}><c:ser><c:val><c:numRef/></c:val></c:ser></c:chartSpace>"
    body = paragraph('<w:r><w:drawing><c:chart r:id="chart"/></w:drawing></w:r>')

    assert "no saved numbers" in read(word_file(body, {"chart.xml": chart}), "a.docx").problems[0].reason


def test_an_embedded_workbook_is_read(read, tmp_path):
    book = write_xlsx(
        tmp_path / "b.xlsx", {"Stock": [["Quay", "Bales"], ["Hull", 21], ["Cork", 5]]}
    ).read_bytes()

    document = read(word_file(embedded("Excel.Sheet.12"), {"inner.xlsx": book}), "a.docx")

    assert document.passages[0].text == "See (embedded file: inner.xlsx)"
    assert document.tables[0].data["Bales"].to_pylist() == [21, 5]


def test_a_page_that_word_imports_on_opening_is_read(word_text):
    assert "Gate 14 is shut" in word_text(
        '<w:altChunk r:id="chunk"/>', files={"chunk.html": b"<p>Gate 14 is shut</p>"}
    )


@pytest.mark.parametrize(
    ("program", "reason"), [("Equation.3", "Equation Editor"), ("Visio.Drawing.11", "embedded objects")]
)
def test_an_object_that_cannot_be_read_is_reported(read, program, reason):
    (problem,) = read(word_file(embedded(program), {"inner.bin": b"\0" * 2000}), "a.docx").problems

    assert problem.kind == "cut"
    assert reason in problem.reason


def test_a_file_attached_as_an_icon_has_its_own_name(word_text):
    stream = (
        b"\0\0\0\0\2\0tides.txt\0C:\\tides.txt\0\0\0\3\0\4\0\0\0tmp\0" + struct.pack("<I", 4) + b"High\0\0"
    )

    text = word_text(embedded("Package"), files={"inner.bin": compound_file({"\x01Ole10Native": stream})})

    assert text == "See (embedded file: tides.txt)\n\nHigh"


def test_a_document_of_only_pictures_says_so(read):
    (problem,) = read(word_file(paragraph("<w:r><w:drawing/></w:r>"), {"image.png": b"-"}), "a.docx").problems

    assert (problem.kind, "only pictures" in problem.reason) == ("unread", True)
