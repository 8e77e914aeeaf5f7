"""PDF text in other scripts, and in fonts that are absent or do not name their letters."""

from string import ascii_lowercase

import pytest

from tests.support.pdfs import mapped_font, pdf, shown, stream
from wsb.readers.formats import ocr


@pytest.fixture
def from_left(pdf_text):
    """Read glyphs that are given from the left, as a file draws them."""

    def text_of(*glyphs):
        codes = dict(
            zip(dict.fromkeys(each for each in glyphs if not each.isascii()), ascii_lowercase, strict=False)
        )
        drawn = "".join(codes.get(glyph, glyph) for glyph in glyphs).replace("(", r"\(").replace(")", r"\)")
        font = mapped_font({code: glyph for glyph, code in codes.items()})
        return pdf_text(shown(300, 700, drawn, font="Other"), fonts="/Other 10 0 R", objects=font)

    return text_of


@pytest.mark.parametrize("ligature", ["لا", "\ufefc"])
def test_an_arabic_ligature_keeps_its_order(from_left, ligature):
    assert from_left("م", ligature, "ك", " ", "ت", ligature, "م", "ع") == "عملات كلام"


def test_a_ligature_of_any_two_letters_keeps_its_order(from_left):
    assert from_left("ر", "ي", "د", "لم", "ا") == "المدير"


def test_presentation_forms_become_letters(from_left):
    assert from_left("\ufe90", "\ufe98", "\ufedb") == "كتب"


def test_numbers_brackets_and_latin_names_read_rightly_in_hebrew(from_left):
    glyphs = [".(8% ", *"םע", ") NORD SEA ", *"לש", " 2,340.75 ", *"םולשת"]

    assert from_left(*glyphs) == "תשלום 2,340.75 של NORD SEA (עם 8%)."


def test_a_range_and_a_share_read_rightly_in_arabic(from_left):
    assert from_left("%30 ", *"مصخ", " 9-4 ", *"مايأ") == "أيام 4-9 خصم 30%"


def test_hebrew_words_in_an_english_line_keep_their_order(from_left):
    assert from_left("SAY ", *"בוט", " ", *"רקוב", " AT 9 TO ALL") == "SAY בוקר טוב AT 9 TO ALL"


def test_a_hindi_word_is_not_split_after_a_syllable(pdf_text):
    def syllable(x, text):
        glyphs = shown(x, 700, "n") + shown(x + 5.6, 700, "l")
        return f"/Span<</ActualText<feff{text.encode('utf-16-be').hex()}>>>BDC {glyphs} EMC\n"

    content = syllable(60, "पा") + syllable(68.5, "नी") + syllable(80, "ला") + syllable(88.5, "ना")

    assert pdf_text(content) == "पानी लाना"


def test_text_in_a_font_that_is_not_embedded_is_read(pdf_text):
    system = "/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>"
    descriptor = "/FontDescriptor<</FontName/MS-Mincho/Flags 6/Ascent 860/Descent -140>>"
    glyphs = f"<</Type/Font/Subtype/CIDFontType2/BaseFont/MS-Mincho{system}{descriptor}>>"
    font = f"/Japanese<</Type/Font/Subtype/Type0/Encoding/UniJIS-UCS2-H/DescendantFonts[{glyphs}]>>"
    content = "".join(
        f"BT /Japanese 12 Tf {60 + 12 * at} 700 Td <{ord(each):04x}> Tj ET\n"
        for at, each in enumerate("港は休み")
    )

    assert pdf_text(content + shown(60, 680, "Dock 6"), fonts=font) == "港は休み\nDock 6"


def unmapped(text):
    """A page with a font of drawn glyphs, which have numbers and no meaning."""
    names = "/g" * 127
    font = (
        "/Drawn<</Type/Font/Subtype/Type3/FontBBox[0 0 500 700]/FontMatrix[.001 0 0 .001 0 0]/FirstChar 0"
        f"/LastChar 126/Widths[{'600 ' * 127}]/Encoding<</Differences[0{names}]>>/CharProcs<</g 10 0 R>>>>"
    )
    content = shown(60, 720, "Dock 6") + shown(60, 700, text, font="Drawn")
    return pdf(content, fonts=font, objects=[stream("600 0 0 0 500 700 d1 0 0 500 700 re f")])


@pytest.mark.parametrize(
    "numbers", [r"\001\002\003\004\002\005", r"7KH\003GRFN\003LV\003VKXW\003WRGD\134", "!#$%#&*"]
)
def test_text_that_comes_out_as_rubbish_is_left_out_and_reported(read, monkeypatch, numbers):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)

    document = read(unmapped(numbers), "a.pdf")

    assert document.passages[0].text == "Dock 6"
    assert "does not name its letters was not read (pages 1)" in document.problems[0].reason


def test_glyphs_that_are_numbered_as_they_appear_are_not_taken_for_signs(read, monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    real = 'Dock #6 & "B" are open, at 5% or $3!'
    content = shown(60, 720, real) + shown(60, 700, '!"#$%&\'*$+,$-"*.', font="Bold")

    document = read(pdf(content), "a.pdf")

    assert document.passages[0].text == real
    assert "does not name its letters" in document.problems[0].reason


def test_an_old_font_whose_numbers_are_ascii_is_read(read):
    document = read(unmapped("The dock is shut until 14 June"), "a.pdf")

    assert (document.passages[0].text, document.problems) == ("Dock 6\nThe dock is shut until 14 June", ())
