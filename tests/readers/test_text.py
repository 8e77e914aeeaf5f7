import pytest

from tests.support.documents import write_xlsx
from wsb.protocol.errors import InputError
from wsb.readers.rows import read_rows
from wsb.readers.text import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030"])
def test_a_long_ascii_file_that_ends_in_chinese_is_read_whole(encoding):
    text = "".join(f"{n},item number {n}\n" for n in range(5000)) + "运费在第三季度上涨了百分之五。"

    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name;city\nRené;Zürich\nJosé;São Paulo\n", "cp1252"),
        ("item,price\nCafé,€5\nTea,€4\n", "cp1252"),
        ("Город;Сумма\nМосква;5\nКазань;7\n", "cp1251"),
        ("优先级说明：高优先级订单需在两天内发货。\n", "gbk"),
        ("├── 1.0 ± 2·x²", "utf-8"),
        ("⠋⠙⠹⠸⠼", "utf-8"),
    ],
)
def test_ordinary_encodings_are_told_apart(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.json", "a.py", "a.csv"])
def test_a_guessed_encoding_is_reported_in_every_format(read, name):
    text = '"René left Zürich for São Paulo"'

    document = read(text.encode("cp1252"), name)

    (problem,) = document.problems
    assert (problem.kind, "cp1252" in problem.reason) == ("guessed", True)
    assert "Zürich" in document.passages[0].text
    assert read(text, name).problems == ()


def test_rows_come_as_saved(tmp_path):
    (tmp_path / "a.csv").write_text("question;answer\nWhich code?;007\nAny more?\n")
    write_xlsx(tmp_path / "a.xlsx", {"Set": [["question", "answer"], ["How many?", 12]]})

    assert read_rows(tmp_path / "a.csv") == {
        None: [["question", "answer"], ["Which code?", "007"], ["Any more?", ""]]
    }
    assert read_rows(tmp_path / "a.xlsx") == {"Set": [["question", "answer"], ["How many?", "12"]]}


def test_rows_of_a_damaged_file_are_refused_by_name(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK\x03\x04 cut short")

    with pytest.raises(InputError, match=r"a\.xlsx cannot be read: it is damaged"):
        read_rows(tmp_path / "a.xlsx")
