"""Real clients, in a real sandbox, with no address or key of their own. The providers are imitations."""

import json
from pathlib import Path

import pytest

from tests.support.providers.compatible import DeepSeek
from tests.support.providers.makers import Anthropic, OpenAI
from tests.support.providers.turns import counts, thinker
from tests.support.scripted import KEY, ScriptedServer, call, say

pytestmark = pytest.mark.slow

CLIENTS = Path(__file__).parent / "clients"
ROWS = "a.csv has 12 rows"
COMMAND = "echo a.csv has $((5 + 7)) rows"
CALLS = {
    "count": call("count", file="a.csv"),
    "Bash": call("Bash", command=COMMAND),
    "exec_command": call("exec_command", cmd=COMMAND),
    "exec": call("exec", input=f"text(await tools.exec_command({json.dumps({'cmd': COMMAND})}))"),
}
# The gateway learns these from one refusal: Claude Code's cache marks, and the Agents SDK's effort of `none`.
REFUSED_HINTS = {
    ("coding_agents.py", DeepSeek): ["cache_control"],
    ("agent_frameworks.py", Anthropic): ["effort"],
}


def counter(request):
    """Call the client's tool, and then repeat its result. Each request has a price of its own."""
    results = [message["content"] for message in request.messages if message["role"] == "tool"]
    turn = say(str(results[-1])) if results else next(CALLS[name] for name in CALLS if name in request.tools)
    return turn.but(usage=usage_of(request))


def usage_of(request):
    return counts(len(request.text), 30, cached=5, reasoning=10)


def build_with(wsb, write, name, provider, *options):
    write("drive/a.md")
    wsb("import", "folder", "drive", "--name", "drive")
    options = ("--builder", CLIENTS / name, "--builder-model", provider.model, "--json", *options)
    env = {"WSB_API_BASE": provider.url, "WSB_API_KEY": KEY, "WSB_API_FORMAT": provider.formats[0]}
    build = wsb("build", "drive", *options, env=env).build
    assert build["status"] == "frozen" and build["isolated"]
    (said,) = wsb.home.rglob("said.json")
    return build, json.loads(said.read_text())


@pytest.mark.parametrize("maker", [DeepSeek, OpenAI, Anthropic])
@pytest.mark.parametrize(
    ("name", "clients"),
    [("sdks.py", 6), ("libraries.py", 7), ("agent_frameworks.py", 5), ("coding_agents.py", 3)],
)
def test_each_client_finishes_a_tool_call_and_the_host_counts_what_the_provider_did(
    wsb, write, name, clients, maker
):
    with maker(thinker(counter)) as provider:
        build, said = build_with(wsb, write, name, provider)
        for hint in REFUSED_HINTS.get((name, maker), ()):
            assert hint in provider.mistyped.pop(0)

    assert [client for client, words in said.items() if ROWS not in words] == [] and len(said) == clients
    assert len(provider.requests) == 2 * clients
    assert not [refusal for refusal in provider.refusals if "signature" in refusal]
    assert build["tokens"] == sum(usage_of(request)["total_tokens"] for request in provider.requests)


class WithEmbeddings(ScriptedServer):
    model, formats = "scripted", ("chat",)


def test_langchain_embeds_with_its_one_setting(wsb, write):
    with WithEmbeddings(counter) as provider:
        build_with(wsb, write, "libraries.py", provider, "--builder-option", "embedding_model=vectors")

    assert provider.requests[-1].body["input"] == ["How many rows has a.csv?"]
