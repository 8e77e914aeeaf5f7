import io
import re
from datetime import date
from zipfile import ZipFile

import pytest
import xlsxwriter

from wsb.readers.rows import read_rows
from wsb.readers.tables.tags import tag_of

SHEET = "xl/worksheets/sheet1.xml"
LINKS = "xl/worksheets/_rels/sheet1.xml.rels"


class Book:
    """A workbook whose first sheet has the rows. A cell may be a pair of a value and its number format."""

    def __init__(self, *rows, **options):
        self._saved = io.BytesIO()
        self.book = xlsxwriter.Workbook(self._saved, {"in_memory": True, **options})
        self.sheet = self.book.add_worksheet("Stock")
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                value, code = cell if isinstance(cell, tuple) else (cell, None)
                self.sheet.write(number, column, value, code and self.style(num_format=code))

    def style(self, **properties):
        return self.book.add_format(properties)

    def saved(self, changes=None):
        """`changes` maps a part's name to a function from its text to the new one."""
        self.book.close()
        changed = io.BytesIO()
        with ZipFile(self._saved) as source, ZipFile(changed, "w") as target:
            parts = {name: source.read(name).decode() for name in source.namelist()}
            parts |= {name: change(parts.get(name)) for name, change in (changes or {}).items()}
            for name, text in parts.items():
                target.writestr(name, text)
        return changed.getvalue()


@pytest.fixture
def opened(read):
    return lambda book, changes=None: read(book.saved(changes), "a.xlsx")


def linking(kind, target):
    link = f'<Relationship Id="x" Type="x/{kind}" Target="{target}"/>'
    return lambda xml: (xml or "<Relationships></Relationships>").replace("</Rel", f"{link}</Rel")


def lines(document):
    return document.passages[0].text.splitlines()


@pytest.mark.parametrize(
    ("value", "code", "text", "note"),
    [
        (3400, '"£"#,##0.00', "3400 (£3,400.00)", "is in £."),
        (
            -12.5,
            "_([$CHF-807]* #,##0.00_);_([$CHF-807]* \\(#,##0.00\\);_(@_)",
            "-12.5 (-CHF12.50)",
            "is in CHF.",
        ),
        (41000, '#\\ ##0\\ "zł"', "41000 (41,000 zł)", "is in zł."),
        (18, '"kr" #,##0', "kr 18", "is in kr."),
        (7.25, '0.0 "m/s"', "7.25 (7.3 m/s)", "is in m/s."),
        (12, '0"%"', "12%", "is in %."),
        (0.125, "0.0%;[Red]-0.0%", "0.125 (12.5%)", "is as stored: the sheet shows 0.125 as 12.5%."),
        (
            6_480_000,
            "#,##0,",
            "6480000 (6,480 thousand)",
            "is as stored: the sheet shows 6480000 as 6,480 thousand.",
        ),
        (
            5200,
            '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0',
            "5200 (5.2K)",
            "is as stored: the sheet shows 5200 as 5.2K.",
        ),
        (87_000, '0\\.0,"万"', "87000 (8.7万)", "is as stored: the sheet shows 87000 as 8.7万."),
        (1.75, "[h]:mm", "42:00", "is in hours."),
        (0, '"Open";;"Shut"', "0 (Shut)", ""),
        (9, '"Week "0', "Week 9", ""),
        (31, '"PO-"0000', "PO-0031", ""),
        (41_234_567, "000\\-00\\-0000", "041-23-4567", ""),
        (64, ";;;", "[hidden: 64]", ""),
        (-1234.567, "#,##0.00;(#,##0.00);-", "-1234.567", ""),
        (1234.5, "0.00E+00", "1234.5", ""),
        (2.5, "# ?/?", "2.5", ""),
    ],
)
def test_a_number_format_that_changes_meaning_is_shown_and_noted(opened, value, code, text, note):
    document = opened(Book(["Item", "Figure"], ["Rope", (value, code)], ["Twine", (value, code)]))

    assert lines(document)[1] == f"| Rope | {text} |"
    assert " ".join(document.tables[0].notes) == (note and f'"Figure" {note}')


