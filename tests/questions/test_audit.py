import json
from collections import defaultdict

import pytest

from tests.support.documents import write_xlsx
from tests.support.needs import need_data
from wsb.datasets.demo.units import demo_drafts
from wsb.datasets.folder import folder_draft
from wsb.datasets.worksurface import worksurface_drafts
from wsb.questions.audit import audit_units
from wsb.run.importing import import_drafts
from wsb.store.paths import Store

TEXTS = {
    "orders.csv": "Order ID,Discount\nA1,0.2\nA2,0.0\nA3,0.2\n",
    "rules.txt": "The discount is 0.2 or 0. Notice is 90 days. Ticket 4711. The job writes summary.xlsx.",
    "memo.txt": "See ticket 4711, and order 190210.",
    "scan.pdf": "%PDF-1.4 cut short",
}
FILES = [*TEXTS, "costs.xlsx"]


def every_file(*names, **query):
    return {"verified_complete_set": list(names), "graph_query": {"node": "task_1", "relation": "r", **query}}


def sql(query, result=None, table="t1__orders"):
    return {"table": table, "query": query.format(table), "verified_result": result, "columns": ["discount"]}


def span(text, file="rules.txt"):
    return {"file": file, "span": text}


class Stated(str):
    """Gold whose type is given as `string`."""


COUNT = "SELECT COUNT(*) FROM {}"
DISCOUNTED = sql(COUNT + " WHERE discount = '0.2'", 2)

# question, gold, evidence, and the start of each finding
CASES = [
    ("How many inputs?", 5, [every_file(*FILES)], []),
    ("How many tabular inputs?", 1, [every_file("orders.csv", filter="tabular")], []),
    (
        "Count the inputs.",
        6,
        [every_file(*FILES, "out.md")],
        ["wrong: The gold counts 6", "evidence: No single"],
    ),
    ("List the inputs.", FILES[1:], [every_file(*FILES[1:])], ["wrong: The gold leaves out orders.csv"]),
    ("How many txt files are there?", 2, [], []),
    ("How many files are in the folder?", 4, [], ["wrong: The gold counts 4 files; the workspace has 5"]),
    ("What does the job write?", "summary.xlsx", [], []),
    ("Which file is the plan?", "plan.docx", [], ["wrong: The gold names plan.docx"]),
    ("What is the notice?", "90 days", [span("90  Days")], []),
    (
        "What is the new notice?",
        60,
        [span("60 days")],
        ["wrong: The quoted text '60 days' is not in rules.txt"],
    ),
    (
        "What does the scan say?",
        "paid",
        [span("paid", "scan.pdf")],
        ["unchecked: scan.pdf could not be read"],
    ),
    ('Which file has "90"?', "rules.txt", [span("90")], []),
    ('Which file has "4711"?', "rules.txt", [span("4711")], ["ambiguous: '4711' is also in memo.txt"]),
    ("How many are discounted?", 2, [DISCOUNTED], []),
    (
        "How many have a discount?",
        3,
        [DISCOUNTED],
        ["wrong: The query gives 2 on orders.csv, which does not"],
    ),
    ("How many orders?", 4, [sql(COUNT, 4)], ["wrong: The query gives 3 on orders.csv, not the recorded 4"]),
    ("How many lost?", 1, [sql(COUNT + " WHERE lost")], ["unchecked: The recorded query could not be run"]),
    ("How many costs?", 5, [sql(COUNT, 5, "t1__costs__q32025")], ["ambiguous: The gold counts all 5 rows"]),
    ("How many rows are in orders.csv?", 3, [], []),
    ("How many rows does orders.csv have?", 4, [], ["wrong: The gold counts 4 rows; orders.csv has 3"]),
    ("Which value is shared, and how often?", "0.2; 2", [span("0.2"), DISCOUNTED], ["ambiguous: Read as"]),
    (
        "How many rows differ?",
        2,
        [sql("SELECT COUNT(DISTINCT discount) FROM {}")],
        ["wording: The question asks"],
    ),
    ("What is the notice in t1__rules.md?", 90, [], ["wording: The question says t1__rules.md; the file is"]),
    ("Which file is longest, and how long?", Stated("orders.csv: 3"), [], ["form: Only this exact text"]),
    ("How big are the files?", Stated("2 files; 3 rows each"), [], ["form: Only this exact text"]),
    ("Which is longest? Use the format name: rows.", Stated("orders.csv: 3"), [], []),
    ("When is it due?", Stated("15/03/2024"), [], ["form: Only this exact text"]),
    ("Which file, and how many rows?", "orders.csv; 3", [], []),
    ("What is the total?", 7, [], []),
    ("what is the total?", 8, [], ["ambiguous: q29 has the same words"]),
    ("When was it paid?", "15/03/2024", [], []),
    ("When was it sent?", "05/03/2024", [], ["ambiguous: In 05/03/2024, either the day or the month"]),
]


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    root = tmp_path_factory.mktemp("audit")
    (root / "desk").mkdir()
    for name, text in TEXTS.items():
        (root / "desk" / name).write_text(text)
    costs = [["Costs by depot"], [], ["Depot", "Cost"], ["Lyon", 4], ["Basel", 9], ["Venlo", 6]]
    write_xlsx(root / "desk/costs.xlsx", {"Cover": [["Draft"]], "Q3-2025": costs})
    records = [
        {"question": text, "gold_answer": gold, "gold_evidence": items}
        | ({"answer_type": "string"} if isinstance(gold, Stated) else {})
        for text, gold, items, _ in CASES
    ]
    records.append({"source": {}, "question": "Sum?", "gold_answer": "about 12", "answer_type": "number"})
    (root / "q.json").write_text(json.dumps(records))
    by_question = defaultdict(list)
    for finding in audit(root, [folder_draft(root / "desk", "desk", questions=root / "q.json")]):
        by_question[finding.text].append(f"{finding.kind}: {finding.reason}")
    return by_question


