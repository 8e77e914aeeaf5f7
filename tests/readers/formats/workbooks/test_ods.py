from tests.support.workbooks import ods_bytes, ods_cell, ods_row, ods_table

NUMBER = '<number:number number:decimal-places="{}" number:min-integer-digits="{}" {}/>'.format


def cell_style(name, kind, parts, attributes=""):
    return (
        f'<number:{kind}-style style:name="N{name}" {attributes}>{parts}</number:{kind}-style>'
        f'<style:style style:name="{name}" style:family="table-cell" style:data-style-name="N{name}"/>'
    )


def font_style(name, family, properties):
    return (
        f'<style:style style:name="{name}" style:family="{family}">'
        f"<style:text-properties {properties}/></style:style>"
    )


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def test_number_styles_are_shown_and_noted(read):
    pounds = "<number:currency-symbol>£</number:currency-symbol>" + NUMBER(2, 1, 'number:grouping="true"')
    mapped = '<style:map style:condition="value()&gt;=0" style:apply-style-name="Nplus"/>'
    styles = [
        cell_style("plus", "currency", pounds),
        cell_style("pounds", "currency", f"<number:text>-</number:text>{pounds}{mapped}"),
        cell_style("share", "percentage", NUMBER(1, 1, "") + "<number:text>%</number:text>"),
        cell_style("code", "number", NUMBER(0, 3, "")),
        cell_style(
            "k", "number", NUMBER(0, 1, 'number:display-factor="1000"') + "<number:text>k</number:text>"
        ),
        cell_style("long", "time", "<number:hours/>", 'number:truncate-on-overflow="false"'),
    ]
    rows = [
        ods_row(
            code,
            ods_cell(cost, style, 'currency" office:currency="SEK'),
            ods_cell(0.25, "share", "percentage"),
            ods_cell(8000, "k"),
            ods_cell(time, "long", "time"),
        )
        for code, cost, style, time in [(4, 2100, "pounds", "PT41H15M00S"), (19, 80, "", "PT06H30M00S")]
    ]
    column = '<table:table-column table:default-cell-style-name="code"/>'
    sheet = ods_table(ods_row("Code", "Cost", "Share", "Miles", "Run"), *rows, start=column)

    document = read(ods_bytes(sheet, "".join(styles)), "a.ods")

    assert document.passages[0].text.splitlines()[1:] == [
        "| 004 | 2100 (£2,100.00) | 0.25 (25.0%) | 8000 (8k) | 41:15 |",
        "| 019 | 80 SEK | 0.25 (25.0%) | 8000 (8k) | 6:30 |",
    ]
    (found,) = document.tables
    assert (found.data["Run"].to_pylist(), found.data["Cost currency"].to_pylist()) == (
        [41.25, 6.5],
        ["£", "SEK"],
    )


def test_an_accounting_style_with_a_section_for_text_keeps_its_currency(read):
    amount = NUMBER(0, 1, "") + "<number:text> €</number:text>"
    sections = {"&gt;0": amount, "&lt;0": f"<number:text>-</number:text>{amount}"}
    styles = [cell_style(at, "number", parts) for at, parts in enumerate(sections.values())]
    maps = [
        f'<style:map style:condition="value(){condition}" style:apply-style-name="N{at}"/>'
        for at, condition in enumerate(sections)
    ]
    styles.append(cell_style("books", "text", "<number:text-content/>" + "".join(maps)))
    sheet = ods_table(ods_row("Sum"), ods_row(ods_cell(30, "books")), ods_row(ods_cell(-4, "books")))

    document = read(ods_bytes(sheet, "".join(styles)), "a.ods")

    assert document.passages[0].text == "| Sum |\n| 30 € |\n| -4 € |"


