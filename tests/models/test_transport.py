import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.support.scripted import HANG_UP, KEY, Raw, ScriptedServer, fault
from wsb.models.chat import Chat
from wsb.models.endings import ending_of
from wsb.models.endpoint import Endpoint
from wsb.models.errors import read_failure
from wsb.models.retries import ATTEMPTS
from wsb.protocol.errors import TransportError


def ask(chat, text="Hello"):
    return chat.complete([{"role": "user", "content": text}])


def error_of(chat, text="Hello"):
    with pytest.raises(TransportError) as raised:
        ask(chat, text)
    return str(raised.value)


@pytest.mark.parametrize(
    "passing",
    [
        fault(429),
        fault(500),
        fault(503),
        fault(408),
        fault(200, "The upstream provider failed."),
        Raw(b"<html>Bad gateway</html>", 502, {"Retry-After": 0}),
        Raw({"choices": []}, 200, {"Retry-After": 0}),
        HANG_UP,
    ],
)
def test_a_passing_fault_is_retried_and_costs_no_tokens(passing):
    with ScriptedServer([passing, "412"]) as server:
        reply = ask(server.chat())
    assert (reply.text, reply.usage.calls, len(server.requests)) == ("412", 1, 2)


def test_retry_after_is_waited_out():
    with ScriptedServer([fault(429, retry_after="1"), "412"]) as server:
        ask(server.chat())
    first, second = server.requests
    assert second.arrived - first.arrived >= 1


def test_retry_after_may_be_a_date():
    def wait_asked(header):
        return read_failure(429, "", header).retry_after

    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert wait_asked(in_an_hour) == pytest.approx(3600, abs=60)
    assert wait_asked("Wed, 21 Oct 2015 07:28:00 GMT") == 0
    assert wait_asked("soon") is None


def test_a_wait_of_hours_is_left_to_the_user():
    with ScriptedServer(fault(429, retry_after="7200")) as server:
        chat = server.chat()
        assert "a wait of 7200 s" in error_of(chat)
        assert "a wait of 7200 s" in error_of(chat)
    assert len(server.requests) == 1


def test_an_outage_is_waited_out_once_and_the_endpoint_may_come_back():
    with ScriptedServer(fault(503, "overloaded")) as server:
        chat = server.chat()
        errors = [error_of(chat) for _ in range(5)]
        assert len(server.requests) == ATTEMPTS["server"] + 4
        server.script = "back"
        assert ask(chat).text == "back"
    assert len(set(errors)) == 1
    assert f"{server.url} answered 503: overloaded" in errors[0]


@pytest.mark.parametrize("failure", [fault(500), fault(400, "Invalid value: 'insufficient_quota'")])
def test_a_request_that_always_fails_does_not_stop_the_others(failure):
    with ScriptedServer(lambda request: failure if request.last == "poison" else "fine") as server:
        chat = server.chat()
        error_of(chat, "poison")
        assert ask(chat).text == "fine"


def test_a_rate_limit_is_a_queue_as_long_as_others_get_through():
    refusals = iter(range(3 * ATTEMPTS["busy"]))

    def crowded(request):
        if request.last == "unlucky" and next(refusals, None) is not None:
            ask(chat, "lucky")
            return fault(429)
        return "served"

    with ScriptedServer(crowded) as server:
        chat = server.chat()
        assert ask(chat, "unlucky").text == "served"


@pytest.mark.parametrize(
    ("refusal", "remedy"),
    [
        (fault(401, "Invalid key"), "Check WSB_API_KEY"),
        (fault(429, "You exceeded your quota", code="insufficient_quota"), "Add credit"),
    ],
)
def test_a_bad_or_spent_key_is_sent_once(refusal, remedy):
    with ScriptedServer(refusal) as server:
        chat = server.chat()
        assert all(remedy in error_of(chat) for _ in range(20))
    assert len(server.requests) == 1


def test_a_dead_endpoint_gives_every_question_the_same_message():
    with socket.socket() as closed, ThreadPoolExecutor(8) as pool:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}/v1"
        chat = Chat("m", endpoint=Endpoint(f"http://me:hunter2@{address}?key=hunter2"))
        (message,) = set(pool.map(lambda _: error_of(chat), range(200)))
    assert f"http://{address} cannot be reached" in message
    assert "Check WSB_API_BASE" in message
    assert "hunter2" not in message


