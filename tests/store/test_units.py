import json
from dataclasses import replace

import pytest

from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.questions import Gold, Question
from wsb.protocol.seal import question_set
from wsb.protocol.units import Workspace
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions, unseal
from wsb.store.units import add_unit, load_unit, verify_workspace


@pytest.fixture
def store(tmp_path):
    return Store.open(tmp_path / ".wsb")


@pytest.fixture
def draft(tmp_path):
    (tmp_path / "a.md").write_text("Freight was 412 t.")
    return UnitDraft(
        id="depot",
        track="task",
        role="Clerk",
        files={"a.md": tmp_path / "a.md", "copies/a.md": tmp_path / "a.md"},
        workspaces=[Workspace(id="depot")],
        questions=[Question(id="1", text="MARKER-QUESTION?", workspace="depot")],
        gold=[Gold(id="1", answer="MARKER-GOLD")],
    )


def test_questions_and_gold_are_stored_only_encrypted(store, draft):
    unit = add_unit(store, draft)

    assert not [path for path in store.home.rglob("*") if path.is_file() and b"MARKER" in path.read_bytes()]
    assert open_questions(store, unit) == tuple(draft.questions)
    assert open_gold(store, unit) == tuple(draft.gold)
    assert store.seal_key.stat().st_mode & 0o077 == 0


def test_commitments_are_salted_for_each_store_but_the_question_set_is_not(tmp_path, draft):
    stores = [Store.open(tmp_path / name) for name in ("one", "two")]
    units = [add_unit(store, draft) for store in stores]
    sets = [
        question_set(unit, unseal(store, unit, "questions"), unseal(store, unit, "gold"))
        for store, unit in zip(stores, units, strict=True)
    ]

    assert units[0].commitment.gold != units[1].commitment.gold
    assert sets[0] == sets[1]


def test_the_sealed_gold_cannot_stand_in_for_the_questions(store, draft):
    unit = add_unit(store, draft)
    store.sealed(unit.id, unit.version, "gold").replace(store.sealed(unit.id, unit.version, "questions"))

    with pytest.raises(IntegrityError, match="Cannot unseal the questions of depot"):
        open_questions(store, unit)


def test_other_questions_under_the_same_key_break_the_commitment(store, draft):
    unit = add_unit(store, draft)
    easier = add_unit(store, replace(draft, questions=[Question(id="1", text="Easier?", workspace="depot")]))
    store.sealed("depot", easier.version, "questions").replace(
        store.sealed("depot", unit.version, "questions")
    )

    with pytest.raises(IntegrityError, match="commitment of depot does not match"):
        open_questions(store, unit)


def test_the_key_may_live_outside_the_store_and_a_lost_one_is_never_replaced(
    store, draft, tmp_path, monkeypatch
):
    monkeypatch.setenv("WSB_SEAL_KEY_FILE", str(tmp_path / "vault" / "key"))
    add_unit(store, draft)
    assert not (store.home / "private").exists()

    monkeypatch.delenv("WSB_SEAL_KEY_FILE")
    with pytest.raises(InputError, match="WSB_SEAL_KEY_FILE"):
        add_unit(store, replace(draft, id="other"))


def test_a_file_that_units_share_is_kept_once(store, draft):
    add_unit(store, draft)
    add_unit(store, replace(draft, id="other", files={"renamed.md": draft.files["a.md"]}))

    copies = [path for path in store.home.rglob("*") if path.is_file() and b"412 t" in path.read_bytes()]
    assert len(copies) == 4
    assert len({path.stat().st_ino for path in copies}) == 1


def test_editing_the_source_changes_nothing_until_the_next_import(store, draft):
    first = add_unit(store, draft)
    assert add_unit(store, draft) == first

    draft.files["a.md"].write_text("Freight was 413 t.")
    verify_workspace(store, first)
    second = add_unit(store, draft)

    assert load_unit(store, "depot") == second != first
    assert load_unit(store, "depot", first.version) == first
    assert (store.workspace(first.digest) / "a.md").read_text() == "Freight was 412 t."


def test_importing_again_mends_a_changed_raw_file(store, draft):
    unit = add_unit(store, draft)
    stored = store.workspace(unit.digest) / "a.md"
    stored.chmod(0o644)
    stored.write_text("Freight was 0 t.")
    with pytest.raises(IntegrityError, match=r"changed: a\.md"):
        verify_workspace(store, unit)

    add_unit(store, draft)

    assert stored.read_text() == "Freight was 412 t."


@pytest.mark.parametrize("name", ["../up", "a/b", "all", "demo", "", ".hidden", "x" * 200, "a b"])
def test_a_name_that_cannot_be_a_unit_is_refused(store, draft, name):
    with pytest.raises(InputError):
        add_unit(store, replace(draft, id=name))
    assert not store.home.exists()


@pytest.mark.parametrize("path", ["../up.md", "/root.md", "a/../../b.md"])
def test_a_file_cannot_be_placed_outside_its_workspace(store, draft, path):
    with pytest.raises(InputError, match="does not lie inside the workspace"):
        add_unit(store, replace(draft, files={path: draft.files["a.md"]}))


def test_what_a_later_version_wrote_asks_for_an_upgrade(store, draft):
    unit = add_unit(store, draft)
    store.unit_record(unit.id, unit.version).write_text(json.dumps(unit.as_json() | {"format": 2}))
    with pytest.raises(InputError, match="later wsb"):
        load_unit(store, "depot")

    store.marker.write_text('{"format": 2}')
    with pytest.raises(InputError, match="later wsb"):
        Store.open(store.home)
