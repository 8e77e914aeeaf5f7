import csv
import json
import re
import shlex
import shutil

import pyarrow.parquet as pq
import pytest

from tests.support.cli import Wsb
from tests.support.scripted import ScriptedServer, answer

QUESTIONS = [
    {"id": "tonnes", "question": "How many tonnes left?", "gold_answer": 412},
    {
        "id": "advice",
        "question": "What is advised?",
        "gold_answer": "Ship by rail",
        "answer_type": "freeform",
    },
]


def script(request):
    if request.body["model"] == "referee":
        return '{"met": [true]}'
    return answer("=1+1" if "tonnes left?" in request.text else "Use trains")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Two runs under a scripted Worker and judge. The Builder of `broken` crashes."""
    wsb = Wsb(tmp_path_factory.mktemp("served"))
    (wsb.folder / "depot").mkdir()
    (wsb.folder / "depot" / "memo.md").write_text("412 tonnes left in Q3. Ship by rail.")
    (wsb.folder / "questions.jsonl").write_text("\n".join(map(json.dumps, QUESTIONS)))
    (wsb.folder / "crash.py").write_text("def build(workspace, out, unit):\n    raise SystemExit(1)\n")
    wsb("import", "folder", "depot", "--name", "depot", "--questions", "questions.jsonl")
    wsb("build", "depot", "--builder", "raw", "--sandbox", "process")
    wsb("build", "depot", "--builder", "crash.py:build", "--run", "broken", "--sandbox", "process", code=1)
    with ScriptedServer(script) as server:
        wsb(
            "serve",
            "--frozen",
            "--model",
            "scripted",
            "--judge",
            "referee",
            env=server.environment,
            code=None,
        )
    return wsb


def test_report_writes_every_format_from_the_store_alone(served, tmp_path):
    files = {kind: tmp_path / "new" / f"report.{kind}" for kind in ("html", "markdown", "csv", "parquet")}

    done = served("report", "--json", *(f"--{kind}={path}" for kind, path in files.items()))

    results = {result["run"]: result for result in done.json["results"]}
    assert (results["raw"]["micro"]["answer"], results["broken"]["micro"]["utility"]) == (0.5, 0)
    assert (
        results["raw"]["costs"]["judge_usage"]["calls"],
        results["raw"]["costs"]["worker_usage"]["calls"],
    ) == (1, 2)
    assert "How many tonnes left?" in files["html"].read_text()
    assert "Not isolated" in files["markdown"].read_text()
    assert pq.read_table(files["parquet"]).num_rows == 4
    rows = csv.DictReader(files["csv"].read_text(encoding="utf-8-sig").splitlines())
    assert "'=1+1" in [row["prediction"] for row in rows]


def test_a_builder_that_always_failed_is_ranked_with_the_rest(served):
    text = served("report").stdout

    assert text.index("1. raw") < text.index("2. broken")


def test_compare_gives_the_paired_difference_and_says_when_it_cannot_tell(served):
    comparison = served("compare", "raw:scripted", "broken", "--price", "1/2", "--json").json

    assert (comparison["verdict"], comparison["micro"]["answer"]["mean"]) == ("too_few_workspaces", 0.5)
    assert [crossing["measure"] for crossing in comparison["break_even"]] == ["tokens", "seconds", "money"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "--html", "depot"], "depot is a folder"),
        (["report", "--html", "same", "--csv", "./same"], "a file of its own"),
        (["compare", "raw", "nothing"], "no run 'nothing'"),
        (["agreement", "missing.jsonl"], "no file missing.jsonl"),
    ],
)
def test_bad_usage_is_named(served, arguments, message):
    assert message in served(*arguments, code=2).stderr


def test_a_report_is_written_through_a_link(served, tmp_path):
    (tmp_path / "latest.md").symlink_to("results.md")

    served("report", "--markdown", tmp_path / "latest.md")

    assert (tmp_path / "latest.md").is_symlink()
    assert (tmp_path / "results.md").read_text().startswith("# Results")


def test_agreement_measures_a_judge_and_records_its_verdicts(wsb):
    labels = "question,gold_answer,prediction,correct\nWhere?,Leeds,Leeds,yes\nWhere?,Leeds,York,no\n"
    (wsb.folder / "labels.csv").write_text(labels)

    with ScriptedServer('{"met": [true]}') as server:
        text = wsb("agreement", "labels.csv", "--judge", "referee", env=server.environment).stdout
        again = wsb("agreement", "labels.csv", "--judge", "referee", "--json", env=server.environment).json

    assert "Accuracy 50.0%, Cohen's kappa 0.00" in text
    assert (again["confusion"]["wrong_passed"], again["disagreements"]) == (1, ["row 3"])
    assert len(server.requests) == 2


def test_the_printed_command_judges_the_stored_answers_without_asking_the_worker(served, tmp_path):
    wsb = Wsb(tmp_path)
    shutil.copytree(served.home, wsb.home)
    with ScriptedServer(lambda asked: answer("Trains") if asked.tools else '{"met": [true]}') as server:
        said = wsb("serve", "--frozen", "--run", "raw", "--model", "other", env=server.environment).stdout
        asked = len(server.requests)

        command = shlex.split(re.search("`wsb (score .*)`", said)[1])
        judged = wsb(*command, "--json", env=server.environment).json["results"]

    assert not any(request.tools for request in server.requests[asked:])
    assert [each["micro"]["answer"] for each in judged if each["model"] == "other"] == [0.5]


def test_without_the_seals_key_scores_are_still_compared_but_get_no_verdict(served, tmp_path):
    wsb = Wsb(tmp_path)
    shutil.copytree(served.home, wsb.home, ignore=shutil.ignore_patterns("seal.key"))

    found = wsb("compare", "raw", "broken", "--json").json["on_these_workspaces"]

    assert (found["verdict"], found["withheld"], found["mean"] > 0) == ("unclear", "sealed_gold", True)