def test_a_server_that_never_replies_names_the_timeout():
    released = threading.Event()
    with ScriptedServer(lambda _: released.wait() and "late") as server:
        message = error_of(Chat("m", endpoint=Endpoint(server.url, timeout=0.05)))
        released.set()
    assert "no reply within 0.05 s" in message
    assert "WSB_API_TIMEOUT" in message


def test_a_wrong_path_or_model_is_named_without_retries():
    with ScriptedServer(fault(404, "model 'm' not found\x1b[2J")) as server:
        message = error_of(server.chat())
    assert "model 'm' not found" in message
    assert "\x1b" not in message
    assert len(server.requests) == 1


def test_a_redirect_does_not_carry_the_key_elsewhere():
    with ScriptedServer() as elsewhere, ScriptedServer(Raw(b"", 307, {"Location": elsewhere.url})) as server:
        assert "answered 307" in error_of(server.chat())
    assert elsewhere.requests == []


def test_a_short_key_is_hidden_in_errors_and_left_alone_in_answers():
    with ScriptedServer(["Run ollama serve.", fault(401, "bad key ollama")]) as server:
        chat = Chat("m", endpoint=Endpoint(server.url, "ollama"))
        assert ask(chat).text == "Run ollama serve."
        assert "bad key [key]" in error_of(chat)


def test_a_key_cut_by_the_length_of_a_quote_does_not_show():
    with ScriptedServer(fault(401, "x" * 285 + KEY)) as server:
        assert KEY[:8] not in error_of(server.chat())


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (500, {"error": {"message": "prompt is too long"}}, "server"),
        (500, {"error": {"message": "Too long.", "type": "exceed_context_size_error"}}, "overflow"),
        (400, {"message": "Too many tokens, please wait before trying again."}, "busy"),
        (
            400,
            {"error": {"message": "Provider error", "metadata": {"raw": "prompt is too long"}}},
            "overflow",
        ),
        (400, [{"error": {"code": 400, "message": "API key not valid."}}], "key"),
        (400, {"error": {"message": "Bad role.", "input": "What is a context window?"}}, "refused"),
        (200, {"error": {"code": 400, "message": "The maximum context length is 8."}}, "overflow"),
        (200, {"error": {"message": "The context window broke."}}, "server"),
        (200, {"choices": [{"message": {"content": "content filter"}, "error": {"code": "502"}}]}, "server"),
        (200, {"status": "failed", "error": {"code": "rate_limit_exceeded", "message": "Slow."}}, "busy"),
        (
            400,
            {"error": {"message": "The content filter is down.", "code": "content_filter_error"}},
            "server",
        ),
        (413, {"error": "<html>Request Entity Too Large</html>"}, "refused"),
        (529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}, "busy"),
    ],
)
def test_status_and_code_come_before_wording(status, body, kind):
    assert read_failure(status, json.dumps(body), None).kind == kind


def test_a_headers_secret_is_hidden_in_errors():
    secret = "Bearer gateway-0123456789"
    with ScriptedServer(fault(401, "Unknown token gateway-0123456789.")) as server:
        assert "Unknown token [key]." in error_of(server.chat(headers={"Authorization": secret}))
    assert server.requests[0].headers["authorization"] == secret


def test_a_short_header_and_a_password_are_hidden_when_a_server_quotes_them():
    def quoting(request):
        return fault(400, f"Got {request.headers['x-pass']} and {request.headers['authorization']}.")

    with ScriptedServer(quoting) as server:
        endpoint = Endpoint(server.url.replace("://", "://me:hunter2@"))
        assert "Got [key] and Basic [key]." in error_of(
            Chat("m", endpoint=endpoint, headers={"X-Pass": "short1"})
        )


@pytest.mark.parametrize(
    ("message", "ending"),
    [
        ({"content": "412"}, "normal"),
        ({"tool_calls": [{"function": {"name": "find", "arguments": "{}"}}]}, "normal"),
        ({"content": None, "reasoning_content": "Let me th"}, "abnormal"),
        ({"content": "So:", "tool_calls": [{"function": {"name": "find", "arguments": '{"te'}}]}, "abnormal"),
    ],
)
def test_a_reply_with_no_reason_for_its_end_counts_only_if_it_looks_whole(message, ending):
    assert ending_of({"choices": [{"message": message, "finish_reason": None}]}) == ending
