import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.scripted import KEY, ScriptedServer, call, fault, say
from wsb.models.chat import Chat
from wsb.models.endpoint import Endpoint
from wsb.models.errors import RefusedError
from wsb.models.spending import Spending
from wsb.protocol.errors import CostLimitError, TransportError
from wsb.protocol.usage import Price

HELLO = [{"role": "user", "content": "Hello"}]


def reply_to(turn, messages=HELLO):
    with ScriptedServer(turn) as server:
        return server.chat().complete(messages)


def test_a_request_carries_the_model_the_key_and_the_schema():
    with ScriptedServer(say("{}", usage=(11, 3), model="scripted-2026")) as server:
        reply = server.chat().complete(HELLO, schema={"type": "object"})

    (request,) = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.body["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert (reply.text, reply.model, reply.usage.tokens, reply.usage.estimated) == (
        "{}",
        "scripted-2026",
        14,
        False,
    )


def test_making_a_worker_loads_no_http_library():
    code = (
        "import sys; from wsb.models.chat import Chat, Endpoint; from wsb.worker.model import ModelWorker;"
        "ModelWorker(Chat('m', endpoint=Endpoint('http://localhost/v1'))).spec;"
        "print({'httpx2', 'openai', 'duckdb', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<think>It is 7?</think>\n412", "412"),
        ("The template opened this block.</think>412", "412"),
        ("[THINK]7[/THINK]412", "412"),
        ("<|channel|>analysis<|message|>7<|end|><|channel|>final<|message|>412", "412"),
        ([{"type": "thinking", "text": "7"}, {"type": "text", "text": "412"}], "412"),
        ("<think>It must be 7, or", ""),
        (None, ""),
        ("half \ud83d a pair", "half ? a pair"),
    ],
)
def test_only_what_follows_the_thinking_is_the_text(content, text):
    assert reply_to(say(content)).text == text


@pytest.mark.parametrize(
    ("sent", "arguments"),
    [
        ({"text": "Q3"}, {"text": "Q3"}),
        ("", {}),
        (None, {}),
        ("null", {}),
        ('{"text": "two\nlines"}', {"text": "two\nlines"}),
        ('{"k": NaN}', {"k": "NaN"}),
        ('{"text": "Q', None),
        ("[1]", None),
        ('{"a":' * 5000, None),
    ],
    ids=range(9),
)
def test_arguments_are_read_however_the_server_sends_them(sent, arguments):
    calls = [{"function": {"name": "find", "arguments": sent}}]
    (read,) = reply_to(say(None, extra={"tool_calls": calls})).calls
    assert (read.name, read.arguments) == ("find", arguments)


def test_calls_without_ids_or_with_equal_ones_get_their_own():
    entry = {"id": "0", "function": {"name": "find"}}
    reply = reply_to(say(None, extra={"tool_calls": [entry, entry, entry | {"id": None}]}))
    assert len({each.id for each in reply.calls}) == 3


@pytest.mark.parametrize("usage", [None, (0, 0), (50, 0), {"prompt_tokens": None}])
def test_a_call_that_the_server_did_not_count_is_never_free(usage):
    reply = reply_to(say("<think>" + "hmm " * 100 + "</think>412", usage=usage))

    assert reply.usage.estimated
    assert reply.usage.prompt_tokens > 0
    assert reply.usage.completion_tokens >= 100


def test_reasoning_that_is_only_in_the_total_is_counted():
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 512}
    assert reply_to(say("412", usage=usage)).usage.tokens == 512


def test_a_prompt_cut_by_the_server_is_flagged_and_warned_of_once(caplog):
    long = [{"role": "user", "content": "freight " * 4000}]
    with ScriptedServer([say("a", usage=(2048, 1))] * 2 + [say("a", usage=(6000, 1))]) as server:
        chat = server.chat()
        flags = [chat.complete(long).flags for _ in range(3)]

    assert flags == [("prompt_cut",), ("prompt_cut",), ()]
    assert caplog.text.count("may be cutting prompts") == 1


