import json
import signal

import pytest

from tests.support.cli import Wsb

# A shell's background job ignores SIGINT, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def wsb(tmp_path):
    return Wsb(tmp_path)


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