def test_one_currency_stays_a_number_with_its_unit(opened):
    (found,) = opened(Book(["Item", "Cost"], ["Rope", (4.5, "0.00 €")], ["Net", (3, "[$€-407]0")])).tables

    assert found.data.to_pydict() == {"Item": ["Rope", "Net"], "Cost": [4.5, 3]}
    assert tag_of(found.data.field("Cost"), "unit") == "€"


def test_mixed_currencies_are_said_to_be_so_and_each_row_names_its_own(opened):
    costs = [(40, "[$£-809]0"), (55, "[$$-409]0"), (70, "[$$-C09]0"), 8]

    (found,) = opened(Book(["Cost", "Item"], *([cost, "Rope"] for cost in costs))).tables

    assert found.data["Cost"].to_pylist() == [40, 55, 70, 8]
    assert found.data["Cost currency"].to_pylist() == ["£", "$ (US)", "$ (AU)", None]
    assert found.notes[0].startswith('"Cost" has mixed currencies (£, $ (US), $ (AU))')


def test_columns_that_mix_units_alike_share_one_added_column(opened):
    rows = [["Rope", (5, '0 "m"'), (6, '0 "m"')], ["Tar", (2, '0 "kg"')], ["Oil", (1, '0 "l"'), (3, '0 "l"')]]

    (found,) = opened(Book(["Item", "May", "June"], *rows)).tables

    assert found.data.column_names == ["Item", "May", "June", "May unit"]
    assert found.data["May unit"].to_pylist() == ["m", "kg", "l"]
    assert found.notes[0].startswith('"May", "June" have mixed units (m, kg, l)')


def test_times_are_hours_among_durations_and_else_stay_times_of_day(opened):
    rows = [[name, (0.25, "h:mm"), (days, "h:mm")] for name, days in [("Mon", 0.5), ("Tue", 0.625)]]

    (found,) = opened(Book(["Day", "In", "Shift"], *rows, ["Total", None, (1.125, "[h]:mm")])).tables

    assert found.data["Shift"].to_pylist() == [12, 15]
    assert [str(each) for each in found.data["In"].to_pylist()] == ["06:00:00"] * 2


def test_dates_count_from_1904_where_the_workbook_says_so(opened):
    (found,) = opened(Book(["Due"], [(date(2021, 7, 9), "d mmm yy")], date_1904=True)).tables

    assert found.data["Due"].to_pylist() == [date(2021, 7, 9)]


def test_an_error_is_in_the_text_and_null_with_a_note_in_the_table(opened):
    book = Book(["Item", "Share"], ["Rope", 3], ["Net"], ["Hook", 5])
    book.sheet.write_formula("B3", "=1/0", None, "#DIV/0!")

    document = opened(book)

    assert (lines(document)[2], document.problems) == ("| Net | #DIV/0! |", ())
    assert document.tables[0].data["Share"].to_pylist() == [3, None, 5]
    assert "#DIV/0!" in document.tables[0].notes[0]


@pytest.mark.parametrize("result", ["<v>0</v>", "<v/>", ""], ids=["placeholder", "empty", "none"])
def test_formulas_with_no_saved_result_are_null_noted_and_reported(opened, result):
    book = Book(["Each", "Both"], [6, "=A2*2"], [7, 14], [8, "=A4*2"])

    document = opened(book, {SHEET: lambda xml: xml.replace("<v>0</v></c></row>", f"{result}</c></row>")})

    assert lines(document)[1] == "| 6 | [no saved result: =A2*2] |"
    assert document.tables[0].data["Both"].to_pylist() == [None, 14, None]
    assert '"Both" is NULL where formulas have no saved result' in document.tables[0].notes[0]
    assert re.match(
        "2 formulas have no saved result in sheet Stock; .*recalculate", document.problems[0].reason
    )


