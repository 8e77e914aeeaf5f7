"""The benchmark's release is pinned: its commits, its lock, and its file names."""

import json
import shutil

import pytest

from tests.support.hub import HubServer
from tests.support.needs import need_data
from wsb import Harness
from wsb.datasets.release import QUESTIONS_DATASET, WORKSPACES_DATASET
from wsb.datasets.worksurface import worksurface_drafts
from wsb.protocol.digests import sha256
from wsb.protocol.errors import InputError, IntegrityError, WsbError
from wsb.run.importing import fetch_units
from wsb.store.paths import Store

ONE, OTHER = "0123456789abcdef_", "fedcba9876543210_"
LOCK = "bench/resources/wsb_lock.json"
TASK_1 = "release/task_units/task_1/workspace"


def questions(*evidence):
    return [
        {
            "source": {"task_id": task, "persona": "Clerk"},
            "question": "How many crates came?",
            "gold_answer": 7,
            "gold_evidence": [{"surface": "rag", "file": name} for name in evidence],
        }
        for task in (1, 2)
    ]


def hash_of(text):
    return f"sha256:{sha256(text.encode())}"


def lock(files=None):
    tasks = {"1": files or {"notes.txt": hash_of("one")}, "2": {"notes.txt": hash_of("two")}}
    return json.dumps({"wsb_commit": "abc", "task_id_to_file_hashes": tasks})


@pytest.fixture
def local(write, tmp_path):
    write(f"{TASK_1}/notes.txt", "one")
    write("release/task_units/task_2/workspace/notes.txt", "two")
    write(LOCK, lock())
    return {
        "workspaces": tmp_path / "release",
        "tasks": write("bench/data/tasks.jsonl", questions("notes.md")),
    }


@pytest.fixture
def hub(local, tmp_path, monkeypatch):
    with HubServer(
        {WORKSPACES_DATASET: local["workspaces"], QUESTIONS_DATASET: tmp_path / "bench"}
    ) as server:
        server.point_here(monkeypatch, tmp_path / "cache")
        yield server


@pytest.fixture
def store(tmp_path):
    return Store.open(tmp_path / "store")


@pytest.fixture
def harness(store):
    return Harness(store.home)


def heads(hub):
    return hub.head(WORKSPACES_DATASET), hub.head(QUESTIONS_DATASET)


def commits(harness):
    return {unit["id"]: (unit["revision"], unit["tasks_revision"]) for unit in harness.units().rows()}


def versions(units):
    return {unit.id: unit.version for unit in units}


def publish_again(write):
    write("release/task_units/task_2/workspace/later.txt")
    write("bench/README.md")


def test_the_commits_of_main_are_recorded_and_change_no_version(harness, hub, local):
    unpinned = harness.import_worksurface(**local)

    imported = harness.import_worksurface()

    assert (unpinned.revision, unpinned.tasks_revision) == (None, None)
    assert (imported.revision, imported.tasks_revision) == heads(hub)
    assert commits(harness) == dict.fromkeys(["persona_clerk", "task_1", "task_2"], heads(hub))
    assert "--revision {} --tasks-revision {}".format(*heads(hub)) in str(harness.units())
    assert "2 of 2 raw files match" in str(imported)
    assert versions(imported) == versions(unpinned)


def test_a_board_names_the_commits_and_an_ignored_lock(store, hub, write, tmp_path):
    write(f"{TASK_1}/notes.txt", "changed")
    harness = Harness(store.home, sandbox="process")
    harness.import_worksurface(ignore_lock=True)
    harness.run(["task_1"], builders=["raw"], model=None)
    harness.export("raw", tmp_path / "raw.json", scores_only=True)

    board = harness.leaderboard([tmp_path / "raw.json"], markdown=tmp_path / "b.md", html=tmp_path / "b.html")

    ((row,),) = board.boards
    assert [(each.revision, each.tasks_revision) for each in row.releases] == [heads(hub)]
    assert "lock ignored" in row.marks


def test_the_flags_import_an_earlier_release_by_commit_or_tag(wsb, hub, write, tmp_path):
    first = heads(hub)
    hub.tags[QUESTIONS_DATASET, "v1"] = first[1]
    publish_again(write)
    flags = ("--revision", first[0], "--tasks-revision", "v1", "--ignore-lock", "--json")

    printed = wsb("import", "worksurface", *flags, env=hub.environment(tmp_path / "cache")).json

    assert (printed["revision"], printed["tasks_revision"]) == first
    assert [unit["files"] for unit in printed["units"]] == [1, 1, 2]
    assert printed["lock"] == {"matched": 2, "changed": [], "missing": [], "unlisted": [], "unchecked": None}


