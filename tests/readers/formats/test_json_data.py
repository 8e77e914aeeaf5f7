import json

import pytest

PORTS = [{"port": "Oslo", "tonnes": 1200}, {"port": "Bergen", "tonnes": 412}]
LINES = "".join(f"{json.dumps(port)}\n" for port in PORTS)


@pytest.mark.parametrize(
    ("saved", "name"),
    [
        (json.dumps(PORTS), "a.json"),
        (json.dumps(PORTS, indent=2).encode("utf-16"), "a.json"),
        (json.dumps(PORTS), "a.jsonl"),
        (LINES, "a.json"),
        ("\ufeff" + LINES.replace("\n", "\r\n\r\n"), "a.jsonl"),
        ('{"port": ["Oslo", "Bergen"], "tonnes": [1200, 412]}', "a.json"),
        ('{"columns": ["port", "tonnes"], "data": [["Oslo", 1200], ["Bergen", 412]]}', "a.json"),
        ('{"port": {"0": "Oslo", "1": "Bergen"}, "tonnes": {"0": 1200, "1": 412}}', "a.json"),
        ('[["port", "tonnes"], ["Oslo", 1200], ["Bergen", "412"]]', "a.json"),
    ],
)
def test_records_are_a_table_however_they_are_laid_out(table, saved, name):
    assert table(saved, name).data.to_pylist() == PORTS


def test_nested_records_are_tables_named_by_their_keys(read):
    order = {"id": 7, "to": {"town": "Oslo"}, "tags": ["a", "b"], "lines": [{"sku": "007"}, {"sku": "x"}]}
    data = {"shop": {"orders": [order]}, "staff": {"kari": {"age": 41}, "ola": {"age": 38}}}

    tables = {found.sheet: found.data for found in read(json.dumps(data), "a.json").tables}

    assert list(tables) == ["shop.orders", "shop.orders.lines", "staff"]
    assert tables["shop.orders"].drop_columns("lines").to_pylist() == [
        {"id": 7, "to.town": "Oslo", "tags": '["a", "b"]'}
    ]
    assert tables["shop.orders.lines"].to_pydict() == {"parent.id": [7, 7], "sku": ["007", "x"]}
    assert tables["staff"].to_pydict() == {"key": ["kari", "ola"], "age": [41, 38]}


def test_a_lone_object_is_one_row_and_its_numbers_are_never_doubtful(table):
    found = table('{"rate": 1.234, "fee": "2,5", "open": true}', "a.json")

    assert found.data.to_pylist() == [{"rate": 1.234, "fee": 2.5, "open": True}]


@pytest.mark.parametrize(
    "data",
    [
        {"Oslo": 4, "Alta": 2.5, "Bodø": "n/a"},
        {"Oslo": "4", "Alta": "2.5", "Bodø": None},
        [{"Oslo": 4}, {"Alta": 2.5}, {"Bodø": None}],
        {"Oslo": [4], "Alta": [2.5], "Bodø": []},
    ],
)
def test_names_with_numbers_are_rows(table, data):
    found = table(json.dumps(data), "a.json").data

    assert found.to_pydict() == {"name": ["Oslo", "Alta", "Bodø"], "value": [4, 2.5, None]}


def test_names_with_numbers_leave_the_rest_of_their_object_as_one_row(read):
    data = {"release": "4.20", "year": 2024, "calls": {"Oslo": 4, "Alta": 2, "Bodø": 7}}

    rest, calls = read(json.dumps(data), "a.json").tables

    assert rest.data.to_pylist() == [{"release": "4.20", "year": 2024}]
    assert (calls.sheet, calls.data["value"].to_pylist()) == ("calls", [4, 2, 7])


def test_escaped_characters_can_be_searched(read):
    (passage,) = read(json.dumps({"note": "运费 🚢", "path": "c:\\u8fd0"}), "a.json").passages

    assert passage.text == '{"note": "运费 🚢", "path": "c:\\\\u8fd0"}'


def test_a_broken_line_costs_only_its_own_record(read):
    document = read(LINES.replace("\n", '\n{"port": "Alta", \n', 1), "a.jsonl")

    assert document.tables[0].data.to_pylist() == PORTS
    assert "Alta" in document.passages[0].text
    assert "not valid JSON: line " in document.problems[0].reason
