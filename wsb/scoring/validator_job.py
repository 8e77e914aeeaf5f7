"""Run validators inside the sandbox, each in its own process, and print one line of JSON for each."""

import json
import multiprocessing
import os
import resource
import runpy
import signal
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from wsb.protocol.host_faults import HOST_TRIES

MEMORY = 2 * 10**9
MAX_PROBLEM_CHARS = 200
_DIED = "died with exit code {}"

ValidatorResult = bool | str
"""Whether the answer passed, or the problem that kept the validator from deciding."""


def main(cases: str, seconds: str) -> None:
    for case in json.loads(Path(cases).read_text(encoding="utf-8")):
        print(json.dumps(_verdicts(case, float(seconds))), flush=True)


def _verdicts(case: dict[str, Any], seconds: float) -> list[ValidatorResult]:
    for _ in range(HOST_TRIES):
        verdicts = _verdicts_of_one_process(case, seconds)
        if _DIED.format(-signal.SIGKILL) not in verdicts:
            break
    return verdicts


def _verdicts_of_one_process(case: dict[str, Any], seconds: float) -> list[ValidatorResult]:
    """Run one validator on all its answers. If it hangs or dies, the remaining ones get that problem."""
    processes = multiprocessing.get_context("fork")
    receiver, sender = processes.Pipe(duplex=False)
    verdicts: list[ValidatorResult] = []
    with tempfile.TemporaryDirectory() as root, receiver:
        child = processes.Process(target=_validate_all, args=(case, Path(root), sender))
        child.start()
        sender.close()
        try:
            while len(verdicts) < len(case["answers"]) and receiver.poll(seconds):
                verdicts.append(receiver.recv())
            problem = f"took more than {seconds:g} s"
        except EOFError:
            child.join(seconds)
            problem = _DIED.format(child.exitcode)
        child.kill()
        child.join()
    return verdicts + [problem] * (len(case["answers"]) - len(verdicts))


def _validate_all(case: dict[str, Any], root: Path, sender: Connection) -> None:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    with suppress(ValueError):  # macOS refuses
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    for name, text in case["files"].items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    script = root / case["script"]
    os.chdir(script.parent)
    sys.path[:0] = [str(script.parent), str(root)]
    for answer in case["answers"]:
        sender.send(_verdict(script, answer))


def _verdict(script: Path, answer: str) -> ValidatorResult:
    try:
        returned = runpy.run_path(str(script))["validate"](answer)
        passed = returned[0] if isinstance(returned, tuple | list) else returned
        if passed in (True, False):
            return bool(passed)
        return f"returned {returned!r}, not (passed, reason)"[:MAX_PROBLEM_CHARS]
    except BaseException as error:
        return f"raised {type(error).__name__}: {error}"[:MAX_PROBLEM_CHARS]
