import json
import threading

import pytest

from tests.support.builders import unit_spec
from tests.support.needs import need_sandbox
from tests.support.scripted import ScriptedServer, answer, by_turn, call
from wsb.agent_builder import builder, prompts, shell
from wsb.agent_builder.arguments import as_declared
from wsb.options.groups import BuilderOptions
from wsb.protocol.builds import BuildBudget
from wsb.protocol.errors import InputError
from wsb.protocol.units import Episode
from wsb.run.builders import choose_builders
from wsb.surface.manifest import read_manifest
from wsb.surface.surface import check_artifacts, open_surface

FINISH = call("finish", summary="Joined orders to depots.")
JOIN = "SELECT id, city, kg FROM orders JOIN depots ON 'D-' || orders.depot = depots.code"
HEAVIEST = {"text": "Heaviest city\nPorto: 412 kg", "files": ["orders.csv", "depots.csv"]}
ROWS = "| 1 | Porto | 400 |\n| 2 | Porto | 12 |\n| 3 | Faro | 58 |"
UNDONE = "The change was undone."


def write_workspace(folder):
    folder.mkdir(parents=True)
    (folder / "orders.csv").write_text("id,depot,kg\n1,7,400\n2,7,12\n3,9,58\n")
    (folder / "depots.csv").write_text("code,city\nD-7,Porto\nD-9,Faro\n")
    (folder / "terms.txt").write_text("Porto charges 4 euros a pallet, and Faro 6.\n")
    return folder


def as_agent(*turns, worker=None):
    """Script the agent's turns, and apart from them those of the Worker that it tries questions on."""
    agent = by_turn(*turns, FINISH)
    return lambda request: agent(request) if "finish" in request.tools else worker(request)


class Build:
    def __init__(self, folder, script, *, folders=("",), unit=None, **options):
        self.workspace, self.out = folder / "workspace", folder / "out"
        for each in folders:
            write_workspace(self.workspace / each)
        self.out.mkdir()
        spec = unit_spec(self.workspace, folders=folders, model="m", **{"embedder": "none"} | options)
        with ScriptedServer(script) as server, pytest.MonkeyPatch.context() as patch:
            for name, value in server.environment.items():
                patch.setenv(name, value)
            builder.build(self.workspace, self.out, spec.but(**unit or {}))
        self.requests, self.work = server.requests, " ".join(read_manifest(self.out).work)

    @property
    def results(self):
        return [message["content"] for message in self.requests[-1].messages if message["role"] == "tool"]

    def opened(self):
        return open_surface(self.out, workspace=self.workspace, fallback="deny")


def files_of(result):
    return {source.file for source in result.sources}


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    tables = (
        call("table", name="shipments", query=JOIN, about="An order, with its city.")
        + call("table", name="orders", query="SELECT id, depot, kg * 2 AS kg FROM orders")
        + call("table", name="fees", query="FROM (VALUES ('Porto', 4)) t(city, fee)", files=["terms.txt"])
        + call("table", name="spare", query="FROM depots")
        + call("table", name="spare")
    )
    card = json.dumps({"text": "Pallet fee\nFaro: 6 euros", "files": ["terms.txt"]})
    rest = (
        call("cards", cards=[HEAVIEST | {"text": "Heaviest city\nFaro"}])
        + call("cards", cards=[HEAVIEST])
        + call("shell", command=f"cat >> cards.jsonl <<'END'\n{card}\nEND")
        + call("shell", command="python -c 'print(6 * 7)'; ls $WSB_WORKSPACE; echo $HOME")
        + call("map", text="Use shipments.")
    )
    tries = call("look", questions=["Pallet fee?"]) + call("try", questions=["Which is the heaviest city?"])
    script = as_agent(tables, rest, tries, worker=lambda request: answer("Porto", "depots.csv"))
    return Build(tmp_path_factory.mktemp("mended"), script, embedder="all-MiniLM-L6-v2")


def test_tables_are_made_mended_and_dropped_with_their_raw_files(mended):
    with mended.opened() as surface:
        joined = surface.call("sql", query="SELECT sum(kg) FROM shipments WHERE city = 'Porto'")
        assert (joined.data["rows"], files_of(joined)) == ([[824]], {"orders.csv", "depots.csv"})
        assert files_of(surface.call("sql", query="FROM orders")) == {"orders.csv"}
        assert files_of(surface.call("sql", query="FROM fees")) == {"terms.txt"}
        assert surface.call("sql", query="FROM spare").error
        assert "SQL table spare" not in surface.call("search", query="SQL table spare", k=20).text


