"""What a build tells its user: how far it is, why it is made again, and which files it could not read."""

import re
from dataclasses import replace

import pytest

from tests.support.depot import BUILDER, builder_flags, write_depot
from wsb.readers.records import ONLY_TEXT_WAS_CUT
from wsb.run.build_task import BuildTask
from wsb.run.context import Context
from wsb.run.why_again import why_again
from wsb.store.paths import Store
from wsb.store.runs import current_build
from wsb.util import activity, progress

# It goes on to its second file, and waits there until the test has seen that in the log.
COUNTING = """
import pathlib, time, wsb

def build(workspace, out, unit):
    for file in wsb.counted(unit.files[:2], "reading files", 2):
        while file == unit.files[1] and not pathlib.Path(unit.options["seen"]).exists():
            time.sleep(0.01)
        time.sleep(0.05)
    raise SystemExit(3)
"""


@pytest.fixture
def drive(wsb):
    folder, questions = write_depot(wsb.folder)
    wsb("import", "folder", "depot", "--name", "depot", "--questions", questions.name)
    return folder


def test_a_log_gets_the_files_done_and_the_time_left(wsb, drive, monkeypatch):
    seen = wsb.folder / "seen"

    def notice(record):
        if "left" in record.getMessage():
            seen.touch()
        return True

    monkeypatch.setattr(progress.log, "filters", [notice])
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.02)
    monkeypatch.setattr(activity, "SECONDS_BEFORE_AN_ESTIMATE", 0)
    flags = [*builder_flags(wsb, COUNTING), "--builder-option", f"seen={seen}", "--build-seconds", 60]

    done = wsb("build", "depot", *flags, "--json", code=1)

    assert re.search(r"lines on depot: reading files 1 of 2, about \d+ s left", done.stderr)
    assert done.build["reason"] == "exited with code 3"  # and no report is quoted as its last words


def test_a_build_that_is_made_again_says_why(wsb, drive):
    flags = builder_flags(wsb)
    assert "again" not in wsb("build", "depot", *flags).stderr + wsb("build", "depot", *flags).stderr
    (drive / "south.md").write_text("Crate S-300 weighs 60 kg.\n")
    wsb("import", "folder", "depot", "--name", "depot")

    assert "Building lines on depot again: the files changed.\n" in wsb("build", "depot", *flags).stderr

    store = Store.open(wsb.home)
    last = current_build(store, "lines", "depot")
    builder, budget = last.record.builder, last.record.budget
    same = BuildTask(Context(store), "lines", last.unit, builder, budget)
    tasks = {
        "--rebuild was given": replace(same, rebuild=True),
        "the Builder's code changed": replace(same, builder=builder.but(pin="other")),
        "the Builder was lines": replace(same, builder=builder.but(name="rag", pin="other")),
        "the Builder's options changed (size), and the budget changed": replace(
            same, builder=builder.but(options={"size": "3"}), budget=budget.but(seconds=9)
        ),
        "the last build was in the process sandbox": replace(same, context=Context(store, "docker")),
        "": replace(same, previous=last),
    }
    assert [why_again(task) for task in tasks.values()] == list(tasks)


def test_unread_files_are_named_by_every_command_with_their_remedy(wsb, drive):
    report = [
        {"file": "south.md", "reason": "it is \x1b[2Jlocked; unlock it"},
        {"file": "north.md", "status": "cut", "reason": "page 2 is a scan"},
        {"file": "notes/returns.txt", "status": "cut", "reason": f"a long table; {ONLY_TEXT_WAS_CUT}"},
    ]
    flags = builder_flags(
        wsb, f"{BUILDER}    (out / 'surface.json').write_text(json.dumps({{'report': {report}}}))"
    )

    built, ran, reported = wsb("build", "depot", *flags), wsb("run", "depot", *flags), wsb("report")
    (drive / "new.md").write_text("New.")
    updated = wsb("update", "depot")

    for done in (built, ran, reported, updated):
        assert re.search(r"Unread \(lines\): south.md. It is .\[2Jlocked; unlock it\.", done.stdout)
        assert "\x1b" not in done.stdout
    assert built.stdout.endswith("Read in part (lines): north.md. Page 2 is a scan.\n")
    listed = wsb("build", "depot", *flags, "--json").build["unread"]
    assert listed == [{"unit": "depot", "file": "south.md", "reason": report[0]["reason"]}]
