"""Download model weights into plain folders, so that a sandbox can be given one model and nothing else."""

import os
import re
import shutil
from pathlib import Path

from wsb.protocol.errors import DownloadError, WsbError
from wsb.util.files import cache_folder, replacing
from wsb.util.progress import log

DEFAULT_EMBEDDER = "all-MiniLM-L6-v2"
ONNX_MODEL = "onnx/model_quantized.onnx"
ONNX_TOKENIZER = "tokenizer.json"
WORD_VECTORS = "word_vectors.npy"  # worked out from the default model, and kept beside it
SECONDS_TO_REACH_THE_HUB = 10

_DEFAULT_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Neither pickles nor code: loading a model must not run what its publisher wrote.
_PLAIN_DATA = ["*.json", "*.txt", "*.model", "*.safetensors"]
_HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)


def weights_name(embedder: str) -> str | None:
    """The name of an embedder's folder; None if it is neither the default nor a Hub id."""
    if embedder == DEFAULT_EMBEDDER:
        return embedder
    if _HUB_ID.fullmatch(embedder) and "--" not in embedder:
        return embedder.replace("/", "--")
    return None


def weights_folder(name: str) -> Path:
    """Where the weights are, if they have been fetched."""
    if chosen := os.environ.get("WSB_MODELS"):
        return Path(chosen) / name
    return cache_folder() / "models" / name


def fetch_weights(name: str) -> Path:
    """Return the model's folder, downloading it the first time. It holds real files, not links."""
    folder = weights_folder(name)
    if folder.is_dir():
        return folder
    log.info("Fetching the embedding model %s into %s", name, folder.parent)
    try:
        _install(_download(name), folder)
    except Exception as error:  # the Hub client's errors and those of its HTTP library share no base
        if folder.is_dir():  # another process got there first
            return folder
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise (WsbError if _is_refused(error) else DownloadError)(
            f"The embedding model {name} could not be downloaded ({cause}). Check the connection to "
            "Hugging Face, or go on with full-text search alone: --builder-option embedder=none"
        ) from None
    return folder


def _is_refused(error: Exception) -> bool:
    """Whether the name is at fault, and no outage: the Hub has no such model, or does not hand it out."""
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    if isinstance(error, HfHubHTTPError):
        return error.response.status_code in (400, 401, 403, 404)
    return isinstance(error, HFValidationError)


def _download(name: str) -> dict[str, Path]:
    """Download into the Hugging Face cache. Map each path within the model to its cached file."""
    from huggingface_hub import hf_hub_download, is_offline_mode, model_info, snapshot_download

    repository = _DEFAULT_REPOSITORY if name == DEFAULT_EMBEDDER else name.replace("--", "/")
    if not is_offline_mode():
        # This fails at once where a download would retry for half a minute.
        model_info(repository, timeout=SECONDS_TO_REACH_THE_HUB)
    if name == DEFAULT_EMBEDDER:
        return {
            file: Path(hf_hub_download(repository, file, revision=_DEFAULT_REVISION))
            for file in (ONNX_TOKENIZER, ONNX_MODEL)
        }
    snapshot = Path(snapshot_download(repository, allow_patterns=_PLAIN_DATA))
    return {
        path.relative_to(snapshot).as_posix(): path
        for pattern in _PLAIN_DATA
        for path in snapshot.rglob(pattern)
    }


def _install(files: dict[str, Path], folder: Path) -> None:
    with replacing(folder) as partial:
        for relative, cached in files.items():
            (partial / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cached, partial / relative)
        # A sandbox's user is not the one who fetched them.
        for path in [partial, *partial.rglob("*")]:
            path.chmod(0o755 if path.is_dir() else 0o644)