def test_a_card_is_found_first_and_cites_all_its_files(mended):
    with mended.opened() as surface:
        look = surface.first_look("Which is the heaviest city?")
        assert look.text.startswith("[from orders.csv, depots.csv] Heaviest city\nPorto: 412 kg")
        assert files_of(look) == {"orders.csv", "depots.csv"}
        assert surface.call("search", query="heaviest city", k=20).text.count("Heaviest city") == 1
        assert "Heaviest" not in surface.call("read", file="orders.csv").text
        assert "Heaviest" not in surface.call("search", query="heaviest city", file="orders.csv").text
        assert surface.notes.endswith(">3 files. Use shipments.")


def test_the_shell_has_python_and_the_raw_files_and_its_cards_are_indexed(mended):
    *_, printed, _, looked, _ = mended.results
    *words, home = printed.split()
    assert words == ["42", "depots.csv", "orders.csv", "terms.txt"]
    assert home.endswith("/wsb-job-*/tmp")  # a random name would keep a resumed build from replaying
    assert "Faro: 6 euros" in looked


def test_questions_are_tried_on_the_real_worker_which_sees_none_of_the_agents_words(mended):
    (asked,) = [request for request in mended.requests if "answer" in request.tools]
    assert "Use shipments." in asked.text and "Porto: 412 kg" in asked.text
    assert "You prepare" not in asked.text
    assert 'answered: "Porto", citing 1' in mended.results[-1]


def test_the_account_is_drawn_from_the_surface_and_the_trace_is_kept(mended):
    for fact in ("finished after 4 turns", "trying 1 question", "Tables made: fees, shipments."):
        assert fact in mended.work
    assert "Tables mended: orders." in mended.work and "Joined orders to depots." in mended.work
    trace = [json.loads(line) for line in (mended.out / builder.TRACE_NAME).read_text().splitlines()]
    assert [step["tool"] for step in trace][-3:] == ["look", "try", "finish"]


def test_a_views_card_comes_before_demoted_text_which_can_still_be_read(tmp_path):
    turn = call("table", name="loads", query=JOIN) + call("demote", files=["*.csv"])

    with Build(tmp_path, as_agent(turn)).opened() as surface:
        look = surface.first_look("Porto kg").text
        assert look.endswith("SQL table loads(id, city, kg), 3 rows.\n| id | city | kg |\n" + ROWS)
        assert "| D-7 | Porto |" in surface.call("read", file="depots.csv").text
        assert "| D-7 | Porto |" in surface.first_look("What is Porto's code in depots.csv?").text


def test_the_agent_is_told_of_a_card_that_hides_a_table_and_can_remove_it(tmp_path):
    rival = {"text": "City of depots\nEach city of the depots is a port.", "files": ["terms.txt"]}
    turn = call("cards", cards=[rival]) + call("cards", cards=[], remove=["City of depots"])
    turn += call("cards", remove=["City of depots"])

    build = Build(tmp_path, as_agent(turn + call("look", questions=["city of depots"])))

    told, removed, removed_again, looked = build.results
    assert "No card has the title" in removed_again
    assert '"City of depots" is now the first look for' in told and "city of depots" in told
    assert removed == "Done." and "| D-7 | Porto |" in looked


HARMFUL = {
    'rm -rf "$WSB_OUT"': "Nothing would come from",
    "rm surface.json": "surface.json is missing",
    "echo '[]' > surface.json": "Nothing would come from these raw files any more: depots.csv",
    "ln -s terms.txt link": "symlink",
    "echo broken > tables.duckdb": "tables.duckdb",
    """echo '{"text": "x", "files": ["made-up.csv"]}' >> cards.jsonl""": "unlike made-up.csv",
    "echo x >> cards.jsonl": "is no card",
    "rm -r documents.lance/_indices": "A search would fail",
    """echo '[{"kind": "mcp", "path": "map.md"}]' > surface.json""": "A server cannot be checked",
    "echo x > memory/0.zst": "memory is reserved",
    "mkdir agent-trace.jsonl": "agent-trace.jsonl is reserved",
    "touch half; sleep 60": "limit on time",
}
REFUSED = {
    "traced to no raw file": {"name": "guess", "query": "SELECT 1"},
    "No raw file is named": {"name": "guess", "query": "SELECT 1", "files": ["made-up.csv"]},
    "whole paths": {"name": "guess", "query": "SELECT 'made-up.csv' AS _source_file"},
    "views would fail": {"name": "orders", "query": "SELECT id FROM orders"},
    "would not cite the files of depots": {
        "name": "guess",
        "query": "SELECT 'orders.csv' AS _source_file, city FROM orders, depots",
    },
    "one SELECT": {"name": "guess", "query": "SELECT 1; DROP TABLE orders"},
    "Give a query too": {"name": "depots", "about": "A depot."},
    "Wrong arguments": {"name": "a b", "query": "SELECT 1"},
    "nowhere": {"name": "guess", "query": "FROM nowhere"},
}


