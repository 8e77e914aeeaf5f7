import re
import shutil

import pytest

from tests.support.cli import Wsb
from tests.support.research import researcher, write_scenario
from tests.support.scripted import ScriptedServer, call


def stay(offset):
    def ask(request):
        patient = re.search(r"subject_id (\d+)\.", request.messages[1]["content"])[1]
        query = f"SELECT diagnosis, days FROM admissions WHERE subject_id = {patient} LIMIT 1 OFFSET {offset}"
        return call("sql", query=query)

    return ask


@pytest.fixture(scope="session")
def hospital_script():
    """It reads a patient's first two stays, and its summary names sepsis alone."""
    return researcher(stay(0), stay(1), "FINISH: There was sepsis.")


@pytest.fixture(scope="session")
def built_store(tmp_path_factory, hospital_script):
    """The tables are built, and no research is left in it."""
    wsb = Wsb(tmp_path_factory.mktemp("hospital"))
    wsb("import", "ddr", write_scenario(wsb.folder / "data"))
    with ScriptedServer(hospital_script) as server:
        wsb("research", "ddr_mimic", "--model", "m", "--sandbox", "process", env=server.environment)
    shutil.rmtree(wsb.home / "research")
    return wsb.home


@pytest.fixture
def server(wsb, built_store, hospital_script):
    shutil.copytree(built_store, wsb.home)
    with ScriptedServer(hospital_script) as server:
        wsb.environment |= server.environment
        yield server


@pytest.fixture
def command():
    return ["research", "ddr_mimic", "--model", "m", "--sandbox", "process", "--json"]
