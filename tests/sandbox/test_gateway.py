"""The gateway, from a real OpenAI client. A scripted server stands in for the provider."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.support.gateway import HELLO
from tests.support.scripted import KEY, ScriptedServer, call, fault, say
from wsb.models.spending import Spending
from wsb.protocol.errors import CostLimitError, TransportError
from wsb.protocol.usage import Price
from wsb.sandbox.gateway import routes
from wsb.sandbox.gateway import server as gateway_server
from wsb.sandbox.gateway.gateway import Gateway
from wsb.sandbox.scratch import scratch_folder

TOOL = {"type": "function", "function": {"name": "count", "parameters": {"type": "object"}}}
ASK = """
import urllib.request
def ask():
    body = json.dumps({"messages": [{"role": "user", "content": "Hello"}]}).encode()
    reply = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
    return json.load(reply)["choices"][0]["message"]["content"]
"""


def with_part(part):
    return {"messages": [{"role": "user", "content": [part]}]}


def test_a_job_reaches_the_model_and_never_the_key(run):
    with ScriptedServer(say(f"The key is {KEY}", usage=(11, 4))) as server:
        gateway = Gateway(server.chat(), tokens=10_000, scope="test")
        ran = run(f"{ASK}report([ask(), dict(os.environ)])", gateway=gateway)

    assert ran.report[0] == "The key is [key]"
    assert KEY not in str(ran.report)
    variables = ran.report[1]
    assert variables["OPENAI_API_BASE"] == variables["OPENAI_BASE_URL"]
    assert f"{variables['ANTHROPIC_BASE_URL']}/v1" == variables["OPENAI_BASE_URL"]
    assert variables["ANTHROPIC_API_KEY"]
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert (ran.outcome.usage.tokens, ran.outcome.usage.calls) == (15, 1)


def test_a_job_makes_large_calls_at_once_beside_connections_that_stall(run):
    source = """
        import socket, urllib.parse, urllib.request
        from concurrent.futures import ThreadPoolExecutor
        url = os.environ["OPENAI_BASE_URL"]
        stalled = [socket.create_connection(("127.0.0.1", urllib.parse.urlsplit(url).port)) for _ in range(3)]
        def echoes(number):
            text = f"{number} " * 300_000
            body = json.dumps({"messages": [{"role": "user", "content": text}]}).encode()
            reply = json.load(urllib.request.urlopen(url + "/chat/completions", body))
            return reply["choices"][0]["message"]["content"] == text
        report(list(ThreadPoolExecutor(4).map(echoes, range(4))))
    """
    together = threading.Barrier(4, timeout=50)

    def echo(request):
        together.wait()
        return say(request.body["messages"][0]["content"], usage=(1, 1))

    with ScriptedServer(echo) as server:
        ran = run(source, gateway=Gateway(server.chat(), tokens=10**8, scope="test"))

    assert ran.report == [True] * 4


def test_a_job_that_spends_its_tokens_is_stopped_even_if_the_server_counts_none(run):
    source = f"{ASK}try:\n  for _ in range(100): ask()\nexcept OSError: time.sleep(60)"
    with ScriptedServer(say("word " * 40, usage=(0, 0))) as server:
        ran = run(source, gateway=Gateway(server.chat(), tokens=400, scope="test"))

    assert (ran.outcome.limit, ran.outcome.exit_code) == ("tokens", 137)
    assert ran.outcome.usage.estimated
    assert 2 < len(server.requests) < 8


def test_an_outage_is_raised_on_the_host_even_if_the_job_carries_on(run):
    with ScriptedServer(fault(401)) as server, pytest.raises(TransportError):
        run(
            f"{ASK}try: ask()\nexcept OSError: pass", gateway=Gateway(server.chat(), tokens=999, scope="test")
        )


def test_the_spending_limit_is_raised_on_the_host(connect):
    link = connect(chat={"spending": Spending(Price(prompt=1e6, completion=1e6), 1.0)})

    with pytest.raises(openai.InternalServerError):
        link.ask()
    with pytest.raises(CostLimitError):
        link.gateway.raise_host_failure()


def test_a_request_that_the_provider_refuses_is_the_jobs_own_error(connect):
    link = connect(fault(400, "The prompt is too long"))

    with pytest.raises(openai.BadRequestError, match="too long"):
        link.ask()
    link.gateway.raise_host_failure()


def test_the_host_chooses_the_models(connect):
    link = connect(embedding_model="small")

    link.ask(model="a-model-that-searches")
    vectors = link.client.embeddings.create(model="large", input=["a", "b"])

    assert [request.body["model"] for request in link.server.requests] == ["scripted", "small"]
    assert len(vectors.data) == 2
    assert link.gateway.usage.calls == 2


def test_a_stream_gives_the_text_the_calls_and_the_usage(connect):
    link = connect(call("count", file="a.csv").but(content="Counting", usage=(20, 5)))

    with link.client.chat.completions.stream(
        model="any", messages=HELLO, tools=[TOOL], stream_options={"include_usage": True}
    ) as stream:
        reply = stream.get_final_completion()

    assert reply.choices[0].message.content == "Counting"
    assert json.loads(reply.choices[0].message.tool_calls[0].function.arguments) == {"file": "a.csv"}
    assert reply.usage.total_tokens == link.gateway.usage.tokens == 25


def test_a_clients_own_reply_can_be_sent_back_with_a_tools_result(connect):
    link = connect([call("count"), "Twelve"])

    message = link.ask(tools=[TOOL]).choices[0].message
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "12"}

    assert link.ask(messages=[*HELLO, message.model_dump(), result]).choices[0].message.content == "Twelve"


def test_a_large_inline_image_passes_on_a_small_budget(connect):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 400_000}}
    link = connect(say("A chart", usage=(900, 3)), tokens=10_000)

    assert link.ask(**with_part(image)).choices[0].message.content == "A chart"


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"web_search_options": {}}, "web_search_options"),
        ({"plugins": [{"id": "web"}]}, "plugins"),
        ({"models": ["another"]}, "models"),
        ({"tools": [{"type": "web_search"}]}, "web_search"),
        ({"tool_choice": {"type": "web_search"}}, "tool_choice"),
        (with_part({"type": "image_url", "image_url": {"url": "https://example.invalid/a.png"}}), "inline"),
        (with_part({"type": "file", "file": {"file_data": "https://example.invalid/a.pdf"}}), "inline"),
        (with_part({"type": "file", "file": {"file_id": "file-1"}}), "file_id"),
        (with_part({"type": "video_url", "video_url": {"url": "data:,"}}), "video_url"),
        (with_part({"type": "text", "text": "a", "image_url": "https://example.invalid"}), "image_url"),
        ({"response_format": {"schema": {"$ref": "https://example.invalid/s.json"}}}, "$ref"),
        ({"n": 50}, "n other than 1"),
        ({"max_tokens": -1}, "max_tokens"),
        ({"messages": "Hello"}, "must be a list"),
        ({"messages": [7]}, "must be a JSON object"),
    ],
)
def test_anything_else_is_refused_by_name_and_never_sent(connect, fields, named):
    link = connect()

    response = link.http.post("/chat/completions", json={"messages": HELLO} | fields)

    assert response.status_code == 400
    assert named in response.json()["error"]["message"]
    assert link.server.requests == []


@pytest.mark.parametrize("path", ["/responses/resp_1", "/files", "/chat/completions/%2e%2e/batches"])
def test_other_paths_are_refused(connect, path):
    link = connect()

    assert link.http.post(path, json={}).status_code == link.http.get(path).status_code == 404
    assert link.server.requests == []


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"[" * 100_000, b'{"seed": NaN}', rb'{"stop": "\ud800"}'], ids=len
)
def test_broken_json_is_refused(connect, body):
    assert connect().http.post("/chat/completions", content=body).status_code == 400


def test_a_request_past_the_size_limit_is_refused_unread(connect):
    link = connect()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(link.address)
        connection.sendall(b"POST /v1/embeddings HTTP/1.1\r\nHost: a\r\nContent-Length: 8000001\r\n\r\n")

        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_in_chunks_has_the_same_size_limit(connect, monkeypatch):
    monkeypatch.setattr(routes, "MAX_REQUEST_BYTES", 100)

    response = connect().http.post("/chat/completions", content=iter([b" " * 60] * 2))

    assert response.status_code == 413


def send_hello(connection, address):
    body = json.dumps({"messages": HELLO}).encode()
    connection.connect(str(address))
    connection.sendall(
        b"POST /v1/chat/completions HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    )


def test_a_client_that_closes_its_sending_half_gets_its_reply_however_long_the_model_takes(
    connect, monkeypatch
):
    monkeypatch.setattr(gateway_server, "TRANSFER_SECONDS", 0.2)
    with socket.socket(socket.AF_UNIX) as connection:
        send_hello(connection, connect(delay=0.6).address)
        connection.shutdown(socket.SHUT_WR)

        assert connection.recv(100).startswith(b"HTTP/1.1 200")


def test_a_call_waits_for_a_slot_until_a_silent_connection_is_dropped(connect, monkeypatch):
    monkeypatch.setattr(gateway_server, "CALLS_AT_ONCE", 1)
    monkeypatch.setattr(gateway_server, "TRANSFER_SECONDS", 0.5)
    link = connect()
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect(link.address)

        link.ask()

        assert silent.recv(1, socket.MSG_DONTWAIT) == b""


def test_closing_the_gateway_does_not_wait_for_a_call_in_flight():
    asked, may_reply = threading.Event(), threading.Event()

    def script(request):
        asked.set()
        may_reply.wait(60)
        return say("late")

    with ScriptedServer(script) as server, scratch_folder() as folder, socket.socket(socket.AF_UNIX) as job:
        gateway = Gateway(server.chat(), tokens=10_000, scope="test")
        with gateway.listening(folder / "socket"):
            send_hello(job, folder / "socket")
            assert asked.wait(60)

        assert job.recv(100) == b""
        assert gateway.usage.estimated
        may_reply.set()


def test_a_malformed_request_is_refused_and_logs_nothing_on_the_host(connect, caplog):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(connect().address)
        connection.sendall(b"hello\r\n\r\n")

        assert connection.recv(100).startswith(b"HTTP/1.1 400")
    assert caplog.records == []


def test_a_body_may_come_in_chunks(connect):
    pieces = iter([b'{"messages": ', json.dumps(HELLO).encode(), b"}"])

    assert connect().http.post("/chat/completions", content=pieces).status_code == 200


def test_calls_at_once_cannot_overspend(connect):
    link = connect(lambda request: say("a", usage=(20, request.body["max_tokens"])), tokens=1000, delay=0.05)

    with ThreadPoolExecutor(30) as pool:
        futures = [pool.submit(link.ask, max_tokens=100) for _ in range(30)]

    assert any(isinstance(future.exception(), openai.RateLimitError) for future in futures)
    assert link.gateway.exhausted
    assert 900 < link.gateway.usage.tokens <= 1000


def test_calls_that_fit_are_not_refused_for_what_others_have_reserved(connect):
    link = connect(say("a", usage=(20, 1)), tokens=1000)

    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda _: link.ask(), range(20)))

    assert len(replies) == 20
    assert not link.gateway.exhausted


def test_asking_twice_gives_two_replies_and_a_rerun_pays_for_neither(tmp_path):
    with ScriptedServer(["one", "two", "three"]) as server:
        for _ in range(2):
            gateway = Gateway(server.chat(replies=tmp_path / "replies"), tokens=10_000, scope="build")
            bodies = [gateway.answer("chat/completions", {"messages": HELLO}) for _ in range(2)]

            assert [body["choices"][0]["message"]["content"] for body in bodies] == ["one", "two"]
            assert gateway.usage.calls == 2
