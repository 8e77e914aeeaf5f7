"""The container whose loopback a job shares, and which carries its calls to the gateway on the host."""

import queue
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from wsb.protocol.errors import HostError
from wsb.sandbox import containers, tunnel
from wsb.sandbox.daemon import client

COMMAND = ("python", "-I", "-S", "-c", Path(tunnel.__file__).read_text())  # it needs nothing of wsb
SECONDS_TO_ANSWER = 60


class RelayContainer:
    """It has answered the host before any job starts, so a job is never blamed for an engine's fault."""

    def __init__(self, request: Mapping[str, Any], gateway: Path) -> None:
        labels = {**request["Labels"], containers.RELAY_LABEL: ""}
        self.id = containers.create({**request, "OpenStdin": True, "Labels": labels})
        self._frames = client().attach(self.id, stream=True, demux=True)
        self._stderr = b""
        self._ended = threading.Event()
        self._ports: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        stdin = containers.attach_stdin(self.id)
        client().start(self.id)
        threading.Thread(target=self._carry, args=(stdin, gateway), daemon=True).start()
        try:
            port = self._ports.get(timeout=SECONDS_TO_ANSWER)
        except queue.Empty:
            port = None
        if port is None:
            raise self._error("did not answer")
        self.url = f"http://127.0.0.1:{port}/v1"

    def raise_if_ended(self) -> None:
        if self._ended.is_set():
            raise self._error("ended before its job")

    def _carry(self, stdin: containers.Stdin, gateway: Path) -> None:
        try:
            with suppress(OSError), stdin as attached:
                tunnel.host_end(self._stdout(), attached.sendall, str(gateway), self._ports.put)
        finally:
            self._ended.set()
            self._ports.put(None)

    def _stdout(self) -> Iterator[bytes]:
        for stdout, stderr in self._frames:
            self._stderr = (self._stderr + (stderr or b""))[-1000:]
            yield stdout or b""

    def _error(self, what: str) -> HostError:
        said = self._stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return HostError(
            f"The container that carries the model gateway {what}{f' ({said})' if said else ''}. "
            "It needs its stdin and stdout attached: if a proxy stands before the engine, "
            "set DOCKER_HOST to the engine's own socket."
        )
