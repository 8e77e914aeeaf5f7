import pytest

from tests.support.cli import MODEL_VARIABLES
from tests.support.scripted import ScriptedServer
from wsb.models.chat import Chat
from wsb.models.endpoint import Endpoint
from wsb.models.providers import OPENAI
from wsb.models.routing import endpoint_of
from wsb.protocol.errors import InputError

OURS, THEIRS = "http://ours.test/v1", "http://theirs.test/v1"


@pytest.fixture
def endpoint_with(monkeypatch):
    def read(model="m", **variables):
        for name in (*MODEL_VARIABLES, "WSB_API_TIMEOUT"):
            monkeypatch.setenv(name, variables.get(name, ""))
        return endpoint_of(model)

    return read


@pytest.mark.parametrize(
    ("variables", "base", "key"),
    [
        (
            {"WSB_API_BASE": OURS, "WSB_API_KEY": "a", "OPENAI_BASE_URL": THEIRS, "OPENAI_API_KEY": "b"},
            OURS,
            "a",
        ),
        ({"OPENAI_BASE_URL": THEIRS, "OPENAI_API_KEY": "b"}, THEIRS, "b"),
        ({"OPENAI_API_KEY": "b"}, OPENAI.base, "b"),
        ({"WSB_API_BASE": OURS}, OURS, None),
        ({"WSB_API_BASE": f' "{OURS}"\r', "WSB_API_KEY": "a\n"}, OURS, "a"),
    ],
)
def test_our_variables_come_before_openais(endpoint_with, variables, base, key):
    endpoint = endpoint_with(**variables)
    assert (endpoint.base, endpoint.key) == (base, key)


def test_an_openai_key_is_not_sent_to_another_host(endpoint_with):
    assert endpoint_with(WSB_API_BASE=OURS, OPENAI_API_KEY="b").key is None


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "No model endpoint is set"),
        ({"WSB_API_BASE": "localhost:11434"}, "not an http"),
        ({"WSB_API_BASE": "http://localhost:port/v1"}, "not an http"),
        ({"WSB_API_BASE": "sk-secret"}, "not an http"),
        ({"WSB_API_KEY": "sk-secret…"}, "not ASCII"),
        ({"WSB_API_BASE": OURS, "WSB_API_FORMAT": "grpc"}, "chat, responses or messages"),
        ({"WSB_API_BASE": OURS, "WSB_API_HEADERS": "secret"}, "Name: value"),
        ({"WSB_API_BASE": OURS, "WSB_API_HEADERS": '{"X-Key": "a\\r\\nHost: secret"}'}, "holds a line end"),
        ({"WSB_API_BASE": OURS, "WSB_API_HEADERS": "my secret: a"}, "header's name"),
        ({"model": "claude-haiku-5-5", "OPENAI_API_KEY": "secret"}, "Set ANTHROPIC_API_KEY"),
        ({"model": "gpt-6-luna", "ANTHROPIC_API_KEY": "secret"}, "Set OPENAI_API_KEY"),
        ({"model": "azure/mine", "AZURE_OPENAI_API_KEY": "secret"}, "Set AZURE_OPENAI_ENDPOINT"),
        ({"model": "claude-haiku-5-5", "ANTHROPIC_BASE_URL": "secret"}, "Set ANTHROPIC_BASE_URL to"),
        ({"WSB_API_BASE": OURS, "WSB_API_TIMEOUT": "long"}, "number of seconds"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_without_showing_a_key(endpoint_with, variables, message):
    with pytest.raises(InputError, match=message) as refused:
        endpoint_with(**variables)
    assert "secret" not in str(refused.value)


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("/", "/v1/chat/completions"),
        ("/chat/completions", "/v1/chat/completions"),
        ("?api-version=2026-01-01", "/v1/chat/completions?api-version=2026-01-01"),
    ],
)
def test_a_base_works_as_providers_print_it_and_needs_no_key(suffix, path):
    with ScriptedServer() as server:
        Chat("m", endpoint=Endpoint(server.url + suffix)).complete([{"role": "user", "content": "Hello"}])
    assert server.requests[0].path == path
    assert "authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    ("model", "address", "key", "format"),
    [
        ("gpt-6-luna", "https://api.openai.com/v1", "openai", "responses"),
        ("ft:gpt-4.1:acme::1", "https://api.openai.com/v1", "openai", "responses"),
        ("claude-haiku-5-5", "https://api.anthropic.com/v1", "anthropic", "messages"),
        ("Anthropic/claude-haiku-5-5", "https://api.anthropic.com/v1", "anthropic", "messages"),
        ("gemini-3-flash", "https://generativelanguage.googleapis.com/v1beta/openai", "google", "chat"),
        ("deepseek-v4-flash", "https://api.deepseek.com/v1", "deepseek", "chat"),
        ("openrouter/anthropic/claude-haiku-5.5", "https://openrouter.ai/api/v1", "openrouter", "chat"),
        ("azure/mine", "http://ours.test/openai/v1", "azure_openai", "responses"),
        ("ollama/deepseek-r1:8b", "http://localhost:11434/v1", None, "chat"),
    ],
)
def test_a_name_finds_its_provider_and_only_that_providers_key(endpoint_with, model, address, key, format):
    names = ("openai", "anthropic", "google", "deepseek", "openrouter", "azure_openai")
    keys = {f"{name.upper()}_API_KEY": name for name in names}

    endpoint = endpoint_with(model, AZURE_OPENAI_ENDPOINT="http://ours.test/", **keys)

    assert (endpoint.address, endpoint.key, endpoint.usual_format) == (address, key, format)


