"""Read the files that are attached to a PDF, or pinned to its pages."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wsb.readers.formats.pdf.annotations import Annotation
from wsb.readers.inner import read_inner
from wsb.readers.records import Part


def attached_files(document: pdfium.PdfDocument) -> list[pdfium.PdfAttachment]:
    return [document.get_attachment(at) for at in range(document.count_attachments())]


def pinned_files(annotations: list[Annotation], document: pdfium.PdfDocument) -> list[pdfium.PdfAttachment]:
    pins = (each for each in annotations if each.kind == raw.FPDF_ANNOT_FILEATTACHMENT)
    files = (raw.FPDFAnnot_GetFileAttachment(pin.handle) for pin in pins)
    return [pdfium.PdfAttachment(file, document) for file in files if file]


def read_attachments(files: list[pdfium.PdfAttachment]) -> Iterator[Part]:
    for file in files:
        yield from read_inner(file.get_name() or "attachment", partial(_opened, file))


def _opened(file: pdfium.PdfAttachment) -> BytesIO:
    return BytesIO(file.get_data())
