"""Try a Builder on the demo, and explain where it breaks the contract."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field

from wsb.protocol.builds import BuilderSpec, Limit
from wsb.run.build import BuildSettings, build_all, plan_builds
from wsb.run.context import Models
from wsb.run.executors import Threads
from wsb.run.launch import builder_weights
from wsb.run.units import select_units
from wsb.sandbox.logs import last_lines
from wsb.sandbox.scratch import scratch_folder
from wsb.store.paths import Store
from wsb.store.runs import StoredBuild
from wsb.surface.discovery import find_artifacts
from wsb.surface.open_artifacts import OpenArtifacts
from wsb.surface.provenance import Provenance
from wsb.surface.surface import check_artifacts
from wsb.util.text import some_of

_ADVICE_FOR_LIMIT: dict[Limit, str] = {
    "time": "Its command must exit when the work is done. The limit is --build-seconds.",
    "memory": "Files in /tmp count as memory. The limit is --build-memory.",
    "processes": "Threads count too; $OMP_NUM_THREADS says how many to use. The limit is --build-processes.",
    "bytes": "All that is in /out counts, at any moment. The limit is --build-bytes.",
    "files": "Folders count too, and may be nested only so deep. The limit is --build-files.",
    "log": "Print less. The limit is --build-log.",
    "tokens": "Each reply's `usage` says what it cost. The limit is --build-tokens.",
}
_ADVICE_FOR_WORDS = {
    r"read-only file system": "Only /out and /tmp can be written to.",
    r"permission denied|operation not permitted": "It is not root: make its files readable by all users.",
    r"name resolution|network is unreachable|bad address|could not resolve|connection ?error|getaddrinfo": (
        "It has no network. Install what it needs beforehand, and reach models through $OPENAI_BASE_URL."
    ),
    r"OPENAI_(API_KEY|BASE_URL)|WSB_MODEL\b": "It gets a model only with --builder-model.",
    r"no module named": "A path.py:function has only its own file, and the packages beside wsb.",
    r"positional argument": "A Python Builder is called as function(workspace, out, unit).",
    r"symlink|device, pipe": "Leave only regular files and folders in /out.",
}


@dataclass
class Finding:
    """A breach costs the unit its score. Advice explains one, or says how the score could be higher."""

    run: str
    unit: str
    status: str
    breaches: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    log: str = ""


def check_builders(builders: Mapping[str, BuilderSpec], settings: BuildSettings) -> list[Finding]:
    """It works in a store of its own, so no run is recorded and no question is released."""
    with scratch_folder() as folder:
        store = Store(folder / "store")
        tasks = plan_builds(Models(store), builders, select_units(store, ["demo"], fetch=True), settings)
        # The usual warning would point to a log that is about to be deleted.
        return [_examine(build) for build in build_all(tasks, Threads(), warn=False)]


def _examine(build: StoredBuild) -> Finding:
    record = build.record
    finding = Finding(build.run, build.unit.id, record.status, log=last_lines(build.folder.log))
    if record.status != "frozen":
        finding.breaches.append(record.reason)
        finding.advice += _advice_for_failure(record.limit, f"{record.reason}\n{finding.log}")
        return finding
    embedders = builder_weights(record.builder)
    finding.breaches += check_artifacts(build.folder.artifacts, embedders=embedders)
    if not finding.breaches:
        entries, _ = find_artifacts(build.folder.artifacts, build.unit.files, embedders)
        with ExitStack() as stack:
            opened = OpenArtifacts(build.folder.artifacts, entries, Provenance(()), stack)
        finding.tools += sorted(opened.handlers)
        if entries:
            raw = {file.path for file in build.unit.files}
            copies = {entry.path for entry in entries if entry.copy_of}
            finding.advice += _advice_on_sources(raw, opened.covered, copies)
        else:
            finding.advice.append("It left no artifact in /out, so the Worker can only read raw files.")
    return finding


def _advice_for_failure(limit: Limit | None, said: str) -> list[str]:
    if limit:
        return [_ADVICE_FOR_LIMIT[limit]]
    return [advice for words, advice in _ADVICE_FOR_WORDS.items() if re.search(words, said, re.IGNORECASE)]


def _advice_on_sources(raw: set[str], claimed: set[str], copies: set[str]) -> Iterator[str]:
    if unknown := sorted(claimed - raw):
        yield f"These sources are not paths in the workspace, so they earn no evidence: {some_of(unknown)}"
    if uncovered := sorted(raw - claimed):
        yield f"No passage, table or graph node comes from: {some_of(uncovered)}"
    if copies:
        yield f"These are copies of raw files, so using one counts as a fallback: {some_of(sorted(copies))}"
