import json
from dataclasses import replace

import pytest

from wsb.builders.steps.unions import unite


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def orders(numbers, raised=0):
    return csv("order,kg", ((f"A-{n}", 10 + n + raised) for n in numbers))


def yearly(factor, header="Year,Jan,Feb"):
    return csv(header, ((2000 + n, factor * (n + 2), factor * (n + 5)) for n in range(6)))


@pytest.fixture
def views(database, stored):
    return lambda files: unite(database, stored(files))[0]


@pytest.fixture
def rows(database):
    return lambda query: database.connection.execute(query).fetchall()


def test_a_view_unites_columns_in_any_order_spelling_and_type(views, rows):
    (view,) = views(
        {
            "sales jan.csv": "Item Name,Kg\nbolt,2\n",
            "o'hare sales.csv": "kg,item_name\n2.5,Bolt\n",
            "stock.csv": "item name,shelf\nnut,A\n",
        }
    )

    assert rows('SELECT "Item Name", kg, _source_file FROM all_sales ORDER BY kg') == [
        ("bolt", 2, "sales jan.csv"),
        ("Bolt", 2.5, "o'hare sales.csv"),
    ]
    assert view.caveat == ""
    assert [(column.values, column.span) for column in view.columns] == [
        (("bolt", "Bolt"), ""),
        ((), "2 to 2.5"),
    ]
    assert "'bolt'/'Bolt'" in view.description


@pytest.mark.parametrize("nothing", ["", "M"])
def test_a_column_with_no_value_in_one_file_stays_a_number(views, rows, nothing):
    (view,) = views({"jan.csv": f"item,kg,n\na,{nothing},1\n", "feb.csv": "item,kg,n\nb,9,1\nc,10,1\n"})

    assert rows(f"SELECT max(kg), sum(kg) FROM {view.name}") == [(10, 19)]


def test_a_column_of_years_in_one_file_and_dates_in_another_is_text(views, rows):
    (view,) = views({"a.csv": "item,year\na,2024\n", "b.csv": "item,year\nb,2025-01-02\n"})

    assert rows(f"SELECT year FROM {view.name} ORDER BY 1") == [("2024",), ("2025-01-02",)]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["sales/a.csv", "sales/b.csv", "stock/a.csv", "stock/b.csv"], ["sales", "stock"]),
        (["north/sales.csv", "south/sales.csv"], ["all_sales"]),
        (["fuel/2023/jan.csv", "fuel/2023/feb.csv", "fuel/2024/jan.csv", "fuel/2024/feb.csv"], ["all_fuel"]),
        (["2024 export of the fuel data 1.csv", "2024 export of the fuel data 2.csv"], ["all_fuel_2024"]),
        (["orders.csv", "orders_new.csv"], ["all_orders"]),
        (["income_q1.csv", "income_q2.csv", "expenses_q1.csv", "expenses_q2.csv"], ["income", "expenses"]),
    ],
)
def test_a_view_is_named_for_its_files_and_all_only_if_it_is(views, paths, names):
    found = views({path: orders([n]) for n, path in enumerate(paths)})

    assert [view.name for view in found] == names
    assert all(bool(view.caveat) != view.name.startswith("all_") for view in found)


@pytest.mark.parametrize(
    ("path", "text", "name", "why"),
    [
        ("sent/ledger.csv", orders(reversed(range(20))), "all_orders", "a copy of"),
        ("backup/orders_jan.csv", orders(range(20)), "all_orders", "a copy of"),
        (
            "orders_jan.json",
            json.dumps([{"kg": 10.0 + n, "order": f"A-{n}"} for n in range(20)]),
            "all_orders",
            "a copy of",
        ),
        ("orders_jan_draft.csv", orders(range(25), raised=1), "orders", "another version of"),
        ("heaviest.csv", orders(range(15, 20)), "all_orders", "part of"),
        ("checked.csv", orders(range(-2, 12)), "orders", "mostly in"),
    ],
)
def test_a_copy_is_left_out_and_named(views, path, text, name, why):
    (view,) = views(
        {path: text, "orders_jan.csv": orders(range(20)), "orders_feb.csv": orders(range(30, 40))}
    )

    assert (view.name, view.files) == (name, ("orders_jan.csv", "orders_feb.csv"))
    assert view.caveat.endswith(f"({why} a table in it).")


