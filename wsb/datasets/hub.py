"""Datasets on the Hugging Face Hub, through its own client and cache."""

from collections.abc import Sequence
from pathlib import Path

from wsb.protocol.errors import WsbError
from wsb.util.progress import log


def fetch(dataset: str, patterns: Sequence[str], remedy: str) -> Path:
    """The folder of a snapshot that holds the matching files. With no network, a complete cache will do."""
    import httpx2
    from huggingface_hub import snapshot_download

    log.info("Fetching %s from the Hub", dataset)
    try:
        return Path(snapshot_download(dataset, repo_type="dataset", allow_patterns=list(patterns)))
    except (OSError, httpx2.HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise WsbError(f"Could not fetch the Hub dataset {dataset}: {cause}. {remedy}") from None
