"""What the look of a PDF's text means: raised, lowered, struck out, hidden, or in a symbol font."""

import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.support.pdfs import HELVETICA, mapped_font, pdf, shown


def width(text, size=10):
    return stringWidth(text, "Helvetica", size)


def line(*pieces, x=60, y=700):
    """A piece is a text, or a text with its size and its rise."""
    content = ""
    for piece in pieces:
        text, size, rise = (piece, 10, 0) if isinstance(piece, str) else piece
        content += shown(x, y + rise, text, size)
        x += width(text, size)
    return content


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["Stock is 730", ("4", 6, 4), " crates"], "Stock is 730^4 crates"),
        (["It holds 10", ("5", 6, 4), ", or more"], "It holds 10^5, or more"),
        (["Take 7", ("2", 6, 4), "9 of them"], "Take 7^(2)9 of them"),
        (["Code 110", ("2", 6, -1), " is six"], "Code 110_2 is six"),
        (["Dry CO", ("2", 6, -1), " on the 3", ("rd", 6, 4)], "Dry CO2 on the 3rd"),
        ([("3", 6, 4), "15 were late"], "^(3)15 were late"),
        (["Fuel", ("1, 2", 6, 4), " rose"], "Fuel^(1, 2) rose"),
        (["Tolls 88 ", ("(b)", 6, 4)], "Tolls 88 ^(b)"),
        ([("Big", 30, 0), " 1,75", ("2", 6, 5), "0"], "Big 1,75^(2)0"),
        (["S", ("MALL", 8, 0), " 12", (".50", 7, 0)], "SMALL 12.50"),
    ],
)
def test_raised_and_lowered_text_is_set_apart(pdf_text, pieces, expected):
    assert pdf_text(line(*pieces)) == expected


def test_text_rise_counts_though_the_size_stays(pdf_text):
    content = "BT /Plain 10 Tf 60 700 Td (About 10) Tj 4 Ts (12) Tj 0 Ts ( cells) Tj ET"

    assert pdf_text(content) == "About 10^12 cells"


def test_a_mark_that_is_drawn_last_joins_its_word(pdf_text):
    mark = shown(60 + width("Stock is 730"), 704, "4", 6)

    assert pdf_text(line("Stock is 730") + line("and rising", y=680) + mark) == "Stock is 730^4\nand rising"


def test_a_mark_stays_in_its_cell(pdf_text):
    rows = [("Port", ["Crates"]), ("Hamar", ["730", ("4", 6, 4)]), ("Narvik", ["215"]), ("Bodo", ["340"])]
    content = "".join(
        line(port, y=700 - 14 * at)
        + line(*crates, x=200, y=700 - 14 * at)
        + line(str(at), x=300, y=700 - 14 * at)
        for at, (port, crates) in enumerate(rows)
    )

    assert "| Hamar | 730^4 | 1 |" in pdf_text(content)


LEFT, RIGHT = 60 + width("Rent is "), 60 + width("Rent is 64")


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        (f"0.5 w {LEFT} 703 m {RIGHT} 703 l S", "Rent is [struck out: 64] 58 a week"),
        (f"{LEFT} 702.6 {RIGHT - LEFT} 0.6 re f", "Rent is [struck out: 64] 58 a week"),
        (f"60 702.6 {width('Rent is 6458 a week')} 0.6 re f", "[struck out: Rent is 6458 a week]"),
        (f"{LEFT} 698.6 {RIGHT - LEFT} 0.6 re f", "Rent is 6458 a week"),
        ("40 702.6 400 0.6 re f", "Rent is 6458 a week"),
        (f"q 0 0 9 9 re W n {LEFT} 702.6 {RIGHT - LEFT} 0.6 re f Q", "Rent is 6458 a week"),
    ],
    ids=["line", "rectangle", "all", "underline", "rule", "clipped away"],
)
def test_only_a_line_through_the_text_strikes_it_out(pdf_text, drawing, expected):
    assert pdf_text(line("Rent is 6458 a week") + drawing) == expected


def test_text_is_struck_out_in_a_font_whose_box_ends_at_the_baseline(pdf_text):
    metrics = "/FontDescriptor<</Flags 32/Ascent 1300/Descent -1/FontBBox[0 -1 1000 1300]>>"
    font = "/Tall" + HELVETICA.replace("Helvetica", "Harbour").replace(
        ">>", f"/FirstChar 52/Widths[556 556 556]{metrics}>>"
    )

    assert (
        pdf_text(shown(60, 700, "64", font="Tall") + "60 702 11.1 0.6 re f", fonts=font) == "[struck out: 64]"
    )


def test_a_large_price_is_struck_out_by_a_thick_line(pdf_text):
    content = shown(60, 700, "64 58", 40) + f"3 w 60 712 m {60 + width('64', 40)} 712 l S"

    assert pdf_text(content) == "[struck out: 64] 58"


def test_invisible_text_is_marked_as_hidden(pdf_text):
    content = line("Offer 310") + "3 Tr " + line("Floor is 270", y=680)

    assert pdf_text(content) == "Offer 310\n[hidden: Floor is 270]"


@pytest.mark.parametrize(
    ("font", "code", "sign"), [("SymbolMT", "\uf06d", "µ"), ("Wingdings", "\uf0fe", "☑")]
)
def test_a_symbol_font_gives_its_characters(pdf_text, font, code, sign):
    plain, table = mapped_font({"m": code})
    content = "BT /Plain 10 Tf 60 700 Td (40 ) Tj /Sign 10 Tf (m) Tj /Plain 10 Tf (g) Tj ET"

    text = pdf_text(
        content, fonts="/Sign 10 0 R", objects=[plain.replace("Helvetica", f"ABCDEF+{font}"), table]
    )

    assert text == f"40 {sign}g"


def test_a_printed_hyphen_stays_though_its_font_calls_it_soft(read):
    content = shown(60, 700, "Ages 13-24", font="Soft")

    document = read(pdf(content, fonts="/Soft 10 0 R", objects=mapped_font({"-": "\xad"})), "a.pdf")

    assert document.passages[0].text == "Ages 13-24"