def test_the_latest_version_is_the_one_in_the_view(views):
    files = {f"jan{mark}.csv": orders(range(9), n) for n, mark in enumerate(["", "_v3", "_v2"])}

    (view,) = views(files | {"feb.csv": orders([40])})

    assert view.files == ("jan_v3.csv", "feb.csv")


def test_a_whole_and_its_pieces_make_no_view(database, stored):
    files = {"everything.csv": orders(range(12)), "big.csv": orders(range(10)), "small.csv": orders([11])}

    found, tables = unite(database, stored(files))

    assert found == []
    assert [table.repeats for table in tables] == ["", "part of everything", "part of everything"]


def test_last_months_rows_in_a_running_export_are_not_stacked(views):
    days = [(f"2024-01-{day:02}", day) for day in range(1, 20)]

    assert views({"log_jan.csv": csv("day,kg", days[:9]), "log_feb.csv": csv("day,kg", days)}) == []


@pytest.mark.parametrize(
    "files",
    [
        {"oslo.csv": orders(range(8)), "bergen.csv": orders(range(6, 14)), "alta.csv": orders([3])},
        {"rent_jan.csv": orders(range(8)), "rent_feb.csv": orders(range(8))},
    ],
)
def test_regions_and_months_that_share_rows_are_united_with_a_warning(views, files):
    (view,) = views(files)

    assert (view.files, view.caveat) == (tuple(files), "")
    assert "Some rows are in several tables." in view.notes


def test_rows_of_zeros_are_no_sign_of_a_copy(views):
    zeros = [(f"part {n}", 0) for n in range(9)]

    (view,) = views(
        {f"{town}.csv": csv("part,sold", [*zeros, ("nut", len(town))]) for town in ("oslo", "bergen")}
    )

    assert len(view.members) == 2
    assert view.notes == ("Only the source says what a row is about.",)


@pytest.mark.parametrize(
    "files",
    [
        {"fires.csv": yearly(1), "fires_acres.csv": yearly(2)},
        {"births.csv": yearly(1), "deaths.csv": yearly(2)},
        {"a1.csv": "Number of fires\n" + yearly(1), "a2.csv": "Hectares burned\n" + yearly(2)},
        {"fires.csv": yearly(1), "crews.csv": yearly(2), "burned.csv": yearly(900)},
        {
            "a1.csv": "Theft\n" + yearly(1, "Year,Cases,Open"),
            "a2.csv": "Fraud\n" + yearly(2, "Year,Cases,Open"),
        },
        {"jan.csv": "item,paid\na,$5\n", "feb.csv": "item,paid\nb,€7\n"},
        {"jan.csv": "item,load\n,(kg)\na,5\nb,6\n", "feb.csv": "item,load\n,(lbs)\nc,7\nd,8\n"},
        {"a.csv": "Oslo,3\nAlta,4\n", "prices.csv": "nut,5\nbolt,6\n"},
    ],
)
def test_unlike_measures_are_not_stacked(views, files):
    assert views(files) == []


@pytest.mark.parametrize(
    "files",
    [
        {"fires_north.csv": yearly(1), "fires_south.csv": yearly(90)},
        {"oslo.csv": yearly(1), "bergen.csv": yearly(2), "alta.csv": yearly(3)},
        {"jan.csv": "Revenue in January\n" + orders(range(5)), "feb.csv": orders(range(5), 1)},
        {"3fa9c2d1_load.csv": orders(range(5)), "77b0e4aa_load.csv": orders(range(5), 1)},
        {"sales.csv": orders(range(5)), "legal.csv": orders(range(5), 1)},
    ],
)
def test_one_measure_for_several_places_or_periods_is_stacked(views, files):
    (view,) = views(files)

    assert (view.files, view.caveat) == (tuple(files), "")


