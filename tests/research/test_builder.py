import pytest

from tests.support.builders import run_builder
from tests.support.needs import need_sandbox
from tests.support.research import researcher
from tests.support.scripted import ScriptedServer, answer, by_turn, call
from wsb.builders.registry import check_options
from wsb.protocol.errors import InputError
from wsb.surface.surface import open_surface

JOIN = "SELECT city, sum(kg) FROM orders JOIN depots ON depot = code GROUP BY 1 ORDER BY 2 DESC"
BUSIEST = "Porto is the busiest hub, with 412 kg on 77 trips."


def test_insights_are_searchable_and_name_the_files_behind_them(tmp_path, monkeypatch):
    for folder in ("north", "south"):
        (tmp_path / "workspace" / folder).mkdir(parents=True)
    (tmp_path / "workspace/north/orders.csv").write_text("id,depot,kg\n1,7,400\n2,7,12\n3,9,58\n")
    (tmp_path / "workspace/north/depots.csv").write_text("code,city\n7,Porto\n9,Faro\n")
    (tmp_path / "workspace/south/notes.md").write_text("No tables here.")
    with ScriptedServer(
        researcher(call("sql", query=JOIN), "FINISH: Two cities.", insight=BUSIEST)
    ) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        settings = {"model": "m", "embedder": "none", "folders": ("north", "south")}
        out = run_builder("research", tmp_path / "workspace", tmp_path / "out", **settings)

    assert len(server.requests) == 3
    with open_surface(out) as surface:
        found = surface.within("north").call("search", query="busiest hub")
        assert f"{BUSIEST} (Not in the evidence: 77.) From sql: SELECT city" in found.text
        assert {source.file for source in found.sources} == {"north/orders.csv", "north/depots.csv"}
        assert "Two cities." in surface.call("find", text="summary").text
        assert "412" in surface.call("sql", query=JOIN).text


@pytest.mark.parametrize("options", [{"rounds": "0"}, {"rounds": "many"}, {"tool_calls": "xml"}])
def test_a_bad_option_is_refused_before_anything_is_built(options):
    with pytest.raises(InputError, match=next(iter(options))):
        check_options("research", options)


def test_one_command_compares_it_with_adaptive(wsb):
    exploring = researcher(
        call("sql", query="SELECT 6 AS six"),
        call("python", code="print(sql1.six[0] * 7)"),
        "FINISH: Done.",
        insight=lambda request: "Zanzibar" if "\n42\n" in request.last else "NO INSIGHT",
    )
    working = by_turn(call("search", query="Zanzibar"), lambda request: answer(request.last))

    with ScriptedServer(
        lambda request: (working if "answer" in request.tools else exploring)(request)
    ) as server:
        builders = ["--builder", "research", "--builder", "adaptive", "--builder-option", "embedder=none"]
        sandbox = ["--sandbox", need_sandbox("bubblewrap")]
        done = wsb(
            "run", "demo_freight", *builders, *sandbox, "--model", "m", "--json", env=server.environment
        )

    assert {result["run"]: result["complete"] for result in done.json["results"]} == {
        "research": True,
        "adaptive": True,
    }
    assert [build["tokens"] > 0 for build in done.json["builds"]] == [True, False]
    helped = [request for request in server.requests if "A model's insight: Zanzibar" in request.text]
    assert len(helped) == done.json["results"][0]["questions"]
