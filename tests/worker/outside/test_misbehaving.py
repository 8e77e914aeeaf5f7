"""A Worker that fails loses that question alone, and one that looks around finds nothing."""

import json

import pytest

from tests.support.depot import BUILDER, builder_flags
from tests.support.images import shell_image
from tests.support.needs import need_sandbox
from tests.support.outside import ASK_MODEL, FINDER, predictions
from tests.support.scripted import KEY, ScriptedServer, say
from wsb.protocol.outside import failure_of

ISOLATED = ["bubblewrap", "docker"]

# Each is the body of a Worker, the flags that it is given, its status, and why it fails.
FAILURES = {
    "hangs": ("time.sleep(600)", ["--worker-seconds", 5], "no_answer", "ran for more than 5 s"),
    "leaves": ("os._exit(0)", [], "no_answer", "wrote no /out/answer.json"),
    "kills itself": ("os.kill(os.getpid(), 9)", [], "no_answer", "exited with code 137"),
    "returns nothing": ("return", [], "no_answer", "no object with an `answer`"),
    "writes a huge answer": ("return {'answer': 'x' * 10**6}", [], "no_answer", "larger than 100,000 bytes"),
    "fills /out": ("return {'answer': 'x' * 10**8}", [], "no_answer", "more than 10.0 MB to /out"),
    "floods its log": ("while True: print('x' * 10**5)", [], "no_answer", "printed more than 10.0 MB"),
    "hoards": (
        "kept = b'x' * 10**9; time.sleep(600)",
        ["--worker-memory", "300MB"],
        "no_answer",
        "more than 300.0 MB of memory",
    ),
    "floods the tools": ("while True: tools.call('read')", [], "out_of_steps", "more than 200 tool calls"),
    "chats on": (
        "while True: ask('More')",
        ["--model", "scripted", "--steps", 3],
        "out_of_steps",
        "more than 3 model calls",
    ),
    "passes its tokens": (
        "with contextlib.suppress(OSError): ask('One'), ask('Two')",
        ["--model", "scripted", "--max-tokens", 1000],
        "out_of_steps",
        "more than 1,000 tokens",
    ),
}

LOOKER = """
import glob, os, socket

def read(path):
    try:
        with open(path, "rb") as file:
            return file.read(10**6).decode(errors="replace")
    except OSError:
        return ""

def answer(question, tools):
    patterns = "/spec/**", "/code/**", "/out/**", "/tmp/**", "/proc/[0-9]*/environ"
    own = [path for pattern in patterns for path in glob.glob(pattern, recursive=True)]
    left = os.listdir("/tmp") + os.listdir("/out")
    for folder in ("/tmp", "/out"):
        open(folder + "/memory", "w").write(question.text)
    import wsb
    return {"answer": {
        "texts": [read(path) for path in own + PATHS if "wsb_worker" not in path],
        "there": [path for path in PATHS + ["/workspace"] if os.path.exists(path)],
        "demo": glob.glob(wsb.__path__[0] + "/datasets/*"),
        "left": left,
        "networks": [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en"))],
        "raw": [tools.call("raw_read", file="north.md").error, tools.call("read", file=PATHS[-1]).error],
        "sql": tools.call("sql", query=f"SELECT * FROM read_text('{PATHS[-1]}')").error,
    }}
"""


def failing_on_one(body):
    return f"""{ASK_MODEL}{FINDER}
import contextlib, time
good = answer

def answer(question, tools):
    if question.id == "S-300":
        print("about to misbehave")
        {body}
    return good(question, tools)
"""


def test_a_crash_costs_one_question_and_shows_the_end_of_its_log(wsb, serve, write):
    done = serve("--worker", write("mine.py", failing_on_one("raise KeyError(question.text)")))

    assert (done.result["micro"]["answer"], done.result["causes"]) == (0.75, {"worker_failed": 1})
    assert done.result["worker_failures"] == {"The Worker exited with code 1.": 1}
    assert "S-300 of depot: The Worker exited with code 1. Its log ends: KeyError: 'What does" in done.stderr
    assert "about to misbehave" in failure_of(predictions(wsb)["S-300"])[1]
    assert "The Worker failed (lines) on 1 of 4 questions" in wsb("report").stdout
    wsb("export", "lines", "lines.json")
    assert "What does" not in str(wsb("verify", "--bundle", "lines.json", "--json").json)


