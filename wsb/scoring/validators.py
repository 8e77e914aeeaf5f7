"""Score answers with a dataset's own validator code, which runs in a sandbox."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from wsb.protocol.builds import BuildBudget
from wsb.protocol.questions import Gold
from wsb.sandbox.base import Sandbox
from wsb.sandbox.scratch import scratch_folder, write_public
from wsb.sandbox.script import run_script
from wsb.scoring.validator_job import MEMORY, ValidatorResult

SECONDS_PER_ANSWER = 30.0
SECONDS_TO_START = 60.0

ValidatorResults = Mapping[tuple[str, str], ValidatorResult]
"""Keyed by (the gold's id, the answer)."""

# Two levels deep, as in DAB's checkout, because some validators find its root from their own path.
_FOLDER = "dataset/query"
_JOB = "import sys\nfrom wsb.scoring.validator_job import main\nmain(*sys.argv[1:])"


def answer_text(answer: JsonValue) -> str:
    """Write an answer as plain text. JSON's quotes and escapes would hide words from a validator."""
    if isinstance(answer, list):
        return ", ".join(map(answer_text, answer))
    if isinstance(answer, dict):
        return ", ".join(f"{key}: {answer_text(value)}" for key, value in answer.items())
    return "" if answer is None else str(answer)


def validate(
    sandbox: Sandbox, answers: Iterable[tuple[Gold, str]], seconds: float = SECONDS_PER_ANSWER
) -> ValidatorResults:
    """Run each answer's validator, all in one sandbox job. A blank answer fails without being run."""
    verdicts: dict[tuple[str, str], ValidatorResult] = {}
    cases: dict[str, dict[str, Any]] = {}
    for gold, answer in answers:
        if answer.strip() and (gold.id, answer) not in verdicts:
            cases.setdefault(gold.id, _case(gold))["answers"].append(answer)
        verdicts[gold.id, answer] = False
    pending = list(cases.values())
    while pending:
        judged = _run(sandbox, pending, seconds)
        for case, found in zip(pending, judged, strict=False):
            verdicts |= {(case["id"], a): verdict for a, verdict in zip(case["answers"], found, strict=True)}
        del pending[: len(judged)]
    return verdicts


def validator_problems(verdicts: ValidatorResults, keys: Iterable[tuple[str, str]]) -> list[str]:
    """Give one message for each validator that could not decide one of the answers in `keys`."""
    failed = {key[0]: verdicts[key] for key in keys if isinstance(verdicts[key], str)}
    return [f"The validator of {gold_id} {problem}." for gold_id, problem in failed.items()]


def _case(gold: Gold) -> dict[str, Any]:
    modules = gold.details.get("modules")
    files = {f"{_FOLDER}/validate.py": gold.validator, f"{_FOLDER}/ground_truth.csv": gold.answer}
    return {
        "id": gold.id,
        "script": f"{_FOLDER}/validate.py",
        "files": files | (modules if isinstance(modules, dict) else {}),
        "answers": [],
    }


def _run(sandbox: Sandbox, cases: Sequence[dict[str, Any]], seconds: float) -> list[list[ValidatorResult]]:
    """Run one job, and return each case's results. If the job dies, the case that it died in is the last."""
    answers = sum(len(case["answers"]) for case in cases)
    budget = BuildBudget(seconds=SECONDS_TO_START + seconds * answers, memory=2 * MEMORY, bytes=10**6)
    with scratch_folder() as folder:
        write_public(folder / "given" / "cases.json", json.dumps(cases).encode())
        arguments = ["/given/cases.json", str(seconds)]
        ran = run_script(
            sandbox, _JOB, budget=budget, arguments=arguments, mounts={"/given": folder / "given"}
        )
    judged = []
    lines = TypeAdapter(list[ValidatorResult])
    for line in ran.printed.splitlines():
        with suppress(ValidationError):  # a warning, or the last output of a job that died
            judged.append(lines.validate_json(line, strict=True))
    if len(judged) < len(cases):
        limit, code = ran.outcome.limit, ran.outcome.exit_code
        problem = f"passed the limit on {limit}" if limit else f"ended its sandbox with exit code {code}"
        judged.append([problem] * len(cases[len(judged)]["answers"]))
    return judged
