import pyarrow as pa
import pytest

from wsb.builders.steps.joins import find_joins
from wsb.builders.steps.unions import unite
from wsb.readers.records import Document, Table


@pytest.fixture
def joins(database):
    def find(tables):
        documents = (
            Document(f"{name}.csv", tables=(Table(None, None, "", (), pa.table(columns)),))
            for name, columns in tables.items()
        )
        unions, stored = unite(database, [table for each in documents for table in database.store(each)])
        return set(map(str, find_joins(database, stored, unions)))

    return find


def test_joins_need_shared_values_and_for_integers_a_fitting_name(joins):
    tables = {
        "orders": {
            "id": [1, 2, 3, 4],
            "customer_id": [1, 1, 2, 3],
            "quantity": [1, 2, 2, 3],
            "ships from": ["D-7", "D-7", "D-9", "D-9"],
        },
        "customers": {"id": [1, 2, 3], "name": ["Ada", "Bo", "Cy"]},
        "depots": {"code": ["D-7", "D-8", "D-9"], "name": ["Porto", "Faro", "Braga"]},
    }

    assert joins(tables) == {"orders.customer_id = customers.id", 'orders."ships from" = depots.code'}


@pytest.mark.parametrize(("count", "keys"), [(500, ["S-1", "S-2", "S-3"]), (51, [1, 2, 3])])
def test_any_number_of_tables_join_the_one_that_lists_their_key(joins, count, keys):
    tables = {f"probe{n}": {"site_id": keys, f"a{n}": [n] * 3, f"b{n}": [n] * 3} for n in range(count)}

    found = joins(tables | {"sites": {"site_id": keys}})

    assert found == {f"probe{n}.site_id = sites.site_id" for n in range(count)}


@pytest.mark.parametrize(
    ("left", "right", "values"),
    [
        ("id", "id", [1, 2, 3]),
        ("Row number", "Row number", [1, 2, 3]),
        ("Number", "Number", [1, 2, 3]),
        ("Number of cases", "Number of cases", [1, 2, 3]),
        ("ship_id", "crew_id", [10001, 10002, 10003]),
        ("step", "floor", ["1", "2", "3"]),
        ("grade", "wing", ["A", "B", "C"]),
        ("paid", "insured", ["Yes", "No"]),
    ],
)
def test_values_that_any_two_tables_may_share_make_no_join(joins, left, right, values):
    assert joins({"north": {left: values}, "south": {right: values}}) == set()


def test_a_copy_is_joined_to_nothing(joins):
    depots = {"code": ["D-7", "D-8"], "town": ["Porto", "Faro"]}

    found = joins({"depots_old": depots, "depots": depots, "trips": {"stop": ["D-7", "D-7", "D-8"]}})

    assert found == {"trips.stop = depots.code"}
