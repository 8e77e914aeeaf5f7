"""The manual is true to the product.

A page's `sh` and Python blocks run in order, in a folder where `wsb run demo` has been run. A `text` block
directly below one is its output, perhaps with lines left out. A command that needs what no test has
(an image, a cluster) goes in a `console` block, and must parse.
"""

import doctest
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest.mock import patch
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
from wsb.datasets.release import QUESTIONS_DATASET, QUESTIONS_FILE, WORKSPACES_DATASET

COMMAND_LINE = get_command(make_app())
TEAM_DRIVE = CHECKOUT / "wsb/datasets/demo/freight/workspace"
SALES = "region,units\nNorth,412\nSouth,58\n"
TASK = {
    "id": "north",
    "source": {"task_id": 300, "persona": "Researcher"},
    "question": "How many units did North sell?",
    "task_type": "table_only",
    "gold_answer": 412,
    "gold_evidence": [{"surface": "table", "source_file": "sales.csv"}],
}
LABEL = {"question": "Who sold most?", "gold_answer": "North", "prediction": "North", "correct": True}
# The files that the manual prints in full, by a text that marks their block.
PRINTED_FILES = {
    "def build(": "mine.py",
    "def answer(": "my_worker.py",
    "Question,Answer": "quiz.csv",
    'name = "spring"': "spring.toml",
}
DOWNLOADS = re.compile(r"\b(task_300|worksurface)\b")
SHELL_SYNTAX = re.compile(r"[>|$;]|^(?!(uv run )?wsb ).", re.MULTILINE)
SOURCE_PATH = re.compile(r"(?:\.ci|wsb|tests|benchmarks|docs|specs|examples)/[\w./-]*|(?:\w+/)+\w+\.py")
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
    for mark, name in PRINTED_FILES.items():
        write(
            folder / name,
            next(block.code for each in (page, *PAGES) for block in each.blocks if mark in block.code),
        )


def run_shell(block, wsb, variables):
    """Run a block in this process if it is only `wsb` commands, and return what it printed."""
    if not SHELL_SYNTAX.search(block.code):
        lines = (shlex.split(line.replace(" ~/", " ./"), comments=True) for line in block.commands)
        return "".join(
            done.stderr + done.stdout for done in (wsb(*line[1:], env=variables) for line in lines)
        )
    programs = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [need_program("bash"), "-ec", block.code],
        cwd=wsb.folder,
        env=wsb.environment | variables | programs,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, f"{block.code}\n{done.stdout}\n{done.stderr}"
    return done.stderr + done.stdout


def run_python(block, wsb, variables, names):
    with (
        chdir(wsb.folder),
        patch.dict(os.environ, wsb.environment | variables, clear=True),
        redirect_stdout(io.StringIO()) as printed,
    ):
        if block.language == "pycon":
            session = doctest.DocTestParser().get_doctest(block.code, names, "the block", None, 0)
            assert not doctest.DocTestRunner().run(session).failed, printed.getvalue()
        else:
            exec(block.code, names)
    return printed.getvalue()


def lines_of(text, page):
    """Ignore spacing and rules. The demo's figures rest on embeddings, which differ between processors."""
    text = re.sub(r"\d[\d,.]*", "0", text) if str(page) == "README.md" else text
    return {" ".join(line.strip("─").split()) for line in text.splitlines()} - {""}


@pytest.mark.parametrize("page", [page for page in PAGES if any(each.runs for each in page.blocks)], ids=str)
def test_the_code_of_a_page_runs_in_order_and_prints_what_is_shown(page, tmp_path, request):
    if page.path.name == "tutorial.md":  # which starts from nothing
        need_sandbox("docker")
    else:
        request.getfixturevalue("without_docker")
        shutil.copytree(request.getfixturevalue("demo_store"), tmp_path / ".wsb")
    wsb = Wsb(tmp_path)
    write_what_the_reader_has(wsb.folder, page)
    datasets = {WORKSPACES_DATASET: wsb.folder / "release", QUESTIONS_DATASET: wsb.folder / "bench"}
    names = {}

    with ScriptedServer(hasty_model) as model, HubServer(datasets) as hub:
        for block in (block for block in page.blocks if block.runs):
            if block.language != "sh":
                printed = run_python(block, wsb, model.environment, names)
            elif DOWNLOADS.search(block.code):
                printed = run_shell(block, wsb, model.environment | hub.environment(wsb.folder / "cache"))
            else:
                printed = run_shell(block, wsb, model.environment)

            assert lines_of(block.output, page) <= lines_of(printed, page), f"{block.code}\n{printed}"


def find_command(words):
    command = COMMAND_LINE
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def flags_of(command):
    """Those of its subcommands too."""
    own = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    return own.union({"--help"}, *map(flags_of, getattr(command, "commands", {}).values()))


BENCHMARKS = "".join(path.read_text() for path in CHECKOUT.glob("benchmarks/**/*.py"))
ALL_FLAGS = flags_of(COMMAND_LINE) | set(re.findall(r'"(--[\w-]+)"', BENCHMARKS))


def on_each_page(find):
    """Give a test what `find` finds on a page. A page on which it finds nothing is no case."""
    cases = [pytest.param(page, found, id=str(page)) for page in PAGES if (found := find(page))]
    assert cases
    return pytest.mark.parametrize(("page", "found"), cases)


@on_each_page(lambda page: [line for block in page.blocks if not block.runs for line in block.commands])
def test_commands_that_are_only_shown_parse(page, found):
    for line in found:
        command, arguments = find_command(shlex.split(line, comments=True)[1:])

        assert not hasattr(command, "commands"), line
        command.make_context("wsb", arguments)


@on_each_page(lambda page: [quote for quote in page.quoted if re.match(r"wsb .*--|--\w", quote)])
def test_flags_in_the_prose_exist(page, found):
    for quote in found:
        alone = quote.startswith("--")
        known = ALL_FLAGS if alone else flags_of(find_command(quote.split()[1:])[0])

        assert set(re.findall(r"--[\w-]+(?![\w*-])", quote)) <= known, quote


@on_each_page(lambda page: [link for link in map(urlsplit, page.links) if not link.scheme])
def test_relative_links_lead_somewhere(page, found):
    for link in found:
        target = page.path.parent / link.path if link.path else page.path

        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in Page(target).anchors, link.geturl()


def source_paths(page):
    shown = [
        block.code for block in page.blocks if block.language in ("sh", "console") and not block.commands
    ]
    words = " ".join(page.quoted + shown).split()
    modules = [word.replace(".", "/") for word in words if re.fullmatch(r"benchmarks(\.\w+)+", word)]
    return [word for word in words if SOURCE_PATH.fullmatch(word)] + modules


@on_each_page(source_paths)
def test_source_files_that_are_named_exist(page, found):
    for path in found:
        places = (CHECKOUT / path, CHECKOUT / f"{path}.py", CHECKOUT / "wsb" / path)

        assert any(place.exists() for place in places), path
