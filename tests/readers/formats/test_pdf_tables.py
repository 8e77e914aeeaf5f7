import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.support.pdfs import HELVETICA, pdf, shown, stream

PROSE = "The keeper counted the boats that passed the lock, and wrote each one down in his book."


def row(y, label, *values, ends=(300, 380, 460, 540)):
    """A label at the margin, and values set to the right."""
    placed = [
        (end - stringWidth(value, "Helvetica", 10), value) for end, value in zip(ends, values, strict=False)
    ]
    return "".join(shown(x, y, text) for x, text in [(60, label), *placed] if text)


def rows(*lines, top=700):
    return "".join(row(top - 14 * at, *line) for at, line in enumerate(lines))


def rules(xs, ys):
    across = [f"{xs[0]} {y} m {xs[-1]} {y} l" for y in ys]
    return " ".join([*across, *(f"{x} {ys[0]} m {x} {ys[-1]} l" for x in xs), "S\n"])


@pytest.fixture
def pages(read):
    return lambda *contents, **more: [each.text for each in read(pdf(*contents, **more), "a.pdf").passages]


@pytest.fixture
def lines(pages):
    return lambda content, **more: pages(content, **more)[0].splitlines()


TOLLS = [("Boat", "Charged", "Repaid"), ("Heron", "310", ""), ("Otter", "", "27"), ("Swift", "64", "")]
TOLLS_SHOWN = ["| Boat | Charged | Repaid |", "| Heron | 310 |", "| Otter |  | 27 |", "| Swift | 64 |"]


def test_a_blank_cell_keeps_its_column_and_blank_lines_set_the_table_apart(lines):
    page = shown(60, 720, PROSE) + rows(*TOLLS) + shown(60, 635, PROSE)

    assert lines(page) == [PROSE, "", *TOLLS_SHOWN, "", PROSE]


def test_a_table_on_its_side_is_read_upright(lines):
    assert lines("0 1 -1 0 800 0 cm\n" + rows(*TOLLS)) == TOLLS_SHOWN


def test_a_table_may_be_drawn_a_column_at_a_time(lines):
    page = "".join(rows(*[[""] * at + [line[at]] for line in TOLLS]) for at in range(3))

    assert lines(page) == TOLLS_SHOWN


def test_a_wrapped_label_is_one_row_and_a_section_label_is_its_own(lines):
    page = rows(
        ("", "2031", "2030"),
        ("Running costs",),
        ("Dredging of the channel and",),
        ("the upper basin", "71", "58"),
        ("Lamp oil", "12", "9"),
    )

    assert lines(page) == [
        "|  | 2031 | 2030 |",
        "| Running costs |",
        "| Dredging of the channel and the upper basin | 71 | 58 |",
        "| Lamp oil | 12 | 9 |",
    ]


@pytest.mark.parametrize("drop", [0, 6, 12], ids=["top", "middle", "bottom"])
def test_a_cell_of_two_lines_stays_in_its_row_however_the_row_is_aligned(lines, drop):
    page = shown(60, 720, "Day") + shown(120, 720, "Entry") + row(720, "", "Sum")
    for y, day, first, second, amount in [
        (700, "3 May", "ROPE", "ORDER 7", "8.20"),
        (668, "9 May", "TAR", "ORDER 9", "4.75"),
    ]:
        page += (
            shown(60, y - drop, day)
            + shown(120, y, first)
            + shown(120, y - 12, second)
            + row(y - drop, "", amount)
        )

    assert lines(page) == [
        "| Day | Entry | Sum |",
        "| 3 May | ROPE ORDER 7 | 8.20 |",
        "| 9 May | TAR ORDER 9 | 4.75 |",
    ]


def test_a_label_over_several_columns_names_each_of_them(read):
    years = shown(315, 728, "2031") + shown(475, 728, "2030")
    body = [
        ("Lock", "up", "down", "up", "down"),
        ("Mill", "14", "15", "16", "17"),
        ("Weir", "24", "25", "26", "27"),
    ]
    document = read(pdf(years + row(714, "", *["Boats"] * 4) + rows(*body)), "a.pdf")

    assert document.passages[0].text.splitlines()[:2] == [
        "| Lock | 2031 |  | 2030 |",
        "|  | Boats up | Boats down | Boats up | Boats down |",
    ]
    assert document.tables[0].data.column("2030 Boats down").to_pylist() == [17, 27]


