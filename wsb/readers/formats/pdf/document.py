"""PDF files, a passage for each page. A page that is only a picture goes to OCR."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import pypdfium2 as pdfium

from wsb.readers.formats import ocr
from wsb.readers.formats.pdf.blocks import page_text
from wsb.readers.formats.pdf.continued import carry_headers
from wsb.readers.formats.pdf.headings import headings_by_page
from wsb.readers.formats.pdf.hyphens import Spellings
from wsb.readers.formats.pdf.page import Page, read_page
from wsb.readers.formats.pdf.sql_tables import sql_tables
from wsb.readers.records import Part, Passage, Problem

_MOST_CHARACTERS_ON_A_SCAN = 40  # A scanner's stamp, or a page number.


def read(path: Path) -> Iterator[Part]:
    with closing(pdfium.PdfDocument(path)) as document:
        pages, scanned = _pages(document)
        damaged = [number for number in range(1, len(document) + 1) if number not in pages]
        blocks = carry_headers({number: page.blocks for number, page in pages.items()})
        texts = {number: page_text(each) for number, each in blocks.items()}
        deadline = time.monotonic() + ocr.SECONDS
        while scanned and ocr.is_installed() and time.monotonic() < deadline:
            number = scanned.pop(0)
            texts[number] = _recognised(document[number - 1]) or texts[number]
    headings = headings_by_page({number: page.lines for number, page in pages.items()})
    spellings = Spellings(list(texts.values()))
    for number, text in texts.items():
        yield Passage(spellings.mended(text), page=number, heading=spellings.mended(headings[number]))
    yield from sql_tables(blocks, spellings.mended)
    if damaged:
        yield Problem(
            "cut", f"damaged pages were not read ({_listed(damaged)}); restore the file, or save it again"
        )
    if scanned:
        remedy = ocr.OUT_OF_TIME if ocr.is_installed() else ocr.HOW_TO_INSTALL
        yield Problem("cut", f"scanned pages were not read ({_listed(scanned)}): {remedy}")


def _pages(document: pdfium.PdfDocument) -> tuple[dict[int, Page], list[int]]:
    """Each page that opens, and the numbers of those that are scans."""
    pages, scanned = {}, []
    for number in range(1, len(document) + 1):
        with suppress(pdfium.PdfiumError), closing(document[number - 1]) as page:
            pages[number] = read_page(page)
            if len(page_text(pages[number].blocks)) <= _MOST_CHARACTERS_ON_A_SCAN and _is_picture(page):
                scanned.append(number)
    return pages, scanned


def _is_picture(page: pdfium.PdfPage) -> bool:
    """Whether pictures cover more of the page than a logo would."""
    pictures = page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE])
    bounds = [picture.get_bounds() for picture in pictures]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > 0.1 * page.get_width() * page.get_height())


def _recognised(page: pdfium.PdfPage) -> str:
    return ocr.recognise(page.render(scale=ocr.LONGEST_SIDE / max(page.get_size())).to_pil())


def _listed(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 10} more" if len(numbers) > 10 else ""
    return ", ".join(map(str, numbers[:10])) + more
