import shutil

import pytest

from tests.support.cli import Wsb
from tests.support.depot import BUILDER, builder_flags, import_depot

WITH_NOTES = BUILDER + '    (out / "notes.md").write_text("Returns are in notes/returns.txt.")\n'


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("outside"))
    import_depot(wsb)
    wsb("build", "depot", *builder_flags(wsb, WITH_NOTES))
    return wsb.home


@pytest.fixture
def serve(wsb, _built):
    """Serve the four questions of `depot` from the frozen run `lines`. Unless told, nothing is isolated."""
    shutil.copytree(_built, wsb.home)

    def run(*flags, sandbox="process", **how):
        return wsb("serve", "--frozen", "--sandbox", sandbox, "--json", *flags, **how)

    return run
