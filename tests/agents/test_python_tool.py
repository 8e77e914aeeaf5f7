import gc
import tempfile
from functools import partial

import pytest

from tests.support.artifacts import declare, files_of, write, write_duckdb
from tests.support.documents import write_xlsx
from tests.support.needs import need_sandbox
from tests.support.scripted import ScriptedServer, answer, call
from wsb.agents.python_tool import BUDGET, MAX_PRINTED_CHARS, PythonToolbox
from wsb.protocol.questions import Question
from wsb.sandbox.on_demand import NoSandboxError, sandbox_for_code
from wsb.sandbox.process import ProcessSandbox
from wsb.surface.surface import open_surface
from wsb.workflows.file import load_workflow
from wsb.workflows.worker import StagedWorker

TABLES = """
    CREATE TABLE loads AS SELECT range AS id, 1.5::DECIMAL(4, 1) AS tonnes, repeat('x', 9000) AS note
    FROM range(1000);
    CREATE TABLE ports AS SELECT 'Porto' AS port;
"""


@pytest.fixture(scope="module")
def surface(tmp_path_factory):
    workspace, out = tmp_path_factory.mktemp("workspace"), tmp_path_factory.mktemp("out")
    write_duckdb(out / "tables.duckdb", TABLES)
    tables = [
        {"name": name, "sources": [write(workspace / f"{name}.csv", name).name]}
        for name in ("loads", "ports")
    ]
    declare(out, {"kind": "sql", "path": "tables.duckdb", "tables": tables})
    with open_surface(out, workspace=workspace) as opened:
        yield opened


@pytest.fixture
def toolbox(surface):
    return PythonToolbox(surface, ProcessSandbox)


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap", "process"])
def test_code_gets_whole_results_and_the_variables_of_earlier_code(surface, sandbox):
    toolbox = PythonToolbox(surface, partial(sandbox_for_code, need_sandbox(sandbox)))
    toolbox.call("sql", query="FROM ports")
    shown = toolbox.call("sql", query="SELECT *, id FROM loads;")
    code = "import math\ndef half(x): return x / 2\nsql2['kg'] = sql2.tonnes * 1000\nlen(sql2.note[999])"

    first = toolbox.call("python", code=code)
    second = toolbox.call("python", code="print(math.floor(half(sql2.kg.sum())))")

    assert shown.data["more"] and shown.text.endswith("[all rows: sql2 in python]")
    assert (first.text, second.text) == ("9000", "750000")
    assert [source.file for source in second.sources] == ["loads.csv"]


def test_rows_that_were_fetched_for_python_are_not_all_printed(toolbox):
    shown = toolbox.call("sql", query="SELECT id FROM loads")

    assert shown.text == "id\n0\n1\n2\n3\n4\n…\n[from loads.csv]\n[all rows: sql1 in python]"
    assert shown.data["rows"] == [[0], [1], [2], [3], [4]]


def test_raw_files_are_there_only_for_code_that_asks_and_that_is_a_fallback(surface):
    surface.workspace.chmod(0o755)  # as a store's is
    toolbox = PythonToolbox(surface, partial(sandbox_for_code, need_sandbox("bubblewrap")), with_files=True)

    unasked = toolbox.call("python", code="import os; os.path.exists('/work' + 'space/ports.csv')")
    asked = toolbox.call("python", code="open('/workspace/ports.csv').read()")

    assert (unasked.text, unasked.fallback, unasked.sources) == ("False", False, ())
    assert (asked.text, asked.fallback, files_of(asked)) == ("ports", True, ["ports.csv"])


@pytest.mark.parametrize(("fallback", "seen"), [("allow", "Oslo"), ("deny", "FileNotFoundError")])
def test_the_option_gives_every_builder_python(wsb, fallback, seen):
    need_sandbox("bubblewrap")
    write_xlsx(write(wsb.folder / "drive/note.txt", "x").with_name("ports.xlsx"), {"A": [["port"], ["Oslo"]]})
    wsb("import", "folder", "drive", "--name", "drive")
    wsb("build", "drive", "--builder", "raw")
    read = call("python", code="pd.read_excel('/workspace/ports.xlsx').port[0]")

    with ScriptedServer([read, answer("Oslo", "ports.xlsx")]) as server:
        flags = ("--python", "--model", "scripted", "--fallback", fallback, "--json")
        given = wsb("ask", "drive", "Which port?", *flags, env=server.environment).json

    assert seen in server.requests[1].last
    assert (given["fallback"], len(given["sources"])) == ((True, 1) if fallback == "allow" else (False, 0))


