import datetime
import json

import bson
import pytest
from bson import json_util

from tests.support.loaded import loaded_tables
from tests.support.needs import need_data
from tests.support.servers import mongo_server

ID = bson.ObjectId("6859a000fe8b31cd7362e2ab")
MOMENT = datetime.datetime(1969, 12, 31, 23, 59, 59, 123000)

# A field's values in the first documents, and the type that it must get. Later documents lack it.
FIELDS = {
    "text": (["tab\t \0 北 😀", "", "007", None], "VARCHAR"),
    "whole": ([1, bson.Int64(2**63 - 1)], "BIGINT"),
    "number": ([1, 0.1, float("inf")], "DOUBLE"),
    "inexact": ([2**53 + 1, 0.5], "JSON"),
    "price": ([bson.Decimal128("19.99"), bson.Decimal128("-1E+20")], "DECIMAL(38,2)"),
    "odd_price": ([bson.Decimal128("NaN")], "JSON"),
    "flag": ([True, False], "BOOLEAN"),
    "owner": ([ID], "VARCHAR"),
    "seen": ([MOMENT], "TIMESTAMP"),
    "far": ([bson.DatetimeMS(2**60), MOMENT], "JSON"),
    "raw": ([b"\0\xff"], "BLOB"),
    "tags": ([["a", None], []], "VARCHAR[]"),
    "grid": ([[[1, 2], []]], "BIGINT[][]"),
    "mixed": (["1", 1, True, [1], None], "JSON"),
    "hull": ([{"a.b": {"by": ID, "at": [MOMENT, 1.0]}, "none": None}, {}], "JSON"),
    "crew": ([[{"name": "Ines"}, {"age": 4}]], "JSON"),
    "nothing": ([None], "VARCHAR"),
}
DOCUMENTS = [
    {"_id": row} | {name: values[row] for name, (values, _) in FIELDS.items() if row < len(values)}
    for row in range(6)
]


def same(cell, kind, value):
    if cell is None or value is None:
        return cell is value
    if kind == "JSON":
        options = json_util.JSONOptions(datetime_conversion=bson.DatetimeConversion.DATETIME_AUTO)
        return bson.encode({"": json_util.loads(cell, json_options=options)}) == bson.encode({"": value})
    if isinstance(value, bson.Decimal128):
        return cell == value.to_decimal()
    return cell == (str(value) if isinstance(value, bson.ObjectId) else value)


def assert_holds(table, documents):
    assert set(table.types) == {name for document in documents for name in document}
    for row, document in zip(table.rows, documents, strict=True):
        for name, kind in table.types.items():
            assert same(row[name], kind, document.get(name)), (name, row[name], document.get(name))


def test_each_field_gets_the_type_that_holds_all_its_values(tmp_path):
    (tmp_path / "ships.bson").write_bytes(b"".join(map(bson.encode, DOCUMENTS)))

    table = loaded_tables(tmp_path / "ships.bson")[None]

    assert table.types == {"_id": "BIGINT"} | {name: kind for name, (_, kind) in FIELDS.items()}
    assert_holds(table, DOCUMENTS)


def test_the_last_document_has_a_say_in_the_types(table):
    saved = bson.encode({"n": 1}) * 10_001 + bson.encode({"n": "many", "N": 2})

    last = table(saved, "ships.bson").data.to_pylist()[-1]

    assert (json.loads(last["n"]), last["N_2"]) == ("many", 2)


def test_a_collection_that_was_cut_short_is_reported(read):
    document = read(bson.encode({"name": "Alba"})[:-3], "ships.bson")

    assert document.problems[0].kind == "unread" and "damaged" in document.problems[0].reason


@pytest.fixture(scope="module")
def server():
    with mongo_server() as started:
        yield started


@pytest.mark.slow
def test_every_value_of_a_dump_is_the_servers(server, tmp_path):
    ships = server.client.ours.ships
    ships.insert_many(DOCUMENTS)
    server.run("mongodump", "--db", "ours", "--out", tmp_path)

    assert_holds(loaded_tables(tmp_path / "ours/ships.bson")[None], list(ships.find()))


@pytest.mark.slow
def test_every_value_of_a_real_dump_is_the_servers(server):
    dump = need_data("dab/query_yelp/query_dataset/yelp_business")
    server.run("mongorestore", dump)

    for name in ("business", "checkin"):
        table = loaded_tables(dump / "yelp_db" / f"{name}.bson")[None]
        table.rows.sort(key=lambda row: row["_id"])
        assert_holds(table, list(server.client.yelp_db[name].find().sort("_id")))