@pytest.mark.parametrize("base", ["WSB_API_BASE", "OPENAI_BASE_URL"])
@pytest.mark.parametrize("model", ["claude-haiku-5-5", "anthropic/claude-haiku-5.5", "openai/gpt-6-luna"])
def test_a_router_gets_every_model_under_its_whole_name_and_no_makers_key(endpoint_with, base, model):
    endpoint = endpoint_with(model, ANTHROPIC_API_KEY="a", **{base: OURS})
    assert (endpoint.base, endpoint.key, endpoint.prefix, endpoint.usual_format) == (OURS, None, "", "chat")


def test_a_makers_own_address_takes_its_key_and_its_format(endpoint_with):
    endpoint = endpoint_with(WSB_API_BASE="https://api.anthropic.com/v1/", ANTHROPIC_API_KEY="a")
    assert (endpoint.key, endpoint.usual_format) == ("a", "messages")
    assert endpoint_with(WSB_API_BASE="http://api.anthropic.com/v1", ANTHROPIC_API_KEY="a").key is None


@pytest.mark.parametrize(
    "variables",
    [
        {"WSB_API_BASE": f"{OURS}/messages"},
        {"WSB_API_BASE": OURS, "WSB_API_FORMAT": "Messages"},
        {"WSB_API_BASE": OURS, "WSB_API_FORMAT": "anthropic-messages"},
    ],
)
def test_a_format_is_chosen_by_its_variable_or_by_the_route_in_the_base(endpoint_with, variables):
    endpoint = endpoint_with(**variables)
    assert (endpoint.address, endpoint.format) == (OURS, "messages")


@pytest.mark.parametrize("text", ["X-Team: a=b\r\nX-Key=k", '{"X-Team": "a=b", "X-Key": "k"}'])
def test_headers_are_read_as_lines_or_as_json_and_stay_with_their_endpoint(endpoint_with, text):
    assert endpoint_with(WSB_API_BASE=OURS, WSB_API_HEADERS=text).headers == {"X-Team": "a=b", "X-Key": "k"}
    assert endpoint_with("claude-haiku-5-5", ANTHROPIC_API_KEY="a", WSB_API_HEADERS=text).headers == {}
    assert (
        "X-Key"
        in endpoint_with("deepseek-chat", DEEPSEEK_BASE_URL=OURS, DEEPSEEK_CUSTOM_HEADERS=text).headers
    )


def test_a_prefix_that_chose_the_provider_is_not_sent(endpoint_with):
    with ScriptedServer() as server:
        endpoint = endpoint_with("vllm/Qwen/Qwen3-8B", VLLM_BASE_URL=server.url.removesuffix("/v1"))
        Chat("vllm/Qwen/Qwen3-8B", endpoint=endpoint).complete([{"role": "user", "content": "Hello"}])
    assert (server.requests[0].path, server.requests[0].body["model"]) == (
        "/v1/chat/completions",
        "Qwen/Qwen3-8B",
    )
