import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.support.depot import BUILDER, builder_flags, clerk, write_depot
from tests.support.scripted import ScriptedServer
from wsb import Harness
from wsb.run import folders
from wsb.store import sources

# It copies what it is shown of its last freeze, and obeys a file named `order`.
WITNESS = (
    BUILDER
    + """
    import os, pathlib, time
    order = workspace / "order.txt"
    if order.exists():
        print("obeying", flush=True)
        time.sleep(60) if order.read_text() == "hang" else 1 / 0
    (out / "bulk.bin").write_bytes(b"x" * 100_000)
    seen = {"options": unit.options}
    if previous := os.environ.get("WSB_PREVIOUS"):
        seen["previous"] = pathlib.Path(previous, "passages.jsonl").read_text()
        seen["changes"] = json.loads(pathlib.Path(os.environ["WSB_CHANGES"]).read_text())
        seen["writable"] = os.access(previous, os.W_OK)
    (out / "seen.bin").write_text(json.dumps(seen))
"""
)


@pytest.fixture
def drive(wsb):
    folder, questions = write_depot(wsb.folder)
    wsb("import", "folder", "depot", "--name", "depot", "--questions", questions.name, "--role", "Clerk")
    return folder


def seen_by(build):
    return json.loads(Path(build["artifacts"], "seen.bin").read_text())


def edit(drive, weight=60):
    (drive / "south.md").write_text(f"Crate S-300 weighs {weight} kg.\n")


def found(wsb):
    return wsb("ask", "depot", "crate S-300", "--worker", "retrieval").stdout


def test_an_update_shows_the_builder_its_last_freeze_and_stores_the_rest_once(wsb, drive, without_docker):
    flags = builder_flags(wsb, WITNESS, sandbox="bubblewrap")
    cold = wsb("build", "depot", *flags, "--builder-option", "size=3", "--json").build
    edit(drive)
    (drive / "north.md").rename(drive / "nord.md")

    done = wsb("update", "depot", "--json")

    changes = {"added": ["nord.md"], "changed": ["south.md"], "removed": ["north.md"]}
    seen = seen_by(done.build)
    assert changes.items() <= done.json.items() and changes.items() <= seen["changes"].items()
    assert "weighs 58" in seen["previous"] and not seen["writable"] and seen["options"] == {"size": "3"}
    assert (cold["incremental"], done.build["incremental"]) == (False, True)
    assert Path(cold["artifacts"], "bulk.bin").samefile(Path(done.build["artifacts"], "bulk.bin"))
    again = wsb("build", "depot", "--run", "lines", "--rebuild", "--json").build
    assert not again["incremental"] and seen_by(again) == {"options": {"size": "3"}}
    wsb("verify", "--run", "lines@1", "--run", "lines@2", "--run", "lines")


def test_an_update_is_no_late_build_and_its_run_stays_in_the_report(wsb, drive):
    cold = wsb("run", "depot", *builder_flags(wsb), "--json").result
    edit(drive)
    assert "frozen (update)" in wsb("update", "depot").stdout

    standing_in = wsb("report", "--json").result
    served = wsb("serve", "--frozen", "--json").result

    assert (standing_in["revision"], standing_in["unserved_revision"], standing_in["files_changed"]) == (
        1,
        2,
        True,
    )
    assert (served["revision"], served["incremental"], served["post_release"]) == (2, True, False)
    assert served["costs"]["build"] == cold["costs"]["build"]
    assert wsb("report", "--json").result == served


