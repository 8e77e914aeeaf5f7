import json

import pytest

from tests.support.llama import MODEL, llama_server
from tests.support.toolbox import TextToolbox
from wsb.models.chat import Chat
from wsb.models.endpoint import Endpoint
from wsb.protocol.errors import TransportError
from wsb.protocol.questions import Question
from wsb.worker.model import ModelWorker

pytestmark = pytest.mark.slow

CAPITAL = [{"role": "user", "content": "What is the capital of France?"}]


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama") / "server.log") as endpoint:
        yield endpoint


def test_a_real_reply_is_read_counted_and_replayed(endpoint, tmp_path):
    chat = Chat("any name", endpoint=endpoint, replies=tmp_path)

    first, again = (chat.complete(CAPITAL, max_tokens=20) for _ in range(2))

    assert "Paris" in first.text
    assert first.model == MODEL
    assert first.usage.prompt_tokens > 10
    assert not first.usage.estimated
    assert (again.replayed, again.text, again.usage) == (True, first.text, first.usage)


def test_a_schema_shapes_the_reply(endpoint):
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris", "Lyon"]}}, "required": ["city"]}

    reply = Chat(MODEL, endpoint=endpoint).complete(CAPITAL, schema=schema, max_tokens=60)

    assert json.loads(reply.text)["city"] in ("Paris", "Lyon")


def test_a_wrong_key_is_named(endpoint):
    with pytest.raises(TransportError, match=r"401.*Check WSB_API_KEY"):
        Chat(MODEL, endpoint=Endpoint(endpoint.base, "wrong")).complete(CAPITAL)


@pytest.mark.parametrize("tool_calls", ["native", "json"])
def test_the_worker_holds_a_conversation_that_the_server_accepts(endpoint, tool_calls):
    worker = ModelWorker(Chat(MODEL, endpoint=endpoint), steps=3, reply_tokens=48, tool_calls=tool_calls)
    question = Question(id="1", text="How much freight was there in Q3?", workspace="depot")

    prediction = worker.answer(question, TextToolbox(), "scope")

    assert prediction.status != "overflow"
    assert prediction.models == (MODEL,)
    assert prediction.usage.prompt_tokens > 100
    assert not prediction.usage.estimated
    assert "prompt_cut" not in prediction.flags


def test_a_history_of_native_calls_is_accepted(endpoint):
    function = {"name": "find", "arguments": '{"text":"Q3"}'}
    call = {"id": "c00020000", "type": "function", "function": function}
    history = [
        {"role": "user", "content": "How much freight was there in Q3?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": "Q3 freight was 412 t."},
    ]

    reply = Chat(MODEL, endpoint=endpoint).complete(history, tools=TextToolbox().tools, max_tokens=20)

    assert reply.usage.completion_tokens > 0


def test_a_real_overflow_ends_the_question(endpoint):
    question = Question(id="1", text="How much freight?", workspace="depot")
    toolbox = TextToolbox(notes="freight and more " * 2000)

    assert ModelWorker(Chat(MODEL, endpoint=endpoint)).answer(question, toolbox, "scope").status == "overflow"