@pytest.mark.parametrize(
    ("refusal", "flag"),
    [
        (fault(400, "This model's maximum context length is 8192 tokens."), "overflow"),
        (fault(400, "request (9000 tokens) exceeds the available context size"), "overflow"),
        (fault(400, "prompt is too long: 210000 tokens > 200000 maximum"), "overflow"),
        (fault(413, "Too large.", code="request_too_large"), "overflow"),
        (fault(400, "The response was filtered.", code="content_filter"), "filtered"),
        (fault(500, "Failed to parse tool call arguments as JSON"), "broken_call"),
    ],
)
def test_a_refusal_that_is_down_to_the_conversation_is_a_flag_and_is_not_retried(refusal, flag):
    with ScriptedServer(refusal) as server:
        assert server.chat().complete(HELLO).flags == (flag,)
    assert len(server.requests) == 1


@pytest.mark.parametrize(("room", "flags", "last_limit"), [(3000, (), 2048), (100, ("overflow",), 256)])
def test_a_prompt_that_fits_is_not_lost_for_the_sake_of_the_reply_limit(room, flags, last_limit):
    refusal = fault(400, "The maximum context length is 4096 tokens, and `max_tokens` is too large.")
    with ScriptedServer(lambda request: refusal if request.body["max_tokens"] > room else "412") as server:
        assert server.chat().complete(HELLO).flags == flags
    assert server.requests[-1].body["max_tokens"] == last_limit


def test_any_other_refusal_is_an_error_in_the_servers_words():
    refusal = fault(400, "gemma does not support tools")
    with ScriptedServer(refusal) as server, pytest.raises(RefusedError, match="400: gemma does not support"):
        server.chat().complete(HELLO)
    assert len(server.requests) == 1


