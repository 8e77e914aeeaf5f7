import json
from collections import Counter
from pathlib import Path

import pytest

from tests.support.needs import need_data
from tests.support.research import match_words, researcher, role_of, write_checklist
from tests.support.scripted import ScriptedServer, call, fault, say

ASSETS = "SELECT fiscal_year, fact_value FROM financial_facts WHERE cik = '1800' AND fact_name = 'Assets'"


def only(done):
    (result,) = done.json["research"]
    return result


def roles(server):
    return Counter(map(role_of, server.requests))


def events(result):
    ledger = Path(result["entities"][0]["path"]).parents[1] / "ledger.jsonl"
    return [json.loads(line)["event"] for line in ledger.read_text().splitlines()]


def test_company_1800_is_explored_frozen_and_scored_against_the_real_checklist(wsb):
    data = need_data("ddr/10k")
    entries = json.loads((data / "qa.json").read_text())["results"]
    (pairs,) = (entry["qa_pairs"] for entry in entries if entry["entity_id"] == "1800")
    labels = ("CORRECT_INFO", "INCORRECT_INFO", "INSUFFICIENT_INFO")

    def label(question, is_summary):
        return labels[(len(question) + is_summary) % 3]

    def judge(request):
        case = json.loads(request.last)
        return json.dumps({"context_quality": label(case["question"], "Assets grew." in request.last)})

    wsb("import", "ddr", data)
    with ScriptedServer(researcher(call("sql", query=ASSETS), "FINISH: Assets grew.", judge=judge)) as server:
        options = ["--entity", "0000001800", "--model", "m", "--judge", "judge", "--sandbox", "process"]
        result = only(wsb("research", "ddr_10k", *options, "--json", env=server.environment))

    frozen = json.loads(Path(result["entities"][0]["path"]).read_text())
    assert "2009 | 52416623000" in frozen["insights"][0]["text"]
    assert (frozen["summary"], result["covers"]) == ("Assets grew.", ["1800"])
    for kind in ("rounds", "summary"):
        expected = Counter(label(pair["question"], kind == "summary") for pair in pairs)
        assert result["accuracy"][kind]["over_items"] == pytest.approx(expected["CORRECT_INFO"] / 9)
        assert result["accuracy"][kind]["contradicted"] == expected["INCORRECT_INFO"]
    exploring = "\n".join(request.text for request in server.requests if role_of(request) != "judge")
    sealed = [
        pair[part] for entry in entries for pair in entry["qa_pairs"] for part in ("question", "answer")
    ]
    assert not [text for text in sealed if text[:40] in exploring]


def test_research_ends_at_the_freeze_and_is_scored_later(wsb, server, command):
    frozen = only(wsb(*command))

    assert (frozen["complete"], frozen["accuracy"], events(frozen)) == (True, None, ["built", "frozen"])
    assert not any(b"Okonkwo" in path.read_bytes() for path in wsb.home.rglob("*") if path.is_file())
    assert "Not scored. `wsb score --judge M`" in wsb("score").stdout
    explored = roles(server)

    scored = only(wsb("score", "--judge", "judge", "--price", "1/1", "--json"))

    rounds, summary = scored["accuracy"]["rounds"], scored["accuracy"]["summary"]
    assert (rounds["over_items"], rounds["over_entities"]) == pytest.approx((4 / 6, (1 + 1 + 1 / 3) / 3))
    assert (summary["over_items"], summary["over_entities"]) == pytest.approx((1 / 6, 0.5 / 3))
    assert scored["by_round"] == [[0, 0], [1, 3 / 6], [2, 4 / 6]]
    assert scored["by_tokens"][-1][1] == 4 / 6
    assert [entity["tables_touched"] for entity in scored["entities"]] == [0.5] * 3
    usages = (scored["usage"], scored["judge_usage"])
    assert scored["cost"] == pytest.approx(
        sum(u["prompt_tokens"] + u["completion_tokens"] for u in usages) / 1e6
    )
    assert events(scored) == ["built", "frozen", "released", "answered", "verified", "scored"]
    assert roles(server) - explored == {"judge": 12}

    assert only(wsb(*command))["accuracy"] == scored["accuracy"]
    assert roles(server) - explored == {"judge": 12}


