import socket
import stat
import subprocess
import sys

import pytest

from wsb.models.weights import DEFAULT_EMBEDDER, fetch_weights, weights_name
from wsb.models.word_vectors import keep_word_vectors

FETCH = f"""
import sys
from wsb.models.weights import fetch_weights
from wsb.protocol.errors import WsbError
try:
    fetch_weights({DEFAULT_EMBEDDER!r})
except WsbError as error:
    print(type(error).__name__, error)
print("imported:", sorted({{"huggingface_hub", "numpy"}} & set(sys.modules)))
"""


@pytest.fixture
def fetch_with_no_hub(tmp_path):
    """Fetch in a new process, with empty caches and a Hub that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
            "WSB_MODELS": str(tmp_path / "models"),
        }
        yield lambda: subprocess.check_output(
            [sys.executable, "-c", FETCH], env=environment, text=True, timeout=120
        )


def test_the_folder_holds_real_files_of_one_model_that_any_user_can_read():
    keep_word_vectors()
    folder = fetch_weights(DEFAULT_EMBEDDER)

    files = [path for path in folder.rglob("*") if not path.is_dir()]
    assert {path.name for path in files} == {"model_quantized.onnx", "tokenizer.json", "word_vectors.npy"}
    assert not any(path.is_symlink() for path in files)
    assert all(path.stat().st_mode & stat.S_IROTH for path in files)


def test_weights_that_are_here_need_no_network_and_no_heavy_import(fetch_with_no_hub, tmp_path):
    (tmp_path / "models" / DEFAULT_EMBEDDER).mkdir(parents=True)

    assert fetch_with_no_hub() == "imported: []\n"


def test_a_failed_download_says_how_to_go_on_and_leaves_nothing(fetch_with_no_hub, tmp_path):
    printed = fetch_with_no_hub()

    assert f"DownloadError The embedding model {DEFAULT_EMBEDDER} could not be downloaded" in printed
    assert "--builder-option embedder=none" in printed
    assert not list(tmp_path.glob("models/*"))


@pytest.mark.parametrize("name", ["../secrets", "/etc/passwd", "a/../b", "a/b/c", "text-embedding-3", ""])
def test_only_a_hub_id_names_a_folder(name):
    assert weights_name(name) is None