def test_settings_that_a_reasoning_model_refuses_are_learnt_once():
    def reasoning_model(request):
        if "max_tokens" in request.body:
            return fault(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        return fault(400, "'temperature' does not support 0.") if "temperature" in request.body else "412"

    with ScriptedServer(reasoning_model) as server:
        chat = server.chat()
        replies = [chat.complete(HELLO, max_tokens=99) for _ in range(2)]

    assert [(reply.text, reply.flags) for reply in replies] == [("412", ("default_temperature",))] * 2
    assert len(server.requests) == 4
    assert server.requests[-1].body["max_completion_tokens"] == 99


def test_embeddings_are_posted_and_metered():
    with ScriptedServer() as server:
        reply = server.chat().post("/embeddings", {"model": "e", "input": ["a", "b"]})
    assert len(reply.body["data"]) == 2
    assert (reply.usage.prompt_tokens > 0, reply.usage.estimated) == (True, False)


class TestRecordedReplies:
    def test_an_equal_request_is_replayed_with_its_tokens_and_seconds(self, tmp_path):
        with ScriptedServer(call("find", text="Q3")) as server:
            first = server.chat(replies=tmp_path).complete(HELLO, scope="q1")
        again = server.chat(replies=tmp_path).complete(HELLO, scope="q1")

        assert (first.replayed, again.replayed) == (False, True)
        assert (again.calls, again.usage, again.seconds) == (first.calls, first.usage, first.seconds)

    def test_equal_requests_at_the_same_time_share_one_reply(self, tmp_path):
        with ScriptedServer(["first", "second"], delay=0.05) as server, ThreadPoolExecutor(4) as pool:
            chat = server.chat(replies=tmp_path)
            assert set(pool.map(lambda _: chat.complete(HELLO).text, range(4))) == {"first"}

    def test_another_model_endpoint_prompt_or_scope_is_asked_anew(self, tmp_path):
        with ScriptedServer() as server, ScriptedServer() as other:
            replies = [
                server.chat(replies=tmp_path).complete(HELLO),
                server.chat("larger", replies=tmp_path).complete(HELLO),
                other.chat(replies=tmp_path).complete(HELLO),
                server.chat(replies=tmp_path).complete(HELLO * 2),
                server.chat(replies=tmp_path).complete(HELLO, scope="trial 2"),
            ]
        assert not any(reply.replayed for reply in replies)

    def test_a_new_key_keeps_the_recordings_and_the_identity(self, tmp_path):
        with ScriptedServer() as server:
            chat = server.chat(replies=tmp_path)
            chat.complete(HELLO)
        rotated = Chat("scripted", endpoint=Endpoint(server.url + "/", "sk-another"), replies=tmp_path)

        assert rotated.complete(HELLO).replayed
        assert rotated.identity == chat.identity != server.chat("larger").identity

    def test_an_outage_or_a_torn_file_is_asked_again(self, tmp_path):
        with ScriptedServer(fault(503)) as server:
            with pytest.raises(TransportError):
                server.chat(replies=tmp_path).complete(HELLO)
            server.script = "first"
            assert server.chat(replies=tmp_path).complete(HELLO).text == "first"
            (recording,) = tmp_path.rglob("*.json")
            recording.write_bytes(recording.read_bytes()[:30])
            server.script = "second"
            assert server.chat(replies=tmp_path).complete(HELLO).text == "second"

    def test_the_key_is_in_no_record_log_or_error(self, tmp_path, caplog):
        caplog.set_level(logging.DEBUG)
        with ScriptedServer([f"Your key is {KEY}", fault(401, f"Incorrect key: {KEY}")]) as server:
            chat = server.chat(replies=tmp_path)
            reply = chat.complete(HELLO)
            with pytest.raises(TransportError, match="Incorrect key") as refused:
                chat.complete(HELLO * 2)

        (recording,) = tmp_path.rglob("*.json")
        assert KEY not in f"{recording.read_text()} {reply} {refused.value} {caplog.text} {chat.endpoint}"


class TestSpending:
    PRICE = Price(prompt=0, completion=1e6)

    def test_concurrent_calls_use_the_limit_and_never_pass_it(self):
        spending = Spending(self.PRICE, limit=100)

        def ask(number):
            try:
                return chat.complete(HELLO, scope=str(number), max_tokens=30).text
            except CostLimitError as error:
                return str(error)

        with ScriptedServer(say("ok", usage=(5, 10)), delay=0.01) as server, ThreadPoolExecutor(16) as pool:
            chat = server.chat(spending=spending)
            outcomes = list(pool.map(ask, range(32)))

        assert (len(server.requests), outcomes.count("ok"), spending.spent) == (8, 8, 80)
        assert sum("could pass the cost limit of 100" in outcome for outcome in outcomes) == 24

    def test_models_at_different_prices_share_one_limit(self):
        spending = Spending(self.PRICE, limit=100)
        with ScriptedServer(say("ok", usage=(5, 10))) as server:
            server.chat(spending=spending.at(Price(prompt=0, completion=9e6))).complete(HELLO, max_tokens=10)
            with pytest.raises(CostLimitError, match="90 spent"):
                server.chat(spending=spending).complete(HELLO, max_tokens=11)

    def test_a_replayed_call_costs_nothing(self, tmp_path):
        with ScriptedServer() as server:
            server.chat(replies=tmp_path).complete(HELLO)
        spending = Spending(self.PRICE, limit=0)

        assert server.chat(replies=tmp_path, spending=spending).complete(HELLO).text == "ok"
        assert spending.spent == 0

    def test_a_failed_call_frees_what_it_set_aside(self):
        with ScriptedServer([fault(400), "ok"]) as server:
            chat = server.chat(spending=Spending(self.PRICE, limit=30))
            with pytest.raises(RefusedError):
                chat.complete(HELLO, max_tokens=30)
            assert chat.complete(HELLO, max_tokens=30).text == "ok"

    def test_a_posted_request_with_no_bound_is_given_one(self):
        with ScriptedServer() as server:
            server.chat(spending=Spending(self.PRICE, 10_000)).post("chat/completions", {"messages": HELLO})
        assert server.requests[0].body["max_tokens"] == 4096