def test_one_revision_pins_each_dataset_that_has_it(harness, hub, local, write):
    first = heads(hub)
    hub.tags |= {(WORKSPACES_DATASET, "v1"): first[0], (QUESTIONS_DATASET, "v1"): first[1]}
    publish_again(write)

    def commits_at(revision, **more):
        imported = harness.import_worksurface(revision=revision, ignore_lock=True, **more)
        return imported.revision, imported.tasks_revision

    assert commits_at("v1") == first
    assert commits_at(first[0]) == (first[0], heads(hub)[1])
    assert commits_at(first[1]) == (heads(hub)[0], first[1])
    assert commits_at("v1", workspaces=local["workspaces"]) == (None, first[1])


def test_a_unit_that_is_fetched_later_has_the_commits_of_the_others(harness, store, hub, write, caplog):
    first = heads(hub)
    fetch_units(store, ["task_1"])
    publish_again(write)

    (unit,) = fetch_units(store, ["task_2"])

    assert [file.path for file in unit.files] == ["notes.txt"]
    assert commits(harness) == {"task_1": first, "task_2": first}
    assert "different releases" not in caplog.text


def test_a_store_that_moves_or_mixes_revisions_says_so(harness, store, hub, local, write, caplog):
    first = heads(hub)
    harness.import_worksurface()
    publish_again(write)
    shutil.rmtree(local["workspaces"] / "task_units/task_1")

    harness.import_worksurface()

    assert f"persona_clerk, task_2 had workspaces at {first[0]}" in caplog.text
    assert f"task_1: workspaces at {first[0]}" in caplog.text
    caplog.clear()
    fetch_units(store, ["task_2"])
    assert "different releases" not in caplog.text
    fetch_units(store, ["task_*"])
    assert "different releases" in caplog.text


def test_a_fetch_beside_units_of_no_known_revision_warns(harness, store, hub, local, caplog):
    harness.import_worksurface(workspaces=local["workspaces"] / "task_units/task_1", tasks=local["tasks"])

    fetch_units(store, ["task_2"])

    assert "task_1: workspaces of no known revision" in caplog.text


def test_a_revision_that_cannot_be_had_is_refused(harness, store, hub, local):
    with pytest.raises(InputError, match="Build has no revision 'mian'"):
        harness.import_worksurface(revision="mian")
    with pytest.raises(InputError, match="cannot go with the local copy in --workspaces"):
        harness.import_worksurface(**local, revision="main")
    with pytest.raises(InputError, match="cannot go with the local copy in --tasks"):
        harness.import_worksurface(tasks=local["tasks"], tasks_revision="main")
    with pytest.raises(InputError, match="--revision is empty"):
        harness.import_worksurface(revision="")
    assert not store.home.exists()


def test_offline_the_cache_gives_its_own_commits_and_no_other(harness, hub, write, monkeypatch):
    first = heads(hub)
    harness.import_worksurface()
    publish_again(write)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    for revision in (None, first[0]):
        imported = harness.import_worksurface(revision=revision)
        assert (imported.revision, imported.tasks_revision, imported.lock.matched) == (*first, 2)
    with pytest.raises(WsbError, match=f"Could not fetch .* at {heads(hub)[0]}"):
        harness.import_worksurface(revision=heads(hub)[0])


def test_offline_a_cache_that_lacks_only_the_lock_will_do(harness, hub, tmp_path):
    harness.import_worksurface()
    (cached,) = (tmp_path / "cache").rglob("wsb_lock.json")
    cached.unlink()
    hub.down = True

    assert "not checked: resources/wsb_lock.json could not be had" in str(harness.import_worksurface())


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + lock(),
        lock().encode("utf-16"),
        lock({"notes.txt": f" {hash_of('one').upper()}"}),
        lock({"notes.txt": hash_of("one").removeprefix("sha256:")}),
        lock({f"data\\{ONE}notes.txt": hash_of("one")}),
        lock().replace('"1"', '"task_1"'),
    ],
    ids=["bom", "utf-16", "upper case", "bare hash", "stored path", "unit id"],
)
def test_the_lock_is_read_as_it_may_come(local, write, content):
    write(LOCK, content)

    assert worksurface_drafts(**local)[0].origin.lock.matched == 1


@pytest.mark.parametrize("place", ["release/resources/wsb_lock.json", "bench/data/wsb_lock.json"])
def test_a_partial_import_finds_the_lock_and_checks_only_its_own_task(harness, local, write, tmp_path, place):
    (tmp_path / LOCK).unlink()
    write(place, lock())

    imported = harness.import_worksurface(workspaces=(tmp_path / TASK_1).parent, tasks=local["tasks"])

    assert str(imported).endswith("1 of 1 raw files match the release's wsb_lock.json.")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "no resources/wsb_lock.json came"),
        ("{", "is not valid JSON"),
        ('{"files": []}', "another shape"),
        (lock({"notes.txt": "md5:00"}), "task_id_to_file_hashes.1.notes.txt"),
        ('{"task_id_to_file_hashes": {"9": {}}}', "lists no file of task_1, task_2"),
    ],
)
def test_import_says_why_it_could_not_check(harness, local, write, tmp_path, content, reason):
    write(LOCK, content) if content else (tmp_path / LOCK).unlink()

    imported = harness.import_worksurface(**local)

    assert reason in imported.lock.unchecked and f"not checked: {imported.lock.unchecked}" in str(imported)


