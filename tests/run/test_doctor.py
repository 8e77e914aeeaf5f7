import pytest

from tests.support.cli import MODEL_VARIABLES
from tests.support.scripted import Raw, ScriptedServer, call, fault, say
from wsb.options.commands import DoctorOptions
from wsb.run.doctor import check_model


def capable(request):
    if "response_format" in request.body:
        return '{"item": "bolt"}'
    if request.turn == 0 and "stock" in request.tools:
        return call("stock", item="bolts")
    return '{"tool": "stock", "args": {"item": "bolts"}}' if "stock(item)" in request.text else "OK"


@pytest.fixture
def checks_of(monkeypatch):
    def check(script, **options):
        def on_one_route(request):
            return script(request) if request.path.endswith("/completions") else fault(404, "No such route.")

        with ScriptedServer(on_one_route) as server:
            for name in MODEL_VARIABLES:
                monkeypatch.setenv(name, server.environment.get(name, ""))
            return {each.kind: each for each in check_model("m", DoctorOptions(**options))}

    return check


def test_a_model_is_tried_with_a_tool_and_a_schema_and_what_was_adjusted_is_said(checks_of):
    def without_schemas(request):
        return fault(400, "Unavailable.") if "json_schema" in str(request.body) else capable(request)

    checks = checks_of(without_schemas)

    assert {kind: each.works for kind, each in checks.items()} == {
        "chat": True,
        "tools": True,
        "schema": True,
    }
    assert checks["chat"].detail.endswith("through chat completions")
    assert checks["schema"].detail.endswith("a schema goes in the prompt")


@pytest.mark.parametrize(
    ("fails", "failure", "kind", "remedy"),
    [
        (lambda body: "tools" in body, fault(400, "It has no tools."), "tools", "--tool-calls json"),
        (
            lambda body: "tools" in body,
            fault(500, "tools param requires --jinja"),
            "tools",
            "--tool-calls json",
        ),
        (lambda body: "tools" in body, "There are many.", "tools", "--tool-calls json"),
        (lambda body: "'role': 'tool'" in str(body), fault(400, "Bad role."), "tools", "--tool-calls json"),
        (
            lambda body: "tools" in body and body.get("reasoning_effort") != "none",
            fault(400, "Tools do not go with reasoning_effort. Use /v1/responses."),
            "tools",
            "--model-option reasoning_effort=none",
        ),
        (
            lambda body: body["max_tokens"] < 9000,
            say("", finish_reason="length"),
            "tools",
            "--reply-tokens 16384",
        ),
        (
            lambda body: body["max_tokens"] > 2048,
            fault(400, "max_tokens is over 2048."),
            "chat",
            "--reply-tokens 1024",
        ),
        (lambda body: "sed" in body, fault(400, "Unknown field."), "chat", "no --model-option sed"),
    ],
)
def test_a_failure_comes_with_the_flag_that_was_seen_to_mend_it(checks_of, fails, failure, kind, remedy):
    checks = checks_of(
        lambda request: failure if fails(request.body) else capable(request), model_options=["sed=1"]
    )

    assert {kind: each.remedy for kind, each in checks.items() if not each.works} == {kind: remedy}
    assert checks[kind].detail.endswith(f"It works with {remedy}")
    assert len(checks) == 3


def test_a_server_with_another_format_is_found(monkeypatch):
    said = Raw({"content": [{"type": "text", "text": "OK"}], "stop_reason": "end_turn"})
    with ScriptedServer(lambda request: said if request.path == "/v1/messages" else fault(404)) as server:
        monkeypatch.setenv("WSB_API_BASE", server.url)
        by_trial, by_name = (next(check_model(model, DoctorOptions())) for model in ("m", "claude-x"))

    assert by_trial.remedy == "WSB_API_FORMAT=messages"
    assert by_name.works and "through Messages" in by_name.detail


def test_no_flag_is_offered_for_a_wrong_key(checks_of):
    (check,) = checks_of(lambda _: fault(401, "Invalid key.")).values()
    assert (check.works, check.remedy) == (False, "")
    assert "Check WSB_API_KEY" in check.detail
