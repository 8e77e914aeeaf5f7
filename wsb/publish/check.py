"""Try a Builder on the demo, and explain where it breaks the contract."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from textwrap import indent

from wsb.options.commands import CheckOptions
from wsb.protocol.builds import Limit
from wsb.protocol.errors import InputError
from wsb.run.build import require_builds
from wsb.run.builders import choose_builders
from wsb.run.context import Context
from wsb.run.importing import fetch_units
from wsb.run.launch import builder_weights
from wsb.run.plan import plan_builds
from wsb.sandbox.logs import last_lines
from wsb.sandbox.scratch import scratch_folder
from wsb.store.builds import StoredBuild
from wsb.store.paths import Store
from wsb.surface.discovery import find_artifacts
from wsb.surface.open_artifacts import OpenArtifacts
from wsb.surface.provenance import Provenance
from wsb.surface.surface import check_artifacts
from wsb.util.output import ListOutput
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
class BuildCheck:
    """How a Builder did on one unit. Anything in `breaches` would cost it that unit's score."""

    run: str
    unit: str
    status: str
    breaches: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    log: str = ""

    def lines(self) -> Iterator[str]:
        verdict = (
            "would score 0" if self.breaches else f"ok, with the tools: {', '.join(self.tools) or 'none'}"
        )
        yield f"{self.run} on {self.unit}: {verdict}"
        yield from (f"  Breach: {breach}" for breach in self.breaches)
        yield from (f"  Advice: {advice}" for advice in self.advice)
        if self.breaches and self.log:
            yield f"  Its log ends:\n{indent(self.log, '    ')}"


@dataclass(frozen=True, repr=False)
class ContractCheck(ListOutput[BuildCheck]):
    checks: Sequence[BuildCheck]
    ok: bool

    @property
    def exit_code(self) -> int:
        return int(not self.ok)

    def lines(self) -> Iterator[str]:
        for check in self:
            yield from check.lines()
        broken = sum(bool(check.breaches) for check in self)
        yield f"{broken} of {len(self)} builds break the contract." if broken else "It keeps the contract."


def check_builders(options: CheckOptions) -> ContractCheck:
    """Build the demo in a store of its own, so that no run is recorded and no question is released."""
    if not (options.builders or options.images):
        raise InputError("Say what to check: --image REF, or --builder path.py:function.")
    builders = choose_builders(options)
    with scratch_folder() as folder:
        context = Context(Store(folder / "store"), options.sandbox, jobs=1)
        tasks = plan_builds(context, builders, fetch_units(context.store, ["demo"]), options)
        # The usual warning would point to a log that is about to be deleted.
        checks = [_examine(build) for build in require_builds(context, tasks, warn=False)]
    return ContractCheck(checks, ok=not any(check.breaches for check in checks))


def _examine(build: StoredBuild) -> BuildCheck:
    record = build.record
    check = BuildCheck(build.run, build.unit.id, record.status, log=last_lines(build.folder.log))
    if record.status != "frozen":
        check.breaches.append(record.reason)
        check.advice += _advice_for_failure(record.limit, f"{record.reason}\n{check.log}")
        return check
    embedders = builder_weights(record.builder)
    check.breaches += check_artifacts(build.folder.artifacts, embedders=embedders)
    if not check.breaches:
        entries, _ = find_artifacts(build.folder.artifacts, build.unit.files, embedders)
        with ExitStack() as stack:
            opened = OpenArtifacts(build.folder.artifacts, entries, Provenance(()), stack)
        check.tools += sorted(opened.parts.handlers)
        if entries:
            raw = {file.path for file in build.unit.files}
            copies = {entry.path for entry in entries if entry.copy_of}
            check.advice += _advice_on_sources(raw, opened.covered, copies)
        else:
            check.advice.append("It left no artifact in /out, so the Worker can only read raw files.")
    return check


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
