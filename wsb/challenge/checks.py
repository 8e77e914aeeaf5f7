"""Check a submission before it is built, and what it built before it is served.

The reasons are published. So none quotes a path, or anything that a Builder wrote once it had seen the files.
"""

import builtins
import re
from pathlib import Path

from wsb.challenge.submissions import BUILDER_FILE, Submission
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.challenges import Terms
from wsb.protocol.errors import CostLimitError, DownloadError, InputError, TransportError, WsbError
from wsb.run.builders import resolve_builder
from wsb.run.context import Context
from wsb.run.live_trial import try_servers
from wsb.run.static_surface import artifacts_of, gateway_embedders
from wsb.sandbox.choice import backend
from wsb.store.builds import StoredBuild
from wsb.surface.surface import problems_on_opening
from wsb.util.files import write_atomically

LONGEST_REASON = 300

_PLACES = re.compile(r"""\w+://[^\s'"]*|(?<![\w./])(?:/[^\s/'"]+)+/""")  # an address, or a path's folders


def pinned_builder(
    submission: Submission, entrant: str, terms: Terms, copy: Path, sandbox: str
) -> BuilderSpec:
    """Pin a Python Builder from a copy of its own files, which nobody can change while it is built."""
    if submission.archive and sandbox not in ("auto", "docker"):
        raise InputError(f"An image runs only in Docker, and the organiser's sandbox is {sandbox}.")
    for name, content in submission.files.items():
        write_atomically(copy / name, content)
    image = str(submission.archive.absolute()) if submission.archive else None
    builder = resolve_builder(str(copy / BUILDER_FILE), image, terms.builder_options, terms.builder_model)
    return builder.but(name=entrant, model_options=terms.builder_model_options)


def is_hosts_fault(error: WsbError) -> bool:
    """Docker has one kind of error for a bad image and for its own outage, so a trial job decides."""
    if isinstance(error, TransportError | DownloadError | CostLimitError):
        return True
    return str(error).startswith("Docker ") and backend("docker").problem() is not None


def public_reason(message: str, *folders: Path) -> str:
    """Keep the first line, as the rest is a tool's output, and of each path only the file's name."""
    for folder in folders:
        message = message.replace(f"{folder.absolute()}/", "")
    line = message.partition("\n")[0].removesuffix(" uv says:")
    return _PLACES.sub("", line)[:LONGEST_REASON]


def breach_of(context: Context, build: StoredBuild) -> tuple[str, str] | None:
    """Say why a build would score 0: in words for anyone, and in full for the organiser."""
    record = build.record
    if record.limit:
        return f"It was {record.reason}.", ""
    if not record.digest:
        return _crash(record.reason), f"{record.reason}. Log: {build.folder.log}"
    gateway = gateway_embedders(context, record.builder)
    found = artifacts_of(build, gateway)
    if problems := found.problems + problems_on_opening(build.folder.artifacts, found.entries, gateway):
        return "Its artifacts cannot be used. `wsb check` says why.", problems[0]
    has_server = any(entry.kind == "mcp" for entry in found.entries)
    if has_server and (breaches := try_servers(context, build, found.copied).breaches):
        return "Its server fails. `wsb check` says why.", breaches[0]
    return None


def _crash(reason: str) -> str:
    """Name the error only if it is one of Python's own: any other word may come from the raw files."""
    ended = re.match(r"(exited with code -?\d+)(?: \((\w+))?", reason)
    if not ended:
        return "What it left in /out cannot be frozen. `wsb check` says why."
    is_pythons = isinstance(getattr(builtins, ended[2] or "", None), type)
    return f"It {ended[1]}{f' ({ended[2]})' if is_pythons else ''}. `wsb check` shows its log."
