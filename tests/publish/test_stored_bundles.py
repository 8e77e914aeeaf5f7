"""Bundles of scores only, and entries to a challenge, that an earlier version wrote."""

import tarfile
from pathlib import Path

import pytest

from tests.support.depot import CLERK_MARKS
from wsb import Harness
from wsb.store.paths import FORMAT

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_they_verify_and_rank(tmp_path, version):
    with tarfile.open(FIXTURES / f"bundles-{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "bundles"

    pair, *entries = (
        Harness()
        .leaderboard(
            [folder], keys=[folder / "signer.pem"], markdown=tmp_path / "b.md", html=tmp_path / "b.html"
        )
        .boards
    )

    assert [(row.rank, row.scores_only, row.trusted) for row in pair] == [(1, True, True), (1, False, True)]
    assert [row.micro.as_json() for row in pair] == [pytest.approx(CLERK_MARKS)] * 2
    assert [
        (row.rank, row.challenge, row.entrant, row.attempt, row.attempts_allowed, row.scores_only)
        for (row,) in entries
    ] == [(1, "open", "ann", 1, 2, False), (1, "private", "ann", 1, 2, True)]
