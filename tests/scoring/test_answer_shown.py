import pytest

from wsb.protocol.questions import ABSTAIN, Gold
from wsb.protocol.tools import Source
from wsb.scoring.answer_shown import answer_parts, shows


def is_shown(answer, text, sources=(), answer_type="string"):
    parts = answer_parts(Gold(id="q", answer=answer, answer_type=answer_type))
    assert parts
    return shows(text, parts, sources)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        *((1577, text) for text in ("1577.", "$1,577.00", "1 577 t", "1\xa0577", "1.577,00 €", "(1,577)")),
        *((1577, text) for text in ("1'577", "EUR1577", "1577kg", "１５７７", "x,1577,12", "1.577 thousand")),
        (1200000, "$1.2 million"),
        (1200000, "12,00,000"),
        (0.523, "up 52.3%"),
        (0.5, "p = .5"),
        (1e-05, "0.00001"),
        (11.3, "above 11,3 mg/L"),
        (-4, "a change of −4"),
        (345, "north,12,345,late"),
        (25, "Twenty-five days"),
        (15, "10-15 cm"),
        ("2023", "in FY2023"),
        ("2025", "on 2025-10-06"),
        ("$8.70", "8.7 billion"),
        ("Finance controller", "the FINANCE\ncontroller."),
        ("EUR 2500", "over EUR 2,500"),
        ("华东", "销量最高的是华东地区"),
        (["Ohio", 2010], "2010 | Ohio"),
        ("a.csv; 30", "a.csv has 30.0 rows"),
    ],
)
def test_an_answer_is_found_however_it_is_written(answer, text):
    assert is_shown(answer, text)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        *((3, text) for text in ("2031", "3.5", "0.3", "3,000", "11,3", "Q3", "INC-3", "v1.2.3", "13", "30")),
        (10, "2025-10-06 at 10:30"),
        (577, "1,577"),
        (5, "twenty-five"),
        (8.7, "8.738"),
        ("007", "7 agents"),
        ("Ohio", "Ohioans"),
        (["Ohio", "Utah"], "Ohio only"),
    ],
)
def test_part_of_another_value_is_not_the_answer(answer, text):
    assert not is_shown(answer, text)


def test_a_heading_shows_a_file_name_but_no_number():
    text, sources = "[notes/plan 7.pdf, page 3] Nothing.", [Source("notes/plan 7.pdf", 3)]

    assert [is_shown(answer, text, sources) for answer in ("plan 7.pdf", 3, 7)] == [True, False, False]


def test_the_text_after_the_fifth_heading_does_not_count():
    sources = [Source(f"{name}.md") for name in "abcdef"]
    text = "\n".join(f"[{source.file}] {100 + at} kg" for at, source in enumerate(sources))

    assert (is_shown(104, text, sources), is_shown(105, text, sources)) == (True, False)


@pytest.mark.parametrize(
    ("answer", "answer_type", "parts"),
    [
        (True, "boolean", []),
        ("No", "string", []),
        (ABSTAIN, "string", []),
        ("Margins fell by 3%.", "freeform", []),
        ("$1577.00", "freeform", ["$1577.00"]),
    ],
)
def test_gold_that_no_text_can_hold_is_left_out(answer, answer_type, parts):
    assert answer_parts(Gold(id="q", answer=answer, answer_type=answer_type)) == parts
