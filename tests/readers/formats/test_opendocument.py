import pytest

from tests.support.containers import zip_of

NAMESPACES = " ".join(
    [
        *(
            f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
            for prefix in ("office", "text", "table", "style", "form", "presentation")
        ),
        'xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"',
        'xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"',
        'xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/"',
    ]
)
TEXT_STYLES = {
    "up": 'style:text-position="33% 58%"',
    "out": 'style:text-line-through-style="solid"',
    "unseen": 'text:display="none"',
    "greek": 'style:font-name="Symbol"',
}
STYLES = (
    "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {style}/></style:style>'
        for name, style in TEXT_STYLES.items()
    )
    + """<style:style style:name="heir" style:family="text" style:parent-style-name="up"/>
    <style:style style:name="skipped" style:family="drawing-page">
      <style:drawing-page-properties presentation:visibility="hidden"/></style:style>
    <text:outline-style style:name="Outline">
      <text:outline-level-style text:level="1" style:num-format="1"
        style:num-suffix="." text:start-value="7"/>
      <text:outline-level-style text:level="2" style:num-format="1" text:display-levels="2"/>
    </text:outline-style>
    <text:list-style style:name="steps">
      <text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/>
      <text:list-level-style-bullet text:level="2"/></text:list-style>"""
)
FRACTION = '<math xmlns="http://www.w3.org/1998/Math/MathML"><mfrac><mn>5</mn><mn>6</mn></mfrac></math>'


def saved(body, kind="text", parts=()):
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zip_of(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {NAMESPACES}>{content}</office:document-content>",
            "styles.xml": f"<styles {NAMESPACES}><office:styles>{STYLES}</office:styles></styles>",
            "Object 1/content.xml": FRACTION,
        }
        | dict(parts)
    )


def p(text):
    return f"<text:p>{text}</text:p>"


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def box(content, attributes=""):
    return f"<draw:frame {attributes}><draw:text-box>{content}</draw:text-box></draw:frame>"


def cell(text="", attributes=""):
    return f"<table:table-cell {attributes}>{p(text)}</table:table-cell>"