def test_a_header_with_a_blank_corner_does_not_swallow_a_first_row_of_words(lines):
    page = rows(("", "Summer", "Winter"), ("Ferry", "Hourly", "Daily"), ("Kiosk", "Open", "Shut"))

    assert lines(page) == ["|  | Summer | Winter |", "| Ferry | Hourly | Daily |", "| Kiosk | Open | Shut |"]


@pytest.mark.parametrize(
    "table",
    [
        [("Cost", "May", "June"), ("Rent", "2000", "1950"), ("Coal", "35", "40"), ("Crew", "1990", "2080")],
        [("Store", "Held", "Least"), ("Rope", "80", "9"), ("Tar", "60"), ("Oil", "40"), ("Wax", "20")],
        [("Watch", "Dawn", "Noon", "Dusk"), ("Ada", "x"), ("Bo", "", "", "x"), ("Cy", "", "x")],
        [("Out", "In", "Entry"), ("6.50", "", "stamps"), ("", "6.50", "refund"), ("9.00", "", "tram")],
    ],
    ids=["amounts like years", "amounts like an axis", "few ticks", "amounts in the first column"],
)
def test_a_table_that_looks_like_something_else_keeps_its_rows(lines, table):
    assert lines(rows(*table)) == [f"| {' | '.join(line)} |" for line in table]


def test_fields_right_above_a_table_are_not_its_header(lines):
    page = rows(
        ("Lund and Sons", "", "", "Order 88"),
        ("Whitby", "", "", "2 May"),
        ("Work", "Hours", "Rate", "Sum"),
        ("Caulking", "3", "20", "60"),
        ("Tarring", "2", "15", "30"),
    )

    assert lines(page)[:4] == ["Lund and Sons Order 88", "Whitby 2 May", "", "| Work | Hours | Rate | Sum |"]


def test_lone_signs_and_brackets_join_their_number_and_leaders_are_left_out(lines):
    page = rows(
        ("Fund", "Held", "Change"),
        ("Locks " + ". " * 20, "1,480", "\\(2.5"),
        ("Towpath" + "." * 30, "96", "4.1"),
    )
    page += shown(240, 686, "$") + shown(383, 686, "\\)") + shown(389, 672, "%")

    assert lines(page) == [
        "| Fund | Held | Change |",
        "| Locks | $ 1,480 | (2.5) |",
        "| Towpath | 96 | 4.1 % |",
    ]


def test_cells_that_nearly_touch_are_parted(lines):
    page = rows(("Boat", "Tons"), ("Heron", "41.5"), ("Otter", "7.25"), ("Swift", "3.5"))
    page += shown(304, 700, "Cargo") + shown(304, 686, "coal") + shown(304, 658, "salt")
    wide = row(700, "Fees", "Old", "New", ends=(300, 340)) + row(
        686, "Lock", "1,204.50", "1,310.75", ends=(300, 342)
    )

    assert lines(page)[1:] == ["| Heron | 41.5 | coal |", "| Otter | 7.25 |", "| Swift | 3.5 | salt |"]
    assert lines(wide)[1] == "| Lock | 1,204.50 | 1,310.75 |"


def test_drawn_lines_decide_the_cells_of_a_ruled_table(lines):
    cells = [
        (700, "Risk", "Remedy"),
        (680, "Flood", "Open the sluice"),
        (668, "Warning", "Call Ada"),
        (645, "Ice", "Wait"),
    ]
    page = "".join(shown(64, y, left) + shown(154, y, right) for y, left, right in cells)

    assert lines(page + rules([60, 150, 300], [712, 694, 660, 638])) == [
        "| Risk | Remedy |",
        "| Flood Warning | Open the sluice Call Ada |",
        "| Ice | Wait |",
    ]


def test_the_lines_of_a_table_may_be_drawn_in_a_form(read):
    text = (
        shown(64, 700, "Risk") + shown(154, 700, "Remedy") + shown(64, 680, "Ice") + shown(154, 680, "Wait")
    )
    form = stream(rules([10, 100, 250], [112, 94, 70]), "/Subtype/Form/BBox[0 0 300 200]")
    page = "/Resources<</XObject<</Grid 10 0 R>>/Font<</Plain " + HELVETICA + ">>>>"
    document = read(pdf(text + "1 0 0 1 50 600 cm /Grid Do", page=page, objects=[form]), "a.pdf")

    assert document.passages[0].text == "| Risk | Remedy |\n| Ice | Wait |"


def test_rows_need_no_lines_between_them_in_a_ruled_table(lines):
    page = rows(*TOLLS, ("Raven", "18", "5")) + rules([55, 200, 310, 390], [712, 696, 638])

    assert lines(page) == [*TOLLS_SHOWN, "| Raven | 18 | 5 |"]