def test_a_harmful_change_is_undone_and_the_earlier_ones_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(shell, "SECONDS", 1)
    commands = [call("table", name="j", query=JOIN), *(call("shell", command=each) for each in HARMFUL)]
    tables = sum((call("table", **each) for each in REFUSED.values()), call("sql", query="FROM j"))

    build = Build(tmp_path, as_agent(*commands, tables))

    _, *undone = build.results[: len(HARMFUL) + 1]
    for result, reason in zip(undone, HARMFUL.values(), strict=True):
        assert UNDONE in result and reason in result
    for result, reason in zip(build.results[-len(REFUSED) :], REFUSED, strict=True):
        assert reason in result
    assert not (build.out / "half").exists()
    with build.opened() as surface:
        assert surface.call("sql", query="SELECT sum(kg) FROM j").data["rows"] == [[470]]
        assert "4 euros" in surface.call("read", file="terms.txt").text


@pytest.mark.parametrize(("tokens", "turns", "calls"), [(10**6, "3", 3), (9_000, "20", 2), (100, "20", 0)])
def test_an_agent_that_loops_is_stopped_within_its_budget(tmp_path, tokens, turns, calls):
    looping = call("look", questions=["kg"]).but(usage=(1_500, 100))

    build = Build(
        tmp_path, looping, unit={"budget": BuildBudget(tokens=tokens)}, turns=turns, start="nothing"
    )

    assert len(build.requests) == calls
    assert "used up its turns or tokens" in build.work
    assert [path.name for path in build.out.iterdir() if path.stat().st_size] == ["surface.json"]


def test_questions_are_not_tried_past_the_budget_when_the_provider_counts_far_more(tmp_path):
    def dear(turn):
        return lambda request: turn.but(usage=(2 * len(json.dumps(request.body)), 10))

    script = as_agent(dear(call("try", questions=["kg " * 333] * 3)), worker=dear(call("read")))

    build = Build(tmp_path, script, unit={"budget": BuildBudget(tokens=45_000)}, start="nothing")

    assert sum(2 * len(json.dumps(request.body)) + 10 for request in build.requests) <= 0.8 * 45_000
    assert "used up its turns or tokens" in build.work


def test_a_model_that_only_talks_is_not_said_to_have_run_out(tmp_path):
    assert "stopped calling tools after 4 turns" in Build(tmp_path, "Let me think.", start="nothing").work


@pytest.mark.parametrize(
    "sent",
    [
        [{"text": "7", "files": ["a.csv"]}],
        {"text": 7, "files": "a.csv", "page": None},
        '[{"text": "7", "files": ["a.csv"]}]',
        ['{"text": "7", "files": "[\\"a.csv\\"]"}'],
    ],
)
def test_arguments_are_read_in_the_shapes_that_weak_models_send(sent):
    read = as_declared({"cards": sent, "remove": "[1] Fees"}, prompts.CARDS.parameters)

    assert read == {"cards": [{"text": "7", "files": ["a.csv"]}], "remove": ["[1] Fees"]}


def test_a_careless_call_fails_alone_and_within_the_limit_on_output(tmp_path):
    turn = (
        call("bash", command="ls")
        + call("shell", command="yes > big")
        + call("table", name="ends", query="SELECT 'infinity'::DATE AS day", files='["terms.txt"]')
        + call("table", name="vast", query="SELECT uuid() FROM range(10000000000)", files="terms.txt")
        + call("shell", command="mkdir map.md")
        + call("map", text="Lost.")
    )

    build = Build(tmp_path, as_agent(turn), unit={"budget": BuildBudget(bytes=2 * 10**6)}, start="nothing")

    unknown, too_large, odd, vast, _, failed = build.results
    assert "shell, try" in unknown and "limit on bytes" in too_large and "too large" in vast
    assert "SQL table ends(day), 1 row" in odd and UNDONE in failed


