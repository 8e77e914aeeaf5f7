"""A real llama.cpp server with SmolLM2-135M-Instruct, which `.ci/llama` installs. For slow tests only.

The model is too small to use tools well. It proves the wire formats, counts and errors of a real server.
"""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.support.needs import need
from wsb.models.endpoint import Endpoint

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wsb-tests" / "llama"
SERVER = CACHE / "env" / "bin" / "llama-server"
WEIGHTS = CACHE / "model-q8.gguf"

MODEL = "SmolLM2-135M-Instruct"
KEY = "sk-llama-0123456789abcdef"
SECONDS_TO_START = 120

# The model's own template has no tools. This one shows it two calls, which it copies, and the server's
# grammar makes the arguments fit.
TEMPLATE_WITH_TOOLS = """\
{%- for message in messages %}
{%- if tools and message.role == "user" and loop.index <= 2 %}
{%- for _ in range(2) %}<|im_start|>user
Call a tool.<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "{{ tools[0].function.name }}", "arguments": {}}
</tool_call><|im_end|>
{% endfor %}
{%- endif %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}
"""


@contextmanager
def llama_server(log: Path, context_tokens=2048, *, slots=1, template=None):
    """Yield the `Endpoint` of a server that is ready. Its default slots, `slots=None`, share one cache."""
    need(SERVER.exists() and WEIGHTS.exists(), "llama.cpp and its model are not installed: run .ci/llama")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [SERVER, "--model", WEIGHTS, "--alias", MODEL, "--api-key", KEY, "--host", "127.0.0.1"]
    command += ["--port", port, "--ctx-size", context_tokens, "--threads", 1, "--temp", 0]
    command += ["--cache-type-k", "f32", "--cache-type-v", "f32"]  # quicker, as this build converts slowly
    command += ["--parallel", slots] if slots else []
    command += ["--chat-template", template] if template else []
    with (
        log.open("wb") as output,
        subprocess.Popen(list(map(str, command)), stdout=output, stderr=output) as process,
    ):
        try:
            _wait_until_healthy(f"http://127.0.0.1:{port}/health", process, log)
            yield Endpoint(f"http://127.0.0.1:{port}/v1", KEY)
        finally:
            process.kill()


def _wait_until_healthy(url, process, log):
    deadline = time.monotonic() + SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(url).status_code == 200:
                return
        time.sleep(0.2)
    raise AssertionError(f"llama.cpp did not start:\n{log.read_text(errors='replace')[-2000:]}")
