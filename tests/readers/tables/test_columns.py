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
        (["73^1", "8^(b)", "6^(1,2)", "5^[note 2]", "4^([1][2])", "$(9)^3"], [73, 8, 6, 5, 4, -9]),
        (["73¹", "74[1]", "75 (a)", "76⁽²⁾", "77ᵃ"], [73, 74, 75, 76, 77]),
        (["10^6", "10⁵", "10^3", "2.5×10^4", "3 x 10⁻²"], [1e6, 1e5, 1e3, 25000.0, 0.03]),
        (["½", "2¼", "1 1/2"], [0.5, 2.25, 1.5]),
        (["$ (2,310)", "( 8 )", "$ —", "—", "$ -", "—^1"], [-2310, -8, None, None, None, None]),
        (["(7.5)%", "2.5 %", "(1.5) %", "— %", "-%", "NM"], [-7.5, 2.5, -1.5, None, None, None]),
        (["18.5 %", "0.4", "(2.5)", "(b)", "16.4 %"], [18.5, 0.4, -2.5, None, 16.4]),
        (["2,310 CR", "40"], [-2310, 40]),
        (["£5m", "£300k"], [5_000_000, 300_000]),
        (["5 kWh", "7 kWh"], [5, 7]),
        (["1 day", "3 days"], [1, 3]),
        (["3.10", "3.1", "3.05"], [3.1, 3.1, 3.05]),
        (["41:15:00", "0:45:00"], [41.25, 0.75]),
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
        ["401(k)", "403(b)"],
        ["5 m²", "7 m²"],
        ["73①", "74②"],
        ["3-4", "1/2"],
        ["09:30", "41:15"],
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
        (["$5 CAD", "$6 USD"], "mixes units: $ CAD, $ USD"),
        (["2^8", "15"], "2^8 may be a power"),
        (["10²", "15"], "10^2 may be a power"),
        (["4E2", "317"], "4E2 may be a code"),
        (["3.1", "3.10", "4.2"], "3.1 and 3.10 may number versions"),
        (["3.8", "3.9", "3.10"], "3.9 and 3.10 may number versions"),
        (["21/06/48", "13/01/90"], "the century of 21/06/48 is not known"),
        (["21/06/31", "13/01/70", "14/01/83"], "the century of 21/06/31 is not known"),
        (["4-Jul-61"], "the century of 4-Jul-61 is not known"),
        (["23-05-02", "23-05-16", "23-06-29"], "may have the day or the year first"),
        (["5 CR", "6 DR", "7"], "which of its amounts are credits"),
        (["5%", "0.06", "0.07"], "mixes units: none, %"),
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
    "mark", ["M", "T", "x", "*", "**", "..", "…", "(D)", "(NA)", "[c]", "n.d.", "No data", "---"]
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


@pytest.mark.parametrize(
    ("name", "texts", "values"),
    [
        ("appVersion", ["4.20", "5.0"], ["4.20", "5.0"]),
        ("Clause no.", ["7.1", "7.2"], ["7.1", "7.2"]),
        ("Dial code", ["+47", "+1"], ["+47", "+1"]),
        ("Order id", ["7.0", "8.0"], [7, 8]),
        ("No", ["45.50", "38.25"], [45.5, 38.25]),
        ("Unit price", ["3.10", "3.1"], [3.1, 3.1]),
        ("Hours", ["41:15", "-0:30"], [41.25, -0.5]),
        ("Opening hours", ["9:00", "8:30"], ["9:00", "8:30"]),
    ],
)
def test_a_columns_name_tells_what_its_values_cannot(name, texts, values):
    assert typed(texts, name)[0] == values


@pytest.mark.parametrize(
    ("text", "value", "note"),
    [
        ("73^2", 73, "leaves out the footnote marks of 73^2"),
        ("2024-05-06²", date(2024, 5, 6), "leaves out the footnote marks of 2024-05-06²"),
        ("21/06/88", date(1988, 6, 21), "century was assumed (1969 to 2034)"),
        ("-9999", -9999, "may mean no value"),
    ],
)
def test_what_was_left_out_or_assumed_is_noted(text, value, note):
    values, notes = typed([text])

    assert values == [value]
    assert note in notes


def test_one_note_gives_the_currency_of_a_statements_columns():
    _, notes = typed_table("ab", [pa.array(["$ 5", "7"]), pa.array(["$ 2", "3"])])

    assert notes == ['"a", "b" are in $.']


def test_names_are_made_fit_for_sql():
    assert unique_names(["a", "A", "", " b\n c", "a"]) == ["a", "A_2", "column_3", "b c", "a_3"]


@pytest.mark.parametrize("name", ["Date of birth", "patient_dob", "Geburtsdatum"])
def test_a_birth_that_may_be_a_hundred_years_earlier_stays_text(name):
    assert typed(["17/04/26", "18/04/12"], name)[0] == ["17/04/26", "18/04/12"]
    assert typed(["17/04/96", "18/04/03"], name)[0] == [date(1996, 4, 17), date(2003, 4, 18)]
    assert typed(["17/04/26"], "Due")[0] == [date(2026, 4, 17)]


def test_a_build_number_keeps_its_last_zero():
    assert typed(["4.20", "4.7"], "Build")[0] == ["4.20", "4.7"]
