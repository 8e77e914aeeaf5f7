import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.depot import BUILDER, builder_flags, clerk
from tests.support.scripted import ScriptedServer, answer, by_turn, call
from wsb import Harness
from wsb.protocol.ledger import Ledger
from wsb.store.paths import Store

QUESTION = "What does crate S-300 weigh?"
SAID = "Crate S-300 weighs 58 kg."
NORTH_ONLY = BUILDER.replace("in unit.files:", "in [each for each in unit.files if each.path == 'north.md']:")


def asked(wsb, last_turn, *flags):
    with ScriptedServer(by_turn(call("find", text="S-300"), last_turn)) as server:
        return wsb("ask", "depot", QUESTION, "--model", "m", *flags, env=server.environment), server.requests


@pytest.mark.parametrize("flags", [[], ["--workflow", "single"]])
def test_a_model_writes_sentences_beside_the_bare_answer_in_no_more_calls(wsb, built_folder, flags):
    done, requests = asked(wsb, answer("58", "south.md", sentences=SAID), "--json", *flags)

    assert (done.json["answer"], done.json["sentences"], len(requests)) == ("58", SAID, 2)
    assert "sentences" in requests[0].body["tools"][-1]["function"]["parameters"]["required"]


def test_sentences_are_printed_with_their_sources_and_never_hide_the_answer(wsb, built_folder):
    def printed(*given, **more):
        done, _ = asked(wsb, answer(*given, **more))
        return done.stdout + done.stderr

    assert printed("58", "south.md", sentences=SAID) == f"{SAID}\n  source: south.md\n"
    assert printed("5", "south.md", sentences=[SAID]) == f"{SAID}\n  answer: 5\n  source: south.md\n"
    assert printed("58", "south.md", sentences=" ") == "58\n  source: south.md\n"
    assert printed("58", "invented.md", sentences=SAID).startswith(f"{SAID}\nThe model cited no file")
    assert printed("INSUFFICIENT_EVIDENCE", sentences="No file says.").startswith("No file says.\nNo answer")


def test_a_file_that_only_the_notes_showed_can_be_a_source(wsb):
    (wsb.folder / "depot").mkdir()
    for name in ("north.md", "south.md"):
        (wsb.folder / "depot" / name).write_text("Nothing.")
    wsb("import", "folder", "depot", "--name", "depot")
    wsb("build", "depot", "--sandbox", "process", "--builder-option", "embedder=none")

    assert asked(wsb, answer("2", "north.md"))[0].stdout == "2\n  source: north.md\n"


def test_the_scored_worker_is_never_asked_for_sentences(wsb, built_folder):
    with ScriptedServer(answer("58")) as server:
        wsb("serve", "--frozen", "--model", "m", env=server.environment)

    assert server.requests and not any("sentences" in str(request.body) for request in server.requests)


def searched(wsb, *flags, code=0):
    return wsb("ask", "depot", "crate S-300", "--worker", "retrieval", "--json", *flags, code=code)


def test_ask_says_how_the_folder_has_changed_until_the_command_that_it_names_is_run(wsb, built_folder):
    (built_folder / "north.md").touch()
    (built_folder / "~$lock.docx").write_text("Word has it open")
    assert (searched(wsb).json["stale"], searched(wsb).stderr) == (None, "")
    (built_folder / "south.md").write_text((built_folder / "south.md").read_text().replace("58", "60"))
    (built_folder / "north.md").rename(built_folder / "nord.md")
    (wsb.folder / "depot.jsonl").write_text('{"question": "half typ')

    done = searched(wsb)

    changes = {"added": ["nord.md"], "changed": ["south.md"], "removed": ["north.md"]}
    assert done.json["stale"] == changes | {"command": "wsb update depot"}
    assert "changed: south.md" in done.stderr and "Run `wsb update depot`." in done.stderr
    (wsb.folder / "depot.jsonl").unlink()
    wsb("update", "depot")
    assert searched(wsb).json["stale"] is None
    assert "with no @REVISION" in searched(wsb, "--run", "lines@1").stderr


