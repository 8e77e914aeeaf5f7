import json

import pytest

from tests.support.builders import run_builder
from tests.support.llama import MODEL, llama_server
from tests.support.scripted import ScriptedServer
from wsb.builders.planned import ask_for_plan
from wsb.builders.steps.plan import Plan
from wsb.builders.steps.survey import Survey, profile_unit
from wsb.models.chat import Chat
from wsb.protocol.errors import InputError, WsbError
from wsb.readers.records import Passage
from wsb.surface.manifest import read_manifest

PROFILE = profile_unit([Survey("", {"notes.md": (Passage("Freight rose."),)})])
GOOD = Plan.always("structure", "graph").model_dump_json()


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "workspace"
    folder.mkdir()
    (folder / "orders.csv").write_text("order,kg\nA-1,400\nA-2,12\n")
    return folder


def test_the_model_sees_role_and_profile_and_its_plan_is_carried_out(workspace, tmp_path, monkeypatch):
    with ScriptedServer(GOOD) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        out = run_builder("planned", workspace, tmp_path / "out", model="scripted")

    (request,) = server.requests
    assert "Analyst" in request.last
    assert '"tables":1,"rows":2' in request.last
    assert request.body["response_format"]["json_schema"]["schema"]["required"] == list(Plan.model_fields)
    assert [artifact.kind for artifact in read_manifest(out).artifacts] == ["documents", "graph"]
    assert not (out / "tables.duckdb").exists()
    assert json.loads((out / "plan.json").read_text()) == json.loads(GOOD)


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        ("I would build everything.", "not a JSON object"),
        ('{"structure": {"why": "Pages.", "build": true}}', "vectors: Field required"),
        (
            json.dumps(json.loads(GOOD) | {"joins": {"why": "Keys.", "build": True}}),
            "joins cannot be built without tables",
        ),
    ],
)
def test_a_bad_plan_gets_one_repair_that_names_its_problem(bad, problem):
    with ScriptedServer([bad, f"Here it is:\n```json\n{GOOD}\n```"]) as server:
        plan = ask_for_plan(server.chat(), "Analyst", PROFILE)

    assert plan.graph.build
    assert problem in server.requests[1].last


def test_vectors_are_not_recorded_as_built_without_an_embedder(workspace, tmp_path, monkeypatch):
    with ScriptedServer(Plan.always("vectors").model_dump_json()) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        out = run_builder("planned", workspace, tmp_path / "out", model="scripted", embedder="none")

    recorded = json.loads((out / "plan.json").read_text())["vectors"]
    assert recorded == {"build": False, "why": "The option embedder=none was given."}


def test_a_second_bad_plan_fails_clearly():
    with ScriptedServer("{}") as server, pytest.raises(WsbError, match="even after one repair"):
        ask_for_plan(server.chat(), "Analyst", PROFILE)

    assert len(server.requests) == 2


def test_a_model_must_be_named(workspace, tmp_path):
    with pytest.raises(InputError, match="--builder-model"):
        run_builder("planned", workspace, tmp_path / "out")


@pytest.mark.slow
def test_a_real_server_keeps_to_the_schema(tmp_path):
    with llama_server(tmp_path / "llama.log") as endpoint:
        plan = ask_for_plan(Chat(MODEL, endpoint=endpoint), "Analyst", PROFILE)

    assert all(choice.why for _, choice in plan)