@pytest.mark.parametrize(
    "drawn",
    [
        rules([250, 310, 390], [711, 697, 683, 669, 655]),
        rules([55, 390], [669])
        + "0.9 g "
        + "".join(f"{x} 655 80 28 re f {x + 80} 655 2 28 re f " for x in (150, 232, 314))
        + "0 g\n",
    ],
    ids=["some columns boxed", "shaded rows with narrow cells between"],
)
def test_lines_around_a_part_of_a_table_do_not_cut_it_off(lines, drawn):
    assert lines(drawn + rows(*TOLLS)) == TOLLS_SHOWN


def test_a_header_above_the_lines_belongs_to_the_table(lines):
    page = rows(TOLLS[0], ("Raven", "18", "5"), ("Stork", "7", "2")) + rules(
        [55, 200, 310, 390], [697, 683, 669]
    )

    assert lines(page) == [TOLLS_SHOWN[0], "| Raven | 18 | 5 |", "| Stork | 7 | 2 |"]


def test_ruled_tables_side_by_side_stay_apart(lines):
    cells = [("Up", "Boats", "Down", "Barges"), ("May", "4", "June", "6"), ("July", "5", "April", "7")]
    page = "".join(
        shown(x, 700 - 14 * at, text)
        for at, line in enumerate(cells)
        for x, text in zip((64, 124, 224, 284), line, strict=True)
    )
    page += rules([60, 120, 180], [711, 697, 683, 669]) + rules([220, 280, 340], [711, 697, 683, 669])

    assert lines(page)[2:5] == ["| July | 5 |", "", "| Down | Barges |"]


def margins(number):
    return shown(60, 770, f"Canal Trust, page {number}") + shown(290, 30, str(number))


@pytest.mark.parametrize(
    "rest",
    [
        [("Raven", "", "81"), ("Stork", "", "5"), ("Crane", "", "6")],
        [TOLLS[0], ("Raven", "", "81"), ("Stork", "", "5")],
        [("Raven", "", "81")],
    ],
    ids=["no header", "header repeated", "one row"],
)
def test_a_table_that_runs_on_keeps_its_header_and_columns(read, rest):
    document = read(pdf(margins(1) + rows(*TOLLS, top=100), margins(2) + rows(*rest)), "a.pdf")

    assert f"{TOLLS_SHOWN[0]}\n| Raven |  | 81 |" in document.passages[1].text
    (table,) = document.tables
    assert table.data.column("Repaid").to_pylist()[:4] == [None, 27, None, 81]


def test_a_section_may_start_the_next_page(pages):
    rest = rows(("Barges",), ("Raven", "4", "81"), ("Stork", "2", "5"))

    assert pages(rows(*TOLLS, top=100), rest)[1].splitlines()[:3] == [
        TOLLS_SHOWN[0],
        "| Barges |",
        "| Raven | 4 | 81 |",
    ]


def test_a_ruled_table_runs_on_with_a_column_that_is_blank_on_the_next_page(pages):
    xs = [55, 200, 310, 390]
    first = rows(*TOLLS) + rules(xs, [711, 697, 683, 669, 655])
    second = rows(("Raven", "", "81"), ("Stork", "", "5")) + rules(xs, [711, 697, 683])

    assert pages(first, second)[1].splitlines() == [TOLLS_SHOWN[0], "| Raven |  | 81 |", "| Stork |  | 5 |"]


def test_a_table_under_a_title_of_its_own_continues_none(read):
    first, second = (
        shown(60, 720, title) + rows(*TOLLS) for title in ("Tolls of basin 7", "Tolls of basin 8")
    )

    assert [table.data.num_rows for table in read(pdf(first, second), "a.pdf").tables] == [3, 3]


@pytest.mark.parametrize("marks", [["1.", "2.", "3."], ["\\225"] * 3, ["\\(a\\)", "\\(b\\)", "\\(c\\)"]])
def test_a_list_is_no_table(pages, marks):
    page = "".join(
        shown(60, 700 - 14 * at, mark) + shown(90, 700 - 14 * at, "Shut the gate")
        for at, mark in enumerate(marks)
    )

    assert "|" not in pages(page)[0]


def test_the_labels_of_a_chart_are_no_table(pages):
    bars = [("400", "", "380"), ("300", "290"), ("200", "", "", "175"), ("100",), ("", "May", "June", "July")]

    assert "|" not in pages(rows(*bars))[0]
