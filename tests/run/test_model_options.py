import json

import pytest

from tests.support.depot import BUILDER, builder_flags, clerk, write_depot
from tests.support.scripted import ScriptedServer, answer, fault
from wsb.options.model_options import parse_model_options
from wsb.protocol.errors import InputError
from wsb.protocol.model_labels import model_flags, model_label

SECRET = "gateway-0123456789abcdef"

ASKS_ITS_MODEL = f"""{BUILDER}
    import os, urllib.request
    asked = json.dumps({{"messages": [{{"role": "user", "content": "Plan."}}]}}).encode()
    urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", asked)
"""


@pytest.fixture
def server(server):
    server.script = lambda request: "Done." if request.last == "Plan." else clerk(request)
    return server


def run(wsb, *more, source=BUILDER, **checks):
    return wsb("run", "depot", *builder_flags(wsb, source), "--model", "m", "--json", *more, **checks)


@pytest.mark.parametrize(
    ("given", "fields"),
    [
        (["reasoning_effort=low", " seed = 7 "], {"reasoning_effort": "low", "seed": 7}),
        (['stop=["a=b"]', "user=[me]", 'id="7"'], {"stop": ["a=b"], "user": "[me]", "id": "7"}),
        (['a={"b": 1}', "a.c.d=false"], {"a": {"b": 1, "c": {"d": False}}}),
        (["a=False", "b=None", "c=NaN"], {"a": False, "b": None, "c": "NaN"}),
        ({"extra_body": {"top_k": 5}, "n": "1"}, {"top_k": 5, "n": "1"}),
    ],
)
def test_a_value_is_json_or_else_text(given, fields):
    assert parse_model_options(given, "--model-option").fields == fields


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["low"], "--judge-option takes KEY=VALUE"),
        (["thinking={type:adaptive}"], "single quotes"),
        (["messages=[]"], "wsb sets it"),
        ([f"api_key={SECRET}"], "would be stored"),
        ([f"extra_headers={SECRET}"], "takes a JSON object"),
        ([f"extra_header.X-Key={SECRET}"], "would be stored"),
        (["max_tokens=many"], "whole number"),
        ({"seed": {7}}, "values that JSON can hold"),
    ],
)
def test_an_option_that_cannot_work_is_refused(given, message):
    with pytest.raises(InputError, match=message) as refused:
        parse_model_options(given, "--judge-option")
    assert SECRET not in str(refused.value)


def test_a_label_gives_back_the_flags_that_made_it():
    fields = {"a": "low", "b": "true", "c": "7", "d": {"e": "x, y {"}, "f": None}
    _, model, *words = model_flags("--judge", model_label("m", fields))
    assert (model, parse_model_options(words[1::2], "--judge-option").fields) == ("m", fields)


def test_options_go_into_every_request_and_the_fingerprint_and_headers_into_neither_record(wsb, server):
    low = [
        "--builder-model",
        "b",
        "--model-option",
        "reasoning_effort=low",
        "--model-option",
        "temperature=null",
    ]
    first = run(wsb, *low, "--model-option", f"extra_headers.X-Gateway-Key={SECRET}").result
    requests = list(server.requests)

    assert {(each.body["reasoning_effort"], each.headers["x-gateway-key"]) for each in requests} == {
        ("low", SECRET)
    }
    assert not any({"temperature", "extra_headers"} & set(each.body) for each in requests)
    assert not [
        path for path in wsb.home.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    ]

    another_key = run(wsb, *low[4:], *low[:4], "--model-option", "extra_headers.X-Gateway-Key=new").result
    assert (another_key["fingerprint"], server.requests) == (first["fingerprint"], requests)

    high = run(wsb, *low[:2], "--model-option", "reasoning_effort=high").result
    assert high["fingerprint"] != first["fingerprint"]
    assert len(server.requests) == 2 * len(requests)
    assert "model/m (reasoning_effort=high)" in (report := wsb("report").stdout)
    assert "model/m (reasoning_effort=low, temperature=null)" in report


