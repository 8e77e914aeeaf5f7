"""Run the scripts in `peers/`, in an environment of their own."""

import functools
import sys
from pathlib import Path

from benchmarks.measure import CACHE, Finished, timed

SCRIPTS = Path(__file__).with_name("peers")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}


def installed(name: str, requirements: str) -> Path:
    """Give the Python of an environment for a list in `peers/`. It has compiled bytecode, as wsb does."""
    environment = CACHE / name
    python = environment / "bin" / "python"
    print(f"Installing the peers in {environment}", file=sys.stderr)
    timed(["uv", "venv", "--allow-existing", "--python", sys.executable, environment])
    install = ["uv", "pip", "install", "--compile-bytecode", "--python", python, "-r", SCRIPTS / requirements]
    timed([*install, "--link-mode", "copy"])  # NLTK, which LlamaIndex uses, reads no hard link
    return python


@functools.cache
def _python_with_the_model() -> Path:
    python = installed("peers", "requirements.txt")
    timed(
        [python, "-c", f"import sentence_transformers as library; library.SentenceTransformer({MODEL!r})"],
        QUIET,
    )
    return python


def run_peer(script: str, *arguments: object, **variables: str) -> Finished:
    command = [_python_with_the_model(), SCRIPTS / script, *arguments]
    return timed(command, QUIET | {"HF_HUB_OFFLINE": "1"} | variables)