def test_a_model_that_never_replies_is_given_up_before_the_time_is_over(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "LEAST_SPARE_SECONDS", 1)
    released = threading.Event()
    script = by_turn(call("map", text="Kept."), lambda _: released.wait(60) and FINISH)

    build = Build(tmp_path, script, unit={"budget": BuildBudget(seconds=2)}, start="nothing")
    released.set()

    assert "ran out of time" in build.work
    assert check_artifacts(build.out) == []


def test_from_nothing_it_serves_only_what_the_agent_made(tmp_path):
    passage = json.dumps({"text": "Porto charges 4 euros.", "file": "terms.txt"})
    listed = json.dumps([{"kind": "documents", "path": "text.jsonl"}])
    turn = (
        call("shell", command=f"echo '{passage}' > text.jsonl; echo '{listed}' > surface.json")
        + call("table", name="loads", query="FROM 'orders.csv'", files="orders.csv")
        + call("cards", cards=[HEAVIEST])
    )

    build = Build(tmp_path, as_agent(turn), start="Nothing")

    assert "terms.txt" in build.requests[0].last
    with build.opened() as surface:
        assert [table["name"] for table in surface.call("tables").data] == ["loads"]
        assert "4 euros" in surface.call("read", file="terms.txt").text
        assert "412 kg" in surface.call("search", query="heaviest").text


def test_on_the_persona_track_episodes_are_shown_and_each_scored_workspace_gets_a_conversation(tmp_path):
    episode = Episode(workspace="east", question="How many depots?", answer=2, files=("east/depots.csv",))

    def own_map(request):
        return call("map", text="North." if "in north/" in request.text else "South.")

    script = as_agent(own_map, call("table", name="orders"))
    build = Build(tmp_path, script, folders=("east", "north", "south"), unit={"calibration": (episode,)})

    openings = [request.last for request in build.requests if request.turn == 0]
    assert ["How many depots? -> 2 (east/depots.csv)" in each for each in openings] == [True, True]
    assert "table of another workspace" in build.results[-1]
    with build.opened() as surface:
        assert surface.within("north").notes.endswith(">3 files. North.")
        assert surface.within("south").notes.endswith(">3 files. South.")
        assert "orders.csv" in surface.within("east").notes


@pytest.mark.parametrize("limit", ["memory", "seconds"])
def test_with_no_room_or_time_to_work_the_surface_is_left_as_adaptive_built_it(tmp_path, limit):
    build = Build(tmp_path, FINISH, unit={"budget": BuildBudget(**{limit: 10})})

    assert not build.requests and f"Raise --build-{limit}" in build.work
    assert (build.out / "map.md").exists()


@pytest.mark.parametrize(("options", "message"), [({"start": "rag"}, "neither"), ({"turns": "0"}, "above 0")])
def test_an_option_that_cannot_work_is_refused_on_the_host(options, message):
    with pytest.raises(InputError, match=message):
        choose_builders(BuilderOptions(builders=["agent"], builder_options=options, builder_model="m"))


def test_in_a_container_it_sees_no_question_and_reports_show_its_work_as_text(wsb, tmp_path):
    question = {"question": "Which city is heaviest?", "gold_answer": "Porto", "answer_type": "string"}
    (tmp_path / "q.jsonl").write_text(json.dumps(question))
    wsb("import", "folder", write_workspace(tmp_path / "depot"), "--name", "depot", "--questions", "q.jsonl")
    turn = call("cards", cards=[HEAVIEST]) + call("shell", command="rm -rf /out/* /tmp/*; ls /workspace")
    script = as_agent(
        turn.but(usage=(700, 30)),
        call("finish", summary="Wrote <b>a card</b>.").but(usage=(900, 10)),
        worker=lambda request: answer("Porto" if "412 kg" in request.text else "Faro"),
    )
    options = ["--builder-option", "embedder=none", "--sandbox", need_sandbox("docker"), "--model", "m"]

    with ScriptedServer(script) as server:
        done = wsb("run", "depot", "--builder", "agent", *options, "--json", env=server.environment)
    shown = wsb("report", "--html", "report.html").stdout

    assert done.result["micro"]["answer"] == 1
    assert [question["question"] in request.text for request in server.requests] == [False, False, True]
    assert UNDONE in server.requests[1].last
    assert done.result["work"][0]["usage"]["prompt_tokens"] == 1_600
    assert "2 model calls, 1,640 tokens" in " ".join(shown.split())
    assert "Wrote &lt;b&gt;a card" in (tmp_path / "report.html").read_text()
