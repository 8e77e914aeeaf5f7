"""PDF files: a passage for each page, then the tables and the attached files."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium

from wsb.readers.formats import ocr
from wsb.readers.formats.pdf.attachments import attached_files, read_attachments
from wsb.readers.formats.pdf.blocks import page_text
from wsb.readers.formats.pdf.continued import carry_headers
from wsb.readers.formats.pdf.forms import XFA, form_of, is_xfa_only
from wsb.readers.formats.pdf.headings import headings_by_page
from wsb.readers.formats.pdf.hyphens import Spellings
from wsb.readers.formats.pdf.page import Page, read_page
from wsb.readers.formats.pdf.sql_tables import sql_tables
from wsb.readers.records import Part, Passage, Problem

_DAMAGE = pdfium.PdfiumError, ArithmeticError, ValueError  # A damaged page may have infinite coordinates.


def read(path: Path) -> Iterator[Part]:
    with closing(pdfium.PdfDocument(path)) as document:
        pages = _pages(document)
        yield from _content(pages)
        yield from _losses(document, pages)
        pinned = [file for page in pages.values() for file in page.files]
        yield from read_attachments(attached_files(document) + pinned)


def _pages(document: pdfium.PdfDocument) -> dict[int, Page]:
    """Each page that opens, by its number."""
    pages = {}
    has_ocr, deadline = ocr.is_installed(), time.monotonic() + ocr.SECONDS
    with form_of(document) as form, np.errstate(all="ignore"):
        for index in range(len(document)):
            with suppress(*_DAMAGE), closing(document[index]) as page:
                pages[index + 1] = read_page(page, index, form, has_ocr and time.monotonic() < deadline)
    return pages


def _content(pages: dict[int, Page]) -> Iterator[Part]:
    blocks = carry_headers({number: page.blocks for number, page in pages.items()})
    texts = {number: page_text(each) for number, each in blocks.items()}
    headings = headings_by_page({number: page.lines for number, page in pages.items()})
    spellings = Spellings(list(texts.values()))
    for number, text in texts.items():
        yield Passage(spellings.mended(text), page=number, heading=spellings.mended(headings[number]))
    yield from sql_tables(blocks, spellings.mended)


def _losses(document: pdfium.PdfDocument, pages: dict[int, Page]) -> Iterator[Problem]:
    if damaged := _listed([number for number in range(1, len(document) + 1) if number not in pages]):
        yield Problem("cut", f"damaged pages were not read ({damaged}); restore the file, or save it again")
    if scanned := _listed([number for number, page in pages.items() if page.loss == "scanned"]):
        remedy = ocr.OUT_OF_TIME if ocr.is_installed() else ocr.HOW_TO_INSTALL
        yield Problem("cut", f"scanned pages were not read ({scanned}): {remedy}")
    if unmapped := _listed([number for number, page in pages.items() if page.loss == "unmapped"]):
        remedy = "export it again from its source" if ocr.is_installed() else ocr.HOW_TO_INSTALL
        yield Problem(
            "cut", f"text in a font that does not name its letters was not read (pages {unmapped}): {remedy}"
        )
    if is_xfa_only(document, has_fields=any(page.has_fields for page in pages.values())):
        yield Problem("cut", XFA)


def _listed(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 10} more" if len(numbers) > 10 else ""
    return ", ".join(map(str, numbers[:10])) + more
