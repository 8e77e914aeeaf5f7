import pytest

from tests.support.pdfs import pdf, shown

SENTENCE = "The barges wait at the lock until the water has risen, and then go on to the harbour."


def prose(y, font="Plain"):
    return "".join(shown(60, y - 12 * line, SENTENCE, font=font) for line in range(4))


@pytest.fixture
def headings(read):
    return lambda *pages: [passage.heading for passage in read(pdf(*pages), "a.pdf").passages]


def test_a_page_has_the_headings_in_force_and_its_own(headings):
    first = shown(60, 740, "River handbook", 20) + shown(60, 700, "Locks", 14) + prose(680)
    second = prose(740) + shown(60, 660, "Night passage", font="Bold") + prose(640)
    third = shown(60, 740, "Bridges", 14) + prose(720)

    assert headings(first, second, third) == [
        "River handbook > Locks",
        "River handbook > Locks > Night passage",
        "River handbook > Bridges",
    ]


def test_running_headers_and_footers_are_no_headings(headings):
    pages = [
        shown(60, 770, "Canal Trust", font="Bold")
        + shown(60, 740, title, font="Bold")
        + prose(720)
        + shown(60, 30, f"Page {number}", font="Bold")
        for number, title in enumerate(["Statement of Tolls", "Statement of Repairs", "Reserves"], 1)
    ]

    assert headings(*pages) == ["Statement of Tolls", "Statement of Repairs", "Reserves"]


def test_a_wrapped_heading_is_one_and_a_bold_paragraph_is_none(headings):
    title = shown(60, 760, "Rules for the Use of", 14) + shown(60, 744, "Moorings", 14)
    bold = prose(600, "Bold") + shown(60, 552, "Always", font="Bold")

    assert headings(title + prose(720) + prose(660) + bold) == ["Rules for the Use of Moorings"]


def test_capitals_are_a_heading_at_the_top_of_a_page_only(headings):
    page = shown(60, 760, "SCHEDULE OF DUES") + prose(740) + shown(60, 680, "NO SWIMMING") + prose(660)

    assert headings(page) == ["SCHEDULE OF DUES"]
