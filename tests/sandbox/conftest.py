from contextlib import ExitStack

import pytest

from tests.support.gateway import connected
from tests.support.jobs import Ran, python_job
from tests.support.needs import need_sandbox
from tests.support.podman import PODMAN, podman_service
from tests.support.scripted import ScriptedServer
from wsb.sandbox.choice import NAMES, backend
from wsb.sandbox.gateway.gateway import Gateway


@pytest.fixture(scope="session")
def podman_socket():
    with podman_service() as socket:
        yield socket


@pytest.fixture(params=[*NAMES, PODMAN])
def sandbox(request, monkeypatch):
    """A test narrows the choice with `only_on`."""
    if request.param != "podman":
        return backend(need_sandbox(request.param))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{request.getfixturevalue('podman_socket')}")
    return backend("docker")


@pytest.fixture
def run(sandbox, tmp_path):
    def run_python(source, *arguments, **settings):
        job = python_job(tmp_path, source, *arguments, **settings)
        return Ran(job, sandbox.run(job))

    return run_python


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def to(script="ok", *, provider=ScriptedServer, tokens=100_000, delay=0.0, chat=None, **options):
            server = stack.enter_context(provider(script, delay=delay))
            gateway = Gateway(server.chat(**chat or {}), tokens=tokens, scope="test", **options)
            return stack.enter_context(connected(server, gateway))

        yield to
