import pytest

from tests.challenge.organiser import Organiser
from tests.support.scripted import ScriptedServer


@pytest.fixture
def organiser(without_docker, wsb):
    with ScriptedServer(Organiser.script) as server:
        yield Organiser(wsb, server)
