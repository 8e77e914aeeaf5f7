"""`wsb retry` asks again what was stored wrongly, loses nothing, and hides nothing."""

import json
import shutil
import tarfile
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.support.cli import Wsb
from tests.support.depot import CRATES, clerk, crate_of
from tests.support.scripted import ScriptedServer, answer, fault, say

SERVE = ["serve", "--frozen", "--model", "m", "--json"]


def failing_on(*crates):
    """Gives no answer about these crates. Those replies are recorded, as a fault's once were."""
    return lambda request: say("") if crate_of(request) in crates else clerk(request)


@pytest.fixture
def server(wsb, built_folder):
    with ScriptedServer(failing_on("S-300")) as server:
        wsb.environment |= server.environment
        yield server


@pytest.fixture
def served(wsb, server):
    """The result with one answer missing. From now on the model works."""
    result = wsb(*SERVE).result
    assert result["micro"]["answer"] == 0.75
    server.script = clerk
    server.requests.clear()
    return result


def asked(server):
    return sorted(crate_of(request) for request in server.requests if request.turn == 0)


def withdrawals(wsb):
    lines = (line for path in wsb.home.rglob("ledger.jsonl") for line in path.read_text().splitlines())
    return [event["data"] for event in map(json.loads, lines) if "questions" in event["data"]]


def contents(folder):
    return {path: path.read_bytes() for path in folder.glob("runs/**/*") if path.is_file()}


def test_only_the_failed_answer_is_asked_for_again_and_all_records_say_so(wsb, server, served):
    (traces,) = wsb.home.rglob("traces.jsonl")
    earlier = traces.read_bytes()

    done = wsb("retry", "--reason", "The provider was down.")

    assert asked(server) == ["S-300"] and "S-300" in done.stdout
    (event,) = withdrawals(wsb)
    assert (event["questions"], event["reason"]) == (["S-300"], "The provider was down.")
    assert (traces.parent / "replaced/1/traces.jsonl").read_bytes() == earlier
    wsb("verify")
    wsb("export", "lines", "bundle.json", "--with-gold", "--with-traces")
    for command in (["report", "--json"], ["verify", "--bundle", "bundle.json", "--json"], SERVE):
        result = wsb(*command).result
        assert (result["micro"]["answer"], result["flags"]["asked_again"]) == (1, 1)
    assert "No stored answer matches" in wsb("retry").stdout
    assert asked(server) == ["S-300"]


def test_a_dry_run_lists_what_the_filters_pick_and_changes_nothing(wsb, server, served):
    before = contents(wsb.home)

    def picked(*flags):
        return [each["question"] for each in wsb("retry", "--dry-run", "--json", *flags).json["answers"]]

    assert picked() == picked("depot", "--run", "lines:m") == ["S-300"]
    assert picked("--question", "N-100", "--question", "R-400") == ["N-100", "R-400"]
    assert picked("--status", "answered") == ["N-100", "N-200", "R-400"]
    assert picked("--flag", "last_turn") == picked("--question", "N-100", "--status", "overflow") == []
    assert "no_surface" in wsb("retry", "--status", "wrong", code=2).stderr
    assert "'X-1'" in wsb("retry", "--question", "X-1", code=2).stderr
    assert "extra_headers" in wsb("retry", "--model-option", "seed=1", code=2).stderr
    assert contents(wsb.home) == before and not server.requests


@pytest.mark.slow
def test_each_round_asks_the_model_anew(wsb, server, served):
    server.script = failing_on("S-300")
    wsb("retry")
    server.script = clerk

    result = wsb("retry", "--flag", "asked_again", "--reason", "caf\udce9", "--json").result

    assert asked(server) == ["S-300"] * 2 and result["micro"]["answer"] == 1
    assert [event["round"] for event in withdrawals(wsb)] == [1, 2]
    wsb("verify")


def test_the_workers_options_and_the_judge_are_remembered(wsb, server):
    options = ["--steps", 5, "--fallback", "deny", "--trials", 2, "--live-fresh", "--workflow", "single"]
    options += ["--model-option", "seed=7", "--judge", "j", "--judge-option", "seed=8"]
    first = wsb(*SERVE, *options).result
    server.script = answer(58, "south.md")
    server.requests.clear()

    again = wsb("retry", "--model-option", "extra_headers.X-Team=a", "--json").result

    assert [(each.body["seed"], each.headers["x-team"]) for each in server.requests] == [(7, "a")] * 2
    assert (again["fingerprint"], again["scorer"]) == (first["fingerprint"], first["scorer"])
    assert again["micro"]["answer"] == 1


