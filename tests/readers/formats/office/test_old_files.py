"""The samples were written as docx and pptx, and converted by LibreOffice."""

import struct
import zipfile
import zlib
from pathlib import Path

import pytest

from tests.support.containers import compound_file, zip_of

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


def test_an_old_deck_marks_a_hidden_slide_and_keeps_its_notes_and_comments(read):
    document = read((SAMPLES / "styled.ppt").read_bytes(), "a.ppt")

    assert document.passages[0].text.split("\n\n") == [
        "Fares (hidden slide)",
        "[hidden: 2^8]",
        "Speaker notes:",
        "[hidden: Pause]",
        "[comment by Ada: Check]",
    ]


def test_a_deck_from_powerpoint_95_is_not_called_empty(read):
    (problem,) = read(compound_file({"PowerPoint Document": b"-", "Header": b"-"}), "a.ppt").problems

    assert "PowerPoint 95" in problem.reason


def record(kind, *contents, instance=0):
    """Containers are told from atoms by being given a list."""
    is_container = isinstance(contents[0], list)
    data = b"".join(contents[0] if is_container else contents)
    return struct.pack("<HHI", instance << 4 | 15 * is_container, kind, len(data)) + data


def numbers(*values):
    return struct.pack(f"<{len(values)}I", *values)


def wide(text):
    return text.encode("utf-16-le")


def text(words, *more):
    return [record(0x0F9F, numbers(4)), record(0x0FA0, wide(words)), *more]


def shape(texts, option=0x7F, value=0, data=b""):
    options = record(0xF00B, struct.pack("<HI", option, len(data) or value), data, instance=1)
    return record(0xF004, [options, record(0xF00D, texts)])


def deck(*shapes, listed=(), shared=(), stored=b"-"):
    """Make a deck of one slide. `stored` is an embedded object, whose id is 3."""
    tops = [
        record(0x03E8, [*shared, record(0x0FF0, [record(0x03F3, numbers(2, 0, 0, 256)), *listed])]),
        record(0x03EE, [record(0xF002, [record(0xF003, list(shapes))])]),
        record(0x1011, numbers(len(stored)), zlib.compress(stored), instance=1),
    ]
    stream = b"".join(tops)
    directory = record(0x1772, numbers(3 << 20 | 1, *map(stream.index, tops)))
    user = record(0x0FF6, numbers(20, 0xE391C05F, len(stream + directory)))
    save = record(0x0FF5, numbers(0, 0, 0, len(stream), 1))
    return compound_file({"Current User": user, "PowerPoint Document": stream + directory + save})


def test_an_old_slide_gives_hidden_shapes_word_art_and_texts_that_no_shape_names(read):
    shapes = [shape(text("Fare 12"), 0x03BF, 0x20002), shape([], 0xC0C0, data=wide("Sale\0"))]
    named = shape([record(0x0F9E, numbers(1))])

    (slide,) = read(deck(named, *shapes, listed=[*text("Last"), *text("First")]), "a.ppt").passages

    assert slide.text.split("\n\n") == ["First", "[hidden: Fare 12]", "Sale", "Last"]


def test_an_old_slide_keeps_symbols_links_and_its_footer(read):
    styles = numbers(10) + bytes(6) + numbers(2, 0, 1, 0x10000) + b"\1\0" + numbers(7, 0)
    link = [record(0x0FF2, [record(0x0FF3, numbers(0, 5))]), record(0x0FDF, numbers(5, 9))]
    shared = [
        record(0x0FB7, wide("Symbol\0"), instance=1),
        record(0x0FD7, [record(0x0FD3, numbers(5)), record(0x0FBA, wide("https://a.example"), instance=1)]),
        record(0x0FD9, [record(0x0FDA, b"\0\0\x20\0"), record(0x0FBA, wide("Acme"), instance=2)], instance=3),
    ]

    document = read(deck(shape(text("9 mm mesh", record(0x0FA1, styles), *link)), shared=shared), "a.ppt")

    assert document.passages[0].text == "9 µm mesh [link: https://a.example]\n\nAcme"


@pytest.mark.parametrize(("strike", "problems"), [("sngStrike", 1), ("noStrike", 0)])
def test_struck_text_that_only_newer_powerpoints_show_is_reported(read, strike, problems):
    newer = zip_of({"drs/shapexml.xml": f'<a:rPr strike="{strike}"/>'})

    document = read(deck(shape(text("Fare 12"), 0xC3A9, data=newer)), "a.ppt")

    assert ["struck out" in problem.reason for problem in document.problems] == [True] * problems


def test_a_file_embedded_in_an_old_deck_is_read(read):
    attached = b"\0\0\0\0\2\0tides.txt\0\0" + bytes(9) + numbers(4) + b"High"
    entry = record(0x0FC3, numbers(0, 0, 0, 0, 3))

    document = read(deck(shared=[entry], stored=compound_file({"\x01Ole10Native": attached})), "a.ppt")

    assert [(each.sheet, each.text) for each in document.passages] == [("[tides.txt]", "High")]


def test_a_file_saved_under_another_office_suffix_is_read_as_what_it_is(read):
    assert read(deck(shape(text("Fare 12"))), "a.doc").passages[0].text == "Fare 12"
    assert read(DOC, "a.pptx").passages[0].heading == "7. Mooring"
