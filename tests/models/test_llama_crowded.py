"""llama.cpp's default slots share one cache. When it fills, every running request gets a 500."""

import json
import shutil

import pytest

from tests.support.cli import Wsb
from tests.support.depot import CRATES
from tests.support.llama import KEY, MODEL, llama_server

pytestmark = pytest.mark.slow

CACHE_FULL = "Context size has been exceeded"


def test_no_question_is_lost_to_the_others_that_run_with_it(frozen_depot, tmp_path):
    log = tmp_path / "server.log"

    def kept(name, *flags):
        """Each run has a store of its own, so that nothing is replayed."""
        wsb = Wsb(tmp_path / name)
        shutil.copytree(frozen_depot, wsb.home)
        command = ["serve", "--frozen", "--model", MODEL, "--steps", 1, "--reply-tokens", 16]
        wsb(*command, *flags, env={"WSB_API_BASE": endpoint.base, "WSB_API_KEY": KEY})
        lines = (
            line for path in wsb.home.rglob("predictions.jsonl") for line in path.read_text().splitlines()
        )
        return {each["question"] for each in map(json.loads, lines) if each["status"] != "overflow"}

    with llama_server(log, context_tokens=512, slots=None) as endpoint:
        alone = kept("alone", "--concurrency", 1)
        assert CACHE_FULL not in log.read_text()
        together = kept("together")

    assert CACHE_FULL in log.read_text()
    assert alone == set(CRATES)
    assert together == alone
