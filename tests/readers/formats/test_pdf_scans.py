"""Telling a scanned page from a typed one with a picture behind it."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from tests.support.needs import need
from tests.support.pdfs import HELVETICA, mapped_font, pdf, shown
from wsb.readers.formats import ocr

FOOTER = "Received by the harbour office on 12 March, sheet 1 of 1"


def paper(text="Locker 7390\nis on deck two"):
    picture = Image.new("L", (450, 600), 245)
    ImageDraw.Draw(picture).text((80, 150), text, 0, ImageFont.load_default(22), spacing=20)
    return picture


def page(picture, text, y, render_mode=0, in_form=False):
    file = io.BytesIO()
    canvas = Canvas(file, (600, 800))
    if in_form:
        canvas.beginForm("scan")
        canvas.drawImage(ImageReader(picture), 0, 0, 60, 80)
        canvas.endForm()
        canvas.saveState()
        canvas.scale(10, 10)
        canvas.doForm("scan")
        canvas.restoreState()
    else:
        canvas.drawImage(ImageReader(picture), 0, 0, 600, 800)
    canvas.drawString(110, y, text, mode=render_mode)
    canvas.save()
    return file.getvalue()


@pytest.fixture
def without_ocr(read, monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    return lambda content: read(content, "a.pdf")


@pytest.mark.parametrize(("y", "in_form"), [(20, False), (20, True), (300, False)])
def test_a_stamped_scan_is_reported_and_its_stamp_is_kept(without_ocr, y, in_form):
    document = without_ocr(page(paper(), FOOTER, y, in_form=in_form))

    assert document.passages[0].text == FOOTER
    assert document.problems[0].reason.startswith("scanned pages were not read (1)")


@pytest.mark.parametrize("picture", [paper(""), Image.linear_gradient("L")], ids=["pale", "shaded"])
def test_a_slide_with_a_picture_behind_its_text_is_no_scan(without_ocr, picture):
    document = without_ocr(page(picture, "Plans for the quay", 400))

    assert (document.passages[0].text, document.problems) == ("Plans for the quay", ())


def test_the_ocr_layer_of_a_scan_is_its_text_and_is_not_hidden(without_ocr):
    document = without_ocr(page(paper(), "Locker 7390", 580, render_mode=3))

    assert (document.passages[0].text, document.problems) == ("Locker 7390", ())


@pytest.mark.slow
def test_with_ocr_a_stamped_scan_gives_both_texts(read):
    need(ocr.is_installed(), "the ocr extra is not installed")

    document = read(page(paper(), FOOTER, 20), "a.pdf")

    assert (document.passages[0].text, document.problems) == (f"Locker 7390\nis on deck two\n{FOOTER}", ())


@pytest.mark.slow
def test_with_ocr_a_font_that_does_not_name_its_letters_is_read(read):
    need(ocr.is_installed(), "the ocr extra is not installed")
    codes = "".join(f"\\{code:03o}" for code in range(14, 24))
    font = HELVETICA.replace("/WinAnsiEncoding", "<</Differences[14/L/o/c/k/e/r/seven/three/nine/zero]>>")
    table = mapped_font({chr(code): "\ue100" for code in range(14, 24)})[1]
    content = shown(60, 720, "Deck two", 20) + shown(60, 660, codes, 20, "Lost")

    document = read(
        pdf(content, fonts="/Lost 10 0 R", objects=[f"{font[:-2]}/ToUnicode 11 0 R>>", table]), "a.pdf"
    )

    assert (document.passages[0].text, document.problems) == ("Deck two\nLocker7390", ())
