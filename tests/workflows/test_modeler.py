import json
from pathlib import Path

import pytest

from tests.support.builders import run_builder
from tests.support.needs import need_sandbox
from tests.support.scripted import ScriptedServer, answer, by_turn, call
from wsb.options.groups import BuilderOptions
from wsb.protocol.errors import InputError, WsbError
from wsb.run.builders import choose_builders
from wsb.surface.manifest import read_manifest
from wsb.surface.notes import MAX_NOTES_CHARS
from wsb.surface.surface import open_surface
from wsb.workflows.file import DEFAULT_WORKFLOW, load_workflow

JOIN = "SELECT sum(kg) FROM orders JOIN depots ON 'D-' || orders.depot = depots.code WHERE city = 'Porto'"
CONTEXT = "Join with 'D-' || orders.depot = depots.code."
MODEL_STAGE = by_turn(call("tables"), call("sql", query=JOIN), call("write", context=CONTEXT))
REWORDED = load_workflow(DEFAULT_WORKFLOW).text.replace("Describe the data", "Chart the data")


def write_tables(folder):
    folder.mkdir(parents=True)
    (folder / "orders.csv").write_text("id,depot,kg\n1,7,400\n2,7,12\n3,9,58\n")
    (folder / "depots.csv").write_text("code,city\nD-7,Porto\nD-9,Faro\n")
    return folder


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer(MODEL_STAGE) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def build(workspace, **settings):
    out = workspace.parent / "out"
    return run_builder("modeler", workspace, out, model="scripted", embedder="none", **settings)


def test_the_model_stage_queries_real_tables_and_its_document_becomes_the_notes(server, tmp_path):
    out = build(write_tables(tmp_path / "workspace"))

    opening, listed, joined = (request.last for request in server.requests)
    assert "orders.csv: (id, depot, kg)" in opening
    assert "city" in listed
    assert "412" in joined
    with open_surface(out) as surface:
        assert surface.notes.splitlines()[1:] == [f">{line}" for line in CONTEXT.splitlines() if line]
        assert "412" in surface.call("sql", query=JOIN).text
    trace = (out / "modeler-trace.jsonl").read_text().splitlines()
    assert [json.loads(line)["tool"] for line in trace] == ["tables", "sql", "write"]


def test_each_source_workspace_gets_its_own_document_or_keeps_its_map(server, tmp_path, caplog):
    for folder in ("north", "south"):
        write_tables(tmp_path / "workspace" / folder)
    server.script = ["All about the north.", ""]

    out = build(tmp_path / "workspace", folders=("north", "south"))

    with open_surface(out) as surface:
        assert surface.within("north").notes.endswith(">All about the north.")
        assert "orders.csv" in surface.within("south").notes
        assert "All about" not in surface.within("south").notes
    assert "No context.md was written for south" in caplog.text


def test_a_document_that_is_too_long_is_sent_back(server, tmp_path):
    long = "x" * 2 * MAX_NOTES_CHARS
    server.script = [call("write", context=long), call("write", context=CONTEXT)]

    out = build(write_tables(tmp_path / "workspace"))

    first, second = server.requests
    assert f"under {MAX_NOTES_CHARS:,} characters" in first.text
    assert long in second.last and "at most 40% as long" in second.last and second.tools == ["write"]
    assert (out / "context.md").read_text() == f"{CONTEXT}\n"
    assert not read_manifest(out).report
    assert len((out / "modeler-trace.jsonl").read_text().splitlines()) == 2


def test_a_document_that_stays_too_long_is_reported_to_the_user(wsb, tmp_path):
    wsb("import", "folder", write_tables(tmp_path / "depot"), "--name", "depot")
    drafts = [call("write", context="x" * (MAX_NOTES_CHARS + extra)) for extra in (50, 20, 90)]
    options = ["--builder-model", "m", "--builder-option", "embedder=none", "--sandbox", "process", "--json"]

    with ScriptedServer(drafts) as server:
        done = wsb("build", "depot", "--builder", "modeler", *options, env=server.environment)

    assert len(server.requests) == 3
    assert f"context.md is cut: it has {MAX_NOTES_CHARS + 20:,} characters" in done.stderr
    (problem,) = read_manifest(Path(done.json["builds"][0]["artifacts"])).report
    assert (problem.file, problem.status) == ("context.md", "cut")


def test_a_model_that_writes_nothing_fails_the_build(server, tmp_path):
    server.script = ""
    with pytest.raises(WsbError, match=r"scripted wrote no context.md \(no_answer\)"):
        build(write_tables(tmp_path / "workspace"))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"workflow": "single"}, "no stage that writes context.md"), ({"tool_calls": "xml"}, "neither native")],
)
def test_an_option_that_cannot_work_is_refused_on_the_host(options, message):
    with pytest.raises(InputError, match=message):
        choose_builders(
            BuilderOptions(builders=["modeler"], builder_options=options, builder_model="a-model")
        )


def test_a_users_workflow_runs_from_the_sandboxed_model_stage_to_a_score(wsb, tmp_path):
    question = {"question": "How many kg went through Porto?", "gold_answer": 412, "answer_type": "number"}
    (tmp_path / "questions.jsonl").write_text(json.dumps(question))
    (tmp_path / "mine.md").write_text(REWORDED)
    wsb(
        "import",
        "folder",
        write_tables(tmp_path / "depot"),
        "--name",
        "depot",
        "--questions",
        "questions.jsonl",
    )
    analyze = by_turn(call("sql", query=JOIN), lambda request: answer(412 if "412" in request.last else 0))
    stages = {"write": MODEL_STAGE, "answer": analyze, "verdict": by_turn("PASSED")}
    options = ["--builder-option", "embedder=none", "--builder-option", "workflow=mine.md"]
    options += ["--sandbox", need_sandbox("docker"), "--model", "scripted", "--workflow", "mine.md"]

    with ScriptedServer(lambda request: stages[request.tools[-1]](request)) as server:
        done = wsb("run", "depot", "--builder", "modeler", *options, "--json", env=server.environment)

    assert done.result["micro"]["answer"] == 1
    modeling, answering = server.requests[:3], server.requests[3:]
    assert all("Chart the data" in each.text and question["question"] not in each.text for each in modeling)
    assert [CONTEXT in request.text for request in answering] == [True] * 5
