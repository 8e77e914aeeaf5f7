"""PDF files, a passage for each page. A page that is only a picture goes to OCR."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import pypdfium2 as pdfium

from wsb.readers.formats import ocr
from wsb.readers.formats.pdf.blocks import page_text
from wsb.readers.formats.pdf.layout import lay_out
from wsb.readers.formats.pdf.rules import drawn_boxes
from wsb.readers.formats.pdf.words import LINE_END_HYPHEN, quarter_turns, words_of
from wsb.readers.records import Part, Passage, Problem

_BROKEN_WORD = re.compile(rf"\b(\w*){LINE_END_HYPHEN}\s*(\w*)")
_WORD = re.compile(rf"[\w{LINE_END_HYPHEN}-]+")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
_REPLACEMENTS = {**_LIGATURES, "\xad": ""}
_MOST_CHARACTERS_ON_A_SCAN = 40  # A scanner's stamp, or a page number.


def read(path: Path) -> Iterator[Part]:
    with closing(pdfium.PdfDocument(path)) as document:
        texts, scanned = _text_layer(document)
        damaged = [number for number in range(1, len(document) + 1) if number not in texts]
        deadline = time.monotonic() + ocr.SECONDS
        while scanned and ocr.is_installed() and time.monotonic() < deadline:
            number = scanned.pop(0)
            texts[number] = _recognised(document[number - 1]) or texts[number]
    for number, text in _without_broken_words(texts).items():
        yield Passage(text, page=number)
    if damaged:
        yield Problem(
            "cut", f"damaged pages were not read ({_listed(damaged)}); restore the file, or save it again"
        )
    if scanned:
        remedy = ocr.OUT_OF_TIME if ocr.is_installed() else ocr.HOW_TO_INSTALL
        yield Problem("cut", f"scanned pages were not read ({_listed(scanned)}): {remedy}")


def _text_layer(document: pdfium.PdfDocument) -> tuple[dict[int, str], list[int]]:
    """The text of each page that opens, and the numbers of those that are scans."""
    texts, scanned = {}, []
    for number in range(1, len(document) + 1):
        with suppress(pdfium.PdfiumError), closing(document[number - 1]) as page:
            texts[number] = _text(page)
            if len(texts[number].strip()) <= _MOST_CHARACTERS_ON_A_SCAN and _is_picture(page):
                scanned.append(number)
    return texts, scanned


def _text(page: pdfium.PdfPage) -> str:
    text_page = page.get_textpage()
    turns = quarter_turns(text_page)
    text = page_text(lay_out(words_of(text_page, turns), drawn_boxes(page, turns)))
    for old, new in _REPLACEMENTS.items():
        text = text.replace(old, new)
    return text


def _is_picture(page: pdfium.PdfPage) -> bool:
    """Whether pictures cover more of the page than a logo would."""
    pictures = page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE])
    bounds = [picture.get_bounds() for picture in pictures]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > 0.1 * page.get_width() * page.get_height())


def _recognised(page: pdfium.PdfPage) -> str:
    return ocr.recognise(page.render(scale=ocr.LONGEST_SIDE / max(page.get_size())).to_pil())


def _without_broken_words(texts: dict[int, str]) -> dict[int, str]:
    """Join "infor-mation" and keep "long-term", going by how the rest of the document spells them."""
    broken = {number: text for number, text in texts.items() if LINE_END_HYPHEN in text}
    if not broken:
        return texts
    words = {word for text in texts.values() for word in _WORD.findall(text.lower())}
    words |= {part for word in words for part in word.split("-")}

    def mended(match: re.Match[str]) -> str:
        head, tail = match.groups()
        joined = head + tail
        is_compound = {head.lower(), tail.lower()} <= words or not (head.isalpha() and tail.islower())
        return joined if joined.lower() in words or not is_compound else f"{head}-{tail}"

    return texts | {
        number: _BROKEN_WORD.sub(mended, text).replace(LINE_END_HYPHEN, "-")
        for number, text in broken.items()
    }


def _listed(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 10} more" if len(numbers) > 10 else ""
    return ", ".join(map(str, numbers[:10])) + more
