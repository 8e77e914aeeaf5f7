import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.needs import CHECKOUT
from wsb.protocol.errors import InputError
from wsb.workflows.file import (
    MAX_BYTES,
    WorkflowError,
    load_workflow,
    parse_workflow,
    shipped_workflows,
)

GOOD = """\
---
commissioned-by: spacedock@0.9
stages:
  defaults: {worktree: false, steps: 12}
  states:
    - name: model
      initial: true
    - name: solve
      tools: [sql, tables]
    - name: review
      feedback-to: solve
    - name: done
      terminal: true
  transitions:
    - {from: solve, to: review}
    - {from: review, to: solve, label: rejected}
---
Never guess — ask the data.
### `model`
- **Inputs:** `db_description.txt`, `connections.yaml`
- **Outputs:** `_artifacts/context.md`
### `solve`
- **Inputs:** `_artifacts/context.md`, `query*/query.json`
- **Outputs:** `answers.json`, e.g. a number, and `_artifacts/reasoning.md`
### `review`
- **Inputs:** `answers.json`
- **Bad:** asking for `reasoning.md`
"""


def handoffs(workflow):
    return [(stage.name, stage.inputs, stage.outputs, stage.feedback_to) for stage in workflow.stages]


def problems_in(text):
    with pytest.raises(WorkflowError) as raised:
        parse_workflow(text)
    return raised.value.problems


def test_stages_handoffs_and_limits_are_read():
    workflow = parse_workflow(GOOD)

    assert handoffs(workflow) == [
        ("model", (), ("context.md",), None),
        ("solve", ("context.md",), ("answers.json", "reasoning.md"), None),
        ("review", ("answers.json",), (), "solve"),
    ]
    assert workflow.rules == "Never guess — ask the data."
    assert [(stage.steps, stage.tools) for stage in workflow.stages[1:]] == [
        (12, ("sql", "tables")),
        (12, None),
    ]


def test_three_workflows_are_shipped():
    stages = {name: [stage.name for stage in load_workflow(name).stages] for name in shipped_workflows()}
    assert stages == {
        "single": ["analyze"],
        "self-review": ["analyze"],
        "model-analyze-verify": ["model", "analyze", "verify"],
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "  \n"),
        ("---\ncomm", "\ufeff\n---\ncomm"),
        ("### `solve`", "## Solve"),
        ("### `review`", "### Stage: `review` (a gate)"),
        ("feedback-to: solve", "Feedback_To: Solve"),
        ("**Inputs:**", "**inputs**:"),
        ("- **Inputs:** `answers.json`", "* Input: Answers.JSON."),
        ("- **Inputs:** `answers.json`", "- **Inputs:**\n  - the question\n  - `answers.json`"),
        ("- **Inputs:** `answers.json`", "**Inputs:**\n\n- `answers.json`"),
        ("- **Inputs:** `answers.json`", "```\n### `example`\n```\n- **Inputs:** **answers.json**"),
    ],
)
def test_a_file_as_people_type_it_reads_the_same(old, new):
    assert old in GOOD
    assert handoffs(parse_workflow(GOOD.replace(old, new))) == handoffs(parse_workflow(GOOD))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_folders_readme_is_read_in_any_usual_encoding(tmp_path, encoding):
    (tmp_path / "solver").mkdir()
    (tmp_path / "solver" / "README.md").write_text(GOOD, encoding)

    workflow = load_workflow(tmp_path / "solver")

    assert (workflow.name, handoffs(workflow)) == ("solver", handoffs(parse_workflow(GOOD)))


def test_a_front_matter_key_overrules_the_bullet():
    text = GOOD.replace(
        "feedback-to: solve", "feedback-to: solve\n      inputs: [answers.json, reasoning.md]"
    )
    assert parse_workflow(text).stages[-1].inputs == ("answers.json", "reasoning.md")