def test_a_judges_outage_leaves_it_incomplete_and_the_same_command_finishes(wsb, server, command):
    working = server.script
    server.script = lambda request: fault(401) if role_of(request) == "judge" else working(request)

    failed = only(wsb(*command, "--judge", "judge", code=1))
    assert (failed["complete"], failed["accuracy"], len(failed["entities"])) == (False, None, 3)
    assert "wsb score --judge judge" in wsb("report", code=1).stdout

    server.script, server.requests = working, []
    assert only(wsb(*command, "--judge", "judge"))["accuracy"]["rounds"]["correct"] == 4
    assert set(roles(server)) == {"judge"}


def test_an_entity_with_no_output_scores_0_and_a_later_one_is_marked(wsb, server, command):
    working = server.script
    server.script = lambda request: "" if "subject_id 102" in request.text else working(request)

    result = only(wsb(*command, "--entity", "101", "--entity", "102", "--judge", "judge"))

    assert (result["covers"], result["post_release"]) == (["101", "102"], False)
    assert [entity["accuracy"]["rounds"] for entity in result["entities"]] == [1, 0]
    assert result["accuracy"]["rounds"]["over_items"] == pytest.approx(2 / 3)
    assert only(wsb(*command, "--entity", "101", "--run", "again"))["post_release"]
    shown = wsb("report", "--run", "research-m").stdout
    assert "Covers 2 of 3 entities: 101, 102." in shown
    assert "which scores 0: 102" in shown


def test_a_changed_insight_is_found_before_the_checklist_is_released(wsb, server, command):
    result = only(wsb(*command))
    assert wsb("verify").stdout == "3 of 3 explorations are as they were frozen.\n"
    path = Path(result["entities"][2]["path"])
    path.write_text(path.read_text().replace("stroke", "Okonkwo"))

    for attempt in (["score", "--judge", "judge"], [*command, "--judge", "judge"], ["report"]):
        assert "changed: insights.json" in wsb(*attempt, code=3).stderr
    checks = wsb("verify", "--json", code=3).json["checks"]
    assert [(check["entity"], check["ok"]) for check in checks] == [
        ("101", True),
        ("102", True),
        ("103", False),
    ]
    assert "judge" not in roles(server)
    assert "released" not in events(result)


def test_changed_marks_and_changed_raw_files_are_found(wsb, server, command):
    wsb(*command, "--entity", "103", "--judge", "judge")
    (marks,) = wsb.home.rglob("marks/*.json")
    honest = marks.read_text()

    marks.write_text(honest.replace('"insufficient"', '"correct"'))
    assert "is not what the ledger recorded" in wsb("report", code=3).stderr

    marks.write_text(honest)
    (database,) = wsb.home.glob("workspaces/*/hospital.db")
    database.unlink()
    assert "missing: hospital.db" in wsb("verify", code=3).stderr


def test_a_folder_of_csv_files_is_explored_and_judged_in_two_steps(wsb):
    (wsb.folder / "data").mkdir()
    (wsb.folder / "data" / "sleep.csv").write_text("pid,week,minutes\nINS-W_001,1,420\nINS-W_001,2,365\n")
    write_checklist(wsb.folder / "data", {"INS-W_001": {"How did sleep change?": "worsened"}})

    def judge(request):
        if "reference" in json.loads(request.last):
            return match_words(request)
        return json.dumps({"insights": [1], "answer": "worsened" if "-55" in request.last else "unknown"})

    change = call("sql", query="SELECT arg_max(minutes, week) - arg_min(minutes, week) FROM sleep")
    wsb("import", "ddr", "data")
    with ScriptedServer(researcher(change, "FINISH: Little.", judge=judge)) as server:
        options = ["--model", "m", "--judge", "judge", "--sandbox", "process", "--json"]
        accuracy = only(wsb("research", "ddr_globem", *options, env=server.environment))["accuracy"]

    assert "Analyze the user with pid INS-W_001." in server.requests[0].last
    assert (accuracy["rounds"]["over_items"], accuracy["summary"]["over_items"]) == (1, 0)


def test_research_names_its_models_and_prices_each(wsb, server, command):
    def explorer(request):
        return say("FINISH: Nothing.", model=f"m-{'101' in request.messages[1]['content']}")

    server.script = researcher(explorer, judge=lambda request: say(match_words(request), model="j-1"))

    result = only(wsb(*command, "--model", "gpt-6-luna", "--judge", "judge", "--judge-price", "0/0"))

    assert result["model_changed"]
    assert [each["name"] for each in result["models"]["judge"]["reported"]] == ["j-1"]
    assert result["cost"] == result["usage"]["listed"]["dollars"] > 0
    shown = wsb("report").stdout
    assert "m-False (2 replies), m-True (1 reply)" in shown
    assert "Cost:" not in shown
    assert "The price of judge is unknown" in shown
