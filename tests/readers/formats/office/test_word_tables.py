from tests.support.office_xml import cell, grid, paragraph, row, run, setting, word_file

HEADER = row("Quay", "Bales", "Drums")
HULL = row("Hull", "21", "34")


def values(table, *rows, widths=()):
    return [
        tuple(each.values())
        for each in table(word_file(grid(*rows, widths=widths)), "a.docx").data.to_pylist()
    ]


def test_a_row_that_starts_late_or_ends_early_keeps_its_columns(table):
    late, early = (
        row("6", "9", settings=setting(gridBefore=1)),
        row("Cork", "5", settings=setting(gridAfter=1)),
    )

    assert values(table, HEADER, HULL, late, early) == [("Hull", 21, 34), (None, 6, 9), ("Cork", 5, None)]


def test_a_row_that_is_only_a_hair_out_of_line_shifts_nothing(table):
    header, hull = (
        row(cell(name, setting(gridSpan=2)), value) for name, value in [("Quay", "Bales"), ("Hull", "21")]
    )
    indented = row("Cork", "5", settings=setting(gridBefore=1))

    assert values(table, header, hull, indented, widths=[12, 2000, 2000]) == [("Hull", 21), ("Cork", 5)]


def test_a_label_merged_down_is_repeated(table):
    top, below = (
        row(cell("Cork", setting(vMerge="restart")), "1", "2"),
        row(cell("", "<w:vMerge/>"), "3", "4"),
    )

    assert values(table, HEADER, top, below, HULL) == [("Cork", 1, 2), ("Cork", 3, 4), ("Hull", 21, 34)]


def test_deleted_rows_and_struck_values_are_notes_and_not_data(table):
    gone = row("Cork", "900", "800", settings="<w:del/>")
    changed = row("Oban", run("70", "<w:strike/>") + run("55"), "8")

    found = table(word_file(grid(HEADER, HULL, gone, gone, gone, changed)), "a.docx")

    assert found.data.to_pydict() == {"Quay": ["Hull", "Oban"], "Bales": [21, 55], "Drums": [34, 8]}
    assert "[struck out: 900]" in " ".join(found.notes)


def test_two_numbers_in_a_cell_do_not_become_one(word_text):
    assert "| 12; 150 |" in word_text(grid(HEADER, row("Cork", paragraph("12") + paragraph("150"), "1")))


def test_a_table_in_a_table_keeps_its_rows(read):
    inner = grid(HEADER, HULL, row("Cork", "5", "6"))
    outer = grid(row("Port", "Stock"), row("East", paragraph("Counted") + inner), row("West", "None"))

    document = read(word_file(outer), "a.docx")

    assert "| East | Counted |" in document.passages[0].text
    assert "| Hull | 21 | 34 |" in document.passages[0].text
    assert (document.tables[1].title, document.tables[1].data["Bales"].to_pylist()) == ("East", [21, 5])


def test_rows_and_cells_in_content_controls_are_read(table):
    control = "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>".format
    wrapped = control(f"<w:tr>{cell('Cork')}{control(cell('5'))}{cell('6')}</w:tr>")

    assert values(table, HEADER, HULL, wrapped) == [("Hull", 21, 34), ("Cork", 5, 6)]
