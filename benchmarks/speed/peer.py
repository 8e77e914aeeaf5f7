"""Run the scripts in `peers/`, in an environment of their own."""

import functools
import sys
from pathlib import Path

from benchmarks.measure import CACHE, Finished, timed

SCRIPTS = Path(__file__).with_name("peers")
ENVIRONMENT = CACHE / "peers"
PYTHON = ENVIRONMENT / "bin" / "python"
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}


@functools.cache
def _install() -> None:
    """With compiled bytecode and the model on disk, as wsb has them."""
    print(f"Installing the peers in {ENVIRONMENT}", file=sys.stderr)
    timed(["uv", "venv", "--allow-existing", "--python", sys.executable, ENVIRONMENT])
    requirements = SCRIPTS / "requirements.txt"
    install = ["uv", "pip", "install", "--compile-bytecode", "--python", PYTHON, "-r", requirements]
    timed([*install, "--link-mode", "copy"])  # NLTK, which LlamaIndex uses, reads no hard link
    timed(
        [PYTHON, "-c", f"import sentence_transformers as library; library.SentenceTransformer({MODEL!r})"],
        QUIET,
    )


def run_peer(script: str, *arguments: object, **variables: str) -> Finished:
    _install()
    return timed([PYTHON, SCRIPTS / script, *arguments], QUIET | {"HF_HUB_OFFLINE": "1"} | variables)
