import json

import pytest

from tests.support.hub import HubServer
from tests.support.needs import need_data
from wsb.datasets.release import QUESTIONS_DATASET, WORKSPACES_DATASET
from wsb.datasets.worksurface import worksurface_drafts
from wsb.protocol.errors import InputError, WsbError

PERSONAS = {7: "Product Manager", 30: "Product Manager", 31: "Product Manager", 300: "Researcher"}
TYPES = ["rag_only", "rag_only", "rag_only", "rag_only", "table_only", "graph_only"]


def notes(task):
    """Tasks 7 and 30 share a file."""
    return "notes " * (1 if task in (7, 30) else task)


def manifest(*pairs):
    items = [{"filename": name, "stored_relpath": stored} for name, stored in pairs]
    return json.dumps({"persona": "Product Manager", "task": "secret", "data_manifest": items})


@pytest.fixture
def tasks(write):
    records = [
        {
            "id": f"ws_{task}_{number}",
            "source": {"task_id": task if number % 2 else str(task), "persona": persona},
            "question": f"Question {number} of task {task}?",
            "task_type": task_type,
            "gold_answer": number,
            "gold_evidence": [{"surface": "rag", "file": f"t{task}___notes.md"}],
        }
        for task, persona in PERSONAS.items()
        for number, task_type in enumerate(TYPES)
    ]
    return write("bench/data/tasks.jsonl", records)


@pytest.fixture
def release(write, tmp_path):
    for task in PERSONAS:
        write(f"release/task_units/task_{task}/workspace/_notes.txt", notes(task))
        write(f"release/task_units/task_{task}/unit.json", '{"theirs": true}')
    write("release/persona_units/researcher/unit.json", "{}")
    return tmp_path / "release"


@pytest.fixture
def lite(write, tmp_path):
    for task in PERSONAS:
        folder, stored = f"lite/task_lite_clean_en/{task}", "data/0123456789abcdef__notes.txt"
        write(f"{folder}/{stored}", notes(task))
        write(f"{folder}/metadata.json", manifest(("_notes.txt", stored)))
    return tmp_path / "lite"


@pytest.fixture
def hub(release, tasks, tmp_path, monkeypatch):
    with HubServer({WORKSPACES_DATASET: release, QUESTIONS_DATASET: tasks.parents[1]}) as server:
        server.point_here(monkeypatch, tmp_path / "cache")
        yield server


def contents(drafts):
    return {
        d.id: (d.role, {name: path.read_bytes() for name, path in d.files.items()}, d.questions, d.gold)
        for d in drafts
    }


def by_id(drafts):
    return {draft.id: draft for draft in drafts}


def test_both_layouts_and_the_hub_give_the_same_units(release, lite, tasks, hub):
    expected = contents(worksurface_drafts(release, tasks))

    assert list(expected) == [
        *(f"task_{n}" for n in PERSONAS),
        "persona_product_manager",
        "persona_researcher",
    ]
    assert expected["task_7"][1] == {"_notes.txt": b"notes "}
    for folder in (release / "task_units", lite, lite / "task_lite_clean_en"):
        assert contents(worksurface_drafts(folder, tasks)) == expected
    assert not hub.downloaded
    assert contents(worksurface_drafts(None, None)) == expected


def test_upstream_records_are_kept_beside_the_workspace(release, tasks):
    drafts = by_id(worksurface_drafts(release, tasks))

    assert drafts["task_7"].upstream_record == release / "task_units/task_7/unit.json"
    assert drafts["persona_researcher"].upstream_record == release / "persona_units/researcher/unit.json"


def test_one_unit_is_fetched_alone_and_then_comes_from_the_cache(hub):
    (draft,) = worksurface_drafts(None, None, only={"task_30"})

    assert sorted(hub.downloaded) == [
        "data/tasks.jsonl",
        "task_units/task_30/unit.json",
        "task_units/task_30/workspace/_notes.txt",
    ]
    hub.down = True
    assert contents(worksurface_drafts(None, None, only={"task_30"})) == contents([draft])
    with pytest.raises(WsbError, match=r"Could not fetch the Hub dataset .*--workspaces DIR"):
        worksurface_drafts(None, None, only={"task_300"})


