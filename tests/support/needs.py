"""What a test needs from the machine. A missing need skips the test, and fails it in CI."""

import functools
import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SHARED_DATA = CHECKOUT.parent / "shared" / "data"


def need(present, reason):
    if present:
        return
    if os.environ.get("WSB_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def need_program(name):
    path = shutil.which(name)
    need(path, f"{name} is not installed")
    return path


def need_data(relative):
    path = SHARED_DATA / relative
    reason = f"../shared/data/{relative} is not beside the checkout"
    if not SHARED_DATA.exists():  # other people's data, which no script may install
        pytest.skip(reason)
    need(path.exists(), reason)
    return path


@functools.cache
def _sandbox_problem(name):
    from wsb.sandbox.choice import backend

    return backend(name).problem()


def need_sandbox(name):
    problem = _sandbox_problem(name)
    need(problem is None, f"the {name} sandbox does not work here: {problem}")
    return name
