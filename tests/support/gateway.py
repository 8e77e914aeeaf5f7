"""A gateway in this process, with the makers' SDKs connected to it."""

from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import httpx2

from tests.support.scripted import ScriptedServer
from wsb.sandbox.gateway.gateway import Gateway
from wsb.sandbox.scratch import scratch_folder

HELLO = [{"role": "user", "content": "Hello"}]


@dataclass
class Connection:
    server: ScriptedServer
    gateway: Gateway
    address: str
    http: httpx2.Client

    @cached_property
    def client(self):
        from openai import OpenAI

        return OpenAI(base_url="http://gateway/v1", api_key="unused", http_client=self.http)

    @cached_property
    def anthropic(self):
        from anthropic import Anthropic

        return Anthropic(base_url="http://gateway", api_key="unused", http_client=self.http)

    def ask(self, **fields):
        return self.client.chat.completions.create(**{"model": "any", "messages": HELLO} | fields)


@contextmanager
def connected(server, gateway):
    with scratch_folder() as folder, gateway.listening(folder / "socket"):
        address = str(folder / "socket")
        transport = httpx2.HTTPTransport(uds=address, verify=False)  # loading certificates is slow
        with httpx2.Client(transport=transport, base_url="http://gateway/v1") as http:
            yield Connection(server, gateway, address, http)
