import datetime
import io

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml import parse_xml

from tests.support.documents import fill_table
from tests.support.office_xml import NAMESPACES, SCHEMAS

PLACE = (0, 10**6, 10**6, 10**6)


@pytest.fixture
def deck():
    return pptx.Presentation()


@pytest.fixture
def slide(deck):
    added = deck.slides.add_slide(deck.slide_layouts[5])
    added.shapes.title.text = "Fares"
    return added


@pytest.fixture
def read_deck(deck, read):
    def saved_and_read():
        deck.save(saved := io.BytesIO())
        return read(saved.getvalue(), "a.ppsx")

    return saved_and_read


def add_text(slide, *lines):
    shape = slide.shapes.add_textbox(*PLACE)
    shape.text_frame._txBody.extend(parse_xml(f"<a:p {NAMESPACES}>{line}</a:p>") for line in lines)
    return shape


def run(text, look=""):
    return f"<a:r><a:rPr {look}/><a:t>{text}</a:t></a:r>"


def attach(owner, kind, content):
    xml = f"<p:list {NAMESPACES}>{content}</p:list>".encode()
    part = Part(PackURI(f"/ppt/{kind}.xml"), "application/xml", owner.part.package, xml)
    owner.part.relate_to(part, f"{SCHEMAS}/officeDocument/2006/relationships/{kind}")


def lines_of(document):
    return list(filter(None, document.passages[0].text.splitlines()))[1:]


def test_styled_text_and_equations_keep_their_values(slide, read_deck):
    fraction = "<m:f><m:num><m:r><m:t>5</m:t></m:r></m:num><m:den><m:r><m:t>6</m:t></m:r></m:den></m:f>"
    shape = add_text(
        slide,
        run("2") + run("8", 'baseline="30000"'),
        run("60", 'strike="sngStrike"') + run("45", 'strike="noStrike" baseline="0"'),
        '<a:r><a:rPr><a:sym typeface="Symbol"/></a:rPr><a:t>max 3 \uf06dm</a:t></a:r>',
        f"<a14:m><m:oMath>{fraction}</m:oMath></a14:m>",
        run("Book"),
    )
    shape.text_frame.paragraphs[-1].runs[0].hyperlink.address = "https://a.test/b"

    assert lines_of(read_deck()) == [
        "2^8",
        "[struck out: 60] 45",
        "max 3 µm",
        "5/6",
        "Book [link: https://a.test/b]",
    ]


def test_automatic_numbers_are_counted_by_level(slide, read_deck):
    outer = '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="3"/></a:pPr>' + run("x")
    inner = '<a:pPr lvl="1"><a:buAutoNum type="alphaLcParenR"/></a:pPr>' + run("x")
    add_text(slide, outer, inner, inner, outer, inner, run("x"), outer)

    assert lines_of(read_deck()) == ["3. x", "  a) x", "  b) x", "4. x", "  a) x", "x", "3. x"]


def test_a_hidden_slide_and_its_table_are_marked(slide, read_deck):
    slide.element.set("show", "0")
    add_text(slide, run("Single 9"))
    fill_table(slide.shapes.add_table(3, 2, *PLACE).table, [["Zone", "Fare"], ["A", 3], ["B", 4]])

    document = read_deck()

    assert document.passages[0].heading == "Fares (hidden slide)"
    assert lines_of(document)[0] == "[hidden: Single 9]"
    assert document.tables[0].data["Fare"].to_pylist() == [3, 4]
    assert "hidden" in " ".join(document.tables[0].notes)


def test_shapes_are_read_from_the_top_and_hidden_ones_are_marked(slide, read_deck):
    add_text(slide, run("Below")).top = 3 * 10**6
    add_text(slide, run("Old fare")).element[0][0].set("hidden", "1")
    slide.notes_slide.notes_text_frame.text = "Pause"

    assert lines_of(read_deck()) == ["[hidden: Old fare]", "Below", "Speaker notes:", "Pause"]


def test_merged_cells_keep_their_columns(slide, read_deck):
    table = slide.shapes.add_table(3, 3, *PLACE).table
    fill_table(table, [["Line", "Zone", "Fare"], ["Red", "A", 3], ["", "B", 4]])
    table.cell(1, 0).merge(table.cell(2, 0))

    assert read_deck().tables[0].data.to_pydict() == {
        "Line": ["Red", "Red"],
        "Zone": ["A", "B"],
        "Fare": [3, 4],
    }


def test_old_and_new_comments_have_their_authors(deck, slide, read_deck):
    shape = slide.shapes.add_textbox(*PLACE)
    shape.text = "Single 9 euros"
    anchor = f'<p:txMkLst><p:spMk id="{shape.shape_id}"/><p:txMk cp="7" len="7"/></p:txMkLst>'
    body = "<p:txBody><a:p>{}</a:p></p:txBody>".format
    reply = f'<p:replyLst><p:reply authorId="1">{body(run("No"))}</p:reply></p:replyLst>'
    old = '<p:cm authorId="1"><p:text>Check</p:text></p:cm>'
    attach(deck, "commentAuthors", '<p:cmAuthor id="0" name="Ada"/><p:cmAuthor id="1" name="Bo"/>')
    attach(slide, "comments", f'{old}<p:cm authorId="0">{anchor}{reply}{body(run("Dear?"))}</p:cm>')

    assert lines_of(read_deck())[1:] == [
        "[comment by Bo: Check]",
        '[comment by Ada on "9 euros": Dear?]',
        "[comment by Bo in reply to Ada: No]",
    ]


def test_a_chart_is_a_table(slide, read_deck):
    days = [datetime.date(2023, 5, day) for day in (1, 2, 3)]
    data = CategoryChartData()
    data.categories = days
    data.add_series("Bus", [4.4, None, 7])
    data.add_series("Tram", [1, 2, 3])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data).chart.chart_title.text_frame.text = "Riders"

    (found,) = read_deck().tables

    assert (found.title, found.page) == ("Chart: Riders", 1)
    assert found.data.to_pydict() == {"Category": days, "Bus": [4.4, None, 7], "Tram": [1, 2, 3]}