def audit(folder, drafts):
    store = Store.open(folder / "home")
    return audit_units(store, [unit.id for unit in import_drafts(store, drafts)]).findings


@pytest.mark.parametrize(("question", "starts"), [(case[0], case[3]) for case in CASES])
def test_faulty_gold_is_flagged_and_sound_gold_is_not(findings, question, starts):
    found = findings[question]

    assert len(found) == len(starts) and all(map(str.startswith, found, starts)), found


def test_gold_that_no_answer_could_match_is_flagged(findings):
    assert findings["Sum?"] == ["wrong: The gold does not score as its own answer under the type number."]


def test_the_demo_is_clean(tmp_path):
    assert audit(tmp_path, demo_drafts()) == []


def test_the_command_lists_findings_and_needs_questions(wsb):
    (wsb.folder / "desk").mkdir()
    (wsb.folder / "desk/notes.md").write_text("Notes")
    (wsb.folder / "q.csv").write_text("question,answer,sources\nWho signs?,Finance,plan.docx\nWhen?,May,\n")
    assert "no questions to audit" in wsb("audit", code=2).stderr
    wsb("import", "folder", "desk", "--name", "desk", "--questions", "q.csv")

    assert wsb("audit").stdout.splitlines() == [
        "Evidence that maps to no raw file:",
        "  desk q1: No single raw file answers to plan.docx.",
        "",
        "Flagged 1 of 2 questions. Scores use the gold unchanged.",
    ]
    assert wsb("audit", "desk", "--json").json["findings"][0]["gold"] == "Finance"


def test_the_benchmarks_known_faults_are_found_and_no_other_gold_is_called_wrong(tmp_path):
    data = need_data("worksurface")
    drafts = worksurface_drafts(data / "task_lite_clean_en", data / "tasks.jsonl")
    by_kind = defaultdict(set)

    for finding in audit(
        tmp_path, [draft for draft in drafts if draft.id in ("task_15", "task_175", "task_107")]
    ):
        by_kind[finding.kind].add(finding.question)

    assert by_kind["wrong"] == by_kind["evidence"] == {"ws_lite_175_exg_count"}
    assert by_kind["form"] == {"ws_lite_107_gtv2_001"}
    assert "ws_lite_15_ext_0182" in by_kind["ambiguous"]
    assert not by_kind["unchecked"]