def test_nothing_is_withdrawn_from_a_worker_that_cannot_be_asked(wsb, served):
    before = contents(wsb.home)

    with ScriptedServer(clerk) as other:
        refused = wsb("retry", env=other.environment, code=1)

    assert "WSB_API_BASE" in refused.stderr and contents(wsb.home) == before


@pytest.mark.slow
@pytest.mark.parametrize("command", [["retry", "--json"], SERVE], ids=["retry", "serve"])
def test_an_outage_leaves_it_incomplete_and_either_command_finishes(wsb, server, served, command):
    server.script = fault(401)
    assert not wsb("retry", "--json", code=1).result["complete"]
    wsb("verify")
    server.script = clerk

    result = wsb(*command).result

    assert (result["micro"]["answer"], result["flags"]["asked_again"]) == (1, 1)
    assert len(withdrawals(wsb)) == 1


@pytest.mark.slow
def test_a_kill_at_any_moment_loses_nothing(wsb, server, served, tmp_path_factory):
    states, copies = [contents(wsb.home)], []

    def copying_first(change):
        def copy_and_change(*arguments, **keywords):
            if (state := contents(wsb.home)) != states[-1]:
                states.append(state)
                copies.append(Wsb(tmp_path_factory.mktemp("killed")))
                shutil.copytree(wsb.home, copies[-1].home)
            return change(*arguments, **keywords)

        return copy_and_change

    with patch.multiple(Path, replace=copying_first(Path.replace), unlink=copying_first(Path.unlink)):
        expected = wsb("retry", "--json").result

    assert len(copies) >= 12
    for killed in copies:
        killed.environment |= server.environment
        killed("verify")
        killed("retry")
        result = killed("report", "--json").result
        assert (result["micro"], result["flags"]) == (expected["micro"], expected["flags"])
        assert len(withdrawals(killed)) == 1


@pytest.mark.parametrize(
    "put_back", [["predictions.jsonl", "traces.jsonl", "scores.json"], ["scores.json"], []]
)
def test_replaced_records_can_be_neither_put_back_nor_removed(wsb, served, put_back):
    wsb("retry")
    (aside,) = wsb.home.rglob("replaced/1")

    for name in put_back:
        shutil.copyfile(aside / name, aside.parents[1] / name)
    if not put_back:
        shutil.rmtree(aside)

    wsb("verify", code=3)


def mend_gold(wsb, note):
    rows = "".join(f"What does crate {crate} weigh?,{kg}\n" for crate, (kg, _) in CRATES.items())
    (wsb.folder / "quiz.csv").write_text(f"question,answer\n{rows}".replace(",13", f",{note}"))
    wsb("import", "folder", "depot", "--name", "depot", "--questions", "quiz.csv")


@pytest.mark.parametrize("is_finished", [True, False])
def test_carried_answers_do_not_bring_a_withdrawn_one_back(wsb, server, served, is_finished):
    mend_gold(wsb, 14)
    wsb("score")
    server.script = clerk if is_finished else fault(401)
    wsb("retry", code=0 if is_finished else 1)
    server.script = clerk
    server.requests.clear()
    mend_gold(wsb, 13)

    result = wsb(*SERVE).result

    assert (result["revision"], result["micro"]["answer"], result["flags"]["asked_again"]) == (3, 1, 1)
    assert asked(server) == ([] if is_finished else ["S-300"])


def test_it_works_on_a_store_of_format_1(wsb):
    with tarfile.open(Path(__file__).parents[1] / "fixtures/store-1.tar.xz") as archive:
        archive.extractall(wsb.folder, filter="data")
    retry = ["retry", "--run", "lines:offline", "--question", "N-100", "--json"]

    assert "the build failed: broken on depot" in wsb("retry").stdout
    # Its Workers had other rules, and answers of unlike Workers must not share a result.
    assert "`wsb serve --frozen` asks every question" in wsb(*retry, code=1).stderr
    before = wsb("serve", "--frozen", "--run", "lines", "--json").result
    after = wsb(*retry).result

    assert (after["micro"], after["flags"]["asked_again"]) == (before["micro"], 1)
    wsb("verify")
    wsb("export", "lines", "again.json", "--with-gold")
    wsb("verify", "--bundle", "again.json")
