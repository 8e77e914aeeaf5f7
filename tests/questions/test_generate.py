import json

import pytest

from tests.support.needs import need_data
from tests.support.scripted import ScriptedServer
from wsb import Harness
from wsb.datasets.folder import folder_draft
from wsb.protocol.errors import InputError
from wsb.questions.audit import audit_units
from wsb.scoring.marks import score_against
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import add_unit, load_unit

TABLE = "Depot,Docks\nLyon,4\nBasel,9\nVenlo,6\n"
NOTES = (
    "The night shift at the Basel depot starts on 3 March, and needs a supervisor and twelve loaders on site."
)
OWN = "id,question,answer\ngen_001,Who signs?,The controller\n"


@pytest.fixture
def store(wsb):
    return Store.open(wsb.home)


@pytest.fixture
def imported(store, tmp_path):
    def import_files(files, questions=None):
        for name, text in (files | {"../own.csv": questions or ""}).items():
            (tmp_path / "desk").mkdir(exist_ok=True)
            (tmp_path / "desk" / name).write_text(text)
        own = tmp_path / "own.csv" if questions else None
        return add_unit(store, folder_draft(tmp_path / "desk", "desk", questions=own))

    return import_files


def generated(store, unit, count, seed):
    """The version of the unit that holds the new questions."""
    return load_unit(store, unit.id, Harness(store.home).questions(unit.id, count=count, seed=seed).version)


def test_generated_questions_are_sealed_in_a_new_version_beside_ones_own(store, imported):
    before = imported({"depots.csv": TABLE}, OWN)

    after = generated(store, before, 3, seed=987654321)

    assert load_unit(store, "desk") == after and after.digest == before.digest
    assert [(gold.id, gold.generated, gold.files) for gold in open_gold(store, after)] == [
        ("gen_001", False, ()),
        *((f"gen_00{n}", True, ("depots.csv",)) for n in (2, 3, 4)),
    ]
    assert len(open_questions(store, load_unit(store, "desk", before.version))) == 1
    public = b"".join(path.read_bytes() for path in store.home.rglob("*") if path.is_file())
    assert open_questions(store, after)[1].text[:20].encode() not in public and b"987654321" not in public


def test_generating_again_replaces_only_generated_questions(store, imported):
    first = generated(store, imported({"depots.csv": TABLE}, OWN), 3, seed=1)

    assert generated(store, first, 3, seed=1).version == first.version
    second = Harness(store.home).questions("desk", count=2, seed=2)
    assert (second.kept, second.dropped, second.questions) == (1, 3, 3)


def test_the_command_says_what_it_kept_and_dropped(wsb, imported):
    imported({"depots.csv": TABLE}, OWN)

    assert "The 1 imported questions stay" in wsb("questions", "desk", "--count", 3).stdout
    done = wsb("questions", "desk", "--count", 500, "--replace", "--json")

    assert (done.json["kept"], done.json["dropped"]) == (0, 4)
    assert f"only {done.json['questions']} sound questions of the 500 wanted" in done.stderr


def test_a_count_of_zero_drops_the_generated_questions(wsb, store, imported):
    generated(store, imported({"depots.csv": TABLE}, OWN), 3, seed=1)

    assert "Dropped 3 questions; desk now has 1." in wsb("questions", "desk", "--count", 0).stdout
    assert [gold.generated for gold in open_gold(store, load_unit(store, "desk"))] == [False]


def test_a_folder_without_tables_is_told_what_to_do(store, imported):
    unit = imported({"notes.md": NOTES})

    with pytest.raises(InputError, match=r"no table to ask about.*--model.*--questions FILE"):
        generated(store, unit, 5, seed=0)
    assert load_unit(store, "desk") == unit


def test_a_model_writes_document_questions_and_is_paid_once(wsb, store, imported):
    imported({"depots.csv": TABLE, "notes.md": NOTES})
    reply = json.dumps({"question": "When does Basel's night shift start?", "answer": "3 March"})
    command = ("questions", "desk", "--count", 4, "--model", "scripted", "--json")

    with ScriptedServer(reply) as server:
        first, second = (wsb(*command, env=server.environment).json for _ in range(2))

    assert (first["from_tables"], first["from_documents"], len(server.requests)) == (3, 1, 1)
    assert first["version"] == second["version"]
    gold = open_gold(store, load_unit(store, "desk"))[-1]
    assert (gold.answer, gold.files, gold.generated) == ("3 March", ("notes.md",), True)
    assert (score_against(gold, "March 3rd"), score_against(gold, "4 March")) == (1, 0)


def test_real_messy_tables_give_a_varied_set_that_the_audit_accepts(store):
    unit = add_unit(store, folder_draft(need_data("kramabench/legal/workspace"), "legal"))

    unit = generated(store, unit, 60, seed=0)

    gold = open_gold(store, unit)
    assert len(gold) == 60 and len({each.files for each in gold}) >= 15
    assert len({each.details["recipe"]["kind"] for each in gold}) >= 8
    assert audit_units(store, [unit.id]).findings == []
