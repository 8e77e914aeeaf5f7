import json
import re
import threading
from pathlib import Path

import pytest

from tests.support.llama import KEY, MODEL, llama_server
from tests.support.needs import need_data, need_sandbox
from tests.support.research import researcher, result_in, role_of, write_scenario
from tests.support.scripted import HANG_UP, ScriptedServer, call


def frozen(done):
    (entity,) = done.json["research"][0]["entities"]
    return json.loads(Path(entity["path"]).read_text())


def first_row(request):
    return re.search(r"0\.\d+", "\n".join(result_in(request)))[0]


def test_a_killed_run_resumes_from_its_last_round_even_after_a_random_result(wsb, server, command):
    reached = threading.Event()
    turns = [call("sql", query=f"SELECT random(), {number}") for number in range(3)]

    def hang(_request):
        reached.set()
        process.wait()
        return HANG_UP

    server.script = researcher(*turns, hang)
    process = wsb.start(*command, "--entity", "101")
    assert reached.wait(300)
    process.kill()
    process.communicate()
    last_result = server.requests[-1].last

    server.script, server.requests = researcher(*turns, "FINISH: Done.", insight=first_row), []
    findings = frozen(wsb(*command, "--entity", "101"))

    assert [request.turn for request in server.requests if role_of(request) == "round"] == [3]
    assert findings["insights"][2]["result"] == last_result
    assert findings["usage"]["calls"] == 4 + 3
    assert [insight["unsupported"] for insight in findings["insights"]] == [[]] * 3


def test_the_cost_limit_stops_it_and_leaves_no_run_behind(wsb, server, command):
    done = wsb(*command, "--price", "1/1", "--max-cost", "0.0001", code=1)

    assert "could pass the cost limit" in done.json["research"][0]["problems"][0]
    assert server.requests == []
    assert "Nothing is frozen" in wsb("report", code=2).stderr


def test_an_unknown_entity_is_refused_with_the_nearest(wsb, server, command):
    assert (
        "no entity '1033'. Of its 3, the nearest are 103," in wsb(*command, "--entity", "1033", code=2).stderr
    )


def test_an_empty_database_is_refused(wsb):
    wsb("import", "ddr", write_scenario(wsb.folder / "data", stays=[]))
    with ScriptedServer() as server:
        done = wsb(
            "research", "ddr_mimic", "--model", "m", "--sandbox", "process", env=server.environment, code=2
        )

    assert "nothing to explore in ddr_mimic: its tables are empty" in done.stderr


def test_a_folder_of_documents_alone_is_explored(wsb):
    (wsb.folder / "mine").mkdir()
    (wsb.folder / "mine" / "minutes.md").write_text("Lisbon closes in spring.")
    wsb("import", "folder", "mine", "--name", "mine")

    with ScriptedServer(researcher(call("read", file="minutes.md"), "FINISH: It closes.")) as server:
        options = ["--entity", "Lisbon", "--model", "m", "--sandbox", "process", "--json"]
        (insight,) = frozen(wsb("research", "mine", *options, env=server.environment))["insights"]

    assert "sql" not in server.requests[0].tools
    assert insight["files"] == ["minutes.md"]


def test_ones_own_folder_is_explored_in_a_sandbox_and_reported_beside_builders(wsb):
    (wsb.folder / "mine").mkdir()
    (wsb.folder / "mine" / "orders.csv").write_text("depot,kg\nPorto,400\nFaro,70\n")
    (wsb.folder / "q.jsonl").write_text('{"question": "How many kg went to Faro?", "answer": 70}\n')
    wsb("import", "folder", "mine", "--name", "mine", "--questions", "q.jsonl")
    code = f"import os; print(sql1.kg.sum(), os.path.exists({str(wsb.home)!r}))"
    script = researcher(call("sql", query="FROM orders"), call("python", code=code), "FINISH: Two depots.")
    sandbox = ["--sandbox", need_sandbox("bubblewrap")]
    command = ["research", "mine", "--model", "m", *sandbox, "--json"]

    with ScriptedServer(script) as server:
        wsb.environment |= server.environment
        python = frozen(wsb(*command))["insights"][1]
        assert (
            "No table or document of mine mentions the entity 'Lisbon'"
            in wsb(*command, "--entity", "Lisbon", code=2).stderr
        )
        assert "mine has no checklist" in wsb(*command, "--judge", "judge", code=2).stderr

    assert (python["result"], python["files"]) == ("470 False", ["orders.csv"])
    assert "use --html or --json" in wsb("report", "--csv", "rows.csv", code=2).stderr
    assert "holds research, but no Builder's run" in wsb("serve", "--frozen", code=2).stderr
    wsb("run", "mine", "--builder", "raw", *sandbox)
    both = wsb("report", "--markdown", "out.md", "--json").json
    assert [each["run"] for each in both["results"] + both["research"]] == ["raw", "research-m"]
    assert "Two depots." in (wsb.folder / both["files"]["research_markdown"]).read_text()
    assert wsb("verify").stdout.startswith("2 of 2 builds and explorations")


@pytest.mark.slow
def test_it_runs_to_its_end_against_a_real_server(wsb, tmp_path):
    wsb("import", "ddr", need_data("ddr/10k"))
    with llama_server(tmp_path / "server.log") as endpoint:
        options = ["--entity", "1800", "--model", MODEL, "--reply-tokens", "100", "--json"]
        done = wsb("research", "ddr_10k", *options, env={"WSB_API_BASE": endpoint.base, "WSB_API_KEY": KEY})

    findings = frozen(done)
    assert findings["models"] == [MODEL]
    assert findings["usage"]["prompt_tokens"] > 0
    wsb("verify")


def test_with_nothing_that_isolates_it_a_models_python_is_never_run(wsb, server):
    wsb.environment |= {"PATH": str(wsb.folder), "DOCKER_HOST": f"unix://{wsb.folder}/none.sock"}
    marker = wsb.folder / "ran"
    server.script = researcher(call("python", code=f"open({str(marker)!r}, 'w')"), "FINISH: Done.")

    explored = wsb("research", "ddr_mimic", "--entity", "101", "--model", "m", "--json")
    builder = ["--builder", "research", "--builder-model", "m", "--builder-option", "embedder=none"]
    built = wsb("build", "ddr_mimic", *builder, code=1)

    assert "can use SQL, but not Python" in explored.stderr
    assert frozen(explored)["failed_calls"] == 1
    assert "use --sandbox process" in built.stderr
    assert not marker.exists()
