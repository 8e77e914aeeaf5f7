import random
from collections import Counter

import numpy as np
import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.support.pdfs import pdf, shown
from wsb.readers.formats.pdf.blocks import page_text
from wsb.readers.formats.pdf.layout import lay_out
from wsb.readers.formats.pdf.words import Word

FERRY = ["The ferry leaves the quay", "as soon as the tide has", "covered the second step."]
DOGS = ["Dogs may travel on deck", "if they are kept on a", "lead for the whole crossing."]
BIKES = ["Bicycles go in the hold", "and must be booked on", "the day before sailing."]
GERMAN = [
    ["Am Abend legt die letzte", "Fähre vom alten", "Hafen zur Insel ab."],
    ["Für Hunde gilt auf dem", "Deck und an der ganzen", "Mole die Leinenpflicht."],
]
NO_LINES = np.zeros((0, 4), np.float32)


def by_line(*columns, top=700):
    return "".join(
        shown(60 + 170 * across, top - 12 * down, text)
        for down, line in enumerate(zip(*columns, strict=True))
        for across, text in enumerate(line)
    )


def column(x, texts, top=700):
    return "".join(shown(x, top - 12 * down, text) for down, text in enumerate(texts))


@pytest.fixture
def lines(read):
    return lambda content: read(pdf(content), "a.pdf").passages[0].text.splitlines()


@pytest.mark.parametrize(
    "columns", [[FERRY, DOGS], [FERRY, DOGS, BIKES], GERMAN], ids=["two", "three", "German"]
)
def test_columns_drawn_a_line_at_a_time_are_read_a_column_at_a_time(lines, columns):
    title = "Notes for all who cross the sound this summer, by order of the harbour master"

    assert lines(by_line(*columns) + shown(60, 730, title)) == [
        title,
        *(line for each in columns for line in each),
    ]


def test_a_table_in_one_column_takes_in_nothing_of_the_other(lines):
    fares = [("Fare", "Price"), ("Adult", "12"), ("Child", "5")]
    table = "".join(
        shown(230, 652 - 12 * at, a) + shown(320, 652 - 12 * at, b) for at, (a, b) in enumerate(fares)
    )

    assert lines(column(60, FERRY + BIKES + FERRY) + column(230, DOGS) + table) == [
        *FERRY + BIKES + FERRY + DOGS,
        *["", "| Fare | Price |", "| Adult | 12 |", "| Child | 5 |"],
    ]


def test_values_drawn_last_stand_on_the_lines_of_their_labels(lines):
    page = column(60, ["Berth:", "Length of the vessel in metres:", "Skipper:"]) + column(
        260, ["7", "23", "Ada Lund"]
    )

    assert lines(page) == ["Berth: 7", "Length of the vessel in metres: 23", "Skipper: Ada Lund"]


def test_an_address_is_not_mixed_with_the_fields_beside_it(lines):
    address, fields = (
        ["Lund and Sons", "4 Rope Walk", "Whitby"],
        [("Order:", "88"), ("Date:", "2 May"), ("Due:", "9 May")],
    )
    page = column(60, address) + "".join(
        shown(360, 700 - 12 * at, a) + shown(480, 700 - 12 * at, b) for at, (a, b) in enumerate(fields)
    )

    assert lines(page) == [*address, "Order: 88", "Date: 2 May", "Due: 9 May"]


def test_justified_lines_with_wide_spaces_stay_prose(lines):
    texts = [
        "Each spring the wardens walk along the dyke",
        "Inspecting Northern Embankments",
        "Including Southern Floodgates",
    ]
    width, page = stringWidth(texts[0], "Helvetica", 10), ""
    for at, text in enumerate(texts):
        stretch = (width - stringWidth(text, "Helvetica", 10)) / text.count(" ")
        page += f"{stretch} Tw " + shown(60, 700 - 12 * at, text)

    assert lines(page) == texts


def test_a_watermark_does_not_break_into_the_lines_under_it(lines):
    stamp = "q 0.8 0.6 -0.6 0.8 70 640 cm " + shown(0, 0, "SPECIMEN", 50) + "Q\n"

    assert lines(column(60, FERRY) + stamp + column(60, DOGS, top=664)) == [*FERRY, *DOGS, "SPECIMEN"]


def test_a_page_in_hebrew_is_read_from_the_right():
    rows = [("פריט", "כמות", "מחיר"), ("חבל", "4", "12.5"), ("עוגן", "2", "90.0")]
    words = [
        Word(text, 400 - 100 * across, 14 * down, 430 - 100 * across, 14 * down + 10)
        for down, row in enumerate(rows)
        for across, text in enumerate(row)
    ]

    assert page_text(lay_out(words, NO_LINES)).strip().splitlines() == [
        f"| {' | '.join(row)} |" for row in rows
    ]


@pytest.mark.parametrize("seed", range(12))
def test_no_word_is_lost_or_doubled_however_the_page_is_strewn(seed):
    pick = random.Random(seed)
    words = []
    for number in range(pick.randrange(1, 120)):
        left, top = (
            45 * pick.randrange(6) + pick.choice([0, 0, 20]),
            12 * pick.randrange(20) + pick.choice([0, 0, 0, 5]),
        )
        text = pick.choice(["{}", "{}.5", "word{}", "Label{}:", "({})"]).format(1000 + number)
        words.append(Word(text, left, top, left + pick.choice([18, 18, 40, 90]), top + 10))
    drawn = [(x, 0, x + 1, 240) for x in range(0, 300, 45) if seed % 2 and pick.random() < 0.7]
    drawn += [(0, y, 300, y + 1) for y in range(0, 241, 24) if pick.random() < 0.7]

    blocks = lay_out(words, np.array(drawn, np.float32).reshape(-1, 4))

    assert Counter(page_text(blocks).replace("|", " ").split()) == Counter(word.text for word in words)
