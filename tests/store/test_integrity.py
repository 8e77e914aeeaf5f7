import shutil
from pathlib import Path

import pytest

from tests.support.cli import Wsb
from tests.support.depot import builder_flags, clerk, import_depot
from tests.support.scripted import ScriptedServer


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("served"))
    import_depot(wsb)
    wsb("run", "depot", *builder_flags(wsb))
    return wsb.folder


@pytest.fixture
def copy(wsb, served):
    """A store opens wherever it is moved."""
    shutil.copytree(served, wsb.folder, dirs_exist_ok=True)
    return lambda pattern: next(wsb.home.glob(pattern))


def append(path):
    path.chmod(0o644)
    path.write_bytes(path.read_bytes() + b" ")


def add_sibling(path):
    path.with_name("late.md").write_text("412")


ARTIFACT, RAW = "runs/**/artifacts/passages.jsonl", "workspaces/*/south.md"


@pytest.mark.parametrize(
    ("pattern", "damage", "named"),
    [
        (ARTIFACT, append, "changed: passages.jsonl"),
        (ARTIFACT, Path.unlink, "missing: passages.jsonl"),
        (ARTIFACT, add_sibling, "added: late.md"),
        (RAW, append, "changed: south.md"),
        (RAW, Path.unlink, "missing: south.md"),
        (RAW, add_sibling, "added: late.md"),
        ("runs/**/build.json", append, "build.json"),
        ("runs/**/manifest.sha256", append, "manifest.sha256"),
        ("runs/**/predictions.jsonl", append, "predictions.jsonl"),
        ("runs/**/predictions.jsonl", Path.unlink, "predictions.jsonl"),
        ("runs/**/traces.jsonl", append, "traces.jsonl"),
        ("runs/**/scores.json", append, "scores.json"),
        ("runs/**/ledger.jsonl", Path.unlink, "ledger.jsonl"),
        ("units/*/*/unit.json", append, "unit.json"),
        ("sealed/*/*/questions.bin", append, "questions.bin"),
    ],
)
def test_any_change_gives_exit_3_and_is_named(wsb, copy, pattern, damage, named):
    damage(copy(pattern))

    done = wsb("verify", "--json", code=3)

    assert named in done.stderr
    assert not done.json["ok"]


def test_an_untouched_store_verifies(wsb, copy):
    assert wsb("verify").stdout == "1 of 1 builds are as they were frozen.\n"


def test_no_command_uses_changed_artifacts_until_they_are_rebuilt(wsb, copy):
    append(copy(ARTIFACT))
    build = ["build", "depot", *builder_flags(wsb)]

    for command in (build, ["serve", "--frozen"], ["score"], ["ask", "depot", "Why?"], ["mcp", "depot"]):
        assert "changed: passages.jsonl" in wsb(*command, code=3).stderr
    wsb("export", "lines", "out.json", code=3)

    wsb(*build, "--rebuild")
    wsb("verify")


def test_answers_given_while_an_artifact_was_changed_are_not_kept(wsb, copy):
    artifact = copy(ARTIFACT)

    def meddle(request):
        with artifact.open("ab") as stream:  # not rewritten, as another question may be reading it
            stream.write(b"\n")
        return clerk(request)

    with ScriptedServer(meddle) as server:
        done = wsb("serve", "--frozen", "--model", "m", env=server.environment, code=3)

    assert "changed: passages.jsonl" in done.stderr
    assert len(list(wsb.home.rglob("predictions.jsonl"))) == 1
    assert not list(wsb.home.rglob("journal.jsonl"))
