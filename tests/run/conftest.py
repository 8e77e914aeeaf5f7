import shutil

import pytest

from tests.support.cli import Wsb
from tests.support.depot import BUILDER, builder_flags, clerk, import_depot, write_depot
from tests.support.scripted import ScriptedServer

MAY_HANG = f"""{BUILDER}
    if (workspace / "hang.txt").exists():
        print("hanging", flush=True)
        __import__("time").sleep(60)
"""


@pytest.fixture
def server(wsb):
    """The model that `wsb` reaches. It answers the questions of `depot`, which is imported."""
    import_depot(wsb)
    with ScriptedServer(clerk) as server:
        wsb.environment |= server.environment
        yield server


def _import_folder(wsb):
    folder, questions = write_depot(wsb.folder)
    wsb("import", "folder", folder, "--name", "depot", "--questions", questions)
    return folder


@pytest.fixture(scope="session")
def _store_with_a_build(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("built"))
    _import_folder(wsb)
    wsb("build", "depot", *builder_flags(wsb, MAY_HANG))
    return wsb.home


@pytest.fixture
def built_folder(wsb, _store_with_a_build):
    """The folder of the unit `depot`, which is frozen in the run `lines`. Both are the test's own."""
    shutil.copytree(_store_with_a_build, wsb.home)
    return _import_folder(wsb)
