"""The samples were written with python-docx and python-pptx, and converted by LibreOffice."""

import zipfile
from pathlib import Path

import pytest

from wsb.readers.formats.office import binary

SAMPLES = zipfile.Path(Path(__file__).parents[1] / "samples" / "styled.zip")


def test_an_old_word_file_keeps_its_styles_lists_comments_and_header(read):
    body, apart = read((SAMPLES / "styled.doc").read_bytes(), "a.doc").passages

    assert body.text.startswith("Up to 2^8 keys at [struck out: 60] 45 each.\n\n1. Pack\n2. Ship")
    assert apart.text == "[comment by Ada: Too dear]\n\nPage header: Acme"


def test_an_old_nested_table_is_text_and_is_reported(read):
    document = read((SAMPLES / "styled.doc").read_bytes(), "a.doc")

    assert "| Hull | 21 |" in document.passages[0].text
    assert document.tables == ()
    assert "columns of nested tables" in document.problems[0].reason


def test_an_old_deck_marks_a_hidden_slide_and_reports_its_comments(read):
    document = read((SAMPLES / "styled.ppt").read_bytes(), "a.ppt")

    assert document.passages[0].text.split("\n\n") == [
        "Fares (hidden slide)",
        "[hidden: 2^8]",
        "Speaker notes:",
        "[hidden: Pause]",
    ]
    assert document.problems[0].reason == "these were not read: comments; save it as pptx"


def words(text):
    return [{"type": "paragraph", "content": [{"type": "text", "text": text}]}]


def row(*texts):
    return {"cells": [{"content": words(text), "col_span": 1, "row_span": 1} for text in texts]}


STEPS = {"type": "list", "ordered": True, "items": [{"content": words("Pack")}]}
LATE_ROW = {"type": "table", "rows": [row("Quay", "In", "Out"), row("Hull", "1", "2"), row("3", "4")]}


@pytest.mark.parametrize(
    ("nodes", "data", "loss"),
    [
        ([dict(STEPS), dict(STEPS)], b"-", "list numbers"),
        ([LATE_ROW], b"-", "uneven rows"),
        ([{"type": "image", "alt_text": "Embedded Equation Editor/MathType Object"}], b"-", "equations"),
        ([], b"\x09\x6a\x01\x00\x6d\xf0", "inserted symbols"),
    ],
)
def test_what_the_converter_leaves_open_is_reported_and_not_guessed(read, monkeypatch, nodes, data, loss):
    converted = {"metadata": {}, "sections": [{"elements": [*words("Terms"), *nodes]}]}
    monkeypatch.setattr(binary, "_document", lambda *_: converted)

    document = read(data, "a.doc")

    assert loss in document.problems[0].reason
    assert document.tables == ()
    assert "1." not in document.passages[0].text


def test_a_list_of_bullets_is_read(read, monkeypatch):
    bullets = {"type": "list", "items": [{"content": words("Pack")}]}
    monkeypatch.setattr(
        binary, "_document", lambda *_: {"metadata": {}, "sections": [{"elements": [bullets]}]}
    )

    assert read(b"-", "a.doc").passages[0].text == "• Pack"
