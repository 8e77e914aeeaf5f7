"""The real mini-swe-agent builds in a real sandbox. Its model is scripted, which proves only plumbing."""

import shutil
import threading
from pathlib import Path

import pytest

from tests.support.depot import import_depot
from tests.support.needs import CHECKOUT
from tests.support.scripted import ScriptedServer, by_turn, call, fault, say
from wsb import open_surface

pytestmark = pytest.mark.slow

WRITE = """python - <<'END'
import json, os, pathlib
import docx, duckdb, openpyxl, pandas, pptx, pypdf  # as the task promises
out = pathlib.Path(os.environ["WSB_OUT"])
files = [path for path in sorted(pathlib.Path().rglob("*")) if path.is_file()]
lines = [(line, str(path)) for path in files for line in path.read_text().splitlines() if "weighs" in line]
(out / "passages.jsonl").write_text("".join(json.dumps({"text": t, "file": f}) + "\\n" for t, f in lines))
with duckdb.connect(out / "tables.duckdb") as tables:
    tables.execute("CREATE TABLE crates (crate TEXT, kg INT, _source_file TEXT)")
    tables.executemany("INSERT INTO crates VALUES (?, ?, ?)", [(*t.split()[1:4:2], f) for t, f in lines])
(out / "notes.md").write_text("The table crates has each weight.")
END"""
TRY = """python -c 'import wsb
with wsb.open_surface("/out") as surface: print(surface.call("sql", query="FROM crates").text)'"""
BREAK = "ln -s /workspace/north.md /out/link.md; echo '{' > /out/surface.json"
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def bash(command):
    return call("bash", command=command)


class Provider(ScriptedServer):
    """Keeps its own count of the tokens that it charged."""

    tokens = 0

    def respond(self, request):
        response = super().respond(request)
        self.tokens += response.body.get("usage", {}).get("total_tokens", 0)
        return response


def build(wsb, provider, *flags, model="scripted"):
    """Returns the build, and its log. The file is copied, so that nothing beside it can help."""
    import_depot(wsb)
    shutil.copy(CHECKOUT / "examples" / "agents" / "mini_swe_agent.py", wsb.folder)
    flags = "--builder", "mini_swe_agent.py", "--builder-model", model, "--json", *flags
    done = wsb("build", "depot", *flags, env=provider.environment).build
    assert (done["status"], done["isolated"]) == ("frozen", True)
    return done, Path(done["log"]).read_text()


def assert_usable(built):
    assert {path.name for path in Path(built["artifacts"]).iterdir()} == {
        *("passages.jsonl", "tables.duckdb", "notes.md")
    }
    with open_surface(built["artifacts"]) as surface:
        assert surface.call("search", query="R-400").sources[0].file == "notes/returns.txt"
        assert "580" in surface.call("sql", query="SELECT sum(kg) FROM crates").text
        assert "each weight" in surface.notes


@pytest.mark.parametrize("model", ["scripted", "claude-haiku-5-5", "gpt-6-luna"])
def test_its_commands_make_a_surface_and_the_host_counts_what_the_provider_did(wsb, model):
    script = by_turn(*map(bash, ("cat north.md", WRITE, TRY, SUBMIT)))
    with Provider(lambda request: say("Hm.") if len(provider.requests) == 1 else script(request)) as provider:
        built, log = build(wsb, provider, model=model)

    task, *_, last = (request.text for request in provider.requests)
    assert "Write to /out" in task and "_source_file" in task
    assert "Crate N-200 weighs 97 kg." in last and "S-300" in last  # from `cat`, and from the table
    assert (len(provider.requests), built["tokens"]) == (5, provider.tokens)
    assert f"ended after {provider.tokens:,} tokens: Submitted" in log
    assert_usable(built)
    assert wsb("serve", "--frozen", "--worker", "retrieval", "--json").result["retrieval"]["hit_at_1"] == 1


def test_an_agent_that_breaks_its_surface_and_loops_stops_within_the_tokens(wsb):
    with Provider(by_turn(*map(bash, (WRITE, BREAK, SUBMIT, "seq 1500")))) as provider:
        built, log = build(wsb, provider, "--build-tokens", 60_000)

    assert "Not submitted." in provider.requests[3].text
    assert "/out is not usable" in provider.requests[3].last
    assert 30_000 < built["tokens"] == provider.tokens <= 60_000
    assert "might not fit in the tokens" in log
    assert_usable(built)


@pytest.mark.parametrize("hangs", ["a command", "the model"])
def test_it_stops_within_the_time(wsb, hangs):
    ended = threading.Event()

    def hang(_):
        if hangs == "the model":
            ended.wait(120)
        return bash("sleep 600")

    with Provider(by_turn(bash(WRITE), hang)) as provider:
        try:
            built, log = build(wsb, provider, "--build-seconds", 70)
        finally:
            ended.set()

    assert len(provider.requests) == 2
    assert "its time" in log
    assert_usable(built)


def test_a_conversation_that_grows_too_long_keeps_what_was_built(wsb):
    too_long = fault(400, "This model's maximum context length is 9 tokens.", code="context_length_exceeded")
    with Provider(by_turn(bash(WRITE), too_long)) as provider:
        built, log = build(wsb, provider)

    assert "ContextWindowExceededError" in log
    assert_usable(built)
