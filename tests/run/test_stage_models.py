"""Stages that name their own model. The servers are scripted: they only bear the names of real models."""

import json
from collections import Counter

import pytest
from genai_prices import Usage, calc_price

from tests.support.depot import builder_flags, crate_of
from tests.support.scripted import ScriptedServer, answer, call, fault
from wsb.experiment.admission import admit
from wsb.experiment.hypotheses import hypothesis_of
from wsb.experiment.leaks import GoldGuard
from wsb.experiment.proposer import read_proposal
from wsb.options.groups import BuilderOptions, WorkerOptions
from wsb.protocol.errors import InputError
from wsb.run.builders import choose_builders
from wsb.workflows.file import load_workflow, parse_workflow

LISTED = "gpt-6-sol"
TWO_STAGES = """\
---
stages:
  defaults: {{model: {default}}}
  states:
    - {{name: analyze, agent: analyst}}
    - {{name: verify, feedback-to: analyze, derive-first: false, model: {verify}}}
---
"""
MODEL_STAGE = "---\nstages:\n  states: [{name: model, model: mapper, gate: true}, {name: analyze}]\n---\n"


def staff(request):
    if "verdict" in request.tools:
        return call("verdict", verdict="PASSED").but(usage=(1000, 100))
    return (call("write", context="Crates.") if "write" in request.tools else answer(412)).but(
        usage=(300, 20)
    )


@pytest.fixture
def server(wsb, built_folder):
    with ScriptedServer(staff) as server:
        wsb.environment |= server.environment
        yield server


def workflow(wsb, verify, default="inherit"):
    (wsb.folder / "mine.md").write_text(TWO_STAGES.format(verify=verify, default=default))
    return "--workflow", "mine.md"


def serve(wsb, verify, *flags, **checks):
    return wsb("serve", "--frozen", *workflow(wsb, verify), "--model", "small", "--json", *flags, **checks)


def asked(server):
    """Take the requests so far, as counts by model."""
    counts = Counter(request.body["model"] for request in server.requests)
    server.requests.clear()
    return counts


def test_a_stage_is_sent_to_its_model_and_reports_and_bundles_name_it(wsb, server):
    server.script = [staff, fault(503), staff]
    done = serve(wsb, "Big", "--model-option", "seed=7", "--concurrency", 1)

    assert {(r.body["model"], "verdict" in r.tools, "seed" in r.body) for r in server.requests} == {
        ("small", False, True),
        ("Big", True, False),
    }
    assert done.stderr.count("mine.md, line 5: agent is ignored") == 1
    assert f"The stage verify runs on Big, at {server.url}." in done.stderr
    assert done.result["worker_label"] == "staged/mine/small (seed=7)+verify=Big"
    assert done.result["models"]["stage verify"]["reported"] == [{"name": "Big", "count": 4}]
    assert not done.result["model_changed"]
    assert "The stage verify's model: Big, which its server named Big." in wsb("report").stdout
    wsb("export", "lines", "lines.bundle")
    assert wsb("verify", "--bundle", "lines.bundle", "--json").result["models"] == done.result["models"]
    assert asked(server) == {"small": 4, "Big": 5}
    server.script = staff
    wsb("retry", "--question", "N-100", "--workflow", "mine.md")
    assert asked(server) == {"small": 1, "Big": 1}


def test_another_model_is_another_worker_and_a_short_name_is_not(wsb, server):
    plain = serve(wsb, "inherit").result["fingerprint"]
    assert asked(server) == {"small": 8}

    for same in ("small", "sonnet"):
        done = serve(wsb, same)
        assert (done.result["fingerprint"], asked(server)) == (plain, {})
    assert "sonnet names no exact model, so --model runs the stage" in done.stderr

    server.script = lambda request: staff(request).but(model="small")  # a server that names them alike
    assert len({plain, *(serve(wsb, model).result["fingerprint"] for model in ("big", "bigger"))}) == 3
    assert asked(server) == {"big": 4, "bigger": 4}  # and the first stage is replayed


def test_a_workflow_that_names_no_model_has_the_digest_that_it_always_had():
    assert (
        load_workflow("model-analyze-verify").digest
        == "d0c2c1e619661c4bdc6235b03de95669b2aa3a6125f7c16527f0cf2b651225da"
    )


