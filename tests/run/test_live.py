"""A Builder's own server answers the Worker, in a sandbox, under every command that uses a build."""

import sys
import textwrap
import uuid

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.support.images import shell_image
from tests.support.jobs import eventually, processes_with
from tests.support.needs import need_sandbox
from tests.support.scripted import ScriptedServer, answer, by_turn, call, fault
from wsb import Harness, open_surface
from wsb.store.paths import Store
from wsb.store.results import load_results
from wsb.store.selection import Selection

SHORT_FORM = """
import json, os, wsb

def build(workspace, out, unit):
    texts = {{path.name: path.read_text() for path in workspace.iterdir()}}
    (out / "index").touch(mode=0o600)
    (out / "index").write_text(json.dumps(texts))
    wsb.add_tools(out, tools)
    (out / "surface.json").write_text("[]")

def tools(out):
    texts, asked = json.loads((out / "index").read_text()), []
    print("A library prints as it loads.")
    def search(query: str, k: int = 5):
        "Finds crates."
        asked.append(query)
{body}
        return [{{"text": text, "file": file, "page": 2}} for file, text in texts.items() if "412" in text]
    return [search]
"""
THROUGH_THE_GATEWAY = """
from urllib.request import Request, urlopen
def post(path, **body):
    return json.load(urlopen(Request(os.environ["OPENAI_BASE_URL"] + path, json.dumps(body).encode())))
"""
WITH_THE_SDK = r'''
import json

SERVER = """
from typing import Any
from mcp.server import MCPServer
server = MCPServer("crates")
@server.tool()
def search(question: str, top_k: int | None = None) -> dict[str, Any]:
    return {"text": f"412 kg, top {top_k}", "sources": [{"file": "/workspace/north.md", "page": 1}]}
server.run()
"""

def build(workspace, out, unit):
    (out / "server.py").write_text(SERVER)
    (out / "crates.csv").write_text("kg\n412\n")
    server = {"kind": "mcp", "path": "server.py", "command": "python server.py"}
    (out / "surface.json").write_text(json.dumps([server, {"path": "crates.csv"}]))
'''
IN_THE_SHELL = r"""
cat > /out/server <<'END'
#!/bin/sh
sources='"sources": [{"file": "north.md"}]'
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id": *\([0-9]*\).*/\1/p')
  case "$line" in
    *tools/list*) result='{"tools": [{"name": "search", "inputSchema": {"properties": {"q": {}}}}]}' ;;
    *tools/call*) result='{"structuredContent": {"text": "'$(cat kg)' '$PWD'", '$sources'}}' ;;
    *) result='{}' ;;
  esac
  [ -z "$id" ] || echo '{"id": '$id', "result": '$result'}'
done
END
chmod +x /out/server
grep -o 412 /workspace/north.md > /out/kg
echo '[{"kind": "mcp", "path": "server"}]' > /out/surface.json
"""

searcher = by_turn(call("search", query="crate"), lambda request: answer(412, "north.md"))


@pytest.fixture
def harness(tmp_path, write):
    write("drive/north.md", "Crate N-100 weighs 412 kg.")
    write("drive/south.md", "Nothing is stored here.")
    questions = [
        {"question": f"What does crate {n} weigh?", "answer": 412, "sources": ["north.md"]} for n in "ABCDE"
    ]
    made = Harness(tmp_path / ".wsb", sandbox=need_sandbox("bubblewrap"))
    made.import_folder(tmp_path / "drive", name="drive", questions=write("quiz.jsonl", questions))
    return made


@pytest.fixture
def builder(write):
    return lambda body="": write("mine.py", SHORT_FORM.format(body=textwrap.indent(body, " " * 8)))


@pytest.fixture
def model(monkeypatch):
    with ScriptedServer(searcher) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def predictions(harness):
    results = load_results(Selection.of(Store.open(harness.home), [], []), detailed=True)
    return [prediction for part in results[-1].units for prediction in part.predictions]


