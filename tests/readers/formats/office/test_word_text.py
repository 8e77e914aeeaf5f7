import pytest

from tests.support.office_xml import NAMESPACES, paragraph, run, setting, style, word_file
from wsb.readers.formats.office import package

RAISED = setting(vertAlign="superscript")
ENTRIES = setting(listEntry="Air") + setting(listEntry="Sea")
STYLES = (
    style("Up", RAISED)
    + style("Power", based_on="Up")
    + style("Void", "<w:strike/>")
    + style("Loop", "<w:vanish/>", based_on="Loop")
)


def deleted(text):
    return f"<w:del><w:r><w:delText>{text}</w:delText></w:r></w:del>"


def inserted(text):
    return f"<w:ins>{run(text)}</w:ins>"


def mark(kind, form=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"><w:ffData>{form}</w:ffData></w:fldChar></w:r>'


def field(code, result="", form="", inner=""):
    shown = mark("separate") + run(result) if result else ""
    return f"{mark('begin', form)}<w:r><w:instrText>{code}</w:instrText></w:r>{inner}{shown}{mark('end')}"


def reference(kind, name):
    return f'<w:r><w:rPr>{RAISED}</w:rPr><w:{kind}Reference w:id="{name}"/></w:r>'


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        (["2", run("8", RAISED), " keys"], "2^8 keys"),
        (["2", run("8", setting(rStyle="Power"))], "2^8"),
        (["2", run("8", setting(rStyle="Power", vertAlign="baseline"))], "28"),
        (["2", run("8", setting(position=6))], "2^8"),
        (["2", run("8", setting(position=1))], "28"),
        ([run("28", setting(position=6))], "28"),
        (["101", run("2", setting(vertAlign="subscript"))], "101_2"),
        ([run("60", "<w:dstrike/>"), " 45"], "[struck out: 60] 45"),
        ([run("60", setting(rStyle="Void")), " 45"], "[struck out: 60] 45"),
        ([run("60", setting(rStyle="Void", strike="false"))], "60"),
        ([run("60", "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>")], "60"),
        (["Bid 7 ", run("floor 5", setting(rStyle="Loop"))], "Bid 7 [hidden: floor 5]"),
        (["Pay ", deleted("60"), inserted("45"), "."], "Pay [struck out: 60] 45."),
        (["In 2", deleted("0"), inserted("8"), " days"], "In [struck out: 20] 28 days"),
        (["运费为", deleted("六"), inserted("五"), "元"], "运费为[struck out: 六]五元"),
        (["1", deleted(" "), "500"], "1500"),
        (
            [f"<w:moveFrom>{run('now ')}</w:moveFrom>", "Pay", f"<w:moveTo>{run(' now')}</w:moveTo>"],
            "Pay now",
        ),
        (["8 ", run("W", '<w:rFonts w:ascii="Symbol"/>')], "8 Ω"),
        (['<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', " paid"], "✓ paid"),
        (["<w:r><w:noBreakHyphen/><w:t>4</w:t><w:softHyphen/></w:r>"], "-4"),
        (
            [f'<w:hyperlink r:id="web" w:anchor="x">{run("Rates")}</w:hyperlink>'],
            "Rates [link: https://example.org/#x]",
        ),
        ([f'<w:hyperlink w:anchor="_Toc1">{run("Rates")}</w:hyperlink>'], "Rates"),
        ([field(r'HYPERLINK \o "Tip" "https://a.test/b"', "Rates"), "."], "Rates [link: https://a.test/b]."),
        (
            [f'<w:fldSimple w:instr="HYPERLINK https://a.test">{run("Go")}</w:fldSimple>'],
            "Go [link: https://a.test]",
        ),
        ([field(r'HYPERLINK \l "_Toc1"', "Rates")], "Rates"),
        ([field("IF ", "Dear Sir", inner=field("MERGEFIELD Sex", "M"))], "Dear Sir"),
        ([mark("begin"), "Never closed"], "Never closed"),
        (["3 ", field(r'SYMBOL 109 \f "Symbol" \s 10'), "g"], "3 µg"),
        (["10", field(r"EQ \s\up6(4)")], "10^(4)"),
        ([field(r'EQ \* jc2 \* "Font:Mincho" \* hps10 \o\ad(\s\up 9(みなと),港)')], "港"),
        ([field("FORMCHECKBOX", form=f"<w:checkBox>{setting(default=0)}<w:checked/></w:checkBox>")], "☒"),
        ([field("FORMCHECKBOX", form=f"<w:checkBox>{setting(default=1, checked=0)}</w:checkBox>")], "☐"),
        (
            [
                field(
                    "FORMDROPDOWN",
                    form=f"<w:ddList>{setting(result=1)}{ENTRIES}</w:ddList>",
                )
            ],
            "Sea",
        ),
    ],
)
def test_a_paragraph_reads_as_it_is_shown(word_text, pieces, shown):
    assert word_text(paragraph(*pieces), styles=STYLES) == shown