def test_a_stage_goes_to_its_providers_endpoint_only_once_that_is_set_up(wsb, built_folder):
    with ScriptedServer(staff) as own, ScriptedServer(staff) as other, ScriptedServer(staff) as moved:
        wsb.environment |= {"OPENAI_BASE_URL": own.url, "OPENAI_API_KEY": "sk-own"}
        for reviewer in (other, moved):
            header = "--model-option", "extra_headers.X-Token=own"
            serve(wsb, "vllm/big", *header, env={"VLLM_BASE_URL": reviewer.url})
            assert not {"authorization", "x-token"} & {name for r in reviewer.requests for name in r.headers}
            assert asked(reviewer) == {"big": 4}
        assert asked(own) == {"small": 4}


@pytest.mark.parametrize(
    ("model", "remedy"),
    [("ollama/big", "OLLAMA_BASE_URL"), ("claude-big", "ANTHROPIC_API_KEY"), ("gpt-big", "OPENAI_BASE_URL")],
)
def test_a_model_at_an_endpoint_that_is_not_set_up_is_refused(wsb, built_folder, model, remedy):
    with ScriptedServer(staff) as own:
        flags = "--frozen", "--dry-run", *workflow(wsb, model), "--model", "vllm/small"
        done = wsb("serve", *flags, env={"VLLM_BASE_URL": own.url, "WSB_API_KEY": "for-another"}, code=2)

    assert f"The stage verify names the model {model}" in done.stderr
    assert f"Set {remedy}" in done.stderr


def test_a_model_that_the_server_does_not_have_is_named_and_nothing_is_scored(wsb, server):
    unknown = fault(404, "No such model.", code="model_not_found")
    server.script = lambda request: unknown if request.body["model"] == "big" else staff(request)

    done = serve(wsb, "big", code=1)

    assert done.result["scored"] == 0
    assert "In the stage verify, on big: The model endpoint" in done.stderr


def test_each_models_tokens_have_its_own_price(wsb, server):
    review = float(calc_price(Usage(input_tokens=1000, output_tokens=100), LISTED).total_price)

    def most(*flags):
        return serve(wsb, LISTED, "--dry-run", *flags).json["dry_run"]["most_cost"]

    def money(*flags):
        return wsb("report", "--json", *flags).result["costs"]["question"]["money"]

    # Four questions, three cycles, and 64,000 tokens for each run of a stage.
    assert most("--price", "1/1", "--stage-price", f"{LISTED}=10/10") == pytest.approx(4 * 3 * 0.064 * 11)
    assert most("--price", "0/0") > 4 * review
    stopped = serve(wsb, LISTED, "--price", "0/0", "--max-cost", review / 2, code=1)
    assert "cost limit" in stopped.stderr
    assert asked(server) == {"small": 4}
    assert "--stage-price big=IN/OUT" in serve(wsb, "big", "--model", LISTED, "--max-cost", 9, code=2).stderr

    serve(wsb, LISTED, "--price", "0/0", "--max-cost", 9)

    assert money("--price", "1/1") == pytest.approx(320e-6 + review)
    assert money("--price", "1/1", "--stage-price", f"{LISTED}=2/10") == pytest.approx(320e-6 + 3000e-6)
    assert money() is None


def test_a_stage_price_for_a_misspelt_model_is_warned_of(wsb, server):
    def said(priced):
        return serve(wsb, "big", "--dry-run", "--price", "1/1", "--stage-price", f"{priced}=9/9").stderr

    assert "--stage-price names Big, which no stage of mine does. It gives no price for big." in said("Big")
    assert "--stage-price" not in said("big")


def test_a_resumed_run_warns_only_of_a_real_change_of_model(wsb, server):
    server.script = lambda request: fault(400) if crate_of(request) == "S-300" else staff(request)
    serve(wsb, "big", code=1)
    server.script = lambda request: staff(request).but(model="big-2" if "verdict" in request.tools else None)

    done = serve(wsb, "big")

    assert done.stderr.count("The model behind") == 1
    assert "The model behind big changed: its server named big, and now big-2." in done.stderr
    assert "The stage verify's model changed in mid-run" in wsb("report").stdout


