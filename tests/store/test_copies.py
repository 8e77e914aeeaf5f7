"""Stores as people keep them: read-only, someone else's, copied with losses, or with another key."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.cli import Wsb
from tests.support.depot import BUILDER, builder_flags, clerk, write_depot
from tests.support.needs import need_program, need_sandbox
from tests.support.scripted import ScriptedServer
from tests.support.users import as_ordinary_user
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Workspace
from wsb.publish.envelope import create_private_key
from wsb.store.copies import with_runnable
from wsb.store.paths import Store
from wsb.store.units import add_unit

QUESTION = "What does crate N-100 weigh?"
PRIVATE_FILES = f"{BUILDER}    (out / 'passages.jsonl').chmod(0o600)\n"
NOTHING = "def build(workspace, out, unit):\n    pass\n"
IMPORT = ("import", "folder", "depot", "--name", "depot", "--questions", "depot.jsonl")


def contents(home):
    return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}


def copy_files_only(source, target):
    for path in filter(Path.is_file, source.rglob("*")):
        (copy := target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("served"))
    write_depot(wsb.folder)
    umask = os.umask(0o022)
    try:
        wsb(*IMPORT)
        wsb("run", "depot", *builder_flags(wsb, PRIVATE_FILES), *builder_flags(wsb, NOTHING, "nothing"))
    finally:
        os.umask(umask)
    return wsb.home


@pytest.fixture
def copied(wsb, served):
    write_depot(wsb.folder)
    copy_files_only(served, wsb.home)


@pytest.fixture
def read_only(wsb, copied):
    before = contents(wsb.home)
    subprocess.run(["chmod", "-R", "a-w", wsb.home], check=True)
    yield
    subprocess.run(["chmod", "-R", "u+w", wsb.home], check=True)
    assert contents(wsb.home) == before


def test_others_may_read_all_but_the_keys(served):
    closed = [path for path in served.rglob("*") if not path.stat().st_mode & 0o004]

    assert closed == [served / "private" / "seal.key"]


def test_a_read_only_copy_is_read(wsb, read_only):
    create_private_key(wsb.folder / "own.pem")
    wsb("verify")
    wsb("report", "--html", "report.html")
    wsb("compare", "lines", "nothing")
    with ScriptedServer(clerk) as server:
        assert (
            "412"
            in wsb("ask", "depot", QUESTION, "--run", "lines", "--model", "m", env=server.environment).stdout
        )
    assert "--key FILE" in wsb("export", "lines", "lines.wsb", code=2).stderr
    exported = wsb("export", "lines", "lines.wsb", "--key", "own.pem", "--json").json
    wsb("verify", "--bundle", "lines.wsb", "--key", exported["public_key"])


def test_a_command_that_writes_refuses_a_read_only_store(wsb, read_only):
    commands = [IMPORT, ("serve", "--frozen"), ("score",), ("retry",), ("clean",)]
    for command in [*commands, *((name, "depot") for name in ("run", "build", "update", "questions"))]:
        (line,) = wsb(*command, code=2).stderr.splitlines()
        assert "is read-only" in line


def test_a_copy_with_no_empty_folders_serves_as_the_original(wsb, copied):
    assert not list(wsb.home.glob("runs/nothing/builds/depot/*/artifacts"))
    before = wsb("report", "--json").json["results"]

    after = wsb("serve", "--frozen", "--trials", 2, "--json").json["results"]

    assert {each["run"]: each["micro"] for each in after} == {each["run"]: each["micro"] for each in before}


def test_a_server_that_lost_its_mode_can_be_run(write, tmp_path):
    write("out/serve.sh", "#!/bin/sh\necho up\n")
    with ExitStack() as stack:
        out = with_runnable(tmp_path / "out", "./serve.sh", stack)

        assert subprocess.check_output([out / "serve.sh"]) == b"up\n"
        assert with_runnable(tmp_path / "out", "python", stack) == tmp_path / "out"


@pytest.mark.parametrize(
    ("secret", "words"), [("0" * 64, "is not the key that sealed"), (None, "key is not at")]
)
@pytest.mark.parametrize("name", ["depot", "annex"])
def test_import_refuses_another_key_and_changes_nothing(wsb, copied, write, secret, words, name):
    key = write("other.key", secret) if secret else wsb.folder / "other.key"
    write("depot/new.md")
    before = contents(wsb.home)

    done = wsb("import", "folder", "depot", "--name", name, env={"WSB_SEAL_KEY_FILE": str(key)}, code=2)

    assert words in done.stderr
    assert (contents(wsb.home), key.exists()) == (before, bool(secret))


@pytest.mark.slow
@pytest.mark.parametrize("way", ["a read-only mount", "another user"])
def test_the_demo_is_read_from_a_lossy_copy_that_cannot_be_written(wsb, way):
    """Its builds hold LanceDB and DuckDB."""
    need_sandbox("bubblewrap")
    wsb("run", "demo", "--builder", "adaptive", "--builder", "raw", "--sandbox", "bubblewrap")
    assert [path.name for path in wsb.home.rglob("*") if not path.stat().st_mode & 0o004] == ["seal.key"]
    unit = wsb("units", "--json").json["units"][0]["id"]
    with tempfile.TemporaryDirectory() as name:
        folder, home = Path(name), Path(name) / "store"
        folder.chmod(0o777)
        copy_files_only(wsb.home, home)
        create_private_key(folder / "own.pem")
        (folder / "own.pem").chmod(0o644)
        if way == "another user":
            prefix = [*as_ordinary_user(), "env", f"HOME={folder}"]
            subprocess.run(["chmod", "-R", "a-w" if os.getuid() else "go-w", home], check=True)
            (home / "private").chmod(0)
        else:
            prefix = [need_program("bwrap"), "--dev-bind", "/", "/", "--ro-bind", home, home]

        def run(*arguments, code=0):
            command = [*prefix, sys.executable, "-m", "wsb", "--home", home, *arguments]
            done = subprocess.run(command, cwd=folder, env=wsb.environment, capture_output=True, text=True)
            assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
            return done

        has_key = way != "another user"
        assert ("are not checked" in run("verify").stderr) != has_key
        run("report")
        run("compare", "adaptive", "raw")
        assert run("ask", unit, "What is the total?", "--worker", "retrieval").stdout.strip()
        run("export", "adaptive", "adaptive.wsb", "--key", "own.pem")
        assert "is read-only" in run("serve", "--frozen", code=2).stderr
        detailed = run("report", "--csv", "answers.csv", code=0 if has_key else 2)
        assert has_key or "not yours to read" in detailed.stderr
        (home / "private").chmod(0o700)


def test_a_copy_with_an_empty_workspace_is_built_and_served(wsb, tmp_path):
    draft = UnitDraft(
        id="bare",
        track="task",
        role="",
        files={},
        workspaces=[Workspace(id="bare")],
        questions=[Question(id="1", text=QUESTION, workspace="bare")],
        gold=[Gold(id="1", answer=412)],
    )
    add_unit(Store.open(tmp_path / "original"), draft)
    copy_files_only(tmp_path / "original", wsb.home)

    result = wsb("run", "bare", *builder_flags(wsb, NOTHING), "--json").result

    assert (result["complete"], result["failed_builds"]) == (True, 0)