def test_files_whose_column_groups_differ_get_a_row_for_each_group(views, rows):
    (view,) = views(
        {
            "lake_a.csv": ",,Pier,,Dam,\nDay,Rain,Flag,Algae,Flag,Algae\n"
            "Mon,1,ok,10,ok,20\nTue,0,ok,30,bad,40\n",
            "lake_b.csv": ",,Inlet,Inlet\nDay,Rain,Flag,Algae\nMon,2,ok,50\nTue,3,ok,60\n",
            "lake_c.csv": "Day,Rain,Flag,Algae\nMon,4,ok,70\n",
        }
    )

    assert [column.name for column in view.columns] == ["Day", "Rain", "Flag", "Algae", "_group"]
    assert rows("SELECT _group, sum(Algae) FROM all_lake GROUP BY 1 ORDER BY 1") == [
        ("Dam", 60),
        ("Inlet", 110),
        ("Pier", 40),
        (None, 70),
    ]
    assert "the other columns repeat" in view.description


def test_a_year_that_two_files_report_is_stacked_once(views, rows):
    (view,) = views(
        {
            "ports_2023.csv": "Port,Ships 2022,Ships 2023\nOslo,1,10\nAlta,2,20\n",
            "ports_2024.csv": "Port,Ships 2023,Ships 2024\nOslo,10,100\nAlta,20,200\n",
        }
    )

    by_year = rows("SELECT _group, sum(Ships) FROM all_ports GROUP BY 1 ORDER BY 1")
    assert by_year == [("2022", 3), ("2023", 30), ("2024", 300)]
    assert view.caveat == "Leaves out 2023 of ports_2023 (a copy of a table in it)."


def test_files_with_the_same_groups_keep_their_columns(views):
    header = "Port,Ships 2023,Ships 2024\n"

    (view,) = views({"north.csv": header + "Alta,1,2\n", "south.csv": header + "Oslo,3,4\n"})

    assert [column.name for column in view.columns] == ["Port", "Ships 2023", "Ships 2024"]


def test_a_file_of_the_series_may_have_one_more_column(views, rows):
    (view,) = views({"orders_jan.csv": orders([1]), "orders_feb.csv": "order,note,kg\nB-1,late,5\n"})

    assert rows("SELECT kg, note FROM all_orders ORDER BY kg") == [(5, "late"), (11, None)]
    assert '"note" is missing from 1 of them.' in view.notes


def test_a_view_names_the_other_view_that_holds_like_tables(views):
    files = {
        f"{kind}_{year}.csv": yearly(year * len(kind)) for kind in ("fires", "area") for year in (2023, 2024)
    }

    assert [(view.name, view.caveat) for view in views(files)] == [
        ("fires", "Leaves out area (may measure something else)."),
        ("area", "Leaves out fires (may measure something else)."),
    ]


def test_a_unit_that_only_one_file_shows_does_not_part_them(views):
    (view,) = views({"jan.csv": "item,paid,load\na,$5,3\n", "feb.csv": "item,paid,load\nb,$7,4 kg\n"})

    assert len(view.members) == 2


def test_a_near_match_is_named_and_the_view_is_not_all(views):
    files = {"orders_jan.csv": orders([1]), "orders_feb.csv": orders([2])}

    (view,) = views(files | {"orders_mar.csv": "order,weight\nC-1,5\n"})

    assert (view.name, view.caveat) == ("orders", "Leaves out orders_mar (other columns).")


def test_another_kind_of_thing_with_one_more_column_is_not_united(views):
    assert not views(
        {"clients.csv": "id,name,town\n1,Ada,Oslo\n", "staff.csv": "id,name,town,pay\n2,Bo,Alta,5\n"}
    )


def test_no_view_has_the_rows_of_a_hidden_sheet(database, stored, rows):
    tables = stored(
        {f"{port} fees.csv": f"Berth,Fee\nA,{fee}\n" for port, fee in [("hull", 4), ("cork", 6), ("old", 9)]}
    )

    (view,), _ = unite(database, [replace(table, hidden=table.name == "old_fees") for table in tables])

    assert rows(f"SELECT sum(Fee) FROM {view.name}") == [(10,)]
    assert view.caveat == "Leaves out old_fees (hidden)."