def test_fonts_comments_links_and_shapes_are_read(read):
    styles = [
        font_style("up", "text", 'style:text-position="33% 58%"'),
        font_style("gone", "text", 'style:text-line-through-type="single"'),
        font_style("greek", "text", 'style:font-name="Symbol"'),
        font_style("void", "table-cell", 'style:text-line-through-style="solid"'),
    ]
    note = "<office:annotation><dc:creator>Kim</dc:creator><text:p>Per coil</text:p></office:annotation>"
    box = "<draw:frame><draw:text-box><text:p>Net of duty</text:p></draw:text-box></draw:frame>"
    sheet = ods_table(
        ods_row("Item", "Price"),
        ods_row('<text:a xlink:href="https://example.org/r">Rope</text:a>', ods_cell(14, holding=note)),
        ods_row(f"Mesh 3 {span('greek', 'm')}m", f"{span('gone', 48)}36"),
        ods_row(ods_cell("Float", "void"), ods_cell(500, "void")),
        ods_row(f"Tarp 9 m{span('up', 2)}", 20),
        start=f"<table:shapes>{box}</table:shapes>",
    )

    document = read(ods_bytes(sheet, "".join(styles)), "a.ods")

    assert document.passages[0].text.splitlines()[1:] == [
        "| Rope [link: https://example.org/r] | 14 [comment by Kim: Per coil] |",
        "| Mesh 3 µm | [struck out: 48] 36 |",
        "| [struck out: Float] | [struck out: 500] |",
        "| Tarp 9 m^2 | 20 |",
        "",
        "[text box: Net of duty]",
    ]
    assert document.tables[0].data["Price"].to_pylist() == [14, 36, 20]


def test_what_is_hidden_is_marked_and_blank_rows_are_not_expanded(read):
    style = (
        '<style:style style:name="off" style:family="table"><style:table-properties table:display="false"/>'
    )
    blank = '<table:table-cell table:number-columns-repeated="16384"/>'
    sheet = ods_table(
        ods_row("Item", "Cost"),
        ods_row("Net", 3, attributes='table:visibility="filter" table:number-rows-repeated="2"'),
        ods_row("Oar", 8),
        ods_row(blank, attributes='table:visibility="collapse" table:number-rows-repeated="1048000"'),
        start='<table:table-column/><table:table-column table:visibility="collapse"/>',
    )
    old = ods_table(ods_row("Item", "Cost"), ods_row("Net", 2), name="Old", style="off")

    document = read(ods_bytes(sheet + old, f"{style}</style:style>"), "a.ods")

    hidden_row = "| [hidden row] Net | [hidden: 3] |"
    assert document.passages[0].text.splitlines()[1:] == [hidden_row, hidden_row, "| Oar | [hidden: 8] |"]
    assert [found.hidden for found in document.tables] == [False, True]


def test_unsaved_formulas_errors_and_sheets_of_pictures_are_not_lost_silently(read):
    unsaved = '<table:table-cell table:formula="of:=SUM([.A2:.A3])"/>'
    error = (
        '<table:table-cell table:formula="of:=1/0" office:value-type="string" office:string-value="">'
        "<text:p>#DIV/0!</text:p></table:table-cell>"
    )
    sheet = ods_table(ods_row("Each", "Both"), ods_row(6, unsaved), ods_row(7, error), ods_row(8, 16))
    picture = "<table:table-cell><draw:frame><draw:image/></draw:frame></table:table-cell>"

    document = read(ods_bytes(sheet + ods_table(ods_row(picture), name="Scan")), "a.ods")

    assert document.passages[0].text.splitlines()[1:3] == [
        "| 6 | [no saved result: =SUM(A2:A3)] |",
        "| 7 | #DIV/0! |",
    ]
    formulas, pictures = (problem.reason for problem in document.problems)
    assert "1 formula has no saved result" in formulas
    assert "pictures that make up sheet Scan" in pictures


def test_a_password_is_named_as_the_cause(read):
    document = read(ods_bytes("", manifest="<manifest><encryption-data/></manifest>"), "a.ods")

    assert "locked by a password" in document.problems[0].reason


def test_a_printed_footer_a_loose_shape_and_a_code_with_a_dash_are_read(read):
    styles = (
        '<style:master-page style:name="page"><style:footer><text:p>Yard<text:s/>only</text:p>'
        "<text:p>Page <text:page-number>1</text:page-number></text:p></style:footer></style:master-page>"
        '<style:style style:name="sheet" style:family="table" style:master-page-name="page"/>'
        '<number:number-style style:name="N"><number:number number:min-integer-digits="5">'
        '<number:embedded-text number:position="3">-</number:embedded-text></number:number>'
        "</number:number-style>"
        '<style:style style:name="code" style:family="table-cell" style:data-style-name="N"/>'
    )
    shape = "<table:shapes><draw:rect><text:p>Gate shut</text:p></draw:rect></table:shapes>"
    sheet = ods_table(ods_row(ods_cell(4217, "code")), start=shape, style="sheet")

    (passage,) = read(ods_bytes(sheet, styles), "a.ods").passages

    assert passage.text == "| 04-217 |\n\n[text box: Gate shut]\n[printed footer: Yard only]"
