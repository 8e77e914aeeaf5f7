"""Carry a job's connections to the gateway over one stream: a container's stdin and stdout.

That stream goes through the engine's API, so it crosses into a virtual machine, as a unix socket does not.
Run as a script, this is the container's end, which listens on the loopback that it shares with the job.

A connection sends its next chunk only when the last one was delivered. So a slow reader holds up no other
connection, and neither end buffers more than a chunk for each.
"""

import functools
import itertools
import os
import queue
import socket
import struct
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

CONNECTIONS = 64  # more than the gateway serves at once; further ones wait to be accepted
CHUNK_BYTES = 2**18

_HEADER = struct.Struct("!BQI")  # kind, connection, length
_HELLO, _OPEN, _DATA, _DELIVERED = range(4)  # empty data ends one direction


class _Stream:
    """One end of the stream, and the connections that are open on it."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self.connections: dict[int, _Connection] = {}
        self._write = write
        self._writing = threading.Lock()

    def send(self, kind: int, number: int, data: bytes = b"") -> None:
        with self._writing, suppress(OSError):  # the reading side notices a broken stream
            self._write(_HEADER.pack(kind, number, len(data)) + data)

    def requests(self, chunks: Iterable[bytes]) -> Iterator[tuple[int, int]]:
        """Pass frames on to their connections, and yield the kind and number of the other frames."""
        for kind, number, data in _frames(chunks):
            if kind in (_HELLO, _OPEN):
                yield kind, number
            elif connection := self.connections.get(number):
                if kind == _DATA:
                    connection.arrived.put(data)
                else:
                    connection.may_send.release()


def _frames(chunks: Iterable[bytes]) -> Iterator[tuple[int, int, bytes]]:
    held = bytearray()
    for chunk in chunks:
        held += chunk
        while len(held) >= _HEADER.size:
            kind, number, length = _HEADER.unpack_from(held)
            if kind > _DELIVERED or length > CHUNK_BYTES:
                raise ConnectionError("the stream is garbled")
            if len(held) < (end := _HEADER.size + length):
                break
            yield kind, number, bytes(held[_HEADER.size : end])
            del held[:end]


class _Connection:
    def __init__(self, stream: _Stream, number: int, local: socket.socket) -> None:
        self.arrived: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.may_send = threading.Semaphore()
        self._stream, self._number, self._local = stream, number, local
        self._is_over = False
        stream.connections[number] = self

    def send(self) -> None:
        with suppress(OSError):
            while (data := self._local.recv(CHUNK_BYTES)) and self.may_send.acquire() and not self._is_over:
                self._stream.send(_DATA, self._number, data)
        self._stream.send(_DATA, self._number)

    def deliver(self) -> None:
        while data := self.arrived.get():
            with suppress(OSError):
                self._local.sendall(data)
            self._stream.send(_DELIVERED, self._number)
        with suppress(OSError):
            self._local.shutdown(socket.SHUT_WR)

    def carry(self, request: Callable[[], None], reply: Callable[[], None]) -> None:
        """Copy both ways until the reply ends, so that a job cannot outstay the gateway's limits."""
        other = _in_background(request)
        reply()
        self.end()
        other.join()
        self._local.close()
        del self._stream.connections[self._number]

    def end(self) -> None:
        self._is_over = True
        self.arrived.put(b"")
        self.may_send.release()
        with suppress(OSError):
            self._local.shutdown(socket.SHUT_RDWR)


def _in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def host_end(
    chunks: Iterable[bytes], write: Callable[[bytes], object], gateway: str, on_port: Callable[[int], object]
) -> None:
    """Connect the job to the gateway's socket until the stream ends. The port comes once both ways work."""
    stream = _Stream(write)
    stream.send(_HELLO, 0)
    try:
        for kind, number in stream.requests(chunks):
            if kind == _HELLO:
                on_port(number)
                continue
            local = socket.socket(socket.AF_UNIX)
            local.connect_ex(gateway)  # if that fails, so does the first read, which ends the connection
            connection = _Connection(stream, number, local)
            _in_background(connection.carry, connection.deliver, connection.send)
    finally:
        for connection in stream.connections.copy().values():
            connection.end()


def container_end(chunks: Iterable[bytes], write: Callable[[bytes], object]) -> None:
    stream = _Stream(write)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    for buffer in (socket.SO_RCVBUF, socket.SO_SNDBUF):  # they count as this container's memory
        listener.setsockopt(socket.SOL_SOCKET, buffer, CHUNK_BYTES)
    _in_background(_accept, listener, stream)
    for _hello in stream.requests(chunks):
        stream.send(_HELLO, listener.getsockname()[1])


def _accept(listener: socket.socket, stream: _Stream) -> None:
    slots = threading.Semaphore(CONNECTIONS)

    def carry(connection: _Connection) -> None:
        connection.carry(connection.send, connection.deliver)
        slots.release()

    for number in itertools.count():
        slots.acquire()
        local, _ = listener.accept()
        local.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection = _Connection(stream, number, local)
        stream.send(_OPEN, number)
        _in_background(carry, connection)


def _write_to_stdout(data: bytes) -> None:
    while data:
        data = data[os.write(sys.stdout.fileno(), data) :]


if __name__ == "__main__":
    container_end(iter(functools.partial(os.read, 0, CHUNK_BYTES), b""), _write_to_stdout)
