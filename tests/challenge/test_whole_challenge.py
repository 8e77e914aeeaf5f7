import base64
import gzip
import json
import shutil
import socket
import tarfile

import pytest

from tests.challenge.organiser import QUIZ, TERMS, Organiser, builder
from tests.support.artifacts import write
from tests.support.cli import Wsb
from tests.support.images import docker, shell_image
from tests.support.scripted import ScriptedServer, fault

LEAKY_CRASH = (
    'def build(workspace, out, unit):\n    raise ValueError((workspace / "cellar.txt").read_text())\n'
)


def everything_in(folder):
    """All that a reader can see: the files' names and bytes, and what is signed inside the bundles."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    payloads = [
        base64.b64decode(json.loads(path.read_bytes())["payload"]) for path in folder.glob("bundles/*")
    ]
    assert payloads
    return b"\n".join([*payloads, *(path.name.encode() + path.read_bytes() for path in files)]).decode()


def test_a_private_challenge_gives_a_board_that_anyone_can_rebuild_and_that_shows_no_question(
    organiser, tmp_path_factory
):
    organiser.set_terms(TERMS.replace("attempts = 2", "attempts = 1"))
    organiser("init", "inbox/Team Init")
    organiser.receive("north.py", builder("cellar"))
    organiser.receive("south/builder.py", "from rooms import build\n")
    organiser.receive("south/rooms.py", builder("attic"))
    organiser.receive(".DS_Store", "")
    organiser.receive("notes.txt", "")

    assert organiser.take() == dict.fromkeys(["north", "south", "team-init"], ("scored", 1))
    assert organiser.done.json["ignored"] == ["notes.txt"]
    ledgers = [path.read_text().splitlines() for path in organiser.wsb.home.glob("runs/**/ledger.jsonl")]
    events = sorted((json.loads(line) for lines in ledgers for line in lines), key=lambda event: event["at"])
    order = [event["event"] for event in events if event["event"] in ("frozen", "released")]
    assert order == ["frozen"] * 3 + ["released"] * 3

    asked = len(organiser.server.requests)
    organiser.receive("east.py", builder("cellar", "attic"))
    organiser.receive("west.py", builder("attic"))
    organiser.receive("north.py", builder("attic", "cellar"))
    organiser.receive("crash.py", LEAKY_CRASH)

    assert organiser.take() == {
        "crash": ("rejected", None),
        "east": ("scored", 1),
        "north": ("refused", None),
        "south": ("unchanged", 1),
        "team-init": ("unchanged", 1),
        "west": ("scored", 1),
    }
    assert len(organiser.server.requests) - asked == 2 * 2 * len(QUIZ)  # two entries, and two turns
    assert "ValueError" in organiser.outcomes["crash"]["reason"]
    assert organiser.late == {f"{name}.1": False for name in ("north", "south", "team-init", "east", "west")}
    (board,) = organiser.done.json["leaderboard"]["boards"]
    answers = {row["bundle"].partition(".")[0]: row["micro"]["answer"] for row in board}
    assert answers["east"] == answers["team-init"] == 2 * answers["north"] == 2 * answers["west"] > 0

    outsider = Wsb(tmp_path_factory.mktemp("outsider"))
    copy = shutil.copytree(organiser.public, outsider.folder / "download")
    outsider("leaderboard", copy, "--key", copy / "signer.pem")

    for page in ("leaderboard.md", "leaderboard.html"):
        assert (outsider.folder / page).read_text() == (copy / page).read_text()
    published = everything_in(copy)
    assert "refused" in published
    assert organiser.done.json["digest"] in published
    for secret in (
        *QUIZ,
        *QUIZ.values(),
        "unlocks",
        "mumblegrass",
        str(organiser.folder),
        "/tmp",
        "127.0.0.1",
    ):
        assert secret not in published


def test_nothing_but_new_terms_resets_the_attempts(organiser):
    first, second, third = (builder("cellar") + f"# version {number}\n" for number in range(3))
    organiser.receive("north.py", first)
    organiser.take()
    organiser.receive("north.py", second)
    assert organiser.take() == {"north": ("scored", 2)}
    asked, board = len(organiser.server.requests), (organiser.public / "leaderboard.md").read_text()

    shutil.rmtree(organiser.public)
    organiser.inbox = organiser.inbox.rename(organiser.folder / "moved")
    organiser.set_terms(f'# A comment.\nbuild-memory = "8000 MB"\nsteps = 8\n{TERMS}')
    organiser.receive("north.py", first)
    assert organiser.take() == {"north": ("unchanged", 1)}
    assert (organiser.public / "leaderboard.md").read_text() == board

    organiser.receive("north.py", third)
    assert organiser.take() == {"north": ("refused", None)}
    (organiser.inbox / "north.py").rename(organiser.inbox / "newcomer.py")
    assert organiser.take() == {"north": ("refused", None)}
    organiser.receive("newcomer.py", builder("attic"))
    assert organiser.take() == {"north": ("refused", None)}
    assert len(organiser.server.requests) == asked

    organiser.set_terms(f"{TERMS}trials = 2\n")
    assert organiser.take("--dry-run") == {"newcomer": ("new", 1)}
    assert "have changed (trials), so this is a new challenge" in organiser.done.stderr
    assert organiser.done.json["dry_run"]["questions"] == 2 * len(QUIZ)
    assert len(organiser.server.requests) == asked


@pytest.mark.slow
def test_an_outage_uses_no_attempt_and_the_same_command_resumes(organiser):
    organiser.receive("north.py", builder("cellar"))
    organiser.server.script = fault(401)

    assert organiser.take(code=1) == {"north": ("waiting", None)}
    assert not list(organiser.public.glob("bundles/*"))

    organiser.server.script = Organiser.script
    assert organiser.take("--price", "1000/1000", "--max-cost", "0.001", code=1) == {
        "north": ("waiting", None)
    }
    assert organiser.take() == {"north": ("scored", 1)}
    assert len(list(organiser.wsb.home.glob("runs/**/build.json"))) == 1


def test_each_broken_submission_gets_its_own_reason_with_no_path(organiser):
    organiser.receive("syntax.py", "def build(:\n")
    organiser.receive("deep.py", "-" * 100_000 + "1")
    organiser.receive("helper.py", "def tidy(): pass\n")
    organiser.receive("header.py", f"# /// script\n# dependencies = [\n# ///\n{builder('attic')}")
    organiser.receive("archive.tar.gz", "no archive")
    organiser.receive("Twin.py", builder("attic"))
    organiser.receive("twin/builder.py", builder("cellar"))
    (organiser.inbox / "link").mkdir()
    (organiser.inbox / "link/builder.py").symlink_to(organiser.folder / "quiz.csv")
    causes = {
        "syntax": "syntax.py is not valid Python: invalid syntax (line 1).",
        "deep": "too ",
        "helper": "no function 'build'",
        "header": "`# /// script` header",
        "archive": "not one image",
        "twin": "several new submissions",
        "link": "is a link",
    }

    assert organiser.take() == dict.fromkeys(causes, ("rejected", None))
    for entrant, cause in causes.items():
        assert cause in organiser.outcomes[entrant]["reason"]
    assert "/tmp" not in (organiser.public / "submissions.md").read_text()


@pytest.mark.slow
def test_an_outage_of_the_index_or_of_docker_leaves_a_submission_waiting(organiser):
    organiser.receive("north.py", f'# /// script\n# dependencies = ["absent"]\n# ///\n{builder("attic")}')
    with tarfile.open(organiser.inbox / "south.tar", "w") as archive:
        archive.add(write(organiser.folder / "manifest.json", "[{}]"), "manifest.json")

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        index = {"UV_DEFAULT_INDEX": f"http://127.0.0.1:{deaf.getsockname()[1]}", "UV_HTTP_RETRIES": "0"}
        done = organiser.wsb(
            "challenge", "terms.toml", "inbox", "--json", env=organiser.server.environment | index, code=1
        )

    north, south = done.json["submissions"]
    assert north["status"] == south["status"] == "waiting"
    assert "Connection refused" in north["detail"] and "Docker did not answer" in south["detail"]
    assert "Docker" not in (organiser.public / "submissions.md").read_text()


def test_with_no_sandbox_nothing_runs(organiser):
    organiser.receive("north.py", f"open({str(organiser.folder / 'ran')!r}, 'w')\n{builder('attic')}")

    done = organiser.wsb(
        "challenge", "terms.toml", "inbox", env=organiser.server.environment | {"PATH": ""}, code=1
    )

    assert "No sandbox works here" in done.stderr
    assert not (organiser.folder / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("way_out", ["export", "serve", "public"])
def test_an_entry_is_late_once_the_questions_are_known_outside_the_challenge(organiser, way_out):
    organiser.set_terms(f"{TERMS}private = {'false' if way_out == 'public' else 'true'}\n")
    organiser.receive("north.py", builder("cellar"))
    organiser.take()
    assert organiser.late == {"north.1": False}

    if way_out == "export":
        organiser("export", organiser.outcomes["north"]["run"], "answers.json")
    elif way_out == "serve":
        organiser("serve", "--frozen", "--worker", "retrieval")
    organiser.receive("south.py", builder("attic"))
    organiser.take()

    assert organiser.late == {"north.1": False, "south.1": True}


@pytest.mark.slow
def test_new_terms_make_no_entry_late_unless_earlier_terms_were_public(organiser):
    organiser.receive("north.py", builder("cellar"))
    organiser.take()

    organiser.set_terms(f"{TERMS}trials = 2\n")
    organiser.take()
    assert organiser.late == {"north.1": False}

    organiser.set_terms(f"{TERMS}private = false\n")
    organiser.take()
    organiser.set_terms(f"{TERMS}trials = 3\n")
    organiser.take()
    assert organiser.late == {"north.1": True}


@pytest.mark.slow
def test_no_question_is_released_while_an_outage_leaves_an_entry_unbuilt(organiser):
    calls_its_model = (
        "import json, os, urllib.request as http\n"
        'body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "hi"}]}).encode()\n'
        'http.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)\n'
    )
    organiser.set_terms(f'{TERMS}builder_model = "scripted"\n')
    organiser.receive("north.py", builder("cellar"))
    organiser.receive("south.py", calls_its_model + builder("attic"))
    organiser.server.script = fault(503)

    assert organiser.take(code=1) == dict.fromkeys(["north", "south"], ("waiting", None))
    assert not (organiser.wsb.home / "released").exists()

    organiser.server.script = Organiser.script
    assert organiser.take() == dict.fromkeys(["north", "south"], ("scored", 1))


@pytest.mark.slow
def test_a_builders_server_is_checked_and_starts_afresh_for_each_question(organiser):
    brings_a_tool = """import wsb
