import pytest

from tests.readers.formats.test_pdf_tables import row, rows, rules
from tests.support.pdfs import pdf, shown


@pytest.fixture
def lines(read):
    return lambda content: read(pdf(content), "a.pdf").passages[0].text.splitlines()


@pytest.fixture
def records(read):
    def of(*pages):
        (table,) = read(pdf(*pages), "a.pdf").tables
        return table.data.to_pylist()

    return of


def spaced(*lines, top=700):
    return "".join(row(top - 38 * at, *line) for at, line in enumerate(lines))


def entry(y, day, words, fee=""):
    return shown(60, y, day) + shown(130, y, words) + row(y, "", "", fee)


def test_rows_may_stand_far_apart(lines):
    page = spaced(("Boat", "Paid", "Owed", "Due"), ("Heron", "31", "", "4"), ("Otter", "", "27", "9"))

    assert lines(page) == ["| Boat | Paid | Owed | Due |", "| Heron | 31 |  | 4 |", "| Otter |  | 27 | 9 |"]


def test_labels_over_columns_may_stand_as_far_above_as_the_rows_do(records):
    page = shown(320, 738, "Spring") + shown(480, 738, "Autumn")
    page += spaced(("Boat", "Up", "Down", "Up", "Down"), ("Heron", *"3142"), ("Otter", *"5867"))

    assert list(records(page)[0]) == ["Boat", "Spring Up", "Spring Down", "Autumn Up", "Autumn Down"]


@pytest.mark.parametrize("grid", ["", rules([55, 200, 310, 390, 470], [711, 697, 683, 669])])
def test_rising_whole_numbers_head_columns_of_prices(records, grid):
    page = rows(("Tons", "5", "20", "80"), ("Coal", "1.50", "4.25", "9.75"), ("Salt", "2.50", "6.25", "8.00"))

    assert records(page + grid)[0] == {"Tons": "Coal", "5": 1.5, "20": 4.25, "80": 9.75}


def test_a_timetable_keeps_its_header_of_numbers(lines):
    page = spaced(
        ("Stop", "11", "13", "15"), ("Weir", "06:10", "", "08:10"), ("Mill", "06:25", "07:25", "08:25")
    )

    assert lines(page)[:2] == ["| Stop | 11 | 13 | 15 |", "| Weir | 06:10 |  | 08:10 |"]


LEDGER = entry(128, "Day", "Entry", "Fee") + entry(114, "Mon", "Rope", "4.50")
LEDGER += entry(100, "Tue", "Paint for the upper", "7.25")


@pytest.mark.parametrize("is_ruled", [False, True])
def test_a_row_with_a_blank_first_cell_is_no_header_on_the_next_page(records, is_ruled):
    xs = [55, 125, 310, 390]
    first = LEDGER + rules(xs, [139, 125, 111, 97]) * is_ruled
    second = (
        entry(700, "", "Nails", "1.75") + entry(686, "Wed", "Tar", "3.25") + entry(672, "Thu", "Oil", "2.50")
    )

    found = records(first, second + rules(xs, [711, 697, 683, 669]) * is_ruled)

    assert [each["Fee"] for each in found] == [4.5, 7.25, 1.75, 3.25, 2.5]


def test_a_cell_that_a_page_break_cuts_is_whole_in_sql(records):
    second = shown(130, 730, "gates") + entry(700, "Wed", "Tar", "3.25") + entry(686, "Thu", "Oil", "2.50")

    found = records(LEDGER, second)

    assert [each["Entry"] for each in found] == ["Rope", "Paint for the upper gates", "Tar", "Oil"]


def test_wrapped_cells_that_are_drawn_last_do_not_join_rows(lines):
    page, wrapped = rows(("Keeper", "Post", "Lock"), ("Ford", "Mate", "Lower"), top=732), ""
    for at, name in enumerate(["Ames", "Bell", "Cole", "Dunn", "Egan"]):
        y = 702 - 27 * at
        page += row(y, name, "", "Upper")
        wrapped += row(y, "", "Warden of") + row(y - 11, "", "the weir")

    assert "| Cole | Warden of the weir | Upper |" in lines(page + wrapped)


def test_a_row_without_lines_between_its_cells_may_start_with_an_initial(lines):
    page = rows(("Keeper", "Lock", "Post"), ("Ames", "Upper", "Mate"), ("K.", "Lower", "Warden"))
    page += rules([55, 200, 310, 390], [711, 697, 683]) + rules([55, 390], [683, 669])

    assert lines(page)[-1] == "| K. | Lower | Warden |"


def test_labels_without_a_line_between_them_head_the_columns_that_they_are_centred_over(records):
    ends = (195, 275, 355, 435, 515, 595)
    body = [("Boat", *["Up", "Down", "Idle"] * 2), ("Heron", *"314265"), ("Otter", *"586790")]
    page = shown(226, 714, "Spring") + shown(463, 714, "Autumn") + rules([55, 599], [725, 711])
    page += "".join(row(700 - 14 * at, *line, ends=ends) for at, line in enumerate(body))
    page += rules([55, 120, 200, 280, 360, 440, 520, 599], [711, 697, 683, 669])

    assert list(records(page)[0])[1:5] == ["Spring Up", "Spring Down", "Spring Idle", "Autumn Up"]


def test_a_header_alone_at_the_foot_of_a_page_heads_the_rows_on_the_next(records):
    prose = "".join(shown(60, 700 - 14 * at, "The lock was shut for a week.") for at in range(20))
    second = entry(700, "Wed", "Tar", "3.25") + entry(686, "Thu", "Oil", "2.50")

    found = records(prose + entry(60, "Day", "Entry", "Fee"), second)

    assert found[0] == {"Day": "Wed", "Entry": "Tar", "Fee": 3.25}


def test_a_unit_of_thousands_is_part_of_the_header(records):
    page = rows(("", "2031", "2030"), ("", "$000", "$000"), ("Tolls", "71", "58"), ("Rents", "12", "9"))

    assert records(page)[0] == {"item": "Tolls", "2031 $000": 71, "2030 $000": 58}


def test_labels_in_the_middle_of_rows_of_two_lines_keep_the_rows_apart(lines):
    page = row(730, "Shift", "Upper", "Lower")
    for at, shift in enumerate(["Early", "Noon", "Late"]):
        y = 700 - 29 * at
        page += shown(60, y - 6, shift) + row(y, "", "Ames") + row(y - 12, "", "Gate")
        page += row(y, "", "", "Bell") + row(y - 12, "", "", "Weir")

    assert "| Noon | Ames Gate | Bell Weir |" in lines(page)


def test_a_word_that_is_drawn_in_pieces_is_whole_on_a_page_of_narrow_columns(lines):
    page = "".join(row(700 - 9 * at, "Ann", "Bob") for at in range(12))
    page += shown(60, 580, "Monda") + shown(90.6, 580, "y")
    page += shown(60, 568, "4.2") + shown(73.9, 568, "T") + shown(80, 568, "olls")

    assert lines(page)[-2:] == ["Monday", "4.2 Tolls"]


@pytest.mark.parametrize(
    "header", [("", "30.06.2031", "30.06.2030", "30.06.2029"), ("Item", "Net", "15%", "Gross")]
)
def test_dates_or_a_rate_among_words_may_head_columns(records, header):
    page = rows(header, ("Tolls", "40", "6", "46"), ("Rents", "20", "3", "23"))

    assert records(page)[1][header[2]] == 3