def row(*cells, times=1):
    written = "".join(each if each.startswith("<table:") else cell(each) for each in cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{written}</table:table-row>'


def grid(*rows):
    return f"<table:table>{''.join(rows)}</table:table>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (p(f"2{span('heir', 8)}<text:tab/>3<text:s text:c='999999999'/>{span('greek', 'W')}"), "2^8\t3 Ω"),
        (p(f"{span('out', 60)} 45 {span('unseen', 'or 40')}"), "[struck out: 60] 45 [hidden: or 40]"),
        (f"<text:section text:display='none'>{p('Old')}</text:section>", "[hidden: Old]"),
        (
            "<text:tracked-changes><text:changed-region text:id='c'><text:deletion><office:change-info>"
            f"<dc:creator>Ola</dc:creator></office:change-info>{p(7)}</text:deletion></text:changed-region>"
            "</text:tracked-changes>" + p("<text:change text:change-id='c'/>8"),
            "[struck out: 7] 8",
        ),
        (
            p(
                "35<text:note><text:note-citation>2</text:note-citation>"
                f"<text:note-body>{p('Net.')}</text:note-body></text:note> tons"
            ),
            "35 [footnote 2: Net.] tons",
        ),
        (
            p(
                f"Due <office:annotation office:name='a'><dc:creator>Ola</dc:creator>{p('June?')}"
                "</office:annotation>in May<office:annotation-end office:name='a'/>"
            ),
            'Due in May [comment by Ola on "in May": June?]',
        ),
        (p("<text:a xlink:href='https://a.example'>Desk</text:a>"), "Desk [link: https://a.example]"),
        (p(f"Plan{box(p('Draft'))}"), "Plan [text box: Draft]"),
        (p("2<draw:frame><draw:object xlink:href='./Object 1'/><draw:image/></draw:frame>"), "2 5/6"),
        (
            "<office:forms><form:form><form:text form:id='g' form:current-value='B7'/></form:form>"
            "</office:forms>" + p("Gate<draw:control draw:control='g'/>"),
            "Gate B7",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_text_is_read_as_it_is_shown(read, body, expected):
    document = read(saved(body), "a.odt")

    assert (document.problems, [passage.text for passage in document.passages]) == ((), [expected])


def test_headings_and_lists_have_their_numbers(read):
    body = f"""<text:h text:outline-level="1">Rent</text:h><text:h text:outline-level="2">Due</text:h>
    <text:list text:style-name="steps"><text:list-item text:start-value="2">{p("Weigh")}
      <text:list><text:list-item>{p("Twice")}</text:list-item></text:list></text:list-item></text:list>
    <text:list text:style-name="steps" text:continue-numbering="true">
      <text:list-item>{p("Seal")}</text:list-item></text:list>
    <text:list text:style-name="steps"><text:list-item>{p("Again")}</text:list-item></text:list>"""

    last = read(saved(body), "a.odt").passages[-1]

    assert last.heading == "7. Rent > 7.1 Due"
    assert last.text.split("\n\n") == ["7.1 Due", "b) Weigh", "• Twice", "c) Seal", "a) Again"]


def test_a_table_follows_its_merged_and_repeated_cells_even_inside_another(table):
    inner = grid(
        f"<table:table-header-rows>{row('Port', 'In', 'Out')}</table:table-header-rows>",
        row(cell("Bergen", "table:number-rows-spanned='2'"), cell("4", "table:number-columns-repeated='2'")),
        row("<table:covered-table-cell/>", "6", "7", cell("", "table:number-columns-repeated='16000'")),
        row("Narvik", "1", "2", times=2),
        row("", times=1_000_000),
    )

    found = table(saved(grid(row(f"<table:table-cell>{inner}</table:table-cell>"))), "a.odt")

    assert found.data.to_pydict() == {
        "Port": ["Bergen", "Bergen", "Narvik", "Narvik"],
        "In": [4, 6, 1, 1],
        "Out": [4, 7, 2, 2],
    }


def test_slides_are_pages_with_their_notes_and_say_when_they_are_hidden(read):
    title = box(p("Fares"), "presentation:class='title'")
    value, label = box(p(30), "svg:x='9cm' svg:y='5cm'"), box(p("Adult"), "svg:x='1cm' svg:y='5cm'")
    body = (
        f"<draw:page>{value}{label}{title}<presentation:notes>{box(p('Smile'))}</presentation:notes></draw:page>"
        f"<draw:page draw:style-name='skipped'>{title}{value}</draw:page>"
    )

    passages = read(saved(body, "presentation"), "a.odp").passages

    assert [(passage.page, passage.text.split("\n\n")) for passage in passages] == [
        (1, ["Fares", "Adult", "30", "Speaker notes:", "Smile"]),
        (2, ["Fares (hidden slide)", "[hidden: 30]"]),
    ]


def test_a_flat_file_is_read(read):
    source = f"""<?xml version="1.0"?>
    <office:document {NAMESPACES} office:mimetype="application/vnd.oasis.opendocument.text">
    <office:styles>{STYLES}</office:styles>
    <office:body><office:text>{p(f"2{span('up', 8)}")}</office:text></office:body></office:document>"""

    assert read(source, "a.fodt").passages[0].text == "2^8"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved("", parts={"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"}), "password"),
        (saved(grid(row("Port", "1", times=10**9))), "repeated cells"),
        (
            saved(p("Plan<draw:frame><draw:object-ole xlink:href='./Object 2'/></draw:frame>")),
            "embedded objects",
        ),
        (saved(p("<draw:frame><draw:image/></draw:frame>")), "only pictures"),
        (b"Not a document", "damaged"),
    ],
    ids=["locked", "repeated", "embedded", "scan", "damaged"],
)
def test_what_cannot_be_read_is_reported(read, content, cause):
    (problem,) = read(content, "a.odt").problems

    assert cause in problem.reason
