import csv

import pytest

from tests.support.depot import CRATES, builder_flags, clerk, crate_of, write_depot
from tests.support.scripted import ScriptedServer

WEIGHTS = {crate: weight for crate, (weight, _) in CRATES.items()}


@pytest.fixture
def server(wsb):
    write_depot(wsb.folder)
    with ScriptedServer(clerk) as server:
        wsb.environment |= server.environment
        yield server


def ask_about(wsb, weights, *more):
    rows = "".join(f"What does crate {crate} weigh?,{weight}\n" for crate, weight in weights.items())
    (wsb.folder / "quiz.csv").write_text("question,answer\n" + rows)
    return wsb("import", "folder", "depot", "--name", "depot", "--questions", "quiz.csv", *more)


def run(wsb):
    return wsb("run", "depot", *builder_flags(wsb), "--model", "m", "--json")


def test_mended_gold_is_scored_with_no_build_and_no_model(wsb, server):
    ask_about(wsb, WEIGHTS | {"S-300": 85}, "--role", "Clerk")
    first = run(wsb)
    server.requests.clear()
    ask_about(wsb, WEIGHTS)

    assert "Superseded" in wsb("report", "--csv", "rows.csv").stdout
    with (wsb.folder / "rows.csv").open(encoding="utf-8-sig") as rows:
        assert {row["superseded"] for row in csv.DictReader(rows)} == {"True"}
    assert "superseded" in wsb("export", "lines", "old.json").stderr
    assert wsb("verify", "--bundle", "old.json", "--json").result["superseded"]
    mended = wsb("score", "--json").result

    assert (first.result["micro"]["answer"], mended["micro"]["answer"]) == (0.75, 1)
    assert (mended["superseded"], mended["post_release"], mended["costs"]) == (
        False,
        False,
        first.result["costs"],
    )
    again = run(wsb)
    assert again.result == mended and again.build["seconds"] == first.build["seconds"]
    assert not server.requests
    wsb("export", "lines", "new.json", "--with-gold", "--with-questions")
    assert wsb("verify", "--bundle", "new.json", "--json").result["micro"] == mended["micro"]


@pytest.mark.parametrize("command", [["run", "depot", "--run", "lines"], ["serve", "--frozen"]])
def test_only_new_questions_are_asked_though_the_ids_have_moved(wsb, server, command):
    ask_about(wsb, dict(list(WEIGHTS.items())[1:]))
    first = run(wsb)
    server.requests.clear()
    ask_about(wsb, WEIGHTS)
    estimate = wsb(*command, "--model", "m", "--dry-run", "--json").json["dry_run"]

    result = wsb(*command, "--model", "m", "--json").result

    assert (estimate["builds"], estimate["questions"]) == (0, 4)
    assert (result["questions"], result["micro"]["answer"], result["post_release"]) == (4, 1, False)
    assert result["costs"]["build"] == first.result["costs"]["build"]
    assert {crate_of(request) for request in server.requests} == {"N-100"}
    assert wsb("serve", "--frozen", "--run", "lines@1", "--model", "m", "--json").result["superseded"]
    wsb("verify")


def test_generated_questions_stay_when_the_users_own_change(wsb, server):
    rows = "".join(f"C-{number},{'north' if number % 3 else 'south'},{number * 7}\n" for number in range(9))
    (wsb.folder / "depot" / "crates.csv").write_text("crate,bay,weight\n" + rows)
    ask_about(wsb, WEIGHTS)
    version = wsb("questions", "depot", "--count", 3, "--json").json["version"]

    def imported(weights):
        (unit,) = ask_about(wsb, weights, "--json").json["units"]
        return unit["version"] == version, unit["questions"]

    assert imported(WEIGHTS) == (True, 7)
    assert imported({"S-300": 58}) == (False, 4)
    wsb("questions", "depot", "--count", 3, "--replace")
    (wsb.folder / "depot" / "new.md").write_text("A note.")
    wsb("update", "depot")
    assert wsb("units", "--json").json["units"][0]["questions"] == 3
