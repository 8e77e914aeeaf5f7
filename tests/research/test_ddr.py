import json
import shutil

import pytest

from tests.support.needs import need_data
from tests.support.research import CHECKLIST, write_checklist, write_scenario
from wsb.protocol.errors import InputError
from wsb.research.ddr import ddr_drafts


def write_csv_scenario(folder):
    (folder / "features").mkdir(parents=True)
    (folder / "features" / "sleep.csv").write_text("pid,minutes\nINS-W_001,420\n")
    (folder / "sleep_fields.json").write_text('{"minutes": "Asleep in one night."}')
    write_checklist(folder, {"INS-W_001": {"How did sleep change?": "improved"}})
    return folder


def test_the_real_checklist_is_taken_whole_and_only_the_database_is_the_workspace():
    (draft,) = ddr_drafts(need_data("ddr"), None)

    assert (draft.id, draft.track, list(draft.files)) == ("ddr_10k", "ddr", ["company_1800.db"])
    assert (len(draft.facts["entities"]), len(draft.questions), len(draft.gold)) == (100, 849, 849)


def test_each_scenario_is_known_by_its_tables_or_its_csv_files(tmp_path):
    write_scenario(tmp_path / "a")
    write_csv_scenario(tmp_path / "b")

    drafts = {draft.id: list(draft.files) for draft in ddr_drafts(tmp_path, None)}

    assert drafts == {"ddr_mimic": ["hospital.db"], "ddr_globem": ["features/sleep.csv", "sleep_fields.json"]}


def test_the_option_settles_what_the_files_do_not(tmp_path):
    folder = write_scenario(tmp_path / "10k_or_mimic")
    (folder / "hospital.db").rename(folder / "10k_mimic.db")
    shutil.copy(need_data("ddr/10k/company_1800.db"), folder / "other.db")

    with pytest.raises(InputError, match=r"Give --scenario 10k\|mimic\|globem"):
        ddr_drafts(folder, None)
    assert ddr_drafts(folder, "mimic")[0].id == "ddr_mimic"


def test_a_scenario_without_its_data_is_passed_over(tmp_path, caplog):
    write_scenario(tmp_path / "mimic")
    (tmp_path / "globem").mkdir()
    write_checklist(tmp_path / "globem", CHECKLIST)

    assert [draft.id for draft in ddr_drafts(tmp_path, None)] == ["ddr_mimic"]
    assert "Left out, having no database" in caplog.text
    with pytest.raises(InputError, match="no SQLite database and no CSV file"):
        ddr_drafts(tmp_path, "globem")


def test_a_copy_of_the_checklist_stays_out_of_the_workspace(tmp_path):
    folder = write_csv_scenario(tmp_path / "data")
    shutil.copy(folder / "qa.json", folder / "features" / "backup.txt")

    (draft,) = ddr_drafts(folder, None)

    assert list(draft.files) == ["features/sleep.csv", "sleep_fields.json"]
    assert draft.warnings == ["Left out (a copy of the checklist): features/backup.txt"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_ids_may_be_numbers_and_the_two_lists_may_differ(tmp_path, encoding):
    folder = write_scenario(tmp_path / "data")
    (folder / "entity_ids.json").write_text("[\r\n102, 101, 900]", encoding=encoding)

    (draft,) = ddr_drafts(folder, None)

    assert draft.facts["entities"] == ["102", "101", "900", "103"]
    assert [warning[-3:] for warning in draft.warnings] == ["103", "900"]


def entries(*pairs, entity="1"):
    return [{"entity_id": entity, "qa_pairs": list(pairs)}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("qa.json", '{"results": [', r"qa.json is malformed \(Invalid JSON.* line 1"),
        ("qa.json", [], r"qa.json is malformed .* Its form is"),
        (
            "qa.json",
            {"results": entries({"question": "Why?"})},
            "results.0.qa_pairs.0.answer: Field required",
        ),
        ("qa.json", {"results": entries({"question": " ", "answer": "x"})}, "qa_pairs.0.question"),
        ("qa.json", {"results": entries() + entries(entity=1)}, "2 entries for the entity '1'"),
        ("qa.json", {"results": entries()}, "has no checklist items"),
        ("entity_ids.json", {"ids": []}, "entity_ids.json is malformed"),
        ("hospital.db", "", "is empty: it has no tables"),
        ("hospital.db", "version https://git-lfs.github.com/spec/v1\n" * 9, "cannot be read as SQLite"),
    ],
)
def test_a_malformed_file_is_named_with_its_fault(tmp_path, name, content, message):
    folder = write_scenario(tmp_path / "data")
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))

    with pytest.raises(InputError, match=message):
        ddr_drafts(folder, None)


def test_a_folder_with_no_checklist_is_sent_to_the_other_importer(tmp_path):
    with pytest.raises(InputError, match="wsb import folder"):
        ddr_drafts(tmp_path, None)
