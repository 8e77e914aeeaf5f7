"""What was filled into a form, as words that stand where the fields do."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wsb.readers.asides import aside
from wsb.readers.formats.pdf.annotations import Annotation, wide_text
from wsb.readers.formats.pdf.text_layer import TextLayer
from wsb.readers.formats.pdf.words import Word, word_in

XFA = "it is an XFA form, which only Adobe's programs show; print it to a new PDF there"
_TICKED = {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}
_CHOSEN = {raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}
_LABEL_REACH = 30  # In points.


@contextmanager
def form_of(document: pdfium.PdfDocument) -> Iterator[Any]:
    """PDFium's handle on the fields. pypdfium2's own passes over those of a merged file, which lists none."""
    settings = raw.FPDF_FORMFILLINFO(version=2)
    form = raw.FPDFDOC_InitFormFillEnvironment(document, settings)
    try:
        yield form
    finally:
        raw.FPDFDOC_ExitFormFillEnvironment(form)


def is_xfa_only(document: pdfium.PdfDocument, has_fields: bool) -> bool:
    """Such a file's pages only ask for another program. Other XFA forms have ordinary fields too."""
    kind = document.get_formtype()
    return bool(kind == raw.FORMTYPE_XFA_FULL or (kind == raw.FORMTYPE_XFA_FOREGROUND and not has_fields))


def filled_in(layer: TextLayer, annotations: list[Annotation], page: pdfium.PdfPage, form: Any) -> list[Word]:
    fields = [each for each in annotations if each.kind == raw.FPDF_ANNOT_WIDGET]
    if not fields:
        return []
    raw.FORM_OnAfterLoadPage(page, form)
    try:
        values = ((field, _value(field, form)) for field in fields)
        return [word_in(field.box, _written(layer, field, value, form)) for field, value in values if value]
    finally:
        raw.FORM_OnBeforeClosePage(page, form)


def _value(field: Annotation, form: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field.handle)
    value = wide_text(raw.FPDFAnnot_GetFormFieldValue, form, field.handle)
    if kind in _TICKED:
        return "[x]" if _is_ticked(field, value, form) else "[ ]"
    if kind in _CHOSEN:
        options = range(raw.FPDFAnnot_GetOptionCount(form, field.handle))
        chosen = (at for at in options if raw.FPDFAnnot_IsOptionSelected(form, field.handle, at))
        return (
            ", ".join(wide_text(raw.FPDFAnnot_GetOptionLabel, form, field.handle, at) for at in chosen)
            or value
        )
    if kind == raw.FPDF_FORMFIELD_TEXTFIELD:
        is_secret = raw.FPDFAnnot_GetFormFieldFlags(form, field.handle) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        return "••••" if is_secret and value else _as_shown(field, value)
    if kind == raw.FPDF_FORMFIELD_SIGNATURE:
        return field.drawn_text() or "[signed]" if field.has("V") else ""
    return "" if kind == raw.FPDF_FORMFIELD_PUSHBUTTON else field.entry("V") or field.drawn_text()


def _is_ticked(field: Annotation, value: str, form: Any) -> bool:
    """A box has a state of its own, but a program that fills forms may set only the field's value."""
    if field.entry("AS") not in ("", "Off"):
        return True
    if raw.FPDFAnnot_GetFormControlCount(form, field.handle) == 1:
        return field.entry("V") not in ("", "Off")
    own = wide_text(raw.FPDFAnnot_GetFormFieldExportValue, form, field.handle)
    return not field.has("AS") and own == value != "Off"


def _as_shown(field: Annotation, value: str) -> str:
    """A script may format the value, as when 0.15 is shown as 15%."""
    return field.drawn_text() or value if value and field.has("AA") else value


def _written(layer: TextLayer, field: Annotation, value: str, form: Any) -> str:
    """A field with no printed label near it, as on a scanned form, is given its own name."""
    left, top, right, bottom = field.box
    beside = layer.words_in((-float("inf"), top - 3, float("inf"), bottom + 3))
    is_labelled = beside or layer.words_in(
        (left - _LABEL_REACH, top - _LABEL_REACH, right, bottom + _LABEL_REACH)
    )
    if field.is_hidden or not is_labelled:
        names = (raw.FPDFAnnot_GetFormFieldAlternateName, raw.FPDFAnnot_GetFormFieldName)
        name = next(filter(None, (wide_text(each, form, field.handle) for each in names)), "")
        if raw.FPDFAnnot_GetFormFieldType(form, field.handle) == raw.FPDF_FORMFIELD_RADIOBUTTON:
            value += f" {wide_text(raw.FPDFAnnot_GetFormFieldExportValue, form, field.handle)}"
        value = f"{name}: {value}" if name else value
    return aside("hidden", value) if field.is_hidden else value
