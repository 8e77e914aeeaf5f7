"""The example Workers, against a scripted model."""

import json
import re

import pytest

from tests.support.depot import CLERK_MARKS, CRATES, builder_flags, clerk, crate_of, import_depot
from tests.support.images import built_image, busybox_image, shell_image
from tests.support.needs import CHECKOUT
from tests.support.outside import calls_of, predictions
from tests.support.scripted import ScriptedServer, answer, by_turn, call, say

WORKERS = CHECKOUT / "examples" / "workers"

pytestmark = pytest.mark.slow


@pytest.fixture
def serve(wsb):
    import_depot(wsb)
    wsb("build", "depot", *builder_flags(wsb))
    return lambda *flags, **how: wsb("serve", "--frozen", "--json", *flags, **how).result


def structured_answer(request):
    crate = crate_of(request)
    weight = re.search(rf"{crate} weighs (\d+)", request.text)[1]
    return say(json.dumps({"answer": weight, "files": [CRATES[crate][1]]}), usage=(460, 20))


def test_an_agent_of_the_openai_agents_sdk_scores_as_our_worker_does(wsb, serve):
    with ScriptedServer(by_turn(clerk, structured_answer)) as server:
        result = serve("--worker", WORKERS / "openai_agent.py", "--model", "scripted", env=server.environment)

    assert result["worker_failures"] == {}
    assert result["micro"] == pytest.approx(CLERK_MARKS)
    assert {"search", "find", "read", "raw_read"} <= set(server.requests[0].tools)
    assert [step.tool for step in predictions(wsb)["N-100"].trace] == [None, "find", None]


def test_the_shell_image_makes_our_calls_and_earns_our_evidence(wsb, serve):
    def search(request):
        return call("search", query=request.text.rpartition("Question: ")[2], k=1)

    def cite_the_hit(request):
        return answer("A passage.", re.search(r"[\w/]+\.(md|txt)", request.last)[0])

    with ScriptedServer(by_turn(search, cite_the_hit)) as server:
        ours = serve("--model", "scripted", env=server.environment)
    with built_image(WORKERS / "shell", busybox_image()) as image:
        theirs = serve("--worker-image", image)
        assert "It keeps the contract" in wsb("check", "depot", "--worker-image", image).stdout
        retried = wsb("retry", "--run", "lines:image", "--question", "S-300", "--json").result

    assert theirs["micro"]["evidence"] == ours["micro"]["evidence"] == 1
    assert (theirs["worker"], retried["fingerprint"]) == ("image", theirs["fingerprint"])
    by_ours, by_theirs = predictions(wsb, "lines:model"), predictions(wsb, "lines:image")
    for question, own in by_ours.items():
        (tool, args, _, sources, _) = calls_of(own)[-1]
        assert [(each[0], each[1], each[3]) for each in calls_of(by_theirs[question])] == [
            (tool, args, sources)
        ]


def test_an_image_can_make_the_model_workers_own_calls(wsb, serve):
    script = """
        post() { wget -qO- --post-data "$2" "$1"; }
        tool() { post "$WSB_MCP_URL/lean" '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":'"$1}"; }
        tool '{"name": "look"}'
        tool '{"name": "read", "arguments": {"file": "south.md"}}'
        post "$OPENAI_BASE_URL/chat/completions" '{"messages": [{"role": "user", "content": "Hello"}]}'
        echo '{"answer": 58, "files": ["north.md", "south.md"]}' > "$WSB_OUT/answer.json"
    """
    careless = by_turn(call("read", file="south.md"), answer(58, "north.md", "south.md"))
    with ScriptedServer(careless) as server, shell_image(script) as image:
        ours = serve("--model", "scripted", env=server.environment)
        theirs = serve("--worker-image", image, "--model", "scripted", env=server.environment)

    assert 0 < theirs["micro"]["evidence"] == ours["micro"]["evidence"] < 1
    assert theirs["costs"]["worker_usage"]["calls"] == 4
    by_ours, by_theirs = predictions(wsb, "lines:model"), predictions(wsb, "lines:image")
    for question, own in by_ours.items():
        assert (by_theirs[question].cited, calls_of(by_theirs[question])) == (own.cited, calls_of(own))