def shown(prediction):
    return next(step.result for step in prediction.trace if step.tool == "search")


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap", "process"])
def test_the_short_form_serves_a_builders_own_search(harness, builder, model, sandbox):
    path = builder()
    harness.build("drive", builder=path)
    path.unlink()

    (result,) = harness.serve("drive", frozen=True, model="m", sandbox=need_sandbox(sandbox))

    assert result.micro.utility == 1 and harness.verify().ok
    assert model.requests[0].tools == ["search", "raw_list", "raw_read", "raw_find", "answer"]
    assert model.requests[0].body["tools"][0]["function"]["description"] == "Builder's tool: Finds crates."
    for prediction in predictions(harness):
        assert shown(prediction).splitlines()[1:] == ["[north.md, page 2] Crate N-100 weighs 412 kg."]
        assert not prediction.fallback
        assert ("server_not_isolated" in prediction.flags) == (sandbox == "process")


def test_a_server_made_with_the_official_sdk_stands_beside_other_artifacts(harness, write, model):
    (build,) = harness.build("drive", builder=write("sdk.py", WITH_THE_SDK))

    asked = harness.ask("drive", "Which crate is heavy?")
    harness.serve("drive", model="m")

    assert [(each.file, each.page, each.text) for each in asked.passages] == [
        ("north.md", 1, "412 kg, top 3")
    ]
    assert {"search", "sql"} <= set(model.requests[0].tools)
    assert all(prediction.cited == ("north.md",) for prediction in predictions(harness))
    with open_surface(build.artifacts) as surface:
        assert [tool.name for tool in surface.tools] == ["tables", "sql"]


def test_an_images_server_runs_in_that_image_and_is_not_blamed_when_the_image_is_gone(harness):
    with shell_image(IN_THE_SHELL) as image:
        harness.build("drive", image=image, run="shell", sandbox="docker")
        asked = harness.ask("drive", "Which crate is heavy?", sandbox="auto")
    (result,) = harness.serve("drive", frozen=True, sandbox="auto")

    assert [passage.text for passage in asked.passages] == ["412 /out"]
    assert not result.complete and "Docker no longer has" in " ".join(result.problems)


def test_mcp_passes_a_builders_tools_on(harness, builder):
    harness.build("drive", builder=builder())
    arguments = ["-m", "wsb", "mcp", "drive", "--home", str(harness.home), "--sandbox", "bubblewrap"]

    async def converse():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            return await client.call_tool("search", {"query": "crate"})

    assert anyio.run(converse).structured_content["sources"] == [
        {"file": "north.md", "page": 2, "sheet": None}
    ]


@pytest.mark.parametrize(("fresh", "counts"), [(False, [1, 2, 3, 4, 5]), (True, [1] * 5)])
def test_a_server_lives_for_a_unit_or_for_one_question(harness, builder, model, fresh, counts):
    harness.run("drive", builder=builder("return str(len(asked))"), model="m", live_fresh=fresh)

    assert sorted(int(shown(each).split()[-1]) for each in predictions(harness)) == counts
    assert all(("fresh_server" in each.flags) == fresh for each in predictions(harness))


def test_a_crash_costs_one_question_and_three_in_a_row_cost_the_rest(harness, builder, model):
    model.script = by_turn(lambda request: call("search", query=request.last[-9:]), answer(412, "north.md"))

    harness.run("drive", builder=builder('if "B" in query: os._exit(7)'), model="m", concurrency=1)
    one = predictions(harness)
    model.requests.clear()
    harness.run("drive", builder=builder("os._exit(7)"), model="m", concurrency=1)
    every = predictions(harness)

    assert [each.status == "no_surface" for each in one] == [False, True, False, False, False]
    assert "exited with code 7" in one[1].trace[-1].result and one[1].usage.calls == 2
    assert {each.status for each in every} == {"no_surface"} and len(model.requests) == 6
    assert "3 times in a row" in every[-1].trace[-1].result


def test_an_exception_in_a_tool_is_shown_to_the_worker_and_to_the_user(harness, builder, model, caplog):
    path = builder("raise KeyError('no such crate')")

    answered = harness.run("drive", builder=path, model="m")
    assert all("KeyError: 'no such crate'" in shown(each) for each in predictions(harness))
    assert "own tools gave nothing but errors" in " ".join(str(answered).split())
    assert caplog.text.count("mine on drive: Its `search` gave an error: KeyError") == 1

    searched = harness.run("drive", builder=path, worker="retrieval")
    assert (searched.exit_code, searched[0].failed_builds) == (1, 1)


