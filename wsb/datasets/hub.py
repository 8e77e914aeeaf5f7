"""Download files from one commit of a dataset on the Hugging Face Hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.errors import InputError, WsbError
from wsb.util.progress import log


class UnknownRevisionError(InputError):
    """The Hub has the dataset, but no such commit, branch or tag."""


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    problem: str | None = None  # why the optional file could not be fetched

    @property
    def commit(self) -> str:
        """The Hub's cache names each snapshot's folder by its commit, whatever was asked for."""
        return self.folder.name


def download(dataset: str, revision: str | None, patterns: Sequence[str], *, optional: str) -> Snapshot:
    """Download the matching files, and `optional` if it can be had. Offline, the cache will do."""
    log.info("Fetching %s from the Hub", dataset)
    try:
        return Snapshot(_snapshot_folder(dataset, revision, [*patterns, optional]))
    except UnknownRevisionError:
        raise
    except WsbError as error:
        return Snapshot(_snapshot_folder(dataset, revision, patterns), problem=str(error))


def _snapshot_folder(dataset: str, revision: str | None, patterns: Sequence[str]) -> Path:
    import httpx2
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import RevisionNotFoundError

    try:
        return Path(
            snapshot_download(dataset, repo_type="dataset", revision=revision, allow_patterns=list(patterns))
        )
    except RevisionNotFoundError:
        raise UnknownRevisionError(f"The Hub dataset {dataset} has no revision {revision!r}.") from None
    except (OSError, httpx2.HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        at = f" at {revision}" if revision else ""
        raise WsbError(f"Could not fetch the Hub dataset {dataset}{at}: {cause}.") from None
