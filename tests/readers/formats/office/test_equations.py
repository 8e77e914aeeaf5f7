import pytest

from tests.support.office_xml import paragraph


def math(kind, settings=None, **parts):
    own = "".join(f'<m:{name} m:val="{value}"/>' for name, value in (settings or {}).items())
    content = "".join(f"<m:{name}>{terms(part)}</m:{name}>" for name, part in parts.items())
    return f"<m:{kind}><m:{kind}Pr>{own}</m:{kind}Pr>{content}</m:{kind}>"


def terms(*pieces):
    return "".join(piece if piece.startswith("<") else f"<m:r><m:t>{piece}</m:t></m:r>" for piece in pieces)


HALF = math("f", num="1", den="2")
ROWS = "".join(
    f"<m:mr><m:e>{terms(left)}</m:e><m:e>{terms(right)}</m:e></m:mr>" for left, right in ["12", "34"]
)


@pytest.mark.parametrize(
    ("pieces", "written"),
    [
        ([math("f", num="5", den="16")], "5/16"),
        (["3", HALF], "3 1/2"),
        ([HALF, "4"], "1/2 4"),
        ([math("f", num="a+b", den="2c")], "(a+b)/(2c)"),
        ([math("f", num=HALF, den="10.5")], "(1/2)/10.5"),
        ([math("sSup", e="10", sup="-3"), "5"], "10^-3 5"),
        ([math("sSup", e=HALF, sup="n+1")], "(1/2)^(n+1)"),
        ([math("sSubSup", e="𝑥", sub="i", sup="2")], "x_i^2"),
        ([math("rad", deg="", e="x+1")], "√(x+1)"),
        (["2", math("rad", deg="5", e="32")], "2 32^(1/5)"),
        ([math("nary", {"chr": "∑"}, sub="k=1", sup="n", e="k")], "∑_(k=1)^n k"),
        ([math("nary", sub="", sup="", e="f")], "∫ f"),
        (["2", math("d", e="a+b")], "2(a+b)"),
        ([math("d", {"begChr": "[", "endChr": "]"}, e=f"<m:m>{ROWS}</m:m>")], "[1, 2; 3, 4]"),
        ([math("func", fName="sin", e="2x")], "sin(2x)"),
    ],
)
def test_an_equation_keeps_its_value(word_text, pieces, written):
    assert word_text(paragraph(f"<m:oMath>{terms(*pieces)}</m:oMath>")) == written


def test_a_fraction_does_not_join_the_numbers_around_it(word_text):
    assert word_text(paragraph("Cut 4", f"<m:oMath>{HALF}</m:oMath>", "9 times")) == "Cut 4 1/2 9 times"
