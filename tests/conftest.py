import json
import signal

import pytest

from tests.support.cli import Wsb
from tests.support.needs import need_sandbox
from wsb.sandbox import on_demand
from wsb.util.startup import collect_seldom, spin_briefly, start_lancedb_lean

# As wsb's own processes do.
collect_seldom()
spin_briefly()
start_lancedb_lean()

# A shell's background job ignores SIGINT, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# One of their tests can take a minute, and started last it would leave the other workers idle.
LONGEST_FILES = ("test_docs.py", "test_released_interface.py", "test_examples.py", "test_resume.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


@pytest.fixture
def wsb(tmp_path):
    return Wsb(tmp_path)


@pytest.fixture
def without_docker(tmp_path, monkeypatch):
    """Make `--sandbox auto` take bubblewrap, which starts sooner. Ask for it before `wsb`."""
    need_sandbox("bubblewrap")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    on_demand._first_that_works.cache_clear()
    yield
    on_demand._first_that_works.cache_clear()


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or records as JSON Lines, making folders on the way."""

    def write_file(name, content="text"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
