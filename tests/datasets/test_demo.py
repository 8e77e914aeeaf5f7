import csv
from collections import Counter

import pytest
from openpyxl import load_workbook

from wsb.datasets.demo.units import demo_drafts


@pytest.fixture(scope="module")
def drafts():
    return demo_drafts()


def rows(path):
    """Read without the product's readers. The workbooks have a title and a blank row above the header."""
    if path.suffix == ".csv":
        return list(csv.DictReader(path.read_text().splitlines()))
    header, *body = load_workbook(path).worksheets[0].iter_rows(min_row=3, values_only=True)
    return [dict(zip(header, row, strict=True)) for row in body]


def test_the_demo_has_thirty_questions_of_four_types_with_evidence(drafts):
    gold = [gold for draft in drafts for gold in draft.gold]

    assert [draft.id for draft in drafts] == ["demo_checkout", "demo_freight", "demo_streams"]
    assert Counter(each.task_type for each in gold) == {
        "rag_only": 9,
        "table_only": 8,
        "graph_only": 6,
        "cross_surface": 7,
    }
    assert all(each.files or each.answer_type == "abstain" for each in gold)
    assert not [name for draft in drafts for name in draft.files if "questions" in name]


def test_gold_from_tables_follows_from_the_files(drafts):
    tables = {
        path.stem: rows(path) for d in drafts for path in d.files.values() if path.suffix in (".csv", ".xlsx")
    }
    shipments, incidents, samples = tables["shipments_q3"], tables["incidents"], tables["samples_2025"]
    searches = [int(row["minutes_to_resolve"]) for row in incidents if row["service"] == "search"]
    storage = Counter()
    for row in tables["hosting_costs"]:
        storage[row["Service"]] += row["Storage (USD)"]
    budget = tables["grant_budget"][:-1]

    expected = {
        "freight_04": sum(row["Destination"] == "Milan" for row in shipments),
        "freight_05": round(sum(r["Freight cost (EUR)"] for r in shipments if r["Destination"] == "Lyon"), 2),
        "freight_06": max(tables["claims_log"], key=lambda row: int(row["Amount (EUR)"]))["Claim"],
        "freight_09": sum(row["Carrier code"] == "KES" and row["Days late"] > 2 for row in shipments),
        "checkout_04": sum(row["severity"] == "SEV2" for row in incidents),
        "checkout_05": round(sum(searches) / len(searches), 1),
        "checkout_06": storage.most_common(1)[0][0],
        "checkout_09": sum(int(row["minutes_to_resolve"]) > 60 for row in incidents),
        "checkout_10": next(int(r["minutes_to_resolve"]) for r in incidents if r["incident"] == "INC-727"),
        "streams_04": max(float(row["nitrate_mg_l"]) for row in samples if row["site_id"] == "S4"),
        "streams_05": [row["Item"] for row in budget if row["Spent (GBP)"] > row["Budgeted (GBP)"]],
        "streams_08": sum(float(row["nitrate_mg_l"]) > 11.3 for row in samples),
        "streams_09": sum(row["qc_flag"] == "H" for row in samples),
    }

    assert {g.id: g.answer for draft in drafts for g in draft.gold if g.id in expected} == expected
