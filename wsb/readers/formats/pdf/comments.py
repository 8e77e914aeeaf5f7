"""Put a page's comments, links, stamps and typed text at their places among its words."""

import ctypes
import html
import re
from collections.abc import Iterator

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wsb.readers.asides import aside
from wsb.readers.formats.pdf.annotations import Annotation
from wsb.readers.formats.pdf.text_layer import TextLayer
from wsb.readers.formats.pdf.words import Box, Word, is_beside, word_in

_ON_TEXT = {
    raw.FPDF_ANNOT_HIGHLIGHT,
    raw.FPDF_ANNOT_UNDERLINE,
    raw.FPDF_ANNOT_SQUIGGLY,
    raw.FPDF_ANNOT_STRIKEOUT,
}
_DRAWN = {raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK}
_NO_COMMENT = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET}
_MAX_QUOTED = 120
_TAG = re.compile(r"<[^<>]*>")
_STAMP_NAME = re.compile(
    r"(?:SB|SH|#D)?((?:[A-Z][a-z]+)+)"
)  # Acrobat's prefixes; its other names are random.


def place_comments(layer: TextLayer, annotations: list[Annotation], page: pdfium.PdfPage) -> list[Word]:
    """Note in the layer what belongs to its words, and give the rest as words of their own."""
    _place_links(layer, [each for each in annotations if each.kind == raw.FPDF_ANNOT_LINK], page.pdf)
    free = []
    for annotation, subject in _with_subjects(annotations, page):
        marked = _marked_words(layer, subject)
        if subject is annotation and annotation.kind == raw.FPDF_ANNOT_STRIKEOUT and not annotation.is_hidden:
            for box in annotation.marked_boxes:
                for _, character in layer.characters_in(box):
                    character.restyle(struck=True)
        quoted = " ".join(layer.words[number].text for number in marked) if subject is annotation else ""
        if not (text := _written(annotation, quoted, is_reply=subject is not annotation)):
            continue
        if subject.kind in _DRAWN or not layer.words:
            free.append(word_in(subject.box, text))
        else:
            layer.asides[marked[-1] if marked else _nearest_word(layer, subject)].append(text)
    return free


def _place_links(layer: TextLayer, links: list[Annotation], document: pdfium.PdfDocument) -> None:
    """A link that wraps is often several annotations. Its address is written once, after the last."""
    covered: list[tuple[str, list[int]]] = []
    for link in links:
        if (target := _target(link, document)) and not link.is_hidden and layer.words:
            numbers = [number for box in link.marked_boxes for number in _words_under(layer, box)]
            numbers = numbers or [_nearest_word(layer, link)]
            if covered and covered[-1][0] == target and 0 <= numbers[0] - covered[-1][1][-1] <= 1:
                covered[-1][1].extend(numbers)
            else:
                covered.append((target, numbers))
    for target, numbers in covered:
        shown = "".join(layer.words[number].text for number in dict.fromkeys(numbers))
        if re.sub("^(?:mailto:|https?://)", "", target).rstrip("/") not in shown:
            layer.asides[numbers[-1]].append(aside("link", target))


def _target(link: Annotation, document: pdfium.PdfDocument) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(link.handle))
    target = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0) + 1)
    raw.FPDFAction_GetURIPath(document, action, target, len(target))
    is_in_this_file = target.value.startswith(b"#")
    return "" if is_in_this_file else target.value.decode(errors="replace")


def _with_subjects(
    annotations: list[Annotation], page: pdfium.PdfPage
) -> Iterator[tuple[Annotation, Annotation]]:
    """Pair each comment with the first of its thread, whose place it takes."""
    first_of: dict[int, Annotation] = {}
    for annotation in annotations:
        if annotation.kind in _NO_COMMENT:
            continue
        subject = annotation
        # A grouped annotation is no reply: Acrobat groups a caret with the text that it replaces.
        if annotation.entry("RT") != "Group" and (
            parent := raw.FPDFAnnot_GetLinkedAnnot(annotation.handle, b"IRT")
        ):
            subject = first_of.get(raw.FPDFPage_GetAnnotIndex(page, parent), annotation)
            raw.FPDFPage_CloseAnnot(parent)
        first_of[raw.FPDFPage_GetAnnotIndex(page, annotation.handle)] = subject
        yield annotation, subject


def _written(annotation: Annotation, quoted: str, is_reply: bool) -> str:
    text = annotation.entry("Contents") or html.unescape(_TAG.sub(" ", annotation.entry("RC"))).strip()
    author = annotation.entry("T")
    detail = ((f"by {author}" if author else "") + (" in reply" if is_reply else "")).strip()
    if annotation.kind == raw.FPDF_ANNOT_STAMP:
        face = annotation.drawn_text() or _stamp_name(annotation.entry("Name"))
        remark = "" if text.lower() in face.lower() else aside("comment", text, detail)
        written = f"{aside('text box', face, 'stamp')} {remark}".strip()
    elif annotation.kind in _DRAWN:
        written = aside("text box", text or annotation.drawn_text())
    elif annotation.kind == raw.FPDF_ANNOT_CARET:
        written = aside("comment", text and f'insert "{text}"', detail)
    elif text == quoted:  # Some programs copy the marked words into the comment.
        written = ""
    else:
        shortened = quoted if len(quoted) <= _MAX_QUOTED else f"{quoted[:_MAX_QUOTED]}…"
        written = aside("comment", text, f'{detail} on "{shortened}"'.strip() if quoted else detail)
    return aside("hidden", written[1:-1]) if annotation.is_hidden else written


def _stamp_name(name: str) -> str:
    words = _STAMP_NAME.fullmatch(name)
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", words[1]) if words else ""


def _marked_words(layer: TextLayer, annotation: Annotation) -> list[int]:
    boxes = annotation.marked_boxes if annotation.kind in _ON_TEXT else []
    return [number for box in boxes for number in _words_under(layer, box)]


def _words_under(layer: TextLayer, box: Box) -> list[int]:
    """Leave out a neighbour that the box only grazes."""
    words = ((number, layer.words[number]) for number in layer.words_in(box))
    return [
        number
        for number, word in words
        if min(word.right, box[2]) - max(word.left, box[0]) > 0.2 * word.height
    ]


def _nearest_word(layer: TextLayer, annotation: Annotation) -> int:
    """The word before a caret. For a note, the end of the nearest phrase, so that it splits no sentence."""
    left, top, right, bottom = annotation.box
    x, y = (left + right) / 2, (top + bottom) / 2
    lefts, tops, rights, bottoms = layer.boxes.T
    across, down = np.maximum(lefts - x, x - rights).clip(0), np.maximum(tops - y, y - bottoms).clip(0)
    if annotation.kind == raw.FPDF_ANNOT_CARET:
        return int(np.argmin(across + 10 * down + 20 * (lefts >= x - 1)))
    number = int(np.argmin(across + 10 * down))
    while number + 1 < len(layer.words) and is_beside(layer.words[number], layer.words[number + 1], 0.6):
        number += 1
    return number
