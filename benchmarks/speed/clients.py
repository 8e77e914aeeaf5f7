"""What a model call costs through our client, the makers' SDKs and LiteLLM, on an instant server."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import timed
from benchmarks.speed.comparison import Comparison
from benchmarks.speed.peer import QUIET, SCRIPTS, installed
from tests.support.providers.chat_format import function_call, function_tool
from tests.support.providers.provider import FORMATS
from tests.support.scripted import KEY, Raw, ScriptedServer
from wsb.surface.tool_specs import CATALOGUE

ANSWER = "blue"
# A Worker's second turn.
REQUEST = {
    "max_tokens": 4096,
    "tools": [function_tool(tool.name, tool.parameters) for tool in CATALOGUE[:3]],
    "messages": [
        {"role": "system", "content": "Answer from the files."},
        {"role": "user", "content": "What colour is the door?"},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [function_call("call_1", CATALOGUE[0].name, "{}")],
        },
        {"role": "tool", "tool_call_id": "call_1", "content": f"Every door is {ANSWER}. " * 100},
    ],
}
COMPLETION = {
    "id": "chatcmpl-scripted",
    "object": "chat.completion",
    "created": 0,
    "choices": [{"index": 0, "message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 800, "completion_tokens": 1, "total_tokens": 801},
}
SDK_CALLS = {
    "chat": "chat.completions.create",
    "responses": "responses.create",
    "messages": "messages.create",
}
# Names that LiteLLM knows, as it would look for any other on each call.
MODELS = {"chat": "gpt-4.1", "responses": "gpt-4.1", "messages": "claude-sonnet-4-6"}
# Or LiteLLM would download these tables.
OFFLINE = {f"LITELLM_LOCAL_{table}": "True" for table in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS")}


def clients(scratch: Path) -> Iterator[Comparison]:
    """Each client has a new process. An SDK sends the very request that ours sent."""
    peers = installed("clients", "clients.txt")
    for format, wire in FORMATS.items():
        request, completion = ({"model": MODELS[format]} | body for body in (REQUEST, COMPLETION))
        with ScriptedServer(Raw(json.dumps(wire.from_chat(completion, request)).encode())) as server:
            ours = _times(Path(sys.executable), "wsb", format, server, request, scratch)
            sdk = _times(peers, "sdk", format, server, server.requests[0].body, scratch)
            litellm = _times(peers, "litellm", format, server, request, scratch)
        if {request.path for request in server.requests} != {f"/v1{wire.PATH}"}:
            sys.exit(f"A client did not keep to {wire.PATH}.")
        for work, measure in (("a call to", "each"), ("the import, and a first call to", "first")):
            for peer, theirs in ((f"the SDK's `{SDK_CALLS[format]}`", sdk), ("LiteLLM", litellm)):
                yield Comparison(f"{work} `{wire.PATH}`", ours[measure], peer, theirs[measure], target=1)


def _times(
    python: Path, client: str, format: str, server: ScriptedServer, request: Any, scratch: Path
) -> Any:
    (scratch / "request.json").write_text(json.dumps(request))
    command = [python, SCRIPTS / "call.py", client, format, server.url, KEY, scratch / "request.json"]
    times = timed(command, QUIET | OFFLINE).document
    if times["text"] != ANSWER:
        sys.exit(f"{client} did not read the reply.")
    return times
