"""`wsb.Harness` does what the commands do, and what it returns reads as they print."""

import inspect
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import wsb as package
from tests.support.cli import Wsb
from tests.support.depot import BUILDER, CLERK_MARKS, clerk, write_depot
from tests.support.jobs import processes_with
from tests.support.scripted import ScriptedServer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    write_depot(folder)
    (folder / "lines.py").write_text(BUILDER)
    return folder


@pytest.fixture(scope="module")
def harness(folder):
    harness = package.Harness(folder / ".wsb", sandbox="process")
    harness.import_folder(folder / "depot", name="depot", questions=str(folder / "depot.jsonl"))
    return harness


@pytest.fixture(scope="module")
def results(harness, folder):
    with ScriptedServer(clerk) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        harness.build("depot", builder=folder / "lines.py")
        harness.serve(model="m", price=(1, 2))
    return harness.run(["depot"], builders=["raw", f"{folder}/lines.py:build"], model=None)


def test_a_run_is_a_sequence_of_results_with_the_builds_beside_it(results):
    assert [result.run for result in results] == ["raw", "lines"]
    assert (len(results), results.exit_code, results[-1].questions) == (2, 0, 4)
    assert [(build.run, build.sandbox) for build in results.builds] == [
        ("raw", "process"),
        ("lines", "process"),
    ]
    assert Path(results.builds[1].artifacts, "passages.jsonl").is_file()


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("units", lambda harness: harness.units()),
        ("score --price 1/2", lambda harness: harness.score(price="1/2")),
        ("report depot --run lines", lambda harness: harness.report("depot", run="lines")),
        ("compare lines:model raw", lambda harness: harness.compare("lines:model", "raw")),
        ("verify", lambda harness: harness.verify()),
        ("audit", lambda harness: harness.audit()),
        (
            "serve --frozen --trials 2 --dry-run",
            lambda harness: harness.serve(frozen=True, trials=2, dry_run=True),
        ),
        ("workflow check self-review", lambda harness: harness.workflow_check("self-review")),
    ],
)
def test_a_method_returns_what_its_command_prints(harness, folder, results, command, call):
    returned, wsb = call(harness), Wsb(folder)

    document = wsb(*command.split(), "--json").json
    assert returned.as_json() == document
    assert all(hasattr(returned, field) for field in document)
    assert repr(returned).split() == str(returned).split() == wsb(*command.split()).stdout.split()


def test_results_turn_into_data_frames(harness, results):
    scores = harness.report().to_pandas().set_index(["run", "worker"])
    answers = harness.report(runs=["lines:model"]).answers().set_index("question_id")
    differences = harness.compare("lines:model", "raw").to_pandas().set_index(["average", "metric"])

    assert scores.loc[("lines", "model"), "micro.utility"] == pytest.approx(CLERK_MARKS["utility"])
    assert list(answers.loc["N-100", ["gold_answer", "prediction", "answer"]]) == ["412", "412", 1]
    assert differences.loc[("micro", "answer"), "mean"] == 1 - results[0].micro.answer
    assert list(results.builds.to_pandas()["status"]) == ["frozen", "frozen"]
    assert harness.units().to_pandas().loc[0, "questions"] == 4
    assert len(repr(results[0])) < 300


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"trails": 2}, TypeError, "argument 'trails'. It takes: units, builders, .* trials,"),
        ({"trials": 0}, package.InputError, "`trials` must be from 1 to 1000, not 0"),
        ({"build_seconds": float("nan")}, package.InputError, "`build_seconds` must be"),
        ({"trials": "many"}, package.InputError, "`trials` takes int, not 'many'. Ask each"),
        ({"sandbox": "vm"}, package.InputError, "'bubblewrap'"),
        ({"price": (1, -1)}, package.InputError, "is not a price"),
        ({"build_memory": "lots"}, package.InputError, "such as 500MB"),
        ({"price": 0.15}, package.InputError, r"takes str \| tuple\[float, float\] \| None, not 0.15"),
        ({"builder": print}, package.InputError, r"takes Sequence\[str \| Path\].*path.py:function"),
        ({"units": [{"id": "depot"}]}, package.InputError, r"`units` takes Sequence\[str\]"),
        ({"units": []}, package.InputError, "Name a unit"),
    ],
)
def test_a_bad_keyword_is_named_before_anything_runs(harness, keywords, error, message):
    with pytest.raises(error, match=message):
        harness.run(**{"units": "depot"} | keywords)


def test_help_lists_the_keywords(harness):
    parameters = inspect.signature(harness.run).parameters

    assert list(parameters)[:2] == ["units", "builders"]
    assert parameters["trials"].default == 1
    assert "trials: Ask each question this many times." in harness.run.__doc__


def test_a_result_or_a_list_in_place_of_a_name_is_refused(harness, results):
    with pytest.raises(package.InputError, match="`a` takes str, not Summary"):
        harness.compare(*results)
    with pytest.raises(package.InputError, match=r"`unit` takes str, not \['depot'\]"):
        harness.ask(["depot"], "Why?")
    with pytest.raises(package.InputError, match="lines is a run, not a unit"):
        harness.report("lines")


INTERRUPTED = """
import json, sys, wsb
harness = wsb.Harness(sandbox="process")
harness.import_folder("depot", name="depot")
try:
    harness.build("depot", builder="waits.py", builder_options={"marker": sys.argv[1]})
except KeyboardInterrupt:
    print(json.dumps([build.status for build in harness.build("depot", builder="raw")]))
"""
WAITS = """
import subprocess, sys

def build(workspace, out, unit):
    subprocess.run([sys.executable, "-c", "import time; time.sleep(600)", "child-" + unit.options["marker"]])
"""


def test_an_interrupt_ends_the_builder_and_leaves_the_harness_usable(tmp_path):
    write_depot(tmp_path)
    (tmp_path / "waits.py").write_text(WAITS)
    marker = os.urandom(8).hex()
    command, environment = [sys.executable, "-c", INTERRUPTED, marker], Wsb(tmp_path).environment

    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as program:
        while program.poll() is None and not processes_with(f"child-{marker}"):
            time.sleep(0.05)
        program.send_signal(signal.SIGINT)
        printed, notices = program.communicate(timeout=120)

    assert json.loads(printed) == ["frozen"]
    assert b"Building waits in the process sandbox" in notices
    assert not processes_with(f"child-{marker}")
