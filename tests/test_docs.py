"""The manual is true to the product.

Each `wsb` line of an `sh` block runs, in its page's order, in a folder where `wsb run demo` has been run.
A command that needs what no test has (an image, a cluster) goes in a `console` block, and must parse.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from filelock import FileLock
from typer.main import get_command

from tests.support.artifacts import write
from tests.support.cli import Wsb
from tests.support.dab import write_harbour
from tests.support.hub import HubServer
from tests.support.needs import CHECKOUT, need_program, need_sandbox
from tests.support.pages import PAGES, Page
from tests.support.scripted import ScriptedServer, answer, call
from wsb.cli.app import make_app
from wsb.datasets.worksurface import QUESTIONS_DATASET, QUESTIONS_FILE, WORKSPACES_DATASET

COMMAND_LINE = get_command(make_app())
TEAM_DRIVE = CHECKOUT / "wsb/datasets/demo/freight/workspace"
SALES = "region,units\nNorth,412\nSouth,58\n"
TASK = {
    "id": "north",
    "source": {"task_id": 300, "persona": "Researcher"},
    "question": "How many units did North sell?",
    "task_type": "table_only",
    "gold_answer": 412,
}
LABEL = {"question": "Who sold most?", "gold_answer": "North", "prediction": "North", "correct": True}
# The files that a page prints in full, by the language of their block.
PRINTED_FILES = {"python": "mine.py", "csv": "quiz.csv"}
LAST_CALLS = {
    "answer": answer("412", reasoning="It is in the table."),
    "verdict": call("verdict", verdict="PASSED"),
    "write": call("write", context="Amounts are in units."),
    "finish": call("finish", summary="North sold most."),
}


def hasty_model(request):
    """Ends each conversation at once. With no tools, it is a judge or is asked for questions."""
    last_calls = (reply for tool, reply in LAST_CALLS.items() if tool in request.tools)
    return next(last_calls, json.dumps({"reason": "The same.", "met": [True]}))


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory, request):
    """Made once, whatever the number of xdist workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if hasattr(request.config, "workerinput") else base) / "manual"
    folder.mkdir(exist_ok=True)
    wsb = Wsb(folder)
    with FileLock(folder / "lock"):
        if not (folder / "done").exists():
            wsb("run", "demo")
            (folder / "done").touch()
    return wsb.home


def write_what_the_reader_has(folder, page):
    shutil.copytree(TEAM_DRIVE, folder / "team-drive")
    shutil.copytree(CHECKOUT / "examples", folder / "examples")
    write_harbour(folder / "DataAgentBench")
    write(folder / "sales/sales.csv", SALES)
    write(folder / "release/task_units/task_300/workspace/sales.csv", SALES)
    write(folder / "bench" / QUESTIONS_FILE, json.dumps(TASK))
    write(folder / "tasks.jsonl", json.dumps(TASK))
    write(folder / "labels.jsonl", json.dumps(LABEL))
    for language, name in PRINTED_FILES.items():
        write(folder / name, "".join(page.blocks(language)[:1]))


@pytest.mark.parametrize("page", [page for page in PAGES if page.commands("sh")], ids=str)
def test_the_commands_of_a_page_run_in_order(page, demo_store, wsb):
    need_sandbox("docker")
    shutil.copytree(demo_store, wsb.home)
    write_what_the_reader_has(wsb.folder, page)
    datasets = {WORKSPACES_DATASET: wsb.folder / "release", QUESTIONS_DATASET: wsb.folder / "bench"}
    program = shlex.quote(str(Path(sys.executable).with_name("wsb")))

    with ScriptedServer(hasty_model) as model, HubServer(datasets) as hub:
        environment = wsb.environment | model.environment | hub.environment(wsb.folder / "cache")
        for command in page.commands("sh"):
            line = program + command.removeprefix("wsb").replace(" ~/", " ./")
            done = subprocess.run(
                [need_program("bash"), "-c", line],
                cwd=wsb.folder,
                env=environment,
                capture_output=True,
                text=True,
                timeout=600,
            )
            assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"


def find_command(words):
    command = COMMAND_LINE
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def flags_of(command):
    """Those of its subcommands too."""
    own = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    return own.union({"--help"}, *map(flags_of, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_commands_that_are_only_shown_parse(page):
    for line in set(page.commands()) - set(page.commands("sh")):
        command, arguments = find_command(shlex.split(line, comments=True)[1:])

        assert not hasattr(command, "commands"), line
        command.make_context("wsb", arguments)


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_flags_in_the_prose_exist(page):
    for quote in page.quoted:
        if quote.startswith("wsb "):
            command, _ = find_command(quote.split()[1:])

            assert set(re.findall(r"--[\w-]+(?![\w*-])", quote)) <= flags_of(command), quote


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_relative_links_lead_somewhere(page):
    for link in map(urlsplit, page.links):
        if not link.scheme:
            target = page.path.parent / link.path if link.path else page.path

            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in Page(target).anchors, link.geturl()
