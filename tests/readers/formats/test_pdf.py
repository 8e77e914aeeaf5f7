from pathlib import Path

import pytest
import reportlab
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from tests.support.documents import write_pdf
from tests.support.needs import need
from tests.support.pdfs import pdf, shown
from wsb.readers.formats import ocr
from wsb.readers.pool import read_files
from wsb.readers.read import read_file


@pytest.fixture
def scans(tmp_path):
    """A picture of two lines: as an image, as a PDF, and as the second page of a typed PDF."""
    picture = Image.new("RGB", (900, 400), "white")
    lines = "Invoice 4471\nFreight to Bergen"
    ImageDraw.Draw(picture).text((60, 80), lines, "black", ImageFont.load_default(56), spacing=40)
    picture.save(tmp_path / "scan.png")
    picture.save(tmp_path / "scan.pdf")
    canvas = Canvas(str(tmp_path / "mixed.pdf"))
    canvas.drawString(72, 700, "Typed cover")
    canvas.showPage()
    canvas.drawImage(str(tmp_path / "scan.png"), 20, 400, 540, 240)
    canvas.save()
    return tmp_path


def test_pages_keep_their_numbers_and_lines(tmp_path):
    document = read_file(write_pdf(tmp_path / "a.pdf", ["one\ntwo", "", "three"]), "a.pdf")

    assert [(passage.page, passage.text) for passage in document.passages] == [(1, "one\ntwo"), (3, "three")]
    assert document.problems == ()


def test_words_broken_at_a_line_end_are_joined_and_compounds_keep_their_hyphen(tmp_path):
    pages = ["More infor-\nmation on long-\nterm debt and COVID-\n19 costs", "All long-term debt"]

    first, _ = read_file(write_pdf(tmp_path / "a.pdf", pages), "a.pdf").passages

    assert first.text.replace("\n", "") == "More information on long-term debt and COVID-19 costs"


def test_ligatures_become_their_letters(tmp_path):
    registerFont(TTFont("Vera", Path(reportlab.__file__).parent / "fonts" / "Vera.ttf"))
    canvas = Canvas(str(tmp_path / "a.pdf"), initialFontName="Vera")
    canvas.drawString(72, 700, "proﬁt and cash ﬂow")
    canvas.save()

    assert read_file(tmp_path / "a.pdf", "a.pdf").passages[0].text == "profit and cash flow"


def test_a_page_with_endless_coordinates_costs_no_other(read):
    endless = f"{'9' * 30}.0 0 0 1 0 0 cm\n" * 3 + shown(60, 700, "Far away")

    document = read(pdf(endless, shown(60, 700, "Near by")), "a.pdf")

    assert (document.passages[-1].page, document.passages[-1].text) == (2, "Near by")


def test_a_locked_file_is_unread_and_says_why(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"), encrypt=StandardEncryption("secret"))
    canvas.drawString(72, 700, "hidden")
    canvas.save()

    (problem,) = read_file(tmp_path / "a.pdf", "a.pdf").problems

    assert problem.kind == "unread"
    assert problem.reason == "it is locked by a password; save a copy without one"


@pytest.mark.parametrize(
    ("name", "kind"), [("scan.png", "unread"), ("scan.pdf", "unread"), ("mixed.pdf", "cut")]
)
def test_without_ocr_a_scan_is_reported_with_the_remedy(scans, monkeypatch, name, kind):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)

    (problem,) = read_file(scans / name, name).problems

    assert problem.kind == kind
    assert "worksurface-build[ocr]" in problem.reason


def test_when_ocr_runs_out_of_time_the_typed_pages_are_kept(scans, monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: True)
    monkeypatch.setattr(ocr, "SECONDS", 0)

    document = read_file(scans / "mixed.pdf", "mixed.pdf")

    assert [passage.text for passage in document.passages] == ["Typed cover"]
    assert "scanned pages were not read (2): OCR stops" in document.problems[0].reason


@pytest.mark.slow
def test_with_ocr_images_and_scanned_pages_are_read(scans):
    need(ocr.is_installed(), "the ocr extra is not installed")

    documents = list(read_files(scans, ["scan.png", "scan.pdf", "mixed.pdf"]))

    assert [document.problems for document in documents] == [(), (), ()]
    assert [(document.passages[-1].page, document.passages[-1].text) for document in documents] == [
        (page, "Invoice 4471\nFreight to Bergen") for page in (None, 1, 2)
    ]
