import pytest

from tests.support.documents import write_xlsx
from wsb.protocol.errors import InputError
from wsb.readers.rows import read_rows
from wsb.readers.text import decode, decoded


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
        ("\x1b[32mpassed\x1b[0m\n", "utf-8"),
        ("key +AGEAYgBj- end", "utf-8"),
        ("Towar;Ilość\nŻółty ręcznik;5\nŁyżka;7\n", "cp1250"),
        ("Πόλη;Πωλήσεις\nΑθήνα;5\nΠάτρα;7\n", "cp1253"),
        ("Şehir;Satış\nİstanbul;5\nMuğla;7\n", "cp1254"),
        ("עיר,מכירות\nירושלים,5\nחיפה,7\n", "cp1255"),
        ("เมือง,ยอดขาย\nกรุงเทพ,5\nเชียงใหม่,7\n", "cp874"),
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


@pytest.mark.parametrize(
    ("data", "declared", "text"),
    [
        ("5 Ł".encode("iso8859-2"), "ISO-8859-2", "5 Ł"),
        ("5 €".encode("cp1252"), "latin1", "5 €"),
        ("喆 5".encode("gbk"), "gb2312", "喆 5"),
        ("Tromsø, Bodø ".encode() + b"\xe2 5", "utf-8", "Tromsø, Bodø \ufffd 5"),
        ("Tromsø".encode(), "windows-1251", "Tromsø"),
        ("Tromsø".encode("utf-16"), "windows-1251", "Tromsø"),
    ],
)
def test_a_declared_encoding_is_used_unless_the_text_is_unicode(data, declared, text):
    assert decoded(data, declared) == (text, None)


@pytest.mark.parametrize("declared", ["utf-8", "no-such-thing", "zlib"])
def test_a_declaration_that_does_not_fit_gives_way_to_a_guess(declared):
    text = "Grüße aus Köln, schöne Straße"

    assert decoded(text.encode("cp1252"), declared) == (text, "cp1252")


def test_xml_is_read_by_its_declaration(read):
    text = '<?xml version="1.0" encoding="windows-1257"?><a>ė</a>'

    document = read(text.encode("cp1257"), "a.xml")

    assert (document.passages[0].text, document.problems) == (text, ())


def test_binary_data_is_refused_with_a_remedy():
    with pytest.raises(InputError, match="save it as"):
        decode(bytes(range(256)) * 9)
