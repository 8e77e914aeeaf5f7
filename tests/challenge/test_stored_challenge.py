"""A challenge that a released version began goes on in this one."""

import tarfile

import pytest

from tests.support.needs import CHECKOUT
from wsb.store.paths import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_its_attempts_still_count_and_a_later_entry_is_not_late(wsb, version):
    def take():
        done = wsb("challenge", "terms.toml", "inbox", "--sandbox", "process", "--json").json
        return [(each["status"], each["attempt"]) for each in done["submissions"]]

    with tarfile.open(CHECKOUT / f"tests/fixtures/challenge-{version}.tar.xz") as archive:
        archive.extractall(wsb.folder, filter="data")
    wsb("verify")
    assert take() == [("unchanged", 1)]

    with (wsb.folder / "inbox/ann.py").open("a") as code:
        code.write("# Second try.\n")

    assert take() == [("scored", 2)]
    board = (wsb.folder / "public/leaderboard.md").read_text()
    assert "2 of 2" in board and "built after release" not in board
