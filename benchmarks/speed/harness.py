"""What asking, recording and scoring cost, against a scripted server that gives each answer in one turn."""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import timed, wsb
from benchmarks.speed.comparison import Comparison, duration
from benchmarks.speed.peer import run_peer
from tests.support.scripted import KEY, ScriptedServer

ANSWER = "blue"
FEW, MANY = 100, 700
AT_ONCE = 8
SLOW_QUESTIONS, SLOW_SECONDS, SLOW_AT_ONCE = 200, 0.2, 32


def overhead(scratch: Path) -> Iterator[Comparison]:
    """Each side runs with few questions and with many. The difference leaves its start-up out."""
    ours, theirs = {}, {}
    with ScriptedServer(ANSWER) as server:
        for count in (FEW, MANY):
            folder = _frozen_unit(scratch / str(count), count)
            ours[count] = _serve(folder, server, AT_ONCE)
            theirs[count] = _inspect(folder, server)
    yield Comparison(
        "harness time for each question",
        (ours[MANY] - ours[FEW]) / (MANY - FEW),
        "Inspect",
        (theirs[MANY] - theirs[FEW]) / (MANY - FEW),
        target=3,
        note=f"whole commands with {MANY} questions: {duration(ours[MANY])} against {duration(theirs[MANY])}",
    )


def concurrency(scratch: Path) -> Iterator[Comparison]:
    """From the first request to the last reply, by the server's clock."""
    folder = _frozen_unit(scratch, SLOW_QUESTIONS)
    with ScriptedServer(ANSWER, delay=SLOW_SECONDS) as server:
        whole_command = _serve(folder, server, SLOW_AT_ONCE)
    arrivals = [request.arrived for request in server.requests]
    rounds = math.ceil(SLOW_QUESTIONS / SLOW_AT_ONCE)
    yield Comparison(
        f"{SLOW_QUESTIONS} questions of {duration(SLOW_SECONDS)}, {SLOW_AT_ONCE} at a time",
        max(arrivals) + SLOW_SECONDS - min(arrivals),
        f"the ideal, {rounds} rounds",
        rounds * SLOW_SECONDS,
        target=1 / 1.25,
        note=f"the whole command, with start-up and scoring: {duration(whole_command)}",
    )


def _frozen_unit(folder: Path, count: int) -> Path:
    (folder / "workspace").mkdir(parents=True)
    (folder / "workspace" / "doors.md").write_text(f"Every door is {ANSWER}.\n")
    questions = ({"question": f"What colour is door {n}?", "gold_answer": ANSWER} for n in range(count))
    (folder / "questions.jsonl").write_text("".join(json.dumps(question) + "\n" for question in questions))
    options = ("--name", "doors", "--questions", folder / "questions.jsonl")
    timed(wsb(folder / "store", "import", "folder", folder / "workspace", *options))
    timed(wsb(folder / "store", "build", "doors", "--builder", "raw"))
    return folder


def _serve(folder: Path, server: ScriptedServer, at_once: int) -> float:
    command = wsb(folder / "store", "serve", "--frozen", "--model", "scripted", "--concurrency", at_once)
    finished = timed(command, server.environment)
    if finished.document["results"][0]["micro"]["answer"] != 1:
        sys.exit("wsb did not score every answer as right.")
    return finished.seconds


def _inspect(folder: Path, server: ScriptedServer) -> float:
    variables = {"SCRIPTED_BASE_URL": server.url, "SCRIPTED_API_KEY": KEY, "XDG_DATA_HOME": str(folder)}
    return run_peer("evaluate.py", folder / "questions.jsonl", AT_ONCE, folder / "logs", **variables).seconds
