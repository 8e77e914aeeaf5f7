import json

import pytest

from tests.support.needs import need_sandbox
from tests.support.scripted import ScriptedServer
from wsb.protocol.builds import BuildBudget, UnitSpec
from wsb.protocol.errors import InputError
from wsb.run.builders import resolve_builder
from wsb.run.launch import builder_weights, run_builder
from wsb.sandbox.choice import NAMES, backend

PROBE = """
import json, os
from pathlib import Path

def build(workspace, out, unit):
    models = Path(os.environ["WSB_MODELS"])
    found = {
        "unit": [unit.role, unit.options],
        "raw": (workspace / "notes.md").read_text(),
        "beside": sorted(path.name for path in Path(__file__).parent.glob("*.*")),
        "weights": [f"{path.parent.name}/{path.name}" for path in models.glob("*/*")],
        "threads": os.environ["OMP_NUM_THREADS"],
    }
    (out / "found.json").write_text(json.dumps(found))
"""


@pytest.fixture
def launch(tmp_path):
    def launch_builder(builder, sandbox="process", chat=None):
        workspace, out, log = tmp_path / "workspace", tmp_path / "out", tmp_path / "log"
        workspace.mkdir()
        out.mkdir()
        (workspace / "notes.md").write_text("raw text")
        known = {"options": builder.options, "model": builder.model, "files": (), "workspaces": ()}
        spec = UnitSpec(id="unit", track="task", role="Analyst", budget=BuildBudget(seconds=60), **known)
        settings = {"workspace": workspace, "out": out, "log": log, "chat": chat, "scope": "", "threads": 3}
        outcome = run_builder(backend(need_sandbox(sandbox)), builder, spec, hidden=[], **settings)
        assert outcome.ok, log.read_text()
        return json.loads((out / "found.json").read_text())

    return launch_builder


@pytest.mark.parametrize("sandbox", NAMES)
def test_a_function_gets_its_unit_and_weights_and_nothing_beside_its_file(
    launch, tmp_path, monkeypatch, sandbox
):
    for name in ("owner--named", "owner--other"):
        (tmp_path / "models" / name).mkdir(parents=True)
        (tmp_path / "models" / name / "config.json").touch()
    monkeypatch.setenv("WSB_MODELS", str(tmp_path / "models"))
    (tmp_path / "questions.jsonl").touch()
    (tmp_path / "json.py").write_text(PROBE)
    (tmp_path / "json.py").chmod(0o600)
    builder = resolve_builder(f"{tmp_path}/json.py:build", None, {"weights": "owner/named"}, None)

    assert builder_weights(builder) == ("owner/named",)
    assert launch(builder, sandbox) == {
        "unit": ["Analyst", {"weights": "owner/named"}],
        "raw": "raw text",
        "beside": ["wsb_builder.py"],
        "weights": ["owner--named/config.json"],
        "threads": "3",
    }


@pytest.mark.parametrize("sandbox", NAMES)
def test_a_plugin_runs_from_its_checkout_without_being_imported_here(launch, tmp_path, monkeypatch, sandbox):
    checkout, name = tmp_path / "checkout", f"mine-{sandbox}"
    (checkout / "my_plugin").mkdir(parents=True)
    (checkout / "my_plugin/__init__.py").write_text("import os; os.environ['WSB_SPEC']")
    (checkout / "my_plugin/probe.py").write_text(PROBE)
    (checkout / "mine-1.dist-info").mkdir()
    (checkout / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (checkout / "mine-1.dist-info/entry_points.txt").write_text(
        f"[wsb.builders]\n{name} = my_plugin.probe:build"
    )
    monkeypatch.syspath_prepend(checkout)

    builder = resolve_builder(name, None, {}, None)

    assert builder.kind == "plugin"
    assert launch(builder, sandbox)["raw"] == "raw text"


def test_a_builder_with_a_model_is_told_its_name(launch, tmp_path):
    (tmp_path / "ask.py").write_text(
        "import json, os\n"
        "def build(workspace, out, unit):\n"
        "    (out / 'found.json').write_text(json.dumps([unit.model, dict(os.environ)]))"
    )
    with ScriptedServer() as server:
        model, variables = launch(
            resolve_builder(f"{tmp_path}/ask.py", None, {}, "scripted"), chat=server.chat()
        )

    assert model == variables["WSB_MODEL"] == "scripted"
    assert variables["OPENAI_BASE_URL"] != server.url


def test_the_pin_follows_the_code_and_a_change_during_a_run_is_refused(launch, tmp_path):
    path = tmp_path / "my builder.py"
    path.write_text(PROBE)
    builder = resolve_builder(f"{path}:build", None, {}, None)
    path.write_text(PROBE + "# edited")

    assert builder.name == "my-builder"
    assert resolve_builder(f"{path}:build", None, {}, None).pin != builder.pin
    with pytest.raises(InputError, match="changed during the run"):
        launch(builder)


def test_a_built_in_builder_that_needs_no_model_is_given_none():
    assert resolve_builder("rag", None, {}, "large") == resolve_builder("rag", None, {}, None)


@pytest.mark.parametrize(
    ("builder", "options", "message"),
    [
        ("rga", {}, "no Builder 'rga'. Use raw, rag"),
        ("planned", {}, "--builder-model"),
        ("absent.py:build", {}, "absent.py cannot be read"),
        ("broken.py:build", {}, "not valid Python.*line 1"),
        ("good.py:make", {}, "no function 'make'"),
        ("good.py:build", {"weights": "../private"}, "names no model"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, monkeypatch, builder, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.py").write_text("def build(:")
    (tmp_path / "good.py").write_text(PROBE)

    with pytest.raises(InputError, match=message):
        resolve_builder(builder, None, options, None)