def test_zero_and_an_empty_text_are_results_once_a_workbook_is_calculated(opened):
    book = Book(["Each", "Left"], [6, "=A2-6"], [7, '=""'])
    changes = {
        "xl/workbook.xml": lambda xml: xml.replace('fullCalcOnLoad="1"', ""),
        SHEET: lambda xml: xml.replace('><f>""</f><v>0', ' t="str"><f>""</f><v>'),
    }

    document = opened(book, changes)

    assert (document.tables[0].data["Left"].to_pylist(), document.problems) == ([0, None], ())


@pytest.mark.parametrize("dense_cells", [1000, 0], ids=["loaded", "streamed"])
def test_what_is_hidden_is_kept_and_said_to_be_so(opened, monkeypatch, dense_cells):
    monkeypatch.setattr("wsb.readers.formats.workbooks.MAX_DENSE_CELLS", dense_cells)
    book = Book(["Item", "Cost", "Price"], ["Rope", 2, 5], ["Net", 3, 9])
    book.sheet.set_row(2, options={"hidden": True})
    book.sheet.set_column("B:B", options={"hidden": True})
    old = book.book.add_worksheet("Old")
    old.write_column("A1", ["Price", 4])
    old.very_hidden()

    document = opened(book)

    shown, hidden = document.tables
    assert lines(document)[1:] == ["| Rope | [hidden: 2] | 5 |", "| [hidden row] Net | [hidden: 3] | 9 |"]
    assert shown.data.to_pydict() == {"Item": ["Rope", "Net"], "Cost": [2, 3], "Price": [5, 9]}
    assert re.search(r'hidden.*Net \(row 3\)\. "Cost" is hidden', " ".join(shown.notes))
    assert (shown.hidden, hidden.hidden, hidden.notes) == (False, True, ("The sheet is hidden.",))
    assert document.passages[1].text.startswith("[hidden sheet]\n| Price |")


def annotated():
    book = Book(["Item", "Count"], ["Rope", 61], ["Net", 12])
    book.sheet.write_comment("B2", "Noor:\nTwo are wet", {"author": "Noor"})
    book.sheet.write_comment("D6", "Ask the yard")
    book.sheet.write_url("A3", "https://example.org/net", string="Net")
    book.sheet.insert_textbox("F2", "Counted before\nthe storm")
    book.sheet.set_header('&L&"Arial,Bold"&14Yard && quay&RPage &P of &N')
    book.sheet.set_footer("&CPage &P")
    return book


def test_notes_links_boxes_and_printed_headers_are_beside_the_values(opened):
    document = opened(annotated())

    assert lines(document)[1:] == [
        "| Rope | 61 [comment by Noor: Two are wet] |",
        "| Net [link: https://example.org/net] | 12 |",
        "",
        "|  |  |  | [comment: Ask the yard] |",
        "",
        "[text box: Counted before the storm]",
        "[printed header: Yard & quay]",
    ]
    (found,) = document.tables
    assert found.data.to_pydict() == {"Item": ["Rope", "Net"], "Count": [61, 12]}
    assert re.search('Rope .*"Count" .*Two are wet.*before the storm', " ".join(found.notes))


def test_a_link_made_by_a_formula_needs_no_saved_result(opened):
    document = opened(Book(["Item"], ['=HYPERLINK("https://example.org/oar","Oar")']))

    assert (lines(document)[1], document.problems) == ("| Oar [link: https://example.org/oar] |", ())


def test_a_file_of_questions_gives_plain_values(tmp_path):
    book = annotated()
    book.sheet.write("B3", 12, book.style(num_format="000"))
    book.sheet.set_row(1, options={"hidden": True})
    (tmp_path / "q.xlsx").write_bytes(book.saved())

    assert read_rows(tmp_path / "q.xlsx") == {"Stock": [["Item", "Count"], ["Rope", "61"], ["Net", "012"]]}


