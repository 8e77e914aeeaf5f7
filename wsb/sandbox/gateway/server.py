"""Serve the gateway with Uvicorn, on a unix socket that a relay connects the job to."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from starlette.types import ASGIApp
from uvicorn import Config
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from wsb.protocol.errors import WsbError

CALLS_AT_ONCE = 16
TRANSFER_SECONDS = 60.0

# Each connection takes one request, so an idle client holds no slot. The host has retried already.
_HEADERS = [(b"connection", b"close"), (b"x-should-retry", b"false")]


@contextmanager
def serving(path: Path, app: ASGIApp) -> Iterator[None]:
    """Serve in a background thread. Leaving the block drops every connection, without waiting for calls."""
    config = Config(app, log_config=None, ws="none", proxy_headers=False)
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(path))
        except OSError as error:
            message = f"The model gateway cannot listen at {path} ({error}). Set TMPDIR to /tmp."
            raise WsbError(message) from None
        path.chmod(0o666)  # The job is another user. The folder above keeps everyone else out.
        listener.listen(1024)
        listener.setblocking(False)
        loop = asyncio.new_event_loop()
        loop.set_exception_handler(lambda *_: None)  # A job must not write to the host's terminal.
        accepting = loop.create_task(_accept(listener, config))
        thread = threading.Thread(target=loop.run_until_complete, args=[accepting], daemon=True)
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(accepting.cancel)
            thread.join()
            loop.close()


async def _accept(listener: socket.socket, config: Config) -> None:
    """Accept only while a slot is free. Uvicorn's own loop accepts any number of connections."""
    loop = asyncio.get_running_loop()
    slots = asyncio.Semaphore(CALLS_AT_ONCE)
    with suppress(asyncio.CancelledError):
        async with asyncio.TaskGroup() as connections:
            while await slots.acquire():
                try:
                    client, _ = await loop.sock_accept(listener)
                except OSError:  # The client gave up, or the host is out of files for now.
                    loop.call_later(0.05, slots.release)
                else:
                    connections.create_task(_Connection(config).serve(client, slots))


class _Connection(H11Protocol):
    """One request, with `TRANSFER_SECONDS` to send it and as long again to read the reply."""

    def __init__(self, config: Config) -> None:
        state = ServerState()
        state.default_headers = _HEADERS
        super().__init__(config, state, {})
        self.logger, self.access_log = logging.Logger("silent", logging.CRITICAL), False
        self._closed = self.loop.create_future()

    async def serve(self, client: socket.socket, slots: asyncio.Semaphore) -> None:
        await self.loop.connect_accepted_socket(lambda: self, client)
        try:
            await asyncio.wait([self._closed], timeout=TRANSFER_SECONDS)
            if self._has_request():
                while self.tasks:  # A call keeps its slot even if the job hangs up.
                    await asyncio.wait(self.tasks)
                await asyncio.wait([self._closed], timeout=TRANSFER_SECONDS)
        finally:
            if not self._closed.done():  # asyncio fails to abort one that closed as a long reply drained
                self.transport.abort()
            for task in self.tasks:
                task.cancel()
            await asyncio.wait([self._closed, *self.tasks])
            slots.release()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._closed.set_result(None)

    def eof_received(self) -> bool:  # type: ignore[override]
        """Stay open for a client that closes its sending half after the request, as `nc` does."""
        return self._has_request()

    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.more_body
