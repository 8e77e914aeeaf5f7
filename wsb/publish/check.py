"""Try a Builder or a Worker on some units, and explain where it breaks the contract."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import indent

from wsb.options.commands import CheckOptions
from wsb.protocol.answers import Worker
from wsb.protocol.builds import Limit
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.publish.advice import ArtifactAdvice
from wsb.publish.check_worker import WorkerCheck, try_worker
from wsb.run.build import require_builds
from wsb.run.builders import choose_builders
from wsb.run.context import Context
from wsb.run.importing import fetch_units
from wsb.run.live_trial import try_servers
from wsb.run.plan import plan_builds
from wsb.run.static_surface import artifacts_of, gateway_embedders
from wsb.run.workers import is_outside
from wsb.sandbox.logs import last_lines
from wsb.sandbox.scratch import scratch_folder
from wsb.store.builds import StoredBuild
from wsb.store.paths import Store
from wsb.store.selection import select_units
from wsb.surface.surface import problems_on_opening
from wsb.util.output import ListOutput
from wsb.util.text import printable

_FETCHED = re.compile(r"demo(_.*)?|task_\d+")  # the names that `fetch_units` imports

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
    r"(OPENAI|ANTHROPIC)_(API_KEY|API_BASE|BASE_URL)|WSB_MODEL\b": (
        "It gets a model only with --builder-model."
    ),
    r"no module named": (
        "List the packages that a path.py:function needs in a `# /// script` header (PEP 723). "
        "It can import the files beside it that its `import` statements name."
    ),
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
        yield from (f"  Breach: {printable(breach)}" for breach in self.breaches)
        yield from (f"  Advice: {printable(advice)}" for advice in self.advice)
        if self.breaches and self.log:
            yield f"  Its log ends:\n{indent(self.log, '    ')}"


@dataclass(frozen=True, repr=False)
class ContractCheck(ListOutput[BuildCheck | WorkerCheck]):
    checks: Sequence[BuildCheck | WorkerCheck]
    ok: bool

    @property
    def exit_code(self) -> int:
        return int(not self.ok)

    def lines(self) -> Iterator[str]:
        for check in self:
            yield from check.lines()
        for kind, noun in ((BuildCheck, "builds"), (WorkerCheck, "answers")):
            own = [check for check in self if isinstance(check, kind)]
            if broken := sum(bool(check.breaches) for check in own):
                yield f"{broken} of {len(own)} {noun} break the contract."
        if self.ok:
            yield "It keeps the contract."


@dataclass(frozen=True)
class _ScratchStore(Store):
    """Reads some units' raw files where the user's store has them, and writes nothing there."""

    users: Store
    borrowed: frozenset[str]

    def workspace(self, digest: str) -> Path:
        return self.users.workspace(digest) if digest in self.borrowed else super().workspace(digest)

    @property
    def secret_paths(self) -> list[Path]:
        return [*super().secret_paths, *filter(Path.exists, self.users.secret_paths)]


def check_contract(store: Store, patterns: Sequence[str], options: CheckOptions) -> ContractCheck:
    """Build in a store of its own, so that no run is recorded and no question is released."""
    has_builder, has_worker = bool(options.builders or options.images), is_outside(options)
    if not has_worker and (options.worker or not has_builder):
        raise InputError(
            "Say what to check: --image REF, or --builder path.py:function; "
            "or a Worker, as --worker path.py:function or --worker-image REF."
        )
    builders = choose_builders(options, options)
    with scratch_folder() as folder:
        scratch, units = _gather_units(store, Store(folder / "store"), patterns or ["demo"])
        context = replace(Context.of(scratch, options), jobs=1)
        worker = _chosen_worker(context, options) if has_worker else None
        tasks = plan_builds(context, builders, units, options)
        # The usual warning would point to a log that is about to be deleted.
        builds = require_builds(context, tasks, warn=False)
        checks: list[BuildCheck | WorkerCheck] = []
        for build in builds:
            if has_builder or not build.digest:
                checks.append(_examine(context, build))
                if checks[-1].breaches:
                    continue
            if worker:
                is_demo = build.unit.track == "demo" and build.unit.digest not in scratch.borrowed
                checks.append(try_worker(context, worker, build, options.fallback, is_public=is_demo))
    return ContractCheck(checks, ok=not any(check.breaches for check in checks))


def _chosen_worker(context: Context, options: CheckOptions) -> Worker:
    from wsb.run.outside_workers import outside_worker

    return outside_worker(context, options)


def _gather_units(users: Store, scratch: Store, patterns: Sequence[str]) -> tuple[_ScratchStore, list[Unit]]:
    """Take each unit from the user's store, or else import it into the scratch one, as the demo always is."""
    known = users.unit_ids()
    to_fetch = [name for name in patterns if name not in known and _FETCHED.fullmatch(name)]
    borrowed = select_units(users, [name for name in patterns if name not in to_fetch])
    units = {unit.id: unit for unit in (*borrowed, *fetch_units(scratch, to_fetch))}
    for unit in borrowed:
        unit.write(scratch.unit_record(unit.id, unit.version))
    return _ScratchStore(scratch.home, users, frozenset(unit.digest for unit in borrowed)), list(
        units.values()
    )


def _examine(context: Context, build: StoredBuild) -> BuildCheck:
    record = build.record
    check = BuildCheck(build.run, build.unit.id, record.status, log=last_lines(build.folder.log))
    if record.status != "frozen":
        check.breaches.append(record.reason)
        check.advice += _advice_for_failure(record.limit, f"{record.reason}\n{check.log}")
        return check
    gateway = gateway_embedders(context, record.builder)
    found = artifacts_of(build, gateway)
    check.breaches += found.problems + problems_on_opening(build.folder.artifacts, found.entries, gateway)
    if check.breaches:
        return check
    advice = ArtifactAdvice(build, found, gateway)
    check.tools += advice.tools
    check.advice += advice.lines()
    if advice.has_server:
        trial = try_servers(context, build, found.copied)
        check.tools = sorted({*check.tools, *trial.tools})
        check.breaches += trial.breaches
        check.advice += trial.advice
        check.log = trial.log or check.log
    return check


def _advice_for_failure(limit: Limit | None, said: str) -> list[str]:
    if limit:
        return [_ADVICE_FOR_LIMIT[limit]]
    return [advice for words, advice in _ADVICE_FOR_WORDS.items() if re.search(words, said, re.IGNORECASE)]