def test_a_thread_is_read_in_place_of_its_copy_for_older_programs(opened):
    book = Book(["Item", "Count"], ["Rope", 61])
    book.sheet.write_comment("B2", "[Threaded comment] Your version of Excel...", {"author": "tc={1}"})
    comment = '<threadedComment ref="B2" personId="{}"><text>{}</text></threadedComment>'.format

    changes = {
        "xl/_rels/workbook.xml.rels": linking("person", "people.xml"),
        LINKS: linking("threadedComment", "../thread.xml"),
        "xl/people.xml": lambda _: (
            '<all><person id="1" displayName="Ines"/><person id="2" displayName="Bo"/></all>'
        ),
        "xl/thread.xml": lambda _: f"<all>{comment(1, 'Sure?')}{comment(2, 'Yes')}</all>",
    }

    assert lines(opened(book, changes))[1] == "| Rope | 61 [comment by Ines: Sure?] [comment by Bo: Yes] |"


def test_a_tick_box_is_at_its_cell_with_its_state(opened):
    box = (
        '<shape><textbox><div>{}<br></div></textbox><ClientData ObjectType="Checkbox">'
        "<Anchor> 1, 0, {}, 2, 2, 9, 2, 4</Anchor>{}</ClientData></shape>"
    ).format
    forms = f"<xml>{box('Tested', 1, '<Checked>1</Checked>')}{box('Tested', 2, '')}</xml>"
    changes = {LINKS: linking("vmlDrawing", "../forms.vml"), "xl/forms.vml": lambda _: forms}

    document = opened(Book(["Item", "State"], ["Rope"], ["Net"]), changes)

    assert lines(document)[1:] == ["| Rope | [text box: ☒ Tested] |", "| Net | [text box: ☐ Tested] |"]


def test_an_embedded_file_is_read_after_its_sheet(opened):
    changes = {
        SHEET: lambda xml: xml.replace(
            "</worksheet>", '<oleObjects><oleObject r:id="x"/></oleObjects></worksheet>'
        ),
        LINKS: linking("package", "../embeddings/terms.txt"),
        "xl/embeddings/terms.txt": lambda _: "Returns within 14 days",
    }

    assert opened(Book(["Item"], ["Rope"]), changes).passages[1].text == "Returns within 14 days"


def test_a_chart_sheet_is_reported_and_its_title_read(opened):
    book = Book(["Item", "Count"], ["Rope", 61])
    chart = book.book.add_chart({"type": "pie"})
    chart.add_series({"values": "=Stock!$B$2:$B$2"})
    chart.set_title({"name": "Stock by kind"})
    book.book.add_chartsheet("Pie").set_chart(chart)

    document = opened(book)

    assert "Stock by kind" in document.passages[1].text
    assert ["sheet Pie were not read" in problem.reason for problem in document.problems] == [True]


@pytest.mark.parametrize("inline", [False, True], ids=["shared strings", "inline strings"])
def test_fonts_never_change_a_number_unseen(opened, inline):
    book = Book(["Item", "Price"], ["Rope"], ["Net"], ["Hook"], [], ["Sieve"], ["Oar"])
    struck, sheet = book.style(font_strikeout=True), book.sheet
    sheet.write_rich_string("B2", "260", book.style(font_script=1), "3")
    # Excel gives the first piece no font of its own, and the cell that font.
    sheet.write_rich_string("B3", "48", book.style(bold=True), "36", struck)
    sheet.write("B4", 17, struck)
    sheet.write_row("A5", ["Float", 500], struck)
    sheet.write_rich_string(
        "A6",
        "Sieve 2",
        struck,
        "5",
        book.style(),
        "0 ",
        book.style(font_name="Symbol"),
        "m",
        book.style(),
        "m",
    )
    sheet.write("A7", "ü", book.style(font_name="Wingdings"))
    strings = []

    def noted(xml):
        strings.extend(re.findall("<si>(.*?)</si>", xml))
        return xml

    def inlined(xml):
        return re.sub(
            r't="s"><v>(\d+)</v>', lambda found: f't="inlineStr"><is>{strings[int(found[1])]}</is>', xml
        )

    document = opened(book, {"xl/sharedStrings.xml": noted, SHEET: inlined} if inline else {})

    assert lines(document)[1:] == [
        "| Rope | 260^3 |",
        "| Net | [struck out: 48] 36 |",
        "| Hook | [struck out: 17] |",
        "| [struck out: Float] | [struck out: 500] |",
        "| Sieve 2[struck out: 5] 0 µm |",
        "| ✓ |",
    ]
    (found,) = document.tables
    assert found.data["Item"].to_pylist() == ["Rope", "Net", "Hook", "Sieve 20 µm", "✓"]
    assert found.data["Price"].to_pylist() == [260, 36, None, None, None]
    assert "[struck out: 500]" in " ".join(found.notes)


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r"<(/?)(\w)", r"<\1x:\2", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r'(r="\w+") (s="\d+")', r"\2 \1", xml),
        lambda xml: xml.replace("><", ">\n  <"),
    ],
    ids=["prefixes", "no references", "attributes in another order", "indented"],
)
@pytest.mark.parametrize("hidden", [False, True])
def test_details_are_found_however_the_xml_is_written(opened, monkeypatch, change, hidden):
    monkeypatch.setattr("wsb.readers.formats.workbooks.xml_parts._CHUNK_BYTES", 150)
    book = Book(["Item", "Cost"], *(["Rope", (cost, "£0")] for cost in range(1, 9)))
    book.sheet.set_row(8, options={"hidden": hidden})

    document = opened(book, {SHEET: change})

    assert document.problems == ()
    assert lines(document)[-2:] == ["| Rope | £7 |", f"| {'[hidden row] ' * hidden}Rope | £8 |"]


