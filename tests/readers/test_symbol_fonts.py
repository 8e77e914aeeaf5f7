import unicodedata

import pytest
from reportlab.pdfbase.rl_codecs import RL_Codecs

from wsb.readers.symbol_fonts import from_private_use, from_symbol_font


@pytest.mark.parametrize(
    ("text", "font", "shown"),
    [
        ("12 m", "Symbol", "12 µ"),
        ("\uf0b3 4 \uf057", "ABCDEF+SymbolMT", "≥ 4 Ω"),
        ("α ≤", "'Symbol', serif", "α ≤"),
        ("\uf0fc\uf0fb\uf0fe\uf0a8\uf0e0\uf0f0J", "Wingdings-Regular", "✓✗☑☐→⇨☺"),
        ("PR\xa3", "Wingdings 2", "✓☑☐"),
        ("4", "ZapfDingbats", "✔"),
        ("7", "Wingdings", "\ufffd"),
        ("12 m", "Segoe UI Symbol", "12 m"),
        ("\uf06d", "FontAwesome", "\uf06d"),
    ],
)
def test_a_code_is_read_by_its_font(text, font, shown):
    assert from_symbol_font(text, font) == shown


def test_private_codes_with_no_font_are_read_as_the_likeliest():
    assert from_private_use("\uf0b7 9 \uf06dm \uf0fc") == "• 9 µm ✓"


@pytest.mark.parametrize(("font", "last"), [("symbol", 0xE0), ("zapfdingbats", 0xD7)])
def test_the_tables_agree_with_reportlab(font, last):
    RL_Codecs.register()
    for code in [*range(0x20, 0x7F), *range(0xA1, last + 1)]:
        theirs = bytes([code]).decode(font).replace("∆", "Δ")
        if unicodedata.category(theirs) != "Co":
            ours = from_symbol_font(chr(0xF000 + code), font)
            assert unicodedata.normalize("NFKC", ours) == unicodedata.normalize("NFKC", theirs)
