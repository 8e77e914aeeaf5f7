"""What lies on top of a PDF's pages: form fields, comments, links and attached files."""

import pytest

from tests.support.pdfs import HELVETICA, pdf, shown, stream

SENTENCE = shown(60, 700, "The toll is 18 crowns.") + shown(60, 600, "Pay at the gate.")
ON_18 = "/Rect[106 697 117 709]/QuadPoints[106 709 117 709 106 697 117 697]"
BESIDE_LABEL = "/Subtype/Widget/T(field)/Rect[130 695 260 713]"
STATES = "/AP<</N<</Sea 10 0 R/Off 10 0 R>>>>"


def appearance(text):
    return stream(
        shown(2, 5, text), f"/Subtype/Form/BBox[0 0 130 18]/Resources<</Font<</Plain {HELVETICA}>>>>"
    )


def form(*fields):
    return f"/AcroForm<</Fields[{' '.join(f'{number} 0 R' for number in fields)}]>>"


@pytest.mark.parametrize("catalog", [form(50), ""], ids=["listed", "merged in"])
@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("/FT/Tx/V(Bay 12)", "Bay 12"),
        ("/FT/Tx/V<feff014100f30064017a>", "Łódź"),
        (r"/FT/Tx/Ff 4096/V(Two\rlines)", "Two lines"),
        ("/FT/Tx/V(0.25)/AA<<>>/AP<</N 10 0 R>>", "25%"),
        ("/FT/Tx/Ff 8192/V(swordfish)", "••••"),
        ("/FT/Tx/F 2/V(Old bay)", "[hidden: field: Old bay]"),
        ("/FT/Ch/Ff 131072/Opt[[(1)(Rail)][(2)(Road)]]/V(2)", "Road"),
        ("/FT/Ch/Ff 2097152/Opt[(Rail)(Road)(Sea)]/V[(Rail)(Sea)]", "Rail, Sea"),
        (f"/FT/Btn/V/Sea/AS/Sea{STATES}", "[x]"),
        (f"/FT/Btn/V/Off/AS/Off{STATES}", "[ ]"),
        (f"/FT/Btn/V/Sea{STATES}", "[x]"),
        ("/FT/Btn/V/Yes", "[x]"),
        ("/FT/Btn", "[ ]"),
        ("/FT/Tx", ""),
    ],
)
def test_a_field_stands_beside_its_label(pdf_text, field, expected, catalog):
    labels = shown(60, 700, "Route:") + shown(60, 660, "Thank you")

    text = pdf_text(labels, annotations=[BESIDE_LABEL + field], catalog=catalog, objects=[appearance("25%")])

    assert text == f"Route: {expected}".strip() + "\nThank you"


def test_only_the_chosen_radio_button_is_ticked(pdf_text):
    buttons = [
        f"/Subtype/Widget/Parent 11 0 R/Rect[{x} 698 {x + 12} 710]/AS/{state}{STATES.replace('Sea', name)}"
        for x, name, state in [(60, "Air", "Off"), (160, "Sea", "Sea")]
    ]
    objects = [appearance(""), "<</FT/Btn/Ff 49152/T(way)/V/Sea/Kids[50 0 R 51 0 R]>>"]
    labels = shown(78, 700, "By air") + shown(178, 700, "By sea")

    assert pdf_text(labels, annotations=buttons, catalog=form(11), objects=objects) == "[ ] By air [x] By sea"


def test_a_field_with_no_label_is_given_its_name(pdf_text):
    field = f"{BESIDE_LABEL}/FT/Tx/TU(Berth)/V(14)"

    assert (
        pdf_text(shown(60, 400, "Thank you"), annotations=[field], catalog=form(50)) == "Berth: 14\nThank you"
    )


@pytest.mark.parametrize("rendering", ["/NeedsRendering true", ""])
def test_a_form_that_is_only_xfa_is_reported(read, rendering):
    catalog = f"/AcroForm<</Fields[]/XFA 10 0 R>>{rendering}"

    document = read(pdf(shown(60, 700, "Please wait"), catalog=catalog, objects=[stream("<xdp/>")]), "a.pdf")

    assert "XFA form" in document.problems[0].reason


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        (
            [
                "/Subtype/Text/Rect[400 695 416 711]/T(Ines)/Contents(Is it 20 now?)",
                "/Subtype/Text/Rect[0 0 16 16]/IRT 50 0 R/T(Olu)/Contents(From May.)",
            ],
            "18 crowns. [comment by Ines: Is it 20 now?] [comment by Olu in reply: From May.]",
        ),
        ([f"/Subtype/Highlight{ON_18}/Contents(Too low)"], '18 [comment on "18": Too low] crowns.'),
        (
            [f"/Subtype/Highlight{ON_18}/RC(<p>Fish &amp; ice</p>)"],
            '18 [comment on "18": Fish & ice] crowns.',
        ),
        ([f"/Subtype/Highlight{ON_18}"], "18 crowns."),
        (
            [f"/Subtype/StrikeOut{ON_18}", "/Subtype/Caret/Rect[114 696 121 703]/Contents(22)"],
            '[struck out: 18] [comment: insert "22"] crowns.',
        ),
        (["/Subtype/Text/F 2/Rect[400 695 416 711]/Contents(Draft)"], "18 crowns. [hidden: comment: Draft]"),
        ([f"/Subtype/Link{ON_18}/A<</S/URI/URI(https://a.test/t)>>"], "18 [link: https://a.test/t] crowns."),
        ([f"/Subtype/Link{ON_18}/Dest[100 0 R/Fit]"], "18 crowns."),
        (["/Subtype/FreeText/Rect[60 640 260 660]/Contents(Cash only)"], "18 crowns.\n[text box: Cash only]"),
        (
            ["/Subtype/Stamp/Rect[60 640 190 658]/Name/NotApproved"],
            "18 crowns.\n[text box stamp: Not Approved]",
        ),
        (
            ["/Subtype/Stamp/Rect[60 640 190 658]/AP<</N 10 0 R>>"],
            "18 crowns.\n[text box stamp: PAID 4 June]",
        ),
    ],
)
def test_an_annotation_is_written_at_its_place(pdf_text, annotations, expected):
    text = pdf_text(SENTENCE, annotations=annotations, objects=[appearance("PAID 4 June")])

    assert text == f"The toll is {expected}\nPay at the gate."


def test_a_comment_finds_its_words_on_a_turned_page(pdf_text):
    turned = f"0 1 -1 0 800 0 cm {SENTENCE}"
    highlight = "/Subtype/Highlight/Rect[91 106 103 117]/Contents(Too low)"

    assert '18 [comment on "18": Too low] crowns' in pdf_text(
        turned, annotations=[highlight], page="/Rotate 90"
    )


def test_attached_and_pinned_files_are_read(read):
    objects = [stream("port,toll\nMoss,18\nHalden,24"), stream("Open all night")]
    catalog = "/Names<</EmbeddedFiles<</Names[(a)<</F(tolls.csv)/EF<</F 10 0 R>>>>]>>>>"
    pin = "/Subtype/FileAttachment/Rect[0 0 9 9]/FS<</F(hours.txt)/EF<</F 11 0 R>>>>"

    document = read(pdf(SENTENCE, annotations=[pin], catalog=catalog, objects=objects), "a.pdf")

    assert document.tables[0].data["toll"].to_pylist() == [18, 24]
    assert document.passages[-1].text == "Open all night"
    assert "hours.txt" in document.passages[-1].sheet
