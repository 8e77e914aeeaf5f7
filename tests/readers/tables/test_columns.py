from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from wsb.readers.tables.columns import typed_table, unique_names


def typed(texts, name="x", usual_mark="."):
    data, notes = typed_table([name], [pa.array(texts, pa.string())], usual_mark)
    return data[name].to_pylist(), " ".join(notes)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["12", None, "-7"], [12, None, -7]),
        (["12.0", "7.0"], [12, 7]),
        (["$1,234", "$5.50"], [1234.0, 5.5]),
        (["12%", "-0.5%"], [12.0, -0.5]),
        (["(500)", "$(1,200)", "($3)", "40-", "−2"], [-500, -1200, -3, -40, -2]),
        (["$1.2M", "$950K", "$2 billion"], [1_200_000, 950_000, 2_000_000_000]),
        (["¥19232", "￥５"], [19232, 5]),
        (["1.2万元", "300元"], [12000, 300]),
        (["1.234,5", "2.000"], [1234.5, 2000.0]),
        (["1 234,5 €", "3 €"], [1234.5, 3.0]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567.0]),
        (["1.25E+01", "3e-2"], [12.5, 0.03]),
        (["1,200*", "3†"], [1200, 3]),
        (["12 kg", "3kg"], [12, 3]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["TRUE", "false"], [True, False]),
    ],
)
def test_numbers_are_read_however_they_are_written(texts, values):
    found, _ = typed(texts)

    assert [(value, type(value)) for value in found] == [(value, type(value)) for value in values]


@pytest.mark.parametrize(
    "texts",
    [
        ["007", "12", "113"],
        ["12345678901234567891", "2"],
        ["12345678901234567891", "2.5"],
        ["1e999", "2"],
        ["+4712345678", "+4787654321"],
        ["NA", "EU"],
        ["NA", "None"],
        ["4K", "8K"],
        ["20 - 29", "30 - 39"],
        ["1.2.3", "10.0.0.1"],
        ["2024-02-30", "2024-02-31"],
    ],
)
def test_what_only_resembles_a_number_or_a_blank_stays_as_written(texts):
    assert typed(texts)[0] == texts


@pytest.mark.parametrize(
    "text",
    ["2024-01-31", "31/01/2024", "1/31/24", "31.01.2024", "31-JAN-24", "Jan 31st, 2024", "2024年1月31日"],
)
def test_dates_are_read_however_they_are_written(text):
    assert typed([text])[0] == [date(2024, 1, 31)]


def test_times_are_kept_and_offsets_become_utc():
    assert typed(["1/31/2024 2:05 PM"])[0] == [datetime(2024, 1, 31, 14, 5)]
    assert typed(["2024-01-31T14:05:00+01:00"])[0] == [datetime(2024, 1, 31, 13, 5, tzinfo=UTC)]


def test_one_value_decides_the_order_of_day_and_month_for_its_column():
    assert typed(["01/02/2024", "13/02/2024"])[0][0] == date(2024, 2, 1)
    assert typed(["01/02/2024", "02/13/2024"])[0][0] == date(2024, 1, 2)


def test_a_column_that_cannot_decide_follows_the_others():
    columns = [["01/02/2024"], ["13/02/2024"], ["1.234"], ["2,5"]]

    data, _ = typed_table("abcd", [pa.array(column) for column in columns], None)

    assert data.to_pylist() == [{"a": date(2024, 2, 1), "b": date(2024, 2, 13), "c": 1234, "d": 2.5}]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "01/02/2024 may have the day or the month first"),
        (["13/02/2024", "02/13/2024"], "mixes day-first and month-first"),
        (["1.234", "5"], "1.234 may stand for decimals or for thousands"),
        (["1.5", "2,5"], "mixes decimal points and decimal commas"),
        (["$5", "€6"], "mixes units: $, €"),
        (["5%", "0.05"], "mixes units: none, %"),
        (["1", "2", "about 3"], '"about 3" is not a plain number'),
    ],
)
def test_a_doubtful_column_stays_text_and_a_note_names_the_cause(texts, cause):
    values, notes = typed(texts, usual_mark=None)

    assert values == texts
    assert cause in notes


def test_notes_tell_of_what_typing_removed():
    assert typed(["5%", "n/a", "#DIV/0!"]) == (
        [5, None, None],
        '"x" is in %. "x" is NULL where the file has n/a, #DIV/0!.',
    )


@pytest.mark.parametrize(
    "mark", ["M", "x", "*", "**", "..", "…", "(D)", "(NA)", "[c]", "n.d.", "No data", "---"]
)
def test_a_mark_for_missing_leaves_a_column_of_numbers(mark):
    assert typed([mark, "2.5", mark]) == ([None, 2.5, None], f'"x" is NULL where the file has {mark}.')


@pytest.mark.parametrize(
    ("name", "texts"),
    [("Shoe size", ["38", "40", "M"]), ("Pupils", ["K", "1", "2"]), ("Sex", ["M", "M", "X"])],
)
def test_a_letter_that_is_a_value_is_no_mark(name, texts):
    assert typed(texts, name)[0] == texts


def test_one_note_tells_of_the_marks_in_many_columns():
    _, notes = typed_table("abcd", [pa.array(["1", mark]) for mark in "MM*M"])

    assert notes == ["4 columns are NULL where the file has M, *."]


def test_day_numbers_are_dates_only_in_a_column_named_for_dates():
    assert typed(["45322"], "Order Date")[0] == [date(2024, 1, 31)]
    assert typed(["45322"], "Sales to date")[0] == [45322]


def test_names_are_made_fit_for_sql():
    assert unique_names(["a", "A", "", " b\n c", "a"]) == ["a", "A_2", "column_3", "b c", "a_3"]
