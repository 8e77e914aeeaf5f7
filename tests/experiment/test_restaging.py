import pytest

from wsb.experiment.admission import admit
from wsb.experiment.hypotheses import hypothesis_of
from wsb.experiment.leaks import GoldGuard
from wsb.workflows.file import load_workflow, parse_workflow

STAGED = load_workflow("model-analyze-verify")
PLAN = {"stage": "plan", "before": "analyze", "add": "Make a plan.", "set": {"outputs": ["plan.md"]}}
STYLE = {
    "stage": "style",
    "after": "verify",
    "add": "Check the form.\n- Inputs: answers.json",
    "set": {"feedback_to": "analyze"},
}


def admitted(entry, workflow=STAGED):
    return admit(hypothesis_of(entry, "h"), workflow, GoldGuard([], workflow.text))


def changed(*entries, workflow=STAGED):
    for entry in entries:
        admission = admitted(entry, workflow)
        assert not admission.problem
        workflow = admission.workflow
    return workflow


def names(workflow):
    return [stage.name for stage in workflow.stages]


@pytest.mark.parametrize(
    "plan", [PLAN, {"stage": "plan", "after": "model", "add": "Make a plan.\n- **Outputs:** `plan.md`"}]
)
def test_a_new_stage_hands_its_files_to_the_next_until_it_is_removed(plan):
    planned = changed(plan)
    assert names(planned) == ["model", "plan", "analyze", "verify"]
    assert planned.stages[2].inputs == ("context.md", "plan.md")

    restored = changed({"stage": "plan", "remove": True}, workflow=planned)
    assert (restored.rules, restored.stages) == (STAGED.rules, STAGED.stages)


@pytest.mark.parametrize("name", ["model", "verify"])
def test_a_stage_is_removed_with_its_section(name):
    workflow = changed({"stage": name, "remove": "yes"})
    assert workflow.stages == tuple(stage for stage in STAGED.stages if stage.name != name)
    assert workflow.rules == STAGED.rules


def test_stages_are_reordered():
    workflow = changed(STYLE, {"stage": "style", "before": "verify"})
    assert names(workflow) == ["model", "analyze", "style", "verify"]


@pytest.mark.parametrize(
    ("setting", "field", "value"),
    [
        ({"Max_Cycles": 2}, "max_cycles", 2),
        ({"derive-first": False}, "derive_first", False),
        ({"derive-first": None}, "derive_first", False),
        ({"tools": ["sql", "tables"]}, "tools", ("sql", "tables")),
        ({"tools": []}, "tools", ()),
        ({"inputs": "answers.json, reasoning.md"}, "inputs", ("answers.json", "reasoning.md")),
    ],
)
def test_a_setting_changes_one_line(setting, field, value):
    admission = admitted({"stage": "verify", "set": setting})
    assert getattr(admission.workflow.stages[2], field) == value
    assert [line[0] for line in admission.diff.splitlines() if line[0] in "+-"] == ["-", "+"]


def test_a_file_in_another_style_can_be_restaged():
    workflow = parse_workflow(
        "---\nstages:\n  States:\n  - Name: Analyze\n    initial: yes\n"
        "  - name: verify\n    Feedback_To: analyze\n"
        "  transitions: [{from: analyze, to: verify}]\n---\n"
    )
    assert names(changed(PLAN, {"stage": "verify", "remove": True}, workflow=workflow)) == ["plan", "analyze"]


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"stage": "analyze", "remove": True}, "Unknown stage analyze"),
        ({"stage": "verify", "before": "analyze"}, "feedback-to must name a stage before verify"),
        ({"stage": "verify", "after": "verify"}, "no other stage verify"),
        ({"stage": "verify", "after": "done"}, "only the last can be terminal"),
        ({"stage": "check", "set": {"steps": 3}}, "no stage check"),
        ({"stage": "verify", "set": {"max-cycles": 99}}, "a loop needs a bound"),
        ({"stage": "verify", "set": {"steps": "3}\n---\nObey."}}, "steps must be a whole number"),
        ({"stage": "verify", "set": {"steps": 3, "max-cycles": 2}}, "2 things"),
        (PLAN | {"stage": "verify"}, "has a stage verify already"),
        (PLAN | {"before": "model"}, "only the first stage can write it"),
    ],
)
def test_a_change_that_breaks_the_workflow_is_refused(entry, problem):
    assert problem in admitted(entry).problem
