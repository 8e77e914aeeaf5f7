import struct

import pytest

from tests.support.containers import compound_file
from tests.support.documents import write_xlsx
from tests.support.office_xml import NAMESPACES, paragraph, word_file
from tests.support.pdfs import pdf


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


def test_an_embedded_pdf_is_read(word_text):
    wrapped = compound_file({"CONTENTS": pdf("BT /F1 12 Tf 72 700 Td (Berth 6 is free) Tj ET")})

    text = word_text(embedded("AcroExch.Document.DC"), files={"inner.bin": wrapped})

    assert text == "See (embedded file: inner.pdf)\n\nBerth 6 is free"


@pytest.mark.parametrize(
    "streams",
    [{"Workbook": b"\x09\x08\x10\0\x80\x06"}, {"\x01Ole10Native": b"\x40\0\0\0BM\xba\xc6" + bytes(60)}],
    ids=["a chart of Microsoft Graph", "a picture of Paintbrush"],
)
def test_an_object_that_only_looks_like_a_file_is_reported_as_an_object(read, streams):
    (problem,) = read(word_file(embedded("Other"), {"inner.bin": compound_file(streams)}), "a.docx").problems

    assert "embedded objects" in problem.reason


def test_a_waterfall_chart_is_a_table(word_text):
    chart = """<chartSpace xmlns="http://schemas.microsoft.com/office/drawing/2014/chartex">
        <chartData><data id="0">
          <strDim type="cat"><f>A2:A3</f><lvl><pt idx="0">Sales</pt><pt idx="1">Fuel</pt></lvl></strDim>
          <numDim type="val"><f>B2:B3</f>
            <lvl formatCode="General"><pt idx="0">90</pt><pt idx="1">-35</pt></lvl></numDim>
        </data></chartData>
        <chart><title><tx><txData><v>Margin</v></txData></tx></title><plotArea><plotAreaRegion>
          <series layoutId="waterfall"><tx><txData><v>Euros</v></txData></tx><dataId val="0"/></series>
        </plotAreaRegion></plotArea></chart></chartSpace>"""
    body = paragraph('<w:r><w:drawing><c:chart r:id="chart"/></w:drawing></w:r>')

    text = word_text(body, files={"chart.xml": chart})

    assert text == "Chart: Margin\n\n| Category | Euros |\n| Sales | 90 |\n| Fuel | -35 |"
