"""Decide how a build ended, and freeze it if it ended well."""

import os
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.builds import BuildBudget, BuildStatus, Freeze, Limit
from wsb.protocol.errors import ArtifactError
from wsb.protocol.freeze import freeze
from wsb.protocol.store import BuildFolder
from wsb.sandbox.job import Outcome

LAST_LINE_BYTES = 300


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
        last_line = _last_line(folder.log)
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


def _last_line(log: Path) -> str:
    with log.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - LAST_LINE_BYTES))
        return stream.read().decode(errors="replace").strip().rpartition("\n")[2].strip()