def test_a_servers_tokens_count_toward_the_question_that_caused_them(harness, builder, model):
    body = THROUGH_THE_GATEWAY + 'return str(post("/embeddings", input=query)["usage"]["total_tokens"])'

    def search(request):
        return call("search", query="crate " * (50 if "crate B" in request.last else 1)).but(usage=(9, 1))

    model.script = by_turn(search, answer(412, "north.md").but(usage=(9, 1)))
    options = {"builder_model": "chat", "builder_options": {"embedding_model": "vectors"}}

    harness.run("drive", builder=builder(body), model="m", **options)

    spent = [int(shown(each).split()[-1]) for each in predictions(harness)]
    assert [each.usage.tokens for each in predictions(harness)] == [20 + tokens for tokens in spent]
    assert spent[1] > spent[0] > 0
    assert {each.body["model"] for each in model.requests if "input" in each.body} == {"vectors"}


def test_a_server_chats_only_if_allowed_and_an_outage_is_no_score(harness, builder, model):
    body = THROUGH_THE_GATEWAY + 'return post("/chat/completions", messages=[{"role": "user"}])["choices"]'
    reply = fault(503)
    model.script = lambda request: reply if request.body["model"] == "chat" else searcher(request)
    options = {"builder": builder(body), "builder_model": "chat", "model": "m"}

    harness.run("drive", **options)
    refused = shown(predictions(harness)[0])
    (in_an_outage,) = harness.run("drive", **options, live_chat=True)
    reply = "a reply from the model"
    harness.run("drive", **options, live_chat=True)

    assert "403" in refused
    assert not in_an_outage.complete
    assert all(reply in shown(each) and "server_chat" in each.flags for each in predictions(harness))


def test_serving_a_copy_of_a_raw_file_is_a_fallback(harness, builder, model):
    path = builder()
    copying = '    (out / "copy").write_bytes((workspace / "north.md").read_bytes() + b".")\n    wsb.add'
    path.write_text(path.read_text().replace("    wsb.add", copying))

    harness.build("drive", builder=path)

    for fallback in ("allow", "deny"):
        asked = harness.ask("drive", "What does the crate weigh?", model="m", fallback=fallback)
        assert (asked.fallback, "412" in shown(asked)) == (fallback == "allow",) * 2


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap"])
def test_a_server_does_not_outlive_a_command_that_is_killed(harness, builder, wsb, sandbox):
    marker = f"60.{uuid.uuid4().int % 10**12}"
    harness.build("drive", builder=builder(f'os.system("sleep {marker}")'))

    with wsb.start("ask", "drive", "Which crate is heavy?", "--sandbox", need_sandbox(sandbox)) as process:
        assert eventually(lambda: processes_with(marker))
        process.kill()

    assert eventually(lambda: not processes_with(marker))


def test_a_server_that_never_starts_is_a_failure_on_the_terms_that_were_asked_for(harness, builder):
    path = builder()
    path.write_text(path.read_text().replace("return [search]", "return"))

    results = harness.run("drive", builder=path, worker="retrieval", live_fresh=True)
    (check,) = harness.check("drive", builder=path)

    (result,) = results
    assert (results.exit_code, result.failed_builds, result.server_lifetime) == (1, 1, "question")
    assert "exited with code 1" in check.breaches[0] and "return [search]" in check.log


def test_the_retrieval_worker_scores_a_builders_own_search_and_ask_shows_it(harness, builder):
    result, raw = harness.run("drive", builders=[builder(), "raw"], worker="retrieval")

    assert result.fingerprint == raw.fingerprint
    assert (result.retrieval.hit_at_1, result.retrieval.answer_shown, result.own_tools) == (1, 1, True)
    assert "[north.md, page 2] Crate" in str(harness.ask("drive", "crate", run="mine", worker="retrieval"))