def test_a_builder_keeps_its_models_options_and_another_option_builds_it_again(wsb, server):
    def build(*more):
        before = len(server.requests)
        wsb("build", "depot", *more)
        return [(each.body.get("seed"), each.body.get("top_k")) for each in server.requests[before:]]

    flags = [*builder_flags(wsb, ASKS_ITS_MODEL), "--builder-model", "b", "--builder-model-option", "seed=1"]
    again = ["--run", "lines", "--sandbox", "process"]

    assert build(*flags) == [(1, None)]
    assert build(*again) == []
    assert build(*again, "--builder-model-option", "top_k=2") == [(1, 2)]
    assert build(*again, "--builder-model", "other") == [(None, None)]


def test_a_builder_that_shares_the_workers_model_shares_its_options(wsb, server):
    run(wsb, "--model-option", "seed=1", "--model-option", "extra_headers.X-Team=a", source=ASKS_ITS_MODEL)

    first = server.requests[0]
    assert (first.last, first.body["seed"], first.headers["x-team"]) == ("Plan.", 1, "a")


@pytest.mark.parametrize("refusal", [fault(404, "No such model."), fault(400, "Model Not Exist")])
def test_a_mistyped_model_or_option_is_not_the_builders_failure(wsb, server, refusal):
    server.script = refusal

    done = run(wsb, "--model-option", "sed=1", source=ASKS_ITS_MODEL, code=1)

    assert (done.result["complete"], done.result["micro"]["utility"]) == (False, None)
    assert "left unbuilt" in done.stderr
    assert not list(wsb.home.rglob("ledger.jsonl"))


def test_a_refusal_fails_a_builder_that_wrote_the_request_but_not_a_built_in_one(wsb, server):
    server.script = lambda request: "OK" if request.last == "Say OK." else fault(400, "Not like that.")
    planned = ["--builder", "planned", "--builder-option", "embedder=none", "--sandbox", "process"]

    ours = wsb("build", "depot", *planned, "--builder-model", "m", code=1)
    assert "left unbuilt" in ours.stderr and not list(wsb.home.rglob("ledger.jsonl"))

    theirs = wsb(
        "build", "depot", *builder_flags(wsb, ASKS_ITS_MODEL), "--builder-model", "m", "--json", code=1
    )
    assert theirs.build["status"] == "failed"


def test_a_dry_run_counts_a_reply_limit_among_the_options(wsb, server):
    def most(*more):
        return run(wsb, "--dry-run", "--build-tokens", 0, "--steps", 2, "--price", "0/1", *more).json[
            "dry_run"
        ]["most_cost"]

    questions, steps = 4, 2
    assert most() < questions * steps * 0.06 <= most("--model-option", "max_tokens=60000")


def test_a_judge_with_other_options_is_another_scorer(wsb, write):
    folder, _ = write_depot(wsb.folder)
    asked = {"id": "1", "question": "Why?", "gold_answer": "It is heavy.", "answer_type": "freeform"}
    wsb("import", "folder", folder, "--name", "depot", "--questions", write("why.jsonl", [asked]))

    def script(request):
        is_lenient = request.body.get("reasoning_effort") == "low"
        return answer("Weight.") if request.tools else json.dumps({"reason": "", "met": [is_lenient]})

    with ScriptedServer(script) as server:
        wsb.environment |= server.environment
        strict = run(wsb, "--judge", "m", "--model-option", "reasoning_effort=low").result
        lenient = wsb("score", "--judge", "m", "--judge-option", "reasoning_effort=low", "--json").result

    assert (strict["micro"]["answer"], lenient["micro"]["answer"]) == (0, 1)
    assert lenient["scorer"] == strict["scorer"] + ' {"reasoning_effort":"low"}'


@pytest.mark.parametrize("role", ["model", "builder-model", "judge"])
def test_an_option_for_no_model_is_refused(wsb, role):
    done = wsb("run", "demo", f"--{role}-option", "seed=1", code=2)
    assert f"--{role}-option needs --{role}." in done.stderr