def test_nothing_is_read_or_built_when_nothing_has_changed(wsb, drive, monkeypatch):
    wsb("build", "depot", *builder_flags(wsb))
    monkeypatch.setattr(sources, "CLOCK_STEP_NS", 0)
    assert wsb("update", "depot").stdout == "depot is up to date.\n"
    read, sha256_file = [], folders.sha256_file
    monkeypatch.setattr(folders, "sha256_file", lambda path: read.append(path.name) or sha256_file(path))

    done = wsb("update", "depot", "--json").json

    assert [done[name] for name in ("added", "changed", "removed", "builds")] == [[]] * 4
    assert set(read) == {"depot.jsonl"}
    # As `rsync -t` and `cp -p` leave a file: the same size and the same time.
    south, before = drive / "south.md", (drive / "south.md").stat()
    time.sleep(0.02)
    south.write_text(south.read_text().replace("58", "85"))
    os.utime(south, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert wsb("update", "depot", "--json").json["changed"] == ["south.md"]


def test_a_failed_or_killed_update_leaves_the_last_freeze_serving(wsb, drive):
    wsb("build", "depot", *builder_flags(wsb, WITNESS))
    edit(drive)
    (drive / "order.txt").write_text("crash")
    assert "goes on serving" in wsb("update", "depot", code=1).stdout
    (drive / "order.txt").write_text("hang")
    update = wsb.start("update", "depot")
    while not any("obeying" in log.read_text() for log in wsb.home.glob("runs/*/builds/*/.*/build.log")):
        assert update.poll() is None
        time.sleep(0.05)
    update.kill()
    update.communicate()

    assert "weighs 58" in found(wsb)
    wsb("verify")
    (drive / "order.txt").unlink()
    assert wsb("update", "depot", "--json").build["incremental"]
    assert "weighs 60" in found(wsb)


def test_a_run_keeps_its_builder_and_budget_from_any_working_folder(wsb, drive):
    wsb("build", "depot", "--builder", "raw", "--run", "mine", "--sandbox", "process", "--build-files", 7)
    wsb("build", "depot", *builder_flags(wsb))
    assert wsb("build", "depot", "--run", "mine", "--json").build["builder"] == "raw"
    assert [path.name for path in wsb.home.glob("runs/mine/revisions/*")] == ["1.json"]
    edit(drive)

    builds = Harness(wsb.home).update("depot").builds

    assert [(each.run, each.sandbox, each.incremental) for each in builds] == [
        ("lines", "process", True),
        ("mine", "process", True),
    ]


def test_a_changed_builder_starts_cold_and_a_lost_one_holds_up_no_other(wsb, drive):
    wsb("run", "depot", *builder_flags(wsb), *builder_flags(wsb, name="lost")[:2])
    builder_flags(wsb, BUILDER + "# edited")
    (wsb.folder / "lost.py").unlink()
    edit(drive)

    done = wsb("update", "depot", "--sandbox", "process", "--json", code=1)

    assert (done.build["run"], done.build["incremental"], done.build["post_release"]) == (
        "lines",
        False,
        True,
    )
    assert [each["run"] for each in done.json["unbuilt"]] == ["lost"]
    report = wsb("report", "--markdown", "r.md", "--html", "r.html").stdout
    for text in (report, (wsb.folder / "r.md").read_text(), (wsb.folder / "r.html").read_text()):
        assert "lines is left out" in text and "lines@1" in text


def test_a_run_says_what_has_changed_since_the_import(wsb, drive):
    assert "wsb update" not in wsb("build", "depot", *builder_flags(wsb)).stderr
    edit(drive)
    (wsb.folder / "depot.jsonl").write_text('{"question": "Which crate?", "answer": "N-100"}')

    said = wsb("run", "depot", "--run", "lines").stderr

    assert "changed: south.md" in said and "depot.jsonl" in said and "wsb update depot" in said
    assert wsb("update", "depot", "--json").json["questions_changed"]


def test_a_folder_that_has_moved_is_named_again(wsb, drive):
    shutil.move(drive, wsb.folder / "elsewhere")
    assert "--folder DIR" in wsb("update", "depot", code=2).stderr
    wsb("update", "depot", "--folder", "elsewhere")
    edit(wsb.folder / "elsewhere")
    shutil.copy(wsb.folder / "depot.jsonl", wsb.folder / "elsewhere" / "answers.txt")

    done = wsb("update", "depot", "--json")

    assert (done.json["changed"], done.json["added"]) == (["south.md"], [])
    assert "answers.txt" in done.stderr
    (unit,) = wsb("units", "--json").json["units"]
    assert (unit["role"], unit["questions"]) == ("Clerk", 4)


def test_new_questions_come_with_the_command_that_scores_them(wsb, drive):
    quiz = wsb.folder / "depot.jsonl"
    wsb("run", "depot", *builder_flags(wsb), "--worker", "retrieval")

    for old, new, command in [
        ("412", "413", "score depot"),
        ("What does", "How much does", "serve --frozen"),
    ]:
        quiz.write_text(quiz.read_text().replace(old, new))
        printed = wsb("update", "depot").stdout.split("`")[1]

        assert printed.startswith(f"wsb {command}")
        result = wsb(*printed.split()[1:], "--json").result
        assert (result["worker"], result["superseded"]) == ("retrieval", False)


def test_watching_updates_after_each_change_and_outlasts_bad_input(wsb, drive):
    wsb("build", "depot", *builder_flags(wsb))
    questions = (wsb.folder / "depot.jsonl").read_text()
    watch = wsb.start("update", "depot", "--watch", "--json")
    try:
        assert json.loads(watch.stdout.readline())["builds"] == []
        (wsb.folder / "depot.jsonl").write_text(questions + "{half")
        assert any("Still watching" in line for line in watch.stderr)
        edit(drive)
        done = json.loads(watch.stdout.readline())
        assert (done["changed"], done["questions_changed"]) == (["south.md"], False)
        assert "line 5" in done["questions_problem"]
    finally:
        watch.send_signal(signal.SIGINT)
        watch.communicate()
    assert wsb("units", "--json").json["units"][0]["questions"] == 4
    assert "weighs 60" in found(wsb)


ASKS = (
    BUILDER
    + """
    import os, urllib.request
    messages = [{"role": "user", "content": "crate S-300 weigh?"}]
    body = {"model": unit.model, "messages": messages, "max_tokens": 9}
    headers = {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
"""
)


def test_watching_a_builder_with_a_model_needs_a_limit_and_ends_at_it(wsb, drive):
    with ScriptedServer(clerk) as server:
        wsb.environment |= server.environment
        wsb("build", "depot", *builder_flags(wsb, ASKS), "--builder-model", "m")
        edit(drive)

        assert "--max-cost" in wsb("update", "depot", "--watch", code=2).stderr
        stopped = wsb("update", "depot", "--watch", "--max-cost", "0.01", "--price", "9000/9000", code=1)

    assert "cost limit" in stopped.stderr and len(server.requests) == 1


def test_clean_drops_earlier_revisions_only_when_asked_and_keeps_the_last_scores(wsb, drive):
    wsb("run", "depot", *builder_flags(wsb))
    for weight in (60, 61):
        edit(drive, weight)
        wsb("update", "depot")
    report = wsb("report", "--json").result

    def stored_weights():
        texts = [path.read_bytes() for path in wsb.home.rglob("*") if path.is_file()]
        return [weight for weight in (58, 60, 61) if any(b"weighs %d" % weight in text for text in texts)]

    wsb("clean")
    assert stored_weights() == [58, 60, 61]
    assert "revision lines@2" in wsb("clean", "--revisions").stdout
    assert stored_weights() == [58, 61]
    assert wsb("report", "--json").result == report
    served = wsb("serve", "--frozen", "--json").result
    wsb("clean", "--revisions")
    assert stored_weights() == [61]
    assert wsb("run", "depot", "--run", "lines", "--json").result == served
    wsb("verify")