def test_a_changed_or_missing_file_stops_the_import_unless_the_user_insists(harness, store, local, write):
    write(LOCK, lock({"notes.txt": hash_of("uno"), "gone.csv": hash_of("x"), ".keep": hash_of("")}))
    write(f"{TASK_1}/.keep", "")

    with pytest.raises(IntegrityError, match=r"changed: task_1/notes.txt\n  missing: task_1/gone.csv\n"):
        harness.import_worksurface(**local)
    assert not store.home.exists()

    imported = harness.import_worksurface(**local, ignore_lock=True)
    assert "1 of 2 raw files match the release's wsb_lock.json.\n  changed: task_1/notes.txt" in str(imported)


def test_an_implicit_fetch_is_checked_too(store, hub, write):
    write(f"{TASK_1}/notes.txt", "uno")

    with pytest.raises(IntegrityError, match=r"changed: task_1/notes.txt"):
        fetch_units(store, ["task_1"])


def test_a_file_that_the_lock_does_not_name_is_reported(harness, local, write):
    write(f"{TASK_1}/extra.txt")

    assert "not in the lock: task_1/extra.txt" in str(harness.import_worksurface(**local))


def test_files_of_one_name_in_two_folders_cannot_stand_in_for_each_other(local, write):
    write(f"{TASK_1}/old/notes.txt", "one")
    write(f"{TASK_1}/notes.txt", "uno")

    with pytest.raises(IntegrityError, match=r"changed: task_1/notes.txt\n"):
        worksurface_drafts(**local)


def test_different_files_of_one_name_keep_their_prefixes_and_copies_become_one(local, write):
    for name, text in {f"{ONE}x.csv": "a", f"{OTHER}x.csv": "b", f"{ONE}notes.txt": "one"}.items():
        write(f"{TASK_1}/{name}", text)
    write(LOCK, lock({"notes.txt": hash_of("one"), "x.csv": hash_of("b")}))
    write("bench/data/tasks.jsonl", questions("notes.md", "x.csv"))

    draft = worksurface_drafts(**local)[0]

    assert sorted(draft.files) == [f"{ONE}x.csv", f"{OTHER}x.csv", "notes.txt"]
    assert (draft.gold[0].files, draft.gold[0].unmapped) == (("notes.txt",), ("x.csv",))
    assert "the name x.csv is not unique" in draft.warnings[0]
    assert draft.origin.lock.unlisted == (f"task_1/{ONE}x.csv",)


def test_prefixes_stay_where_the_questions_use_them(local, write, tmp_path):
    (tmp_path / TASK_1 / "notes.txt").rename(tmp_path / TASK_1 / f"{ONE}notes.txt")
    write("bench/data/tasks.jsonl", questions(f"t1__{ONE}notes.md"))

    prefixed, bare, _ = worksurface_drafts(**local)

    assert prefixed.gold[0].files == (*prefixed.files,) == (f"{ONE}notes.txt",)
    assert bare.gold[0].files == ("notes.txt",)


def test_real_tasks_that_keep_their_prefixes_give_the_same_units(harness, tmp_path):
    data = need_data("worksurface")
    for task in (data / "task_lite_clean_en").iterdir():
        shutil.copytree(task / "data", tmp_path / f"kept/task_{task.name}/workspace")

    kept = harness.import_worksurface(workspaces=tmp_path / "kept", tasks=data / "tasks.jsonl")

    assert versions(kept) == versions(harness.import_worksurface(workspaces=data, tasks=data / "tasks.jsonl"))


def test_nothing_is_stored_when_no_evidence_maps(harness, store, local, write):
    write("bench/data/tasks.jsonl", questions("doc_17.md"))

    with pytest.raises(InputError, match=r"the questions name doc_17.md, but the files are notes.txt"):
        harness.import_worksurface(**local)
    assert not store.home.exists()


def test_questions_with_no_evidence_are_refused_only_from_the_hub(harness, hub, local, write, caplog):
    write("bench/data/tasks.jsonl", questions())

    with pytest.raises(InputError, match="No question has gold_evidence"):
        harness.import_worksurface()
    assert len(harness.import_worksurface(**local)) == 3 and "will not be scored" in caplog.text
