"""The small commands, and what a first run meets."""

import os
import re
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import wsb as package
from tests.support.depot import builder_flags, clerk, import_depot
from tests.support.needs import CHECKOUT, need_data, need_program, need_sandbox
from tests.support.scripted import KEY, ScriptedServer

PROGRAMS = Path(sys.executable).parent


@pytest.fixture
def depot(wsb):
    import_depot(wsb)
    return wsb("build", "depot", *builder_flags(wsb), "--json").build


@pytest.fixture
def no_hub(tmp_path):
    """Empty caches, and a Hub that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
            "WSB_MODELS": str(tmp_path / "models"),
        }


def test_the_version_is_the_projects(wsb):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]

    assert wsb("--version").stdout == f"wsb {project['version']}\n"


def test_help_lists_every_method_of_the_harness_in_sections_with_the_everyday_ones_first(wsb):
    shown = wsb("--help").stdout.partition("Everyday:\n")[2]

    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", shown, re.MULTILINE)
    assert names[:3] == ["import folder", "questions", "run"]
    assert {name.replace(" ", "_") for name in names} == {n for n in vars(package.Harness) if n[0] != "_"}
    assert "..." not in shown


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("wsb lead", "leaderboard"), ("wsb import fo", "folder"), ("wsb serve --fro", "--frozen")],
)
def test_bash_completes_commands_and_flags(typed, offered, tmp_path):
    script = f"""
        source <(wsb --show-completion; true)
        COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        read -r _ _ _ _ function _ < <(complete -p wsb)
        $function wsb; echo "${{COMPREPLY[@]}}"
    """
    environment = {"PATH": f"{PROGRAMS}:{os.defpath}", "HOME": str(tmp_path)}

    printed = subprocess.check_output([need_program("bash"), "-c", script], env=environment, text=True)

    assert printed.split() == [offered]


def test_the_public_names_load_and_are_the_documented_ones():
    manual = (CHECKOUT / "docs/python.md").read_text()

    for name in package.__all__:
        assert getattr(package, name).__name__ == name
        assert f"`{name}`" in manual
    assert not hasattr(package, "Store")


def test_units_says_how_to_start_and_then_lists_what_was_imported(wsb):
    assert "wsb run demo" in wsb("units").stdout

    import_depot(wsb)

    row = wsb("units").stdout.splitlines()[-1].split()
    assert (row[:3], row[5]) == (["depot", "task", "3"], "4")


def test_doctor_says_what_works_and_how_to_mend_the_rest(wsb, no_hub, tmp_path):
    bare = {"PATH": str(PROGRAMS), "DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}

    with ScriptedServer("OK") as server:
        report = wsb("doctor", "--model", "small", env=bare | no_hub | server.environment).stdout

    assert "NO sandbox docker" in report
    assert "NO sandbox bubblewrap" in report and "Install bubblewrap" in report
    assert "ok sandbox process" in report
    assert "NO embedder" in report and "embedder=none" in report
    assert "ok chat small" in report and "NO tools small: It called no tool: it said 'OK'." in report
    assert KEY not in report


def test_clean_removes_a_half_written_build_and_keeps_the_frozen_one(wsb, depot, tmp_path):
    no_docker = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock", "TMPDIR": str(tmp_path)}
    killed = "import os, sys, pathlib, wsb.util.files as files\n"
    killed += "with files.replacing(pathlib.Path(sys.argv[1])) as partial: partial.mkdir(); os._exit(0)"
    folder = Path(depot["artifacts"]).parents[1]
    before = set(folder.iterdir())
    subprocess.run([sys.executable, "-c", killed, folder / "next"], check=True)
    (leftover,) = set(folder.iterdir()) - before

    assert f"Removed {leftover}" in wsb("clean", env=no_docker).stdout

    assert set(folder.iterdir()) == before
    assert wsb("clean", env=no_docker).stdout == "Nothing to remove.\n"
    wsb("verify")


def test_ask_prints_the_answer_and_its_source(wsb, depot):
    with ScriptedServer(clerk) as server:
        done = wsb("ask", "depot", "What does crate S-300 weigh?", "--model", "m", env=server.environment)

    assert done.stdout == "58\n  source: south.md\n"


def test_ask_shows_the_best_passages_where_the_worker_abstains(wsb, depot):
    question = "Why was crate S-300 so much lighter than planned?"

    done, document = wsb("ask", "depot", question), wsb("ask", "depot", question, "--json").json

    assert done.stdout.startswith("No answer (abstained). The best passages:\n\nsouth.md")
    assert "Crate S-300 weighs 58 kg." in done.stdout and "--model" in done.stderr
    assert (document["status"], document["passages"][0]["file"]) == ("abstained", "south.md")


def test_the_official_client_searches_a_unit_through_the_mcp_command(wsb, depot):
    command = StdioServerParameters(
        command=str(PROGRAMS / "wsb"), args=["mcp", "depot", "--home", str(wsb.home)]
    )

    async def converse():
        async with Client(command) as client:
            return await client.list_tools(), await client.call_tool("find", {"text": "S-300"})

    listing, found = anyio.run(converse)

    assert {"search", "find", "raw_read"} <= {tool.name for tool in listing.tools}
    assert "Crate S-300 weighs 58 kg." in found.content[0].text
    assert [source["file"] for source in found.structured_content["sources"]] == ["south.md"]


def test_without_the_embedding_model_the_demo_names_a_way_on_that_works(wsb, no_hub):
    message = wsb("run", "demo", "--sandbox", "process", env=no_hub, code=1).stderr
    assert "could not be downloaded" in message

    remedy = message.split()[-2:]
    done = wsb("run", "demo_streams", "--sandbox", "process", *remedy, "--json", env=no_hub)

    assert all(result["micro"]["answer"] > 0 for result in done.json["results"])


@pytest.mark.slow
def test_three_commands_serve_and_score_every_real_question_in_docker(wsb):
    data = need_data("worksurface")

    wsb("import", "worksurface", "--workspaces", data / "task_lite_clean_en", "--tasks", data / "tasks.jsonl")
    wsb("build", "all", "--builder", "fixed", "--sandbox", need_sandbox("docker"))
    result = wsb("serve", "--frozen", "--json").result

    assert (result["questions"], result["complete"]) == (96, True)
