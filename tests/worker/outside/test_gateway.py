"""What the host serves to a Worker, and what it records. The Worker is the test itself."""

import json
import threading
from contextlib import contextmanager
from dataclasses import replace

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.scripted import ScriptedServer, call, fault
from tests.support.toolbox import TextToolbox
from wsb.protocol.errors import HostError, TransportError
from wsb.protocol.outside import WorkerLimits
from wsb.sandbox.scratch import scratch_folder
from wsb.surface.meter import current_meter, metering
from wsb.worker.outside.account import Account
from wsb.worker.outside.gateway import WorkerGateway
from wsb.worker.outside.tool_calls import ToolCalls

LIMITS = WorkerLimits(steps=2, max_tokens=10_000, calls=3, seconds=60, memory=10**9)
CHAT = {"messages": [{"role": "user", "content": "Hello"}]}


class Depot(TextToolbox):
    folder = ""


@contextmanager
def served(toolbox=None, chat=None, **limits):
    account = Account(LIMITS.but(**limits))
    gateway = WorkerGateway(account, ToolCalls(toolbox or Depot(), "Q3?", account), chat, "scope")
    with scratch_folder() as folder, gateway.listening(folder / "socket"):
        gateway.socket = str(folder / "socket")
        with httpx2.Client(transport=httpx2.HTTPTransport(uds=gateway.socket), base_url="http://job") as http:
            yield gateway, http


def call_tool(http, name, arguments):
    """With no session, and no header."""
    params = {"name": name, "arguments": arguments}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return http.post("/mcp", content=body).json()["result"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_gets_the_notes_the_tools_and_their_sources(mode):
    async def use(socket):
        async with httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(uds=socket)) as http:
            transport = streamable_http_client("http://job/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                found = await client.call_tool("find", {"text": "Q3"})
                return client.instructions, await client.list_tools(), found

    with served(Depot(notes="Freight is in tonnes.")) as (gateway, _):
        instructions, listed, found = anyio.run(use, gateway.socket)

    assert instructions.endswith("Freight is in tonnes.")
    assert [tool.name for tool in listed.tools] == ["find", "raw_find"]
    assert found.structured_content["sources"] == [{"file": "reports/q3.md", "page": None, "sheet": None}]
    assert [(step.tool, step.args) for step in gateway.account.steps] == [("find", {"text": "Q3"})]


def test_no_call_is_run_past_the_limit():
    toolbox = Depot()
    with served(toolbox) as (gateway, http):
        errors = [call_tool(http, "find", {"text": "Q3"})["isError"] for _ in range(5)]

    assert errors == [False, False, False, True, True]
    assert (len(toolbox.calls), gateway.account.passed, gateway.exhausted) == (3, "calls", True)


def test_with_no_model_what_it_reads_counts_against_its_tokens():
    with served(Depot({"big.md": "Q3 " * 1000}), steps=0, max_tokens=1000) as (gateway, http):
        call_tool(http, "find", {"text": "Q3"})
        assert not gateway.exhausted
        call_tool(http, "find", {"text": "Q3"})

    assert gateway.account.passed == "max_tokens"


@pytest.mark.parametrize("text", ["x" * 60_000, float("nan"), json.loads("[" * 50 + "]" * 50)], ids=type)
def test_arguments_that_a_trace_could_not_hold_are_refused(text):
    with served() as (gateway, http):
        assert call_tool(http, "find", {"text": text})["isError"]

    assert [step.args for step in gateway.account.steps] == [{}]


@pytest.mark.parametrize("body", [b"", b"{", b"[1]", b"[" * 100_000, b'{"method": "tools/call"}'], ids=len)
def test_a_malformed_request_is_refused_in_silence(body, capfd):
    with served() as (gateway, http):
        assert http.post("/mcp", content=body).status_code == 400

    gateway.raise_host_failure()
    assert capfd.readouterr().err == ""


def test_a_fault_in_a_tool_is_the_hosts():
    class Killed(Depot):
        def call(self, tool, /, **args):
            raise HostError("the engine was killed")

    with served(Killed()) as (gateway, http):
        assert "killed" not in json.dumps(call_tool(http, "find", {}))

    with pytest.raises(HostError, match="the engine was killed"):
        gateway.raise_host_failure()


def test_a_host_that_is_out_of_threads_is_at_fault(monkeypatch):
    async def refuse(*_, **__):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("anyio.to_thread.run_sync", refuse)
    with served() as (gateway, http), pytest.raises(KeyError, match="result"):
        call_tool(http, "find", {"text": "Q3"})

    with pytest.raises(HostError, match="can't start new thread"):
        gateway.raise_host_failure()


def test_tools_charge_the_meter_of_the_question():
    class Metered(Depot):
        def call(self, tool, /, **args):
            return replace(super().call(tool, **args), text=current_meter().scope)

    with metering("this question"), served(Metered()) as (_, http):
        assert call_tool(http, "find", {"text": "Q3"})["content"][0]["text"] == "this question"


def test_each_model_call_is_a_step_up_to_the_limit():
    script = call("find", text="Q3").but(usage=(300, 20), model="scripted-2")
    with ScriptedServer(script) as server, served(chat=server.chat()) as (gateway, http):
        statuses = [http.post("/v1/chat/completions", json=CHAT).status_code for _ in range(3)]

    assert (statuses, len(server.requests), gateway.account.passed) == ([200, 200, 429], 2, "steps")
    steps = [(step.said, step.tool, step.usage.tokens, step.model) for step in gateway.account.steps]
    assert steps == [('find({"text": "Q3"})', None, 320, "scripted-2")] * 2
    assert gateway.usage.tokens == 640


def test_its_clock_stops_while_the_model_is_awaited():
    def script(request):
        before = gateway.account.seconds_waited()
        threading.Event().wait(0.01)
        return str(gateway.account.seconds_waited() > before)

    with ScriptedServer(script) as server, served(chat=server.chat()) as (gateway, http):
        reply = http.post("/v1/chat/completions", json=CHAT).json()

    assert reply["choices"][0]["message"]["content"] == "True"
    assert gateway.account.seconds_waited() == gateway.account.seconds_waited() > 0


def test_a_refused_key_is_the_hosts_fault():
    with ScriptedServer(fault(401)) as server, served(chat=server.chat()) as (gateway, http):
        assert http.post("/v1/chat/completions", json=CHAT).status_code == 502

    with pytest.raises(TransportError):
        gateway.raise_host_failure()


def test_with_no_model_a_call_to_one_says_how_to_get_it():
    with served() as (_, http):
        assert "only with --model" in http.post("/v1/chat/completions", json=CHAT).json()["error"]["message"]
