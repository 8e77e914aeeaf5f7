"""A real llama.cpp server with SmolLM2-135M-Instruct, which `.ci/llama` installs. For slow tests only.

The model is too small to use tools. It proves the wire format, usage counts and errors of a real server.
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
WEIGHTS = CACHE / "model.gguf"

MODEL = "SmolLM2-135M-Instruct"
KEY = "sk-llama-0123456789abcdef"
SECONDS_TO_START = 120


@contextmanager
def llama_server(log: Path, context_tokens=2048):
    """Yield the `Endpoint` of a server that is ready."""
    need(SERVER.exists() and WEIGHTS.exists(), "llama.cpp and its model are not installed: run .ci/llama")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [SERVER, "--model", WEIGHTS, "--alias", MODEL, "--api-key", KEY, "--host", "127.0.0.1"]
    command += ["--port", port, "--ctx-size", context_tokens, "--parallel", 1, "--threads", 1]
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