def test_without_its_folder_ask_still_answers_and_goes_by_the_last_import(wsb, built_folder):
    (built_folder / "east.md").write_text("Crate E-500 weighs 7 kg.")
    wsb("import", "folder", built_folder, "--name", "depot")
    shutil.rmtree(built_folder)

    done = searched(wsb)

    assert "gone or empty" in done.stderr and done.json["stale"]["added"] == ["east.md"]
    assert "could not be checked" in done.json["folder_problem"]
    wsb(*done.json["stale"]["command"].split()[1:], "--sandbox", "process")
    assert searched(wsb).json["stale"] is None


def test_best_is_the_run_that_won_also_after_updates_that_are_not_served_or_only_in_part(wsb, built_folder):
    wsb("build", "depot", *builder_flags(wsb, NORTH_ONLY, "half"))
    assert "none is best. Run `wsb serve depot --frozen`" in searched(wsb, "--run", "best", code=2).stderr
    wsb("serve", "--frozen", "--worker", "retrieval")

    done = searched(wsb, "--run", "best")

    assert done.json["run"] == "lines"
    assert "Using lines: it has the highest MRR on depot, 100.0 against 50.0 for half" in done.stderr
    (built_folder / "south.md").write_text("Crate S-300 weighs 60 kg.")
    wsb("update", "depot")
    for _ in ("unserved", "only the loser served"):
        done = searched(wsb, "--run", "best")
        assert done.json["run"] == "lines" and "weighs 60" in done.json["trace"][0]["result"]
        assert "files have changed since it was scored" in done.stderr
        wsb("serve", "--frozen", "--run", "half", "--worker", "retrieval")


def test_best_never_sets_one_workers_scores_against_anothers_and_yields_to_a_run_of_that_name(
    wsb, built_folder
):
    wsb("build", "depot", *builder_flags(wsb, name="twin"))
    wsb("serve", "--frozen", "--worker", "retrieval")
    with ScriptedServer(clerk) as server:
        wsb("serve", "--frozen", "--run", "twin", "--model", "m", env=server.environment)

    tied, by_model = searched(wsb, "--run", "best"), searched(wsb, "--run", "best:m")

    assert "shares the highest MRR" in tied.stderr and "with twin" in tied.stderr
    assert by_model.json["run"] == "twin" and "no comparable scores for lines" in by_model.stderr
    assert "by the Worker 'offline'" in searched(wsb, "--run", "best:offline", code=2).stderr
    assert "takes no revision" in searched(wsb, "--run", "best@1", code=2).stderr
    wsb("build", "depot", *builder_flags(wsb, NORTH_ONLY, "best"))
    assert searched(wsb, "--run", "best").json["run"] == "best"


def test_ask_and_report_do_not_wait_for_a_build_or_an_update(wsb, built_folder):
    wsb("serve", "--frozen", "--worker", "retrieval")
    store, harness = Store.open(wsb.home), Harness(wsb.home)

    with ThreadPoolExecutor() as pool, store.lock("update", "depot"), store.lock("builds", "lines", "depot"):
        given = pool.submit(harness.ask, "depot", "crate S-300", worker="retrieval", run="best")
        report = pool.submit(harness.report)

        assert "weighs 58" in str(given.result(60)) and report.result(60)[0].complete


def test_answers_that_are_stored_while_ask_verifies_are_not_taken_for_tampering(
    wsb, built_folder, monkeypatch
):
    read = Ledger.read

    def read_just_before_a_serve(path):
        monkeypatch.undo()
        ledger = read(path)
        Harness(wsb.home).serve(frozen=True, worker="retrieval")
        return ledger

    monkeypatch.setattr(Ledger, "read", read_just_before_a_serve)

    assert "weighs 58" in str(Harness(wsb.home).ask("depot", "crate S-300", worker="retrieval"))
    assert list(wsb.home.rglob("scores.json"))
