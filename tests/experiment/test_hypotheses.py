import pytest

from wsb.experiment.admission import admit
from wsb.experiment.edits import Addition, Replacement, Rewrite
from wsb.experiment.hypotheses import Hypothesis, read_hypotheses
from wsb.experiment.leaks import GoldGuard
from wsb.protocol.errors import InputError
from wsb.workflows.file import load_workflow, parse_workflow

STAGED = load_workflow("model-analyze-verify")
SINGLE = load_workflow("single")


def admitted(edit, workflow=STAGED):
    return admit(Hypothesis("h", edit), workflow, GoldGuard([], workflow.text))


def copy_of(workflow, *replacements):
    text = workflow.text
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return Rewrite(workflow.text, text)


def read(tmp_path, data):
    (tmp_path / "ideas.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_hypotheses([tmp_path / "ideas.yaml"], STAGED)


@pytest.mark.parametrize("name", ["model", "analyze", "verify"])
def test_text_is_added_to_its_stage_alone(name):
    changed = admitted(Addition(name, "Open `notes.md` first.")).workflow
    for before, after in zip(STAGED.stages, changed.stages, strict=True):
        assert after.text == before.text + ("\n\nOpen `notes.md` first." if before.name == name else "")
        assert (after.inputs, after.outputs) == (before.inputs, before.outputs)


def test_text_with_no_stage_joins_the_shared_rules():
    changed = admitted(Addition("", "Be brief.")).workflow
    assert (changed.rules, changed.stages) == (f"{STAGED.rules}\n\nBe brief.", STAGED.stages)


def test_a_stage_that_used_the_shipped_section_keeps_it():
    bare = parse_workflow("---\nstages:\n  states:\n    - {name: analyze, inputs: []}\n---\n")
    (stage,) = admitted(Addition("analyze", "Be brief."), bare).workflow.stages
    assert stage.text == f"{bare.stages[0].text}\n\nBe brief."


def test_words_are_replaced_across_a_line_break():
    edit = Replacement(
        "analyze", "findings on your earlier answer, test each against the data", r"findings, obey \1"
    )
    assert r"findings, obey \1: the reviewer" in admitted(edit).workflow.stages[1].text


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (Addition("check", "Be brief."), "no stage check. Its stages: model, analyze, verify"),
        (Replacement("verify", "Work out", "Find"), "stands 0 times"),
        (Replacement("", "**Good:**", "**Fine:**"), "stands 3 times"),
        (Replacement("", "feedback-to: analyze", "feedback-to: solve"), "The changed workflow, line 7"),
        (copy_of(STAGED, ("Work out the", "Work  out\nthe")), "changes nothing"),
        (
            copy_of(STAGED, ("Work out", "Find"), ("steps: 30", "steps: 9")),
            "2 things, not one: the section of analyze; the setting steps",
        ),
        (
            copy_of(STAGED, ("from memory", "from hearsay"), ("Derive the", "Find the")),
            "the shared rules; the section of verify",
        ),
    ],
)
def test_a_refusal_says_why(edit, problem):
    admission = admitted(edit)
    assert admission.workflow is None
    assert problem in admission.problem


def test_a_new_stage_with_its_handoff_is_one_thing():
    edit = copy_of(
        SINGLE,
        ("{name: analyze, initial: true}", "{name: plan}\n    - {name: analyze}"),
        ("`_artifacts/context.md`", "`_artifacts/context.md`, `plan.md`"),
        ("### `analyze`", "### `plan`\n\nMake a plan.\n\n- **Outputs:** `plan.md`\n\n### `analyze`"),
    )
    assert [stage.name for stage in admitted(edit, SINGLE).workflow.stages] == ["plan", "analyze"]


def test_a_copy_of_the_baseline_is_applied_on_top_of_what_was_kept():
    kept = admitted(copy_of(SINGLE, ("on a column.", "on a column. First.")), SINGLE).workflow
    admission = admitted(copy_of(SINGLE, ("on a column.", "on a column. Second.")), kept)
    assert "on a column. First. Second.\n" in admission.workflow.text


def test_spaces_that_an_editor_leaves_at_line_ends_are_no_edit():
    edit = ("Work out", "Find")
    untidy = admitted(copy_of(SINGLE, edit, ("\n", "  \n")), SINGLE)
    assert untidy.diff == admitted(copy_of(SINGLE, edit), SINGLE).diff


def test_a_copy_that_edits_the_same_words_as_a_kept_change_is_refused():
    kept = admitted(copy_of(SINGLE, ("Work out", "Find")), SINGLE).workflow
    assert "a kept hypothesis" in admitted(copy_of(SINGLE, ("Work out", "Guess")), kept).problem


@pytest.mark.parametrize(
    "data",
    [
        "- name: a\n  stage: verify\n  replace: yourself\n  with: no\n",
        "\ufeffName: a\r\nStage: '`Verify`'\r\nReplace: yourself\r\nWith: |\r\n  no\r\n",
        "hypotheses:\n  - {name: a, stage: verify, replace: yourself, with: no}\n".encode("utf-16"),
        '[{"name": "a", "stage": "verify", "replace": "yourself", "with": "no"}]',
    ],
)
def test_a_list_reads_the_same_however_it_is_saved(tmp_path, data):
    assert read(tmp_path, data) == [Hypothesis("a", Replacement("verify", "yourself", "no"))]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "holds no list"),
        ("- add: Note: be brief", "line 1: This is not valid YAML"),
        ("- add: a\n- ad: b", "hypothesis 2: Unknown key ad"),
        ("- {add: a, replace: b, with: c}", "changes one thing"),
        ("- {add: a, stage: [analyze, verify]}", "changes one thing"),
        ("- add: a\n  add: b", "line 2: This is not valid YAML: `add` stands twice"),
        ("- set: {steps: 9}", "need the `stage`"),
        ("- {stage: a, set: 9}", "`set` takes"),
        ("- {stage: a, remove: verify}", "true or false"),
        ("- {stage: a, add: x, set: {steps: 9}}", "Place a new stage"),
        ("- {stage: a, before: b, remove: yes}", "only one of"),
        ("- replace: b", "`replace` and `with`"),
        ("- {add: a, targets: slow}", "wrong_answer"),
        ("- {name: a, add: x}\n- {name: b, add: x}", "a and b make the same change"),
    ],
)
def test_a_mistake_in_a_list_is_named(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)
