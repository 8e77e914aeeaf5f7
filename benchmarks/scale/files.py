"""Write one file of each of the release's types."""

import csv
import json
import math
import textwrap
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path
from random import Random

import docx
import openpyxl
import pptx
import xlwt
from PIL import Image
from reportlab import rl_config
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from benchmarks.scale.content import Row

PARAGRAPHS_ON_A_PAGE = 5
WIDEST_SHEET = 16_377
MOST_XLS_ROWS = 65_535

rl_config.useA85 = False  # pictures are stored as they are, and far sooner


def picture(random: Random, size: int) -> bytes:
    """Noise, which no format can compress, so that it takes `size` bytes wherever it is put."""
    side = max(8, math.isqrt(size // 3))
    stream = BytesIO()
    Image.frombytes("RGB", (side, side), random.randbytes(3 * side * side)).save(stream, "PNG")
    return stream.getvalue()


def _pages(paragraphs: list[str]) -> list[list[str]]:
    starts = range(0, len(paragraphs), PARAGRAPHS_ON_A_PAGE)
    return [paragraphs[start : start + PARAGRAPHS_ON_A_PAGE] for start in starts]


def _title(page: list[str]) -> str:
    return page[-1][:30].title()


def _markdown(path: Path, paragraphs: list[str], _picture: bytes) -> None:
    sections = ("\n\n".join([f"## {_title(page)}", *page]) for page in _pages(paragraphs))
    path.write_text("\n\n".join(sections), encoding="utf-8")


def _plain(path: Path, paragraphs: list[str], _picture: bytes) -> None:
    path.write_text("\n\n".join(paragraphs), encoding="utf-8")


def _markup(path: Path, paragraphs: list[str], _picture: bytes) -> None:
    body = "\n".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    path.write_text(f"<html><body>\n{body}\n</body></html>", encoding="utf-8")


def _pdf(path: Path, paragraphs: list[str], picture: bytes) -> None:
    canvas = Canvas(str(path), invariant=True)
    canvas.drawImage(ImageReader(BytesIO(picture)), 50, 40, 150, 100)
    for page in _pages(paragraphs):
        text = canvas.beginText(50, 790)
        text.setFont("Helvetica", 10)
        text.textLines(
            [_title(page), *(line for paragraph in page for line in textwrap.wrap(paragraph, 100))]
        )
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()


def _word(path: Path, paragraphs: list[str], picture: bytes) -> None:
    document = docx.Document()
    document.add_picture(BytesIO(picture))
    for page in _pages(paragraphs):
        document.add_heading(_title(page))
        for paragraph in page:
            document.add_paragraph(paragraph)
    document.save(str(path))


def _slides(path: Path, paragraphs: list[str], picture: bytes) -> None:
    deck = pptx.Presentation()
    for paragraph in paragraphs:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = _title([paragraph])
        slide.placeholders[1].text = paragraph
    deck.slides[0].shapes.add_picture(BytesIO(picture), 0, 0)
    deck.save(str(path))


def _csv(path: Path, header: Sequence[str], rows: list[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header, *rows])


def _json(path: Path, header: Sequence[str], rows: list[Row]) -> None:
    path.write_text(json.dumps([dict(zip(header, row, strict=True)) for row in rows], indent=1))


def _xlsx(path: Path, header: Sequence[str], rows: list[Row]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    for row in [["Orders by customer"], [], header, *rows]:
        sheet.append(row)
    book.save(path)


def _xls(path: Path, header: Sequence[str], rows: list[Row]) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("Orders")
    for row_number, row in enumerate([header, *rows]):
        for column_number, cell in enumerate(row):
            sheet.write(row_number, column_number, cell)
    book.save(str(path))


def add_widest_sheet(path: Path) -> None:
    book = openpyxl.load_workbook(path)
    sheet = book.create_sheet("Wide")
    sheet.append([f"day_{column}" for column in range(WIDEST_SHEET)])
    for row in range(50):
        sheet.append([row * column for column in range(10)])
    book.save(path)


DOCUMENT_WRITERS: dict[str, Callable[[Path, list[str], bytes], None]] = {
    "md": _markdown,
    **dict.fromkeys(("txt", "py", "java"), _plain),
    **dict.fromkeys(("html", "xml"), _markup),
    "pdf": _pdf,
    "docx": _word,
    "pptx": _slides,
}
TABLE_WRITERS: dict[str, Callable[[Path, Sequence[str], list[Row]], None]] = {
    "csv": _csv,
    "json": _json,
    "xlsx": _xlsx,
    "xls": _xls,
}
