"""QUESTIONS.jsonl CONCURRENCY LOGS: have Inspect ask the server at SCRIPTED_BASE_URL, and score it."""

import sys

import inspect_ai
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate

questions, concurrency, logs = sys.argv[1:]
dataset = json_dataset(questions, FieldSpec(input="question", target="gold_answer"))
(log,) = inspect_ai.eval(
    inspect_ai.Task(dataset, solver=generate(), scorer=match()),
    model="openai-api/scripted/scripted",
    max_connections=int(concurrency),
    log_dir=logs,
    log_realtime=False,
    display="none",
)
if log.status != "success" or log.results.scores[0].metrics["accuracy"].value != 1:
    sys.exit(f"Inspect did not score every answer as right: {log.error}")
