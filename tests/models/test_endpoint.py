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
    def read(**variables):
        for name in (*MODEL_VARIABLES, "WSB_API_TIMEOUT"):
            monkeypatch.setenv(name, variables.get(name, ""))
        return endpoint_of("m")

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