@pytest.mark.parametrize(
    ("part", "reason"),
    [("xl/comments1.xml", "its comments could not be read"), (LINKS, "of sheet Stock were not read")],
)
def test_damaged_details_are_reported_and_cost_no_values(opened, part, reason):
    document = opened(annotated(), {part: lambda xml: xml[:200]})

    assert document.tables[0].data["Count"].to_pylist() == [61, 12]
    assert reason in document.problems[0].reason


def test_entities_are_not_expanded(opened):
    def with_entity(xml):
        return xml.replace("<comments", '<!DOCTYPE c [<!ENTITY e "swollen">]><comments').replace("wet", "&e;")

    assert "swollen" not in opened(annotated(), {"xl/comments1.xml": with_entity}).passages[0].text


@pytest.mark.parametrize(
    ("value", "code", "text", "stored"),
    [
        (2600, "#,##0 CHF", "2600 (2,600 CHF)", 2600),
        (0.75, "0.00 USD", "0.75 USD", 0.75),
        (-60, "0 mm", "-60 mm", -60),
        (1.75, "h:mm", "42:00", 42),
        (-0.125, 21, "-3:00", -3),
        (0.75, "h:mm", "18:00:00", "18:00:00"),
        (45000, "h:mm", "2023-03-15", date(2023, 3, 15)),
        (8, "[$-409]", "8", 8),
    ],
)
def test_a_format_makes_no_date_in_1900_of_a_number_or_a_duration(opened, value, code, text, stored):
    document = opened(Book(["Item", "Figure"], ["Rope", (value, code)]))

    assert lines(document)[1] == f"| Rope | {text} |"
    assert document.tables[0].data["Figure"].to_pylist() == [stored]


def test_a_column_shows_only_its_first_unsaved_formula(opened):
    long_formula = "=" + "+".join(["A2"] * 40)

    document = opened(Book(["Each", "All"], [6, long_formula], [7, "=A3*40"], [None, "=A4*40"]))

    assert lines(document)[1:] == [f"| 6 | [no saved result: {long_formula[:61]}…] |", "| 7 | [=?] |"]
    assert "3 formulas have no saved result" in document.problems[0].reason


def test_a_zip_file_whose_two_lists_of_times_differ_is_read(table):
    saved = bytearray(Book(["Item", "Cost"], ["Rope", 4]).saved())
    for header in re.finditer(b"PK\x03\x04", saved):
        saved[header.start() + 10] ^= 1

    assert table(bytes(saved), "a.xltx").data.to_pylist() == [{"Item": "Rope", "Cost": 4}]
