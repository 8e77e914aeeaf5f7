"""Jupyter notebooks: prose, code, and what the code printed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat

from wsb.readers.formats.html import add_html
from wsb.readers.formats.markdown import add_markdown
from wsb.readers.formats.outline import Outline
from wsb.readers.records import Part
from wsb.readers.text import text_of

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_EMBEDDED_BYTES = re.compile(r"(data:[\w/+.-]{1,60};base64,)[\w+/=]{100,}")
_NAME_OF_AN_OBJECT = re.compile(r"<[^<>\n]*>")
_SHORTENED_TABLE = re.compile(r"<t[dh]>(?:\.\.\.|…|&hellip;|⋮)</t[dh]>")


def read(path: Path) -> Iterator[Part]:
    source = yield from text_of(path)
    # `nbformat.reads` would also check it against the schema, and log what an editor left out.
    notebook = nbformat.convert(nbformat.reader.reads(json.dumps(_completed(json.loads(source)))), 4)
    language = notebook.metadata.get("language_info", {}).get("name", "")
    outline = Outline()
    for cell in notebook.cells:
        text = _EMBEDDED_BYTES.sub(r"\1", cell.get("source", ""))
        if cell.cell_type == "markdown":
            add_markdown(outline, text)
        elif text.strip():
            outline.text(f"```{language}\n{text}\n```" if cell.cell_type == "code" else text)
        for output in cell.get("outputs", ()):
            _add_output(outline, output)
    yield from outline.finish()


def _completed(notebook: dict[str, Any]) -> dict[str, Any]:
    """Scripts that write notebooks leave out what nbformat insists on."""
    for cell in notebook.get("cells", ()):
        cell.setdefault("metadata", {})
    return {"metadata": {}, **({"nbformat": 4} if "cells" in notebook else {}), **notebook}


def _add_output(outline: Outline, output: Any) -> None:
    """Add the most telling of an output's forms."""
    forms = output.get("data", {})
    page, plain = forms.get("text/html", ""), forms.get("text/plain", "")
    is_described = plain and not _NAME_OF_AN_OBJECT.fullmatch(plain)
    if output.output_type == "error":
        _add_printed(outline, f"{output.get('ename')}: {output.get('evalue')}")
    elif output.output_type == "stream":
        _add_printed(outline, output.get("text", ""))
    elif "<table" in page and not (is_described and _SHORTENED_TABLE.search(page)):
        add_html(outline, page)  # A table with rows left out stays text, or its sums would be wrong.
    elif "text/markdown" in forms:
        add_markdown(outline, _EMBEDDED_BYTES.sub(r"\1", forms["text/markdown"]))
    elif is_described:
        _add_printed(outline, plain)
    elif page:
        add_html(outline, page)
    elif "application/json" in forms:
        outline.text(json.dumps(forms["application/json"], ensure_ascii=False))
    else:
        outline.text(forms.get("text/latex", ""))


def _add_printed(outline: Outline, text: str) -> None:
    """Add text as a terminal shows it: without colour codes, and with a progress bar in its last state."""
    lines = _COLOUR_CODE.sub("", text).split("\n")
    outline.text("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))
