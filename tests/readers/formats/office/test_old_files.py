"""The samples were written as docx and pptx, and converted by LibreOffice."""

import struct
import zipfile
from pathlib import Path

import pytest

from tests.support.containers import compound_file, zip_of
from wsb.readers.formats.office.old_shapes import losses_on, slides_in

SAMPLES = zipfile.Path(Path(__file__).parents[1] / "samples" / "styled.zip")
DOC = (SAMPLES / "styled.doc").read_bytes()


def test_an_old_word_file_reads_as_word_shows_it(read):
    document = read(DOC, "a.doc")
    first, second, margins = document.passages

    assert document.problems == ()
    assert first.text.split("\n\n") == ["7. Mooring", "  7.1 Ropes", "    (i) Knots", "  7.2 Chains"]
    assert second.heading == "8. Fees"
    assert second.text.split("\n\n")[1:7] == [
        "Up to 2^8 keys at [struck out: 60] 45 each.",
        "Gaps of 9 µm or 4 Ω in Łódź 🚢.",
        "Due in [struck out: 20] 35 days [hidden: at cost]",
        'Tugs [footnote 1: Two at most] are extra [comment by Ada on "extra": Too dear]; '
        "see the list [link: https://example.org/].",
        "Insured ☒ by Sea",
        "Berths [text box: Shut in May]",
    ]
    assert margins.text == "Page header: Acme"


def test_an_old_word_file_keeps_the_columns_of_late_rows_and_of_nested_tables(read):
    outer, nested = read(DOC, "a.doc").tables

    assert (outer.data["In"].to_pylist(), outer.data["Out"].to_pylist()) == ([21, 5, 8], [3, 6, 40])
    assert nested.data.to_pydict() == {"Lane": ["Cork", "Oban"], "Toll": [17, 4]}


def test_an_object_in_an_old_word_file_is_reported(read):
    link, equation = (code.encode("utf-16-le") for code in (" HYPERLINK ", " EMBED Equation.3 "))
    at = DOC.index(link)

    (problem,) = read(DOC[:at] + equation + DOC[at + len(equation) :], "a.doc").problems

    assert "Equation Editor" in problem.reason


def test_an_old_word_file_with_a_password_says_so(read):
    header = struct.pack("<HH6xH", 0xA5EC, 0xC1, 0x100)

    assert "password" in read(compound_file({"WordDocument": header}), "a.doc").problems[0].reason


@pytest.mark.parametrize(
    ("words", "code_page"),
    [("Склад закрыт до пятницы, ключи у сторожа", "cp1251"), ("Le dépôt est fermé", "cp1252")],
)
def test_a_file_of_an_early_word_gives_its_text_in_its_code_page(read, words, code_page):
    header = struct.pack("<HH20xII20xI", 0xA5DB, 45, 384, 384 + len(words), len(words))

    document = read(header.ljust(384, b"\0") + words.encode(code_page), "a.doc")

    assert document.passages[0].text == words
    assert "Word 95 or earlier" in document.problems[-1].reason


def test_an_old_deck_marks_a_hidden_slide_and_reports_its_comments(read):
    document = read((SAMPLES / "styled.ppt").read_bytes(), "a.ppt")

    assert document.passages[0].text.split("\n\n") == [
        "Fares (hidden slide)",
        "[hidden: 2^8]",
        "Speaker notes:",
        "[hidden: Pause]",
    ]
    assert document.problems[0].reason == "these were not read: comments; save it as pptx"


def test_a_deck_from_powerpoint_95_is_not_called_empty(read):
    (problem,) = read(compound_file({"PowerPoint Document": b"-", "Header": b"-"}), "a.ppt").problems

    assert "PowerPoint 95" in problem.reason


def record(flags, kind, data):
    return struct.pack("<HHI", flags, kind, len(data)) + data


def newer_shape(xml):
    return struct.pack("<HI", 0xC3A9, 0) + zip_of({"drs/shapexml.xml": xml})


@pytest.mark.parametrize(
    ("option", "losses"),
    [
        (struct.pack("<HI", 0x03BF, 0x20002), ["which shapes are hidden"]),
        (struct.pack("<HI", 0x03BF, 0x20000), []),
        (struct.pack("<HI", 0xC0C0, 0), ["WordArt"]),
        (newer_shape('<a:rPr strike="sngStrike"/>'), ["which text is struck out"]),
        (newer_shape('<a:rPr strike="noStrike"/>'), []),
    ],
    ids=["hidden", "shown", "WordArt", "struck", "not struck"],
)
def test_what_an_old_slide_loses_is_named(option, losses):
    shape = record(15, 0xF004, record(0x13, 0xF00B, option) + record(0, 0x0FA8, b"Fare 12"))
    (slide,) = slides_in(record(15, 0x03EE, shape))

    assert list(losses_on(slide)) == losses
