import threading
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from wsb.protocol.tools import ToolResult, ToolSpec
from wsb.surface import mcp
from wsb.surface.mcp_http import MAX_BODY_BYTES, http_server, listen, url_of

TOKEN = "a-token"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    },
}


class Echo:
    notes = "It repeats."

    def __init__(self):
        self.tools = [ToolSpec("echo", "Repeat.", {"type": "object"})]

    def call(self, tool, /, **args):
        return ToolResult(args["text"])


@pytest.fixture(scope="module")
def served():
    toolbox = Echo()
    server = http_server(toolbox, TOKEN)
    with pytest.MonkeyPatch.context() as patch, listen(0) as listener:
        patch.setattr(mcp, "POLL_SECONDS", 0.02)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield toolbox, url_of(listener), listener.getsockname()[0]
        server.should_exit = True
        thread.join()


@asynccontextmanager
async def connected(url, **options):
    with anyio.fail_after(60):
        async with (
            httpx2.AsyncClient(headers=SIGNED, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), **options) as client,
        ):
            yield client


def add_tool(toolbox):
    toolbox.tools = [*toolbox.tools, ToolSpec(f"echo{len(toolbox.tools)}", "Again.", {"type": "object"})]


def test_a_client_that_subscribes_hears_of_a_new_tool(served):
    toolbox, url, _ = served

    async def converse():
        async with connected(url) as client, client.listen(tools_list_changed=True) as changes:
            before = await client.list_tools()
            add_tool(toolbox)
            await anext(changes)
            return before, await client.list_tools(), await client.call_tool("echo", {"text": "Grüß"})

    before, after, result = anyio.run(converse)

    assert (len(after.tools) - len(before.tools), result.content[0].text) == (1, "Grüß")


def test_a_client_of_an_earlier_protocol_hears_of_it_in_its_session(served):
    toolbox, url, _ = served
    heard = []

    async def hear(message):
        heard.append(message)

    async def converse():
        async with connected(url, mode="legacy", message_handler=hear) as client:
            while not heard:  # the client opens its stream for notifications in its own time
                add_tool(toolbox)
                await anyio.sleep(0.05)
            return client.server_capabilities, client.instructions

    capabilities, instructions = anyio.run(converse)

    assert capabilities.tools.list_changed and "It repeats." in instructions
    assert isinstance(heard[0], types.ToolListChangedNotification)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (SIGNED, 200),
        (
            {"Authorization": f"bearer  {TOKEN}", "Origin": "http://localhost:6274", "Host": "LOCALHOST:9"},
            200,
        ),
        ({}, 401),
        ({"Authorization": TOKEN}, 401),
        ({"Authorization": f"Bearer {TOKEN[:-1]}"}, 401),
        ({"Authorization": "Bearer tökén".encode()}, 401),
        (SIGNED | {"Origin": "https://site.example"}, 403),
        (SIGNED | {"Origin": "http://localhost.site.example"}, 403),
        (SIGNED | {"Origin": "null"}, 403),
        (SIGNED | {"Host": "site.example"}, 421),
    ],
)
def test_only_a_local_client_with_the_token_is_served(served, headers, status):
    _, url, address = served
    accepts = {"Accept": "application/json, text/event-stream"}

    reply = httpx2.post(url, json=HELLO, headers=accepts | headers, trust_env=False)

    assert (address, reply.status_code) == ("127.0.0.1", status)
    assert ("www-authenticate" in reply.headers) == (status == 401)


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_body_over_the_limit_is_refused(served, in_chunks):
    body = b" " * (MAX_BODY_BYTES + 1)
    headers = SIGNED | {"Content-Type": "application/json"}

    reply = httpx2.post(
        served[1], content=iter([body]) if in_chunks else body, headers=headers, trust_env=False
    )

    assert reply.status_code == 413
