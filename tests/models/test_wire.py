"""What a Builder's own request becomes in the other formats. test_providers.py has wsb's own requests."""

import pytest

from tests.support.scripted import KEY, Raw, ScriptedServer
from wsb.models.chat import Chat
from wsb.models.endpoint import Endpoint
from wsb.models.errors import RefusedError
from wsb.models.wire import messages, responses

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
HELLO = {"role": "user", "content": "Hello"}
SAID = {
    "/v1/messages": Raw({"content": [{"type": "text", "text": "OK"}], "stop_reason": "end_turn"}),
    "/v1/responses": Raw({"output": [], "status": "completed"}),
    "/v1/chat/completions": "OK",
}


def sent(format, body, options=None, **endpoint):
    with ScriptedServer(lambda request: SAID[request.path]) as server:
        chat = Chat("m", endpoint=Endpoint(server.url, KEY, usual_format=format, **endpoint), options=options)
        chat.post("chat/completions", {"model": "m", "messages": [HELLO], **body})
    (request,) = server.requests
    return request


def test_a_picture_goes_inline():
    body = {"messages": [{"role": "user", "content": [PICTURE]}]}

    (block,) = sent("messages", body).body["messages"][0]["content"]
    (part,) = sent("responses", body).body["input"][0]["content"]

    assert block == {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    assert (part["type"], part["image_url"]) == ("input_image", PICTURE["image_url"]["url"])


def test_what_responses_lacks_goes_as_a_chat_completion():
    assert sent("responses", {"stop": "."}).path == "/v1/chat/completions"
    assert sent("responses", {}, {"seed": 1}).path == "/v1/chat/completions"


@pytest.mark.parametrize(("model", "temperature"), [("qwen3", 0), ("claude-haiku-5-5", None)])
def test_only_claude_goes_without_a_temperature(model, temperature):
    assert sent("messages", {"model": model, "temperature": 0}).body.get("temperature") == temperature


def test_audio_is_refused_where_it_cannot_go():
    audio = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}
    with pytest.raises(RefusedError, match="takes no audio"):
        sent("messages", {"messages": [{"role": "user", "content": [audio]}]})


def test_usual_options_are_renamed_and_a_formats_own_are_merged():
    options = {"reasoning_effort": "low", "max_completion_tokens": 99}

    to_openai = sent("responses", {"max_tokens": 5}, options | {"reasoning": {"summary": "auto"}}).body
    to_anthropic = sent("messages", {"max_tokens": 5}, options | {"temperature": 0}).body

    assert (to_openai["reasoning"], to_openai["max_output_tokens"]) == (
        {"effort": "low", "summary": "auto"},
        99,
    )
    assert (to_anthropic["output_config"], to_anthropic["max_tokens"]) == ({"effort": "low"}, 99)
    assert to_anthropic["temperature"] == 0
    assert not set(options) & {*to_openai, *to_anthropic}


@pytest.mark.parametrize(
    ("variable", "headers"),
    [("ANTHROPIC_API_KEY", {"x-api-key"}), ("ANTHROPIC_AUTH_TOKEN", {"authorization"})],
)
def test_anthropics_key_and_token_go_in_their_own_headers(variable, headers):
    request = sent("messages", {}, key_variable=variable)
    assert {name for name, value in request.headers.items() if KEY in value} == headers


@pytest.mark.parametrize(
    ("format", "original", "said"),
    [
        ("messages", messages.ORIGINAL, {"type": "text", "text": "Seen."}),
        ("responses", responses.ORIGINAL, {"type": "message", "content": [{"text": "Seen."}]}),
    ],
)
def test_thinking_that_is_sent_back_cannot_make_the_provider_fetch_anything(format, original, said):
    address = {"type": "input_image", "url": "http://elsewhere.test/"}
    thoughts = [
        {"type": "thinking", "thinking": "Hm.", "signature": "kept", "source": address},
        {"type": "reasoning", "encrypted_content": "kept", "content": [address]},
    ]
    parts = [*thoughts, {"type": "image", "source": address}, address, said]
    turn = {
        "role": "assistant",
        "content": "Seen.",
        "reasoning_details": [{"format": original, "parts": parts}],
    }

    body = str(sent(format, {"messages": [HELLO, turn, HELLO]}).body)
    edited = str(sent(format, {"messages": [HELLO, turn | {"content": "Other."}, HELLO]}).body)

    assert "kept" in body and "elsewhere" not in body
    assert "Other." in edited and "Seen." not in edited


def test_a_reply_that_used_its_whole_limit_was_cut_whatever_its_status_says():
    said = {"type": "message", "content": [{"type": "output_text", "text": "The weight is 4"}]}
    body = {"output": [said], "status": "completed", "usage": {"input_tokens": 9, "output_tokens": 20}}
    with ScriptedServer(Raw(body)) as server:
        chat = Chat("m", endpoint=Endpoint(server.url, format="responses"))
        assert [chat.complete([HELLO], max_tokens=limit).flags for limit in (20, 21)] == [("reply_cut",), ()]