def test_an_unknown_task_is_refused_before_any_workspace_is_fetched(hub):
    with pytest.raises(InputError, match="no questions for task_999"):
        worksurface_drafts(None, None, only={"task_999"})

    assert hub.downloaded == ["data/tasks.jsonl"]


def test_building_a_missing_task_fetches_it_through_hf_endpoint(wsb, hub, tmp_path):
    command = ("build", "task_300", "--builder", "raw", "--sandbox", "process", "--json")

    done = wsb(*command, env=hub.environment(tmp_path / "cache"))

    assert (done.build["unit"], done.build["status"]) == ("task_300", "frozen")
    assert [(unit["id"], unit["questions"]) for unit in wsb("units", "--json").json["units"]] == [
        ("task_300", 6)
    ]


def test_a_persona_is_split_by_whole_workspace_and_calibrates_on_one_that_shares_no_file(release, tasks):
    persona = by_id(worksurface_drafts(release, tasks))["persona_product_manager"]

    assert list(persona.files) == ["task_7/_notes.txt", "task_30/_notes.txt", "task_31/_notes.txt"]
    assert (persona.facts["split"], persona.facts["calibration_workspaces"]) == ("ours", ["task_31"])
    assert {(e.workspace, e.files) for e in persona.calibration} == {("task_31", ("task_31/_notes.txt",))}
    assert len(persona.calibration) == 4
    assert {TYPES[episode.answer] for episode in persona.calibration} == set(TYPES)
    assert [question.workspace for question in persona.questions] == ["task_7"] * 6 + ["task_30"] * 6
    assert persona.gold[0].files == ("task_7/_notes.txt",)


def test_a_persona_with_one_workspace_has_no_calibration(release, tasks):
    (persona,) = worksurface_drafts(release, tasks, only={"persona_researcher"})

    assert (len(persona.questions), persona.calibration) == (6, [])


def test_questions_without_a_workspace_are_reported(lite, tasks, caplog):
    drafts = worksurface_drafts(lite / "task_lite_clean_en/7", tasks)

    assert [draft.id for draft in drafts] == ["task_7", "persona_product_manager"]
    assert "no workspace here: task_30, task_300, task_31" in caplog.text


def test_two_files_with_one_name_are_both_kept(lite, tasks, write):
    for name in "ab":
        write(f"lite/task_lite_clean_en/7/data/{name}_x.txt", name)
    write(
        "lite/task_lite_clean_en/7/metadata.json",
        manifest(("x.txt", "data/a_x.txt"), ("x.txt", "data/b_x.txt")),
    )

    draft = worksurface_drafts(lite, tasks)[0]

    assert list(draft.files) == ["x.txt", "b_x.txt"]
    assert "Two different files are called x.txt" in draft.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("metadata.json", "{", "is not valid JSON"),
        ("metadata.json", "{}", "data_manifest: Field required"),
        ("metadata.json", manifest(("a", "data/gone")), "is missing"),
        ("metadata.json", manifest(("a", "../30/metadata.json")), "not inside the task's folder"),
        ("metadata.json", manifest(), "has no files"),
        ("data/0123456789abcdef__notes.txt", "version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
)
def test_a_damaged_download_is_named(lite, tasks, write, name, content, message):
    write(f"lite/task_lite_clean_en/7/{name}", content)

    with pytest.raises(InputError, match=message):
        worksurface_drafts(lite, tasks)


def test_ones_own_folder_or_questions_are_sent_to_the_other_command(lite, tasks, write):
    own = write("desk/q.jsonl", [{"question": "A?", "gold_answer": 1}])

    for arguments in ((own.parent, tasks), (lite, own)):
        with pytest.raises(InputError, match="use `wsb import folder`"):
            worksurface_drafts(*arguments)


def test_real_evidence_maps_to_raw_files_but_for_two_output_files():
    data = need_data("worksurface")

    drafts = worksurface_drafts(data / "task_lite_clean_en", data / "tasks.jsonl")

    gold = [gold for draft in drafts if draft.track == "task" for gold in draft.gold]
    assert len(gold) == 96 and all(each.files for each in gold)
    assert [each.id for each in gold if each.unmapped] == ["ws_lite_175_exg_count", "ws_lite_363_exg_count"]
