from pathlib import Path

import pytest

from wsb.datasets.entries import read_entries
from wsb.datasets.evidence import with_questions
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.units import Workspace

FILES = [
    "notes.docx",
    "_plan.txt",
    "2024 Costs (v2).xlsx",
    "a/x.csv",
    "b/x.csv",
    "Fraud, Theft.csv",
    "q3.pdf",
]


def graph(last):
    return {"surface": "graph", "graph_path": ["task_9", "task_requires_file", last]}


@pytest.mark.parametrize(
    ("evidence", "files", "unmapped"),
    [
        ([{"surface": "rag", "file": "t9__notes.md"}], ["notes.docx"], []),
        ([{"surface": "rag", "file": "notes.md"}, graph("t9::notes.docx")], ["notes.docx"], []),
        ([{"surface": "rag", "file": "t9___plan.md"}], ["_plan.txt"], []),
        ([{"surface": "table", "table": "t9__t_2024_costs_v2__sheet1"}], ["2024 Costs (v2).xlsx"], []),
        ([{"surface": "table", "table": "t9__x", "source_file": "b/x.csv"}], ["b/x.csv"], []),
        ([graph("q3.pdf")], ["q3.pdf"], []),
        ([graph("t9::out::q3.pdf"), graph("task_9")], [], ["t9::out::q3.pdf", "task_9"]),
        ([graph("")], [], ["an empty graph path"]),
        ([{"verified_complete_set": ["q3.pdf", "notes.md"]}], ["q3.pdf"], ["notes.md"]),
        ("Fraud, Theft.csv", ["Fraud, Theft.csv"], []),
        ("Q3.PDF, notes", ["q3.pdf", "notes.docx"], []),
        ("q3.pdf, p. 12; notes.docx (page 2)", ["q3.pdf", "notes.docx"], []),
        ("C:\\Users\\desk\\files\\a\\x.csv", ["a/x.csv"], []),
        ("x.csv; gone.txt", [], ["x.csv", "gone.txt"]),
        ("n/a", [], []),
    ],
)
def test_evidence_maps_to_raw_files_and_the_rest_is_reported(write, evidence, files, unmapped):
    entries = read_entries(write("q.jsonl", [{"question": "A?", "answer": 1, "gold_evidence": evidence}]))

    draft = UnitDraft("w", "task", "", {name: Path(name) for name in FILES}, [Workspace(id="w")])

    bound = with_questions(draft, entries)

    assert (list(bound.gold[0].files), list(bound.gold[0].unmapped)) == (files, unmapped)
    assert [f"{name} (q1)" in "".join(bound.warnings) for name in unmapped] == [True] * len(unmapped)


ONE, OTHER = "0123456789abcdef_", "fedcba9876543210_"


@pytest.mark.parametrize(
    ("files", "item", "found"),
    [
        ([f"{ONE}notes.docx"], {"file": "t9__notes.md"}, [f"{ONE}notes.docx"]),
        ([f"a/{ONE}Costs.csv"], {"table": "t9__costs__sheet"}, [f"a/{ONE}Costs.csv"]),
        ([f"{ONE}q3.pdf"], graph("t9::q3.pdf"), [f"{ONE}q3.pdf"]),
        (["_plan.txt"], {"file": f"t9__{ONE}_plan.md"}, ["_plan.txt"]),
        (["Costs.csv"], {"table": f"t9__t_{ONE}costs__sheet"}, ["Costs.csv"]),
        (["2024 Costs.csv"], {"table": f"t9__{OTHER}2024_costs"}, ["2024 Costs.csv"]),
        (["q3.pdf"], graph(f"t9::{ONE.upper()}q3.pdf"), ["q3.pdf"]),
        (["q3.pdf"], graph(f"t9::{ONE}q3.md"), []),
        ([f"{ONE}x.csv", f"{OTHER}x.csv"], {"file": "x.csv"}, []),
        ([f"{ONE}x.csv", f"{OTHER}x.csv"], {"file": f"{OTHER}x.csv"}, [f"{OTHER}x.csv"]),
        ([f"{ONE}x.csv", "x.csv"], {"file": "x.csv"}, ["x.csv"]),
        ([f"{ONE}x.csv"], {"file": f"{OTHER}x.csv"}, []),
        (["0123abcd_x.csv"], {"file": "x.csv"}, []),
    ],
)
def test_a_hex_prefix_may_be_on_either_side(write, files, item, found):
    entries = read_entries(write("q.jsonl", [{"question": "A?", "answer": 1, "gold_evidence": [item]}]))
    draft = UnitDraft("w", "task", "", {name: Path(name) for name in files}, [Workspace(id="w")])

    assert list(with_questions(draft, entries).gold[0].files) == found


@pytest.mark.parametrize(
    ("answer", "warning"),
    [
        ("N/A", "write INSUFFICIENT_EVIDENCE"),
        ("Unknown.", "write INSUFFICIENT_EVIDENCE"),
        ("9.400 EUR", "as a decimal point or as thousands: 9.400 EUR (q1)"),
        ("9,400 EUR", ""),
        ("5m", ""),
        ("none", ""),
    ],
)
def test_gold_that_may_mean_something_else_is_warned_of(write, answer, warning):
    entries = read_entries(write("q.jsonl", [{"question": "What is the rent?", "answer": answer}]))

    warnings = with_questions(UnitDraft("w", "task", "", {}, [Workspace(id="w")]), entries).warnings

    assert [warning in each for each in warnings] == [True] * bool(warning)
