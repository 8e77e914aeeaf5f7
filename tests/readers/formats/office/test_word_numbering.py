import pytest

from tests.support.office_xml import paragraph, setting, style, word_file
from wsb.readers.formats.office.counting import written_number


def level(depth, number_format, pattern, start=1, **more):
    settings = setting(start=start, numFmt=number_format, lvlText=pattern, **more)
    return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'


def numbering(*levels, override=""):
    """Lists 1 and 2 share the levels, and list 2 has the override."""
    shared = setting(abstractNumId=0)
    return (
        f'<w:abstractNum w:abstractNumId="0">{"".join(levels)}</w:abstractNum>'
        f'<w:num w:numId="1">{shared}</w:num>'
        f'<w:num w:numId="2">{shared}<w:lvlOverride w:ilvl="0">{override}</w:lvlOverride></w:num>'
    )


def item(depth, list_id=1, settings=""):
    return paragraph("x", settings=f"<w:numPr>{setting(ilvl=depth, numId=list_id)}</w:numPr>{settings}")


CLAUSES = level(0, "decimal", "%1.", start=7), level(1, "decimal", "%1.%2"), level(2, "lowerRoman", "(%3)")
ARTICLE = level(0, "upperRoman", "%1")


@pytest.mark.parametrize(
    ("definition", "items", "labels"),
    [
        (numbering(*CLAUSES), map(item, [0, 1, 2, 2, 1, 2, 0, 1]), "7. 7.1 (i) (ii) 7.2 (i) 8. 8.1"),
        (numbering(*CLAUSES), map(item, [1, 0]), "7.1 8."),
        (numbering(*CLAUSES), [item(0), paragraph("x"), item(0, 2), item(0, 0), item(0)], "7. 8. 9."),
        (
            numbering(*CLAUSES, override=setting(startOverride=1)),
            [item(0), item(0, 2), item(0, 2)],
            "7. 1. 2.",
        ),
        (numbering(*CLAUSES, override=level(0, "upperLetter", "%1)")), [item(0, 2)], "A)"),
        (numbering(ARTICLE, level(1, "lowerLetter", "%1.%2", isLgl=1)), map(item, [0, 1]), "I 1.1"),
        (numbering(ARTICLE, level(1, "decimal", "%2", lvlRestart=0)), map(item, [0, 1, 0, 1]), "I 1 II 2"),
        (numbering(level(0, "bullet", "\uf0b7"), level(1, "bullet", "\uf0fe")), map(item, [0, 1]), "• ☑"),
    ],
)
def test_paragraphs_are_numbered_as_in_word(word_text, definition, items, labels):
    assert word_text("".join(items), numbering=definition).replace("x", "").split() == labels.split()


def test_a_deleted_item_takes_no_number(word_text):
    gone = (
        item(0, settings="<w:rPr><w:del/></w:rPr>")
        .replace("<w:r>", "<w:del><w:r>")
        .replace("</w:r>", "</w:r></w:del>")
    )

    assert (
        word_text(item(0) + gone + item(0), numbering=numbering(*CLAUSES))
        == "7. x\n\n[struck out: x]\n\n8. x"
    )


def test_headings_take_their_level_and_number_from_inherited_styles(read):
    listed = f"<w:numPr>{setting(numId=1)}</w:numPr>"
    styles = (
        style("Part", settings=listed + setting(outlineLvl=0))
        + style("Clause", settings=listed + setting(outlineLvl=1))
        + style("Ours", based_on="Clause")
        + style(
            "Plain", settings=f"<w:numPr>{setting(numId=0)}</w:numPr>{setting(outlineLvl=9)}", based_on="Part"
        )
    )
    levels = numbering(
        level(0, "upperRoman", "Part %1", pStyle="Part"), level(1, "decimalZero", "%1.%2", pStyle="Clause")
    )
    body = "".join(
        paragraph(text, settings=setting(pStyle=name))
        for name, text in [("Part", "Hire"), ("Ours", "Fees"), ("Plain", "None.")]
    )

    last = read(word_file(body, styles=styles, numbering=levels), "a.docx").passages[-1]

    assert (last.heading, last.text) == ("Part I Hire > I.01 Fees", "I.01 Fees\n\nNone.")


@pytest.mark.parametrize(
    ("number", "number_format", "written"),
    [
        (28, "lowerLetter", "bb"),
        (1994, "upperRoman", "MCMXCIV"),
        (112, "ordinal", "112th"),
        (22, "ordinalText", "Twenty-second"),
        (40, "ordinalText", "Fortieth"),
        (13, "cardinalText", "Thirteen"),
        (7, "001, 002, 003, ...", "007"),
        (12, "chineseCounting", "十二"),
        (105, "chineseCountingThousand", "一百零五"),
        (3, "decimalEnclosedCircle", "③"),
        (6, "chicago", "††"),
        (10**9, "upperLetter", "1000000000"),
    ],
)
def test_number_formats(number, number_format, written):
    assert written_number(number, number_format) == written
