import pytest

from wsb.workflows.file import load_workflow, parse_workflow, shipped_workflows

SPACEDOCK = """\
---
Commissioned_By: spacedock@0.9
model: big
Stages:
  defaults: {Worktree: true, concurrency: 2}
  states:
    - {name: analyze, AGENT: analyst, fresh: false, max-cycles: 2}
    - {name: verify, feedback-to: analyze, Gate: yes, parked: true, fresh: true, model: Opus}
    - {name: done, terminal: true, model: big, gate: true, worktree: false}
  transitions:
    - {from: analyze, to: verify, label: ready}
---
"""


def with_model(model, default="inherit"):
    states = f"  states:\n  - name: analyze\n    model: {model}\n  - {{name: verify, feedback-to: analyze}}\n"
    return parse_workflow(f"---\nstages:\n  defaults: {{model: {default}}}\n{states}---\n")


def test_every_key_that_changes_nothing_is_listed_with_its_line():
    workflow = parse_workflow(SPACEDOCK)

    assert [(each.line, each.key) for each in workflow.ignored] == [
        *((2, "commissioned-by"), (3, "model"), (5, "concurrency"), (5, "worktree")),
        *((7, "agent"), (7, "fresh"), (7, "max-cycles"), (8, "gate"), (8, "model"), (8, "parked")),
        *((9, "gate"), (9, "model"), (11, "label")),
    ]
    assert not workflow.models


def test_check_warns_in_text_and_json_and_still_passes(wsb, write):
    write("mine.md", SPACEDOCK.replace("AGENT: analyst", "Model: Qwen/Qwen3-8B"))

    text = wsb("workflow", "check", "mine.md").stdout
    found = wsb("workflow", "check", "mine.md", "--json").json

    assert "Warning: mine, lines 8, 9: gate is ignored: no person is asked to approve." in text
    assert "line 8: model is ignored: Opus names no exact model, so --model runs the stage" in text
    assert [line.split()[-1] for line in text.splitlines()[1:4]] == ["model", "Qwen/Qwen3-8B", "--model"]
    assert [stage["model"] for stage in found["stages"]] == ["Qwen/Qwen3-8B", None]
    assert [each["line"] for each in found["warnings"] if each["key"] == "gate"] == [8, 9]
    assert all(each["message"] in text for each in found["warnings"])


@pytest.mark.parametrize("name", shipped_workflows())
def test_a_shipped_workflow_gets_no_warning(name):
    assert not load_workflow(name).ignored


@pytest.mark.parametrize(
    ("written", "model", "warnings"),
    [
        ("' ollama/Qwen3:8b '", "ollama/Qwen3:8b", 0),
        *((written, None, 0) for written in ("inherit", "Inherit", "", "~", "null")),
        *((written, None, 1) for written in ("sonnet", "OPUS", "'haiku'", "sonnet[1m]")),
    ],
)
def test_a_stages_own_model_overrules_the_default(written, model, warnings):
    workflow = with_model(written, default="big")

    assert [stage.model for stage in workflow.stages] == [model, "big"]
    assert len(workflow.ignored) == warnings


@pytest.mark.parametrize(
    "written", ["[a, b]", "{name: a}", "Claude Opus", "false", "http://localhost/v1", "m" * 201]
)
def test_what_is_no_models_name_is_ignored_with_a_warning(written):
    workflow = with_model(written)

    assert workflow.models == set()
    assert [(each.line, "names no exact model" in each.message) for each in workflow.ignored] == [(6, True)]