def test_output_and_warnings_reach_the_model_in_the_order_of_writing(surface):
    toolbox = PythonToolbox(surface, partial(sandbox_for_code, need_sandbox("docker")))
    code = "import sys\nfor n in range(500): print(n, file=sys.stderr if n % 2 else sys.stdout)"

    assert toolbox.call("python", code=code).text.split() == [str(n) for n in range(500)]


def test_code_sees_no_file_of_the_host(surface, tmp_path):
    toolbox = PythonToolbox(surface, partial(sandbox_for_code, need_sandbox("bubblewrap")))
    outside = write(tmp_path / "ground_truth.csv", "Porto")

    assert "FileNotFoundError" in toolbox.call("python", code=f"open({str(outside)!r}).read()").text


def test_a_fault_names_its_line_and_keeps_what_came_before(toolbox):
    failed = toolbox.call("python", code="kept = 7\nprint('so far')\npd.DataFrame()['port']")

    assert (failed.error, failed.text) == (True, "so far\nLine 3: KeyError: 'port'")
    assert toolbox.call("python", code="kept").text == "7"


def test_code_past_a_limit_is_stopped_and_changes_no_variable(surface):
    toolbox = PythonToolbox(surface, ProcessSandbox, BUDGET.but(memory=400 * 10**6))
    toolbox.call("python", code="kept = 7")

    stopped = toolbox.call("python", code="import time\nkept = b'x' * 500_000_000\ntime.sleep(60)")

    assert stopped.error and "more than 0.4 GB of memory" in stopped.text
    assert toolbox.call("python", code="kept").text == "7"


def test_code_that_does_not_end_is_stopped(surface):
    toolbox = PythonToolbox(surface, ProcessSandbox, BUDGET.but(seconds=0.5))

    assert "it took more than 0.5 s" in toolbox.call("python", code="while True: pass").text


def test_long_output_keeps_its_start_and_its_end(toolbox):
    text = toolbox.call("python", code="print('start', 'x' * 100_000, 'end')").text

    assert text.startswith("start") and text.endswith("end") and len(text) < MAX_PRINTED_CHARS + 100


def test_a_result_that_fails_past_the_rows_shown_is_never_given_in_part(toolbox):
    query = "SELECT CASE WHEN range < 3000000 THEN '1' ELSE 'one' END::INT FROM range(3000001)"
    assert not toolbox.call("sql", query=query).error

    result = toolbox.call("python", code="len(sql1)")

    assert result.error and result.text.startswith("sql1 cannot be loaded.") and "'one'" in result.text


def test_with_no_sandbox_the_tool_says_so_and_runs_nothing(surface, tmp_path):
    def no_sandbox():
        raise NoSandboxError("No sandbox works here.")

    result = PythonToolbox(surface, no_sandbox).call("python", code=f"open({str(tmp_path / 'ran')!r}, 'w')")

    assert (result.error, result.text) == (True, "No sandbox works here.")
    assert not (tmp_path / "ran").exists()


def test_a_stage_sees_nothing_of_another_stages_variables(toolbox):
    script = [
        call("sql", query="FROM ports"),
        call("python", code="hunch = sql1.port[0]\nhunch"),
        answer("Porto", "ports.csv", reasoning="The only port."),
        call("python", code="[name for name in ('hunch', 'sql1') if name in globals()]"),
        call("verdict", verdict="PASSED"),
    ]
    with ScriptedServer(script) as server:
        worker = StagedWorker(server.chat(), load_workflow("model-analyze-verify"))
        prediction = worker.answer(Question(id="q", text="Which port?", workspace="w"), toolbox, "scope")

    assert [step.result for step in prediction.trace if step.tool == "python"] == ["Porto", "[]"]


def test_a_toolbox_leaves_no_files_behind(surface, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    toolbox = PythonToolbox(surface, ProcessSandbox)
    toolbox.call("python", code="kept = 7")
    assert list(tmp_path.iterdir())

    del toolbox
    gc.collect()

    assert not list(tmp_path.iterdir())
