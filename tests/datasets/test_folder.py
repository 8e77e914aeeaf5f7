import os

import pytest

from tests.support.documents import write_xlsx
from wsb.datasets import walk
from wsb.datasets.folder import folder_draft
from wsb.protocol.errors import InputError

MARKER = "zebra-7731"
ASKED = f"question,answer,sources\nWhat is the word {MARKER}?,{MARKER},notes.md\n"


def test_a_folder_becomes_one_workspace_with_its_questions(write, tmp_path):
    write("desk/notes.md")
    write("desk/2025/costs.csv")

    draft = folder_draft(tmp_path / "desk", "desk", questions=write("q.csv", ASKED), role="Analyst")

    assert list(draft.files) == ["2025/costs.csv", "notes.md"]
    assert [(w.id, w.persona) for w in draft.workspaces] == [("desk", "Analyst")]
    assert (draft.questions[0].workspace, draft.gold[0].files, draft.warnings) == ("desk", ("notes.md",), [])


def test_a_dot_above_the_folder_hides_nothing(write, tmp_path):
    write(".cache/.desk/notes.md")

    assert list(folder_draft(tmp_path / ".cache/.desk", "desk").files) == ["notes.md"]


def test_each_skipped_file_is_named_with_its_reason(write, tmp_path):
    desk = write("desk/notes.md").parent
    for name in (".git/config", "~$plan.docx", "Thumbs.db", "two\nlines.txt"):
        write(f"desk/{name}")
    (desk / "alias.md").symlink_to("notes.md")
    (desk / "outside.md").symlink_to(write("elsewhere.md"))
    (desk / "config").symlink_to(".git/config")
    (desk / "loop").symlink_to(desk)
    (desk / "gone").symlink_to("nothing")
    os.mkfifo(desk / "pipe")

    draft = folder_draft(desk, "desk")

    assert list(draft.files) == ["alias.md", "notes.md"]
    assert set(draft.warnings) == {
        "Left out (hidden): .git",
        "Left out (Office lock file): ~$plan.docx",
        "Left out (system file): Thumbs.db",
        "Left out (the name has a control character or is not UTF-8): two\nlines.txt",
        "Left out (link to a file outside the workspace): config, outside.md",
        "Left out (link to a folder): loop",
        "Left out (broken link): gone",
        "Left out (not a regular file): pipe",
    }


def test_nothing_that_holds_an_answer_enters_the_workspace(write, tmp_path):
    desk = write("desk/notes.md").parent
    write("desk/faq.csv", "question,answer\nWhere do I park?,Behind the depot\n")
    write("desk/photos/metadata.json", '{"camera": "front gate"}')
    questions = write("desk/eval/quiz.csv", ASKED)
    write("desk/renamed.txt", ASKED)
    write("desk/quiz.csv.bak", ASKED + "An older one?,yes,\n")
    write_xlsx(desk / "Copy of quiz.xlsx", {"Sheet1": [line.split(",") for line in ASKED.splitlines()]})
    write("desk/last_year.jsonl", [{"question": "Old?", "gold_answer": MARKER}])
    write("desk/last_year.csv", f"Question,Gold answer\nOld?,{MARKER}\n")
    write("desk/15/metadata.json", f'{{"task": "{MARKER}", "data_manifest": []}}')
    write("desk/task_units/task_15/unit.json", MARKER)
    write("desk/task_units/task_15/workspace/raw.txt")
    write("desk/task_units.jsonl", MARKER)
    write("desk/old/store.json", "{}")
    write("desk/old/units/desk/unit.json", MARKER)
    home, key = write("desk/home/replies/1.json", MARKER).parents[1], write("desk/seal.key", MARKER)
    (desk / "shortcut").symlink_to(key)

    draft = folder_draft(desk, "desk", questions=questions, exclude=[home, key])

    assert list(draft.files) == [
        "faq.csv",
        "notes.md",
        "photos/metadata.json",
        "task_units/task_15/workspace/raw.txt",
    ]
    assert "Left out (a wsb store or key): home, old, seal.key" in draft.warnings


def test_what_cannot_be_imported_is_refused_with_the_cause(write, tmp_path):
    write("empty/.hidden")
    causes = {
        "missing": "does not exist",
        "empty": r"has no files to import. Left out \(hidden\): .hidden",
        write("file.txt").name: "is a file",
        write("home/x").parent.name: "is a wsb store",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            folder_draft(tmp_path / name, "desk", exclude=[tmp_path / "home"])


def test_a_folder_past_the_limit_on_files_is_refused(write, tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "MAX_FILES", 2)
    for name in "abc":
        write(f"desk/{name}")

    with pytest.raises(InputError, match="holds over 2 files"):
        folder_draft(tmp_path / "desk", "desk")


def test_importing_a_folder_that_holds_the_store_twice_changes_nothing(wsb, write):
    write("notes.md")
    command = ("import", "folder", ".", "--name", "desk", "--questions", write("q.csv", ASKED), "--json")

    first, second = (wsb(*command, "--home", "store").json["units"][0] for _ in range(2))

    assert (first["files"], first["version"]) == (1, second["version"])
    stored = [path for path in (wsb.folder / "store").rglob("*") if path.is_file()]
    assert stored and not [path for path in stored if MARKER.encode() in path.read_bytes()]


def test_the_questions_file_stays_out_when_the_folder_is_imported_again_without_it(wsb, write):
    write("desk/notes.md")
    wsb("import", "folder", "desk", "--name", "desk", "--questions", write("desk/quiz.csv", ASKED))
    write("desk/more.md")

    (unit,) = wsb("import", "folder", "desk", "--name", "desk", "--json").json["units"]

    assert (unit["files"], unit["questions"]) == (2, 1)
    assert unit["warnings"] == ["Left out (the questions file, or a copy of it): quiz.csv"]


def test_duplicate_ids_and_an_empty_folder_exit_with_2(wsb, write):
    twins = write("q.jsonl", [{"id": name, "question": "A?", "answer": 1} for name in (1, "1")])
    write("desk/notes.md")
    write("empty/.keep")

    assert "used twice" in wsb("import", "folder", "desk", "--name", "d", "--questions", twins, code=2).stderr
    assert "no files" in wsb("import", "folder", "empty", "--name", "d", code=2).stderr
    assert not wsb.home.exists()