def tools(out):
    def search(query: str):
        "Find the words."
        return "quillwort"
    return [search]
def build(workspace, out, unit):
    wsb.add_tools(out, tools)
"""
    dead_server = """import json
def build(workspace, out, unit):
    (out / "server.py").write_text(f"raise SystemExit({(workspace / 'attic.txt').read_text()!r})")
    server = {"kind": "mcp", "path": "server.py", "command": ["python", "server.py"]}
    (out / "surface.json").write_text(json.dumps({"artifacts": [server]}))
"""
    organiser.receive("live.py", brings_a_tool)
    organiser.receive("dead.py", dead_server)
    organiser.receive(
        "empty.py", "def build(workspace, out, unit):\n    (out / 'a.bin').write_bytes(bytes(9))\n"
    )

    assert organiser.take() == {
        "dead": ("rejected", None),
        "empty": ("rejected", None),
        "live": ("scored", 1),
    }
    assert organiser.done.json["leaderboard"]["boards"][0][0]["server_lifetime"] == "question"
    assert "bladdernut" not in everything_in(organiser.public)

    organiser.take()
    assert len(list(organiser.wsb.home.glob("runs/**/build.json"))) == 3


@pytest.mark.slow
def test_an_image_is_an_entry_and_saving_it_again_is_no_new_attempt(wsb):
    script = """printf '{"file": "attic.txt", "text": "Say bladdernut."}' > /out/passages.jsonl"""
    with ScriptedServer(Organiser.script) as server, shell_image(script) as tag:
        organiser = Organiser(wsb, server)
        archive = organiser.inbox / "shell.tar"
        docker("save", tag, "-o", archive)
        organiser.receive("north.py", builder("cellar"))

        assert organiser.take() == dict.fromkeys(["north", "shell"], ("scored", 1))
        assert str(organiser.folder) not in everything_in(organiser.public)

        archive.with_suffix(".tgz").write_bytes(gzip.compress(archive.read_bytes(), 1))
        archive.unlink()
        assert organiser.take() == dict.fromkeys(["north", "shell"], ("unchanged", 1))
