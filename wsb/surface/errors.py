"""The errors of tool calls and of artifacts that cannot be read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice

from wsb.protocol.errors import ArtifactError, WsbError
from wsb.protocol.host_faults import raise_if_host_fault

MAX_MESSAGE_CHARS = 500
MAX_NAMES_COMPARED = 5_000


class CallError(Exception):
    """A tool call failed. The message is its result, and should let a model recover in one step."""


@contextmanager
def as_artifact_error(path: str) -> Iterator[None]:
    """Turn whatever a parser raises into an `ArtifactError` that names `path`."""
    try:
        yield
    except ArtifactError as error:
        raise ArtifactError(f"{path}: {error}") from None
    except (WsbError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise_if_host_fault(error, holds_artifacts=True)
        raise ArtifactError(f"{path}: cannot be read ({one_line(error)})") from None


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:MAX_MESSAGE_CHARS] or type(error).__name__


def not_read(file: str, reason: str) -> str:
    return f"{file} was not read: {reason or 'the Builder gave no reason'}"


def unknown_name(what: str, name: str, known: Iterable[str]) -> CallError:
    """Build the error for a name that is not among `known`, suggesting the closest ones."""
    wanted = name.casefold()[:200]
    spellings = {other.casefold()[:200]: other[:200] for other in islice(known, MAX_NAMES_COMPARED)}
    holding = [other for other in spellings if wanted in other]
    closest = list(dict.fromkeys(holding + get_close_matches(wanted, spellings, cutoff=0.3)))[:3]
    hint = f" Closest: {', '.join(spellings[other] for other in closest)}" if closest else ""
    return CallError(f"No {what} {name[:200]!r}.{hint}")
