"""Small jobs for tests of sandboxes."""

import json
import textwrap
import time
import uuid
from dataclasses import dataclass

import psutil

from wsb.protocol.builds import BuildBudget
from wsb.sandbox.job import Job, Outcome

PRELUDE = """\
import json, os, subprocess, sys, time
from pathlib import Path
out, tmp = Path(os.environ["WSB_OUT"]), Path(os.environ["TMPDIR"])
def report(value): (out / "report.json").write_text(json.dumps(value))
"""


@dataclass
class Ran:
    job: Job
    outcome: Outcome

    @property
    def printed(self):
        return self.job.log.read_text(errors="replace")

    @property
    def report(self):
        """What the job passed to `report`."""
        assert self.outcome.ok, (self.outcome, self.printed)
        return json.loads((self.job.out / "report.json").read_text())


def python_job(folder, source, *arguments, budget=None, **settings):
    """The source can use `out`, `tmp` and `report(value)`, and the modules that PRELUDE imports."""
    out = folder / f"out-{uuid.uuid4().hex[:8]}"
    out.mkdir()
    command = ["python", "-c", PRELUDE + textwrap.dedent(source), *map(str, arguments)]
    return Job(
        command, out, out.with_suffix(".log"), BuildBudget(**{"seconds": 60} | (budget or {})), **settings
    )


def unique_sleep():
    """A duration of about a minute by which a test can tell its own `sleep` from any other."""
    return f"60.{uuid.uuid4().int % 10**12}"


def processes_with(argument):
    everything = psutil.process_iter(["name", "cmdline"])
    return [process for process in everything if argument in (process.info["cmdline"] or ())]


def sleepers(duration):
    return [process for process in processes_with(duration) if process.info["name"] == "sleep"]


def is_sleeping(duration):
    return bool(sleepers(duration))


def eventually(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
