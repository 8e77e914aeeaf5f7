"""Decide how a build ended, and freeze it if it ended well."""

from dataclasses import dataclass

from wsb.protocol.builds import BuildBudget, BuildStatus, Freeze, Limit
from wsb.protocol.errors import ArtifactError
from wsb.protocol.freeze import freeze
from wsb.sandbox.job import Outcome
from wsb.sandbox.logs import last_lines
from wsb.store.paths import BuildFolder

LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Verdict:
    status: BuildStatus
    reason: str = ""
    limit: Limit | None = None
    frozen: Freeze | None = None


def verdict_of(outcome: Outcome, folder: BuildFolder, budget: BuildBudget) -> Verdict:
    if outcome.limit:
        status: BuildStatus = "timeout" if outcome.limit == "time" else "over_budget"
        return Verdict(status, f"stopped at its limit of {_limit_text(outcome.limit, budget)}", outcome.limit)
    if outcome.exit_code != 0:
        last_line = last_lines(folder.log, 1).strip()[:LONGEST_QUOTE]
        return Verdict("failed", f"exited with code {outcome.exit_code}" + (last_line and f" ({last_line})"))
    try:
        return Verdict("frozen", frozen=freeze(folder.artifacts))
    except ArtifactError as error:
        return Verdict("failed", str(error))


def _limit_text(limit: Limit, budget: BuildBudget) -> str:
    return {
        "time": f"{budget.seconds:g} seconds",
        "memory": f"{budget.memory:,} bytes of memory",
        "processes": f"{budget.processes:,} processes",
        "bytes": f"{budget.bytes:,} bytes of output",
        "files": f"{budget.files:,} files",
        "log": f"{budget.log_bytes:,} bytes of log",
        "tokens": f"{budget.tokens:,} tokens",
    }[limit]