def test_a_usual_stage_with_no_section_gets_the_shipped_one():
    states = "[{name: model}, {name: analyze}, {name: verify, feedback-to: analyze}]"
    workflow = parse_workflow(
        f"---\nstages: {{states: {states}}}\n---\n### `verify`\n- Inputs: answers.json\n"
    )

    assert workflow.stages[1] == load_workflow("model-analyze-verify").stages[1]
    assert workflow.stages[2].inputs == ("answers.json",)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("---\ncomm", "comm", 1, "starts with YAML front matter"),
        ("---\nNever", "Never", 1, "no closing ---"),
        ("stages:", "phases:", 1, "no stages.states"),
        ("      initial", "\tinitial", 7, "not valid YAML"),
        ("steps: 12", "steps: many", 4, "steps must be a whole number"),
        ("initial: true", "initial: maybe", 7, "true or false"),
        ("- name: done", "- nom: done", 12, "needs name"),
        ("- name: done", "- name: solve", 12, "solve is listed twice"),
        ("tools: [sql, tables]", "tools: [sql, tabels]", 9, "unknown tool tabels. Did you mean tables?"),
        ("tools: [sql, tables]", "initial: true", 9, "only the first can be initial"),
        ("feedback-to: solve", "feedbak-to: solve", 11, "Did you mean feedback-to?"),
        ("feedback-to: solve", "feedback-to: slove", 11, "Unknown stage slove. Did you mean solve?"),
        ("feedback-to: solve", "feedback-to: review", 11, "a stage before review"),
        ("feedback-to: solve", "feedback-to: solve\n      max-cycles: 0", 12, "a loop needs a bound"),
        ("feedback-to: solve", "feedback-to: solve\n      max-cycles: .inf", 12, "a loop needs a bound"),
        ("{from: solve, to: review}", "{from: solve, to: model}", 15, "a loop with no bound"),
        ("{from: solve, to: review}", "{from: solve, to: done}", 15, "cannot skip to done"),
        ("{from: solve, to: review}", "{from: solve, to: ship}", 15, "Unknown stage ship"),
        ("### `review`", "### `reveiw`", 25, "Unknown stage reveiw"),
        ("### `review`", "### `solve`", 25, "already has a section"),
        ("### `review`", "### Checking", 10, "review has no section"),
        ("Inputs:** `answers.json`", "Inputs:** `answer.json`", 26, "Did you mean answers.json?"),
        ("Inputs:** `answers.json`", "Inputs:** the question", 10, "nothing to review"),
        ("`connections.yaml`", "`reasoning.md`", 20, "before any stage has written it"),
        ("Outputs:** `_artifacts/context.md`", "Outputs:** some notes", 6, "hands nothing on"),
        ("`_artifacts/reasoning.md`", "`context.md`", 24, "frozen before any question"),
        ("`_artifacts/reasoning.md`", "`files.md`", 24, "a name of its own"),
        ("`answers.json`, e.g.", "", 10, "No stage answers"),
    ],
)
def test_a_problem_is_named_with_its_line(old, new, line, message):
    assert old in GOOD
    found = problems_in(GOOD.replace(old, new))
    assert any(number == line and message in text for number, text in found), found


def test_feedback_cannot_reach_the_frozen_stage():
    text = GOOD.replace("feedback-to: solve", "feedback-to: model").replace("to: solve,", "to: model,")
    assert problems_in(text) == [
        (10, "model runs before any question is released, so no feedback can reach it.")
    ]


def test_all_problems_are_reported_at_once():
    text = GOOD.replace("sql,", "sqll,").replace("to: review", "to: reveiw") + "### `ship`\n"
    assert [line for line, _ in problems_in(text)] == [9, 15, 28]


def test_a_bad_stage_does_not_hide_a_bad_input():
    text = GOOD.replace("feedback-to: solve", "feedback-to: slove").replace("query*/query.json", "plan.md")
    assert {11, 23} <= {line for line, _ in problems_in(text)}


def test_too_many_stages_is_one_problem():
    states = "".join(f"  - name: stage{number}\n" for number in range(50))
    assert problems_in(f"---\nstages:\n  states:\n{states}---\n") == [
        (24, "A workflow has at most 20 stages.")
    ]


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"No such file.*self-review, single"):
        load_workflow("singel")
    (tmp_path / "huge.md").write_text(GOOD + "x" * MAX_BYTES)
    with pytest.raises(InputError, match="over 200,000 bytes"):
        load_workflow(tmp_path / "huge.md")


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.integers(0, len(GOOD)), st.integers(0, 30), st.text("-:{}[]#`*& \n\x00a", max_size=4))
def test_any_slip_of_the_hand_gives_a_workflow_or_its_problems(start, length, typed):
    with contextlib.suppress(WorkflowError):
        workflow = parse_workflow(GOOD[:start] + typed + GOOD[start + length :])
        assert any("answers.json" in stage.outputs for stage in workflow.question_stages)


def test_the_manuals_example_is_a_workflow():
    manual = (CHECKOUT / "docs" / "workflows.md").read_text()
    example = manual.partition("```markdown\n")[2].partition("```")[0]
    assert [stage.max_cycles for stage in parse_workflow(example).stages if stage.feedback_to] == [2]
