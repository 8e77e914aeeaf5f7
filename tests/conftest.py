import pytest

from tests.support.cli import Wsb


@pytest.fixture
def wsb(tmp_path):
    return Wsb(tmp_path)
