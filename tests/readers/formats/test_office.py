import zipfile
from pathlib import Path

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from tests.support.documents import write_docx, write_pptx
from wsb.readers.read import read_file

SAMPLES = Path(__file__).parent / "samples"
PORTS = [["Port", "Tonnes"], ["Oslo", "1,200"], ["Bergen", "412"]]
TYPED_PORTS = {"Port": ["Oslo", "Bergen"], "Tonnes": [1200, 412]}
REPORT = [
    "# Freight report",
    "Volumes rose in spring. 运费上涨。",
    "## Ports",
    PORTS,
    "Bergen closed for a week.",
]
DECK = [("Freight report", "Volumes rose in spring. 运费上涨。"), ("Ports", PORTS)]
NAMESPACES = f'{nsdecls("w")} xmlns:v="urn:schemas-microsoft-com:vml"'


def text_of(path):
    return "\n".join(passage.text for passage in read_file(path, path.name).passages)


def test_word_text_is_kept_under_its_headings(tmp_path):
    document = read_file(write_docx(tmp_path / "a.docx", REPORT), "a.docx")

    assert [passage.heading for passage in document.passages] == ["Freight report", "Freight report > Ports"]
    assert "| Oslo | 1,200 |" in document.passages[1].text
    assert [(found.title, found.data.to_pydict()) for found in document.tables] == [
        ("Freight report > Ports", TYPED_PORTS)
    ]


def test_word_text_agrees_with_python_docx(tmp_path):
    written = docx.Document(write_docx(tmp_path / "a.docx", REPORT))
    written.add_paragraph("first ", style="List Number").add_run("in bold").bold = True
    written.add_paragraph("a tab\tand a\nbreak <&>")
    written.sections[0].header.paragraphs[0].text = "Page header"
    written.sections[0].footer.paragraphs[0].text = "Page footer"
    written.tables[0].cell(1, 0).add_table(1, 1).cell(0, 0).text = "nested"
    written.save(tmp_path / "a.docx")
    section = written.sections[0]

    text = text_of(tmp_path / "a.docx")

    places = [text.index(paragraph.text) for paragraph in written.paragraphs]
    assert places == sorted(places)
    cells = [cell.text.strip() for row in written.tables[0].rows for cell in row.cells]
    for expected in [*cells, "nested", section.header.paragraphs[0].text, section.footer.paragraphs[0].text]:
        assert expected in text


@pytest.mark.parametrize(
    "wrapper",
    [
        "<w:sdt {}><w:sdtContent><w:p>{}</w:p></w:sdtContent></w:sdt>",
        "<w:p {}><w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt></w:p>",
        '<w:p {}><w:ins w:id="1" w:author="a">{}</w:ins></w:p>',
        "<w:p {}><w:r><w:pict><v:shape><v:textbox><w:txbxContent><w:p>{}</w:p>"
        "</w:txbxContent></v:textbox></v:shape></w:pict></w:r></w:p>",
    ],
)
def test_content_controls_insertions_and_text_boxes_are_read(tmp_path, wrapper):
    written = docx.Document()
    written.element.body.insert(0, parse_xml(wrapper.format(NAMESPACES, "<w:r><w:t>MARKER</w:t></w:r>")))
    written.save(tmp_path / "a.docx")

    assert text_of(tmp_path / "a.docx") == "MARKER"


def test_slides_agree_with_python_pptx_and_keep_their_numbers(tmp_path):
    deck = pptx.Presentation(write_pptx(tmp_path / "a.pptx", [("", ""), *DECK]))
    slide = deck.slides[1]
    inner = slide.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(0, 0, Inches(1), Inches(1)).text = "In a group"
    slide.notes_slide.notes_text_frame.text = "For the speaker"
    deck.save(tmp_path / "a.pptx")

    document = read_file(tmp_path / "a.pptx", "a.pptx")

    assert [(each.page, each.heading) for each in document.passages] == [(2, "Freight report"), (3, "Ports")]
    frames = [shape.text for shape in [*slide.shapes, *inner.shapes] if shape.has_text_frame]
    for expected in [*frames, slide.notes_slide.notes_text_frame.text]:
        assert document.passages[0].text.count(expected) == 1
    assert [(found.page, found.data.to_pydict()) for found in document.tables] == [(3, TYPED_PORTS)]


def test_a_broken_chart_does_not_lose_the_deck(tmp_path):
    deck = pptx.Presentation(write_pptx(tmp_path / "whole.pptx", DECK))
    chart = CategoryChartData()
    chart.categories = ["Oslo"]
    chart.add_series("Tonnes", [1])
    deck.slides[0].shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, Inches(2), Inches(2), chart)
    deck.save(tmp_path / "whole.pptx")
    with (
        zipfile.ZipFile(tmp_path / "whole.pptx") as whole,
        zipfile.ZipFile(tmp_path / "a.pptx", "w") as broken,
    ):
        for name in whole.namelist():
            broken.writestr(
                name, b"<c:chart><oops" if name.startswith("ppt/charts/chart") else whole.read(name)
            )

    text = text_of(tmp_path / "a.pptx")

    assert "Volumes rose" in text
    assert "| Bergen | 412 |" in text


def test_an_old_word_file_gives_the_same_as_a_new_one(tmp_path):
    """The samples are REPORT and DECK, converted by LibreOffice."""
    old = read_file(SAMPLES / "freight.doc", "freight.doc")

    assert old.passages == read_file(write_docx(tmp_path / "a.docx", REPORT), "a.docx").passages
    assert old.tables[0].data.to_pydict() == TYPED_PORTS


def test_an_old_deck_gives_the_text_and_tables_of_each_slide(read):
    with zipfile.ZipFile(SAMPLES / "freight.ppt.zip") as archive:
        deck = read(archive.read("freight.ppt"), "freight.ppt")
    first, second = deck.passages

    assert (first.page, first.heading) == (1, "Freight report")
    assert "运费上涨" in first.text
    assert (second.page, second.text.splitlines()[-1]) == (2, "| Bergen | 412 |")
    assert deck.tables[0].data.to_pydict() == TYPED_PORTS


@pytest.mark.parametrize("name", ["a.xlsx", "a.docx", "a.pptx"])
def test_a_file_with_a_password_is_not_called_damaged(read, name):
    # Locked with msoffcrypto-tool. The wrapper is the same for all three formats.
    (problem,) = read((SAMPLES / "locked.xlsx").read_bytes(), name).problems

    assert (problem.kind, problem.reason) == ("unread", "it is locked by a password; save a copy without one")