def test_failing_on_every_question_fails_the_command(wsb, serve, write):
    flags = "--worker", write("mine.py", "def answer(question, tools):\n    raise KeyError")

    serve(*flags, code=1)

    assert "No answers (lines)" in wsb("serve", "--frozen", *flags, code=1).stdout
    assert "The Worker failed on every question" in wsb("report").stdout
    assert "KeyError" in wsb("ask", "depot", "What?", *flags, "--sandbox", "process", code=1).stderr


@pytest.mark.slow
def test_nothing_is_concluded_from_a_worker_that_always_fails(wsb, serve, write):
    wsb("build", "depot", *builder_flags(wsb, name="plain"))
    serve("--worker", write("mine.py", "def answer(question, tools):\n    raise KeyError"), code=1)

    wsb("retry", "--sandbox", "process", code=1)
    assert "Verdict" not in wsb("report").stdout
    assert "none is best" in wsb("ask", "depot", "What?", "--run", "best", code=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ISOLATED)
@pytest.mark.parametrize("name", FAILURES)
def test_each_failure_costs_one_question_and_has_a_reason(wsb, serve, write, name, sandbox):
    body, flags, status, reason = FAILURES[name]
    with ScriptedServer(say("ok", usage=(600, 20))) as server:
        worker = write("mine.py", failing_on_one(body))
        done = serve("--worker", worker, *flags, sandbox=need_sandbox(sandbox), env=server.environment)

    assert (done.result["micro"]["answer"], predictions(wsb)["S-300"].status) == (0.75, status)
    assert [reason in each for each in done.result["worker_failures"]] == [True]
    assert reason in done.stderr


@pytest.mark.parametrize("sandbox", ["bubblewrap", pytest.param("docker", marks=pytest.mark.slow)])
def test_a_worker_that_looks_finds_no_gold_question_file_or_key(wsb, serve, write, sandbox):
    kinds = ("sealed/*/*/*.bin", "private/*", "workspaces/*/north.md", "runs/*/builds/*/*/artifacts/*")
    paths = [next(wsb.home.glob(kind)) for kind in kinds] + [write("quiz.csv", "S-300 weighs 58")]
    worker = write("looker.py", f"PATHS = {list(map(str, paths))}\n{LOOKER}")
    with ScriptedServer() as server:
        flags = "--worker", worker, "--model", "scripted", "--fallback", "deny", "--concurrency", 1
        serve(*flags, sandbox=need_sandbox(sandbox), env=server.environment)

    found = predictions(wsb)["R-400"].answer  # the last to be asked
    texts = json.dumps(found.pop("texts"))
    assert "crate R-400 weigh?" in texts
    assert "WSB_MCP_URL" in texts
    assert not [each for each in ("N-100", "S-300", "weighs", "gold", KEY, server.url) if each in texts]
    assert found == {"there": [], "demo": [], "left": [], "networks": [], "raw": [True, True], "sql": True}


@pytest.mark.slow
def test_an_image_that_looks_finds_only_its_question(wsb, serve):
    script = """
        ls -A /tmp /out /spec /workspace /run/wsb; env; cat /spec/*
        cp "$WSB_QUESTION" /tmp/memory
    """
    with ScriptedServer() as server, shell_image(f"({script}) 2>&1 | tr -d '\\n'; exit 1") as image:
        serve(
            "--worker-image", image, "--model", "scripted", sandbox="docker", env=server.environment, code=1
        )

    log = failure_of(predictions(wsb)["R-400"])[1]
    assert all(each in log for each in ("/out:/spec:question.json/tmp:", "/workspace: No such", "R-400"))
    assert not [each for each in ("N-100", "S-300", "weighs", KEY, server.url) if each in log]


def test_check_tries_a_worker_on_no_sealed_question_and_says_what_is_wrong(wsb, serve, write):
    worker = write("mine.py", "def answer(question, tools):\n    return question['text']")

    done = wsb("check", "depot", "--worker", worker, *builder_flags(wsb, BUILDER), code=1)

    assert "outside/mine on depot: would score 0" in done.stdout
    assert "Asked: What is north.md about?" in done.stdout
    assert "Advice: The question and the tools' results have attributes" in done.stdout
    assert "1 of 1 answers break the contract." in done.stdout
    assert not (wsb.home / "released").exists()


@pytest.mark.slow
def test_check_passes_a_worker_on_the_demo_with_advice(wsb, write):
    worker = write("mine.py", "def answer(question, tools):\n    return {'answer': 1, 'files': ['a.md']}")

    checks = wsb("check", "--worker", worker, "--json").json["checks"]

    assert [(each["status"], each["breaches"], len(each["advice"])) for each in checks] == [
        ("answered", [], 2)
    ] * 3