def test_a_drop_cap_joins_its_word(word_text):
    assert word_text(paragraph("R", settings='<w:framePr w:dropCap="drop"/>') + paragraph("ent")) == "Rent"


def test_a_deletion_leaves_the_note_before_it_whole(word_text):
    body = paragraph("Rent", reference("footnote", 1), deleted("s"))

    text = word_text(body, footnotes=f'<w:footnote w:id="1">{paragraph("A week")}</w:footnote>')

    assert text == "Rent [footnote 1: A week][struck out: s]"


def test_a_strict_file_reads_like_any_other(word_text):
    body = paragraph(f'<w:hyperlink r:id="web">{run("2")}{run("8", RAISED)}</w:hyperlink>')

    assert word_text(body, strict=True) == "2^8 [link: https://example.org/]"


def test_notes_stand_at_their_places_and_are_numbered_in_order(word_text):
    starred = '<w:r><w:footnoteReference w:id="3" w:customMarkFollows="1"/><w:t>*</w:t></w:r>'
    body = paragraph(
        "Rent 7", reference("footnote", 9), starred, " fee", reference("footnote", 2), reference("endnote", 2)
    )
    notes = {2: paragraph("Net.", reference("footnote", 2)), 3: paragraph("Rough."), 9: paragraph("A week.")}
    footnotes = "".join(f'<w:footnote w:id="{name}">{note}</w:footnote>' for name, note in notes.items())

    text = word_text(
        body, footnotes=footnotes, endnotes=f'<w:endnote w:id="2">{paragraph("Ibid.")}</w:endnote>'
    )

    assert (
        text == "Rent 7 [footnote 1: A week.] [footnote *: Rough.] fee [footnote 2: Net.] [footnote i: Ibid.]"
    )


def test_a_comment_names_its_author_its_words_and_what_it_answers(word_text):
    start, end = '<w:commentRangeStart w:id="1"/>', '<w:commentRangeEnd w:id="1"/>'
    body = paragraph("Ship ", start, "on Monday", end, reference("comment", 1), reference("comment", 2), ".")
    comments = "".join(
        f'<w:comment w:id="{name}" w:author="{author}"><w:p w14:paraId="{name}">{run(text)}</w:p></w:comment>'
        for name, author, text in [(1, "Ada", "Too soon"), (2, "Bo", "Agreed"), (3, "Cy", "Stray")]
    )
    threads = '<w15:commentEx w15:paraId="2" w15:paraIdParent="1" w15:done="1"/>'

    assert word_text(body, comments=comments, commentsExtended=threads) == (
        'Ship on Monday [comment by Ada on "on Monday": Too soon] '
        "[comment by Bo in reply to Ada (resolved): Agreed].\n\n[comment by Cy: Stray]"
    )


def test_a_text_box_is_read_once_and_breaks_no_sentence(word_text):
    box = f"<w:txbxContent>{paragraph('Keep dry')}</w:txbxContent>"
    twice = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
    twice += f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"

    text = word_text(
        paragraph("Load 1", f"<w:r><mc:AlternateContent>{twice}</mc:AlternateContent></w:r>", "4 crates.")
    )

    assert text == "Load 14 crates. [text box: Keep dry]"


def test_a_header_is_read_once_under_no_heading_and_an_unused_one_is_hidden(read):
    references = '<w:headerReference r:id="header"/><w:footerReference w:type="first" r:id="footer"/>'
    section = f"<w:sectPr>{references}</w:sectPr>"
    body = paragraph("Terms", settings=setting(outlineLvl=0) + section) + section

    _, margins = read(word_file(body, header=paragraph("Acme"), footer=paragraph("Draft")), "a.dotx").passages

    assert (margins.heading, margins.text) == ("", "Page header: Acme\n\n[hidden: Page footer: Draft]")


def test_damaged_footnotes_are_reported_and_the_body_is_kept(read):
    document = read(word_file(paragraph("Rent", reference("footnote", 1)), footnotes="<oops"), "a.docx")

    assert document.passages[0].text == "Rent"
    assert "footnotes could not be read" in document.problems[0].reason


def test_a_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 10**6)

    (problem,) = read(word_file(paragraph("a" * 10**6)), "a.docx").problems

    assert (problem.kind, problem.reason) == (
        "unread",
        "it unpacks to more than 1 MB without its pictures; split it",
    )


def test_a_file_with_too_many_tags_is_refused(read, monkeypatch):
    monkeypatch.setattr(package, "MAX_TAGS", 1000)

    (problem,) = read(word_file("<w:p/>" * 1000), "a.docx").problems

    assert problem.reason == "its XML has more than 1,000 tags; split it"


def test_entities_are_not_expanded(read):
    header = f'<!DOCTYPE h [<!ENTITY e "grown">]><w:hdr {NAMESPACES}>{paragraph("Acme &e;")}</w:hdr>'
    body = '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>'

    assert read(word_file(body, {"header.xml": header}), "a.docx").passages[0].text == "Page header: Acme"
