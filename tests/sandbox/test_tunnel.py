"""The gateway's limits hold through the stream that carries a container's connections."""

import json
import queue
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.gateway import HELLO
from wsb.sandbox import tunnel
from wsb.sandbox.gateway import server as gateway_server
from wsb.sandbox.scratch import scratch_folder

BODY = json.dumps({"messages": HELLO}).encode()
CALL = b"POST /v1/chat/completions HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY)


@contextmanager
def tunnel_to(address):
    """Yield a function that connects as a job would."""
    command = [sys.executable, "-I", "-S", tunnel.__file__]
    ours, its = socket.socketpair()
    with ours, subprocess.Popen(command, stdin=its, stdout=its), ExitStack() as stack:
        its.close()
        ports = queue.SimpleQueue()
        chunks = iter(lambda: ours.recv(5000), b"")
        host = threading.Thread(target=tunnel.host_end, args=(chunks, ours.sendall, str(address), ports.put))
        host.start()
        try:
            port = ports.get(timeout=60)
            yield lambda: stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60))
        finally:
            ours.shutdown(socket.SHUT_RDWR)  # both ends stop at the end of their input
            host.join()


@pytest.fixture
def unserved():
    """A socket in the gateway's place, whose connections the test accepts itself."""
    with scratch_folder() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen(1024)
        listener.settimeout(60)
        with tunnel_to(folder / "socket") as dial:
            yield listener, dial


def test_more_calls_than_the_tunnel_holds_are_answered_even_if_the_job_closes_none(connect):
    with tunnel_to(connect().address) as dial:
        jobs = [dial() for _ in range(tunnel.CONNECTIONS + 6)]
        for job in jobs:
            job.sendall(b"GET /v1/models HTTP/1.0\r\n\r\n")

        assert {job.recv(12) for job in jobs} == {b"HTTP/1.1 200"}


def test_a_job_that_closes_its_sending_half_gets_its_reply(connect):
    with tunnel_to(connect().address) as dial:
        job = dial()
        job.sendall(CALL)
        job.shutdown(socket.SHUT_WR)

        assert job.recv(12) == b"HTTP/1.1 200"


def test_an_oversized_request_and_a_silent_connection_are_cut_off(connect, monkeypatch):
    link = connect()
    with tunnel_to(link.address) as dial:
        large = dial()
        large.sendall(b"POST /v1/embeddings HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000000\r\n\r\n")
        assert large.recv(12) == b"HTTP/1.1 413"
        with pytest.raises(ConnectionError):
            for _ in range(1000):
                large.sendall(bytes(10**6))

        monkeypatch.setattr(gateway_server, "TRANSFER_SECONDS", 0.1)
        assert dial().recv(1) == b""


def test_a_flood_that_the_gateway_does_not_read_stays_with_the_job_and_holds_up_nothing(unserved):
    listener, dial = unserved
    flood = dial()
    flood.settimeout(0.2)
    with listener.accept()[0]:
        with pytest.raises(TimeoutError):
            for _ in range(100):
                flood.sendall(bytes(10**6))
        dial().sendall(b"next")

        with listener.accept()[0] as served:
            assert served.recv(4) == b"next"


def test_a_job_cannot_open_connections_on_the_host_without_end(unserved):
    listener, dial = unserved
    for _ in range(tunnel.CONNECTIONS + 1):
        dial()
    with ExitStack() as stack:
        served = [stack.enter_context(listener.accept()[0]) for _ in range(tunnel.CONNECTIONS)]
        listener.settimeout(0.1)
        with pytest.raises(TimeoutError):
            listener.accept()

        served[0].close()
        listener.settimeout(60)
        listener.accept()[0].close()