def test_ask_needs_no_model_when_every_stage_names_one(wsb, server):
    question = "ask", "depot", "What does crate N-100 weigh?", *workflow(wsb, "big", default="middle")

    assert wsb(*question, "--json").json["models"] == ["big", "middle"]
    assert "--model small gets no question" in wsb(*question, "--model", "small").stderr
    assert "small" not in asked(server)


def test_an_experiment_tries_the_users_model(wsb, server, write):
    write("ideas.json", json.dumps([{"stage": "verify", "set": {"model": "Bigger"}}]))
    flags = *workflow(wsb, "big"), "--model", "small", "--hypothesis", "ideas.json", *builder_flags(wsb)

    done = wsb("experiment", "depot", *flags)

    assert set(asked(server)) == {"small", "big", "Bigger"}
    assert done.stderr.count("agent is ignored") == 1
    assert "The stage's model: big, which its server named big." in done.stdout
    assert "changed in mid-run" not in done.stdout


@pytest.mark.parametrize(
    "change",
    [
        {"stage": "analyze", "set": {"Model": "dear"}},
        {"replace": "model: inherit", "with": "model: dear"},
        {"stage": "plan", "before": "analyze", "add": "Plan.", "set": {"outputs": "p.md", "model": "dear"}},
    ],
)
def test_only_the_user_may_bring_a_new_model_into_an_experiment(change):
    current = parse_workflow(TWO_STAGES.format(verify="big", default="inherit"))
    guard = GoldGuard([], current.text)

    assert "Only the user may" in admit(read_proposal(json.dumps(change)), current, guard).problem
    assert admit(hypothesis_of(change, "mine"), current, guard).workflow.models == {"big", "dear"}


def test_the_modelers_gateway_leads_to_the_model_that_its_stage_names(wsb, server, write):
    write("mapped.md", MODEL_STAGE.replace("mapper", LISTED))
    modeler = ["--builder", "modeler", "--builder-option", "workflow=mapped.md", "--builder-model", "other"]
    flags = ["--workflow", "mapped.md", "--model", "small", "--sandbox", "process"]

    command = (
        "run",
        "depot",
        *modeler,
        "--builder-option",
        "embedder=none",
        *flags,
        "--price",
        "0/0",
        "--json",
    )

    most = wsb(*command, "--dry-run").json["dry_run"]["most_cost"]
    done = wsb(*command)

    assert asked(server) == {LISTED: 1, "small": 4}
    assert done.result["models"]["builder"]["asked"] == LISTED
    listed = calc_price(Usage(input_tokens=300, output_tokens=20), LISTED).total_price
    assert most > done.result["costs"]["build"]["money"] == pytest.approx(float(listed))
    assert done.stderr.count("gate is ignored") == 1
    assert f"modeler runs on {LISTED}, as its workflow says, and not on --builder-model" in done.stderr
    assert "does not call" not in done.stderr
    elsewhere = wsb("serve", "--frozen", "--run", "lines", *flags, "--dry-run")
    assert f"The stage model names {LISTED}, which this lines Builder does not call" in elsewhere.stderr
    again = wsb("build", "depot", "--run", "modeler", "--builder-model", "other", "--sandbox", "process")
    assert "and not on --builder-model" in again.stderr
    assert not asked(server)


def test_options_for_another_model_do_not_reach_the_modelers(monkeypatch, write):
    options = {"workflow": write("mapped.md", MODEL_STAGE)}

    def modeler(worker=None, **flags):
        chosen = BuilderOptions(builders=["modeler"], builder_options=options, **flags)
        builder = choose_builders(chosen, worker)["modeler"]
        return builder.model, builder.model_options

    with ScriptedServer() as server:
        monkeypatch.setenv("WSB_API_BASE", server.url)
        assert modeler() == ("mapper", {})
        assert modeler(WorkerOptions(model="small", model_options=["seed=7"])) == ("mapper", {})
        assert modeler(builder_model="mapper", builder_model_options=["seed=7"]) == ("mapper", {"seed": 7})
        with pytest.raises(InputError, match="give --builder-model mapper too"):
            modeler(builder_model="other", builder_model_options=["seed=7"])
