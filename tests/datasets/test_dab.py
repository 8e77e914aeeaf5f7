import os

import pytest

from tests.support.artifacts import write
from tests.support.dab import CONFIG, write_harbour, write_query
from wsb.datasets.dab.units import dab_drafts
from wsb.protocol.errors import InputError
from wsb.sandbox.process import ProcessSandbox
from wsb.scoring.validators import validate

DATABASES = ["ports.sql", "calls.db", "crews.db", "ships/ships_db/ships.bson"]
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


@pytest.fixture
def harbour(tmp_path):
    return write_harbour(tmp_path)


def draft_of(folder, hints=False):
    (draft,) = dab_drafts(folder, hints=hints)
    return draft


def test_the_workspace_holds_the_databases_and_their_description_only(harbour):
    draft = draft_of(harbour.parent)

    assert (draft.id, draft.track, draft.workspaces[0].id) == ("dab_harbour", "dab", "dab_harbour")
    assert sorted(draft.files) == [
        "calls_database.sqlite",
        "crews_database.duckdb",
        "db_description.txt",
        "ports_database.pgdump",
        "ships_database/ships.bson",
    ]
    assert draft.facts["hints"] is False and not draft.warnings


def test_hints_come_only_when_asked_for_and_are_recorded(harbour):
    draft = draft_of(harbour, hints=True)

    assert "db_description_withhint.txt" in draft.files and draft.facts["hints"] is True


def test_queries_are_in_the_order_of_their_numbers_in_either_form(harbour):
    write_query(harbour, 10, "", text={"query": " How many ships? "})
    folder = write_query(harbour, 2, "")
    (folder / "query.json").write_bytes('\ufeff"Où?"\r\n'.encode())

    asked = [(question.id, question.text) for question in draft_of(harbour).questions[1:]]

    assert asked == [("harbour_q2", "Où?"), ("harbour_q10", "How many ships?")]


@pytest.mark.parametrize("name", DATABASES)
def test_a_missing_database_is_named(harbour, name):
    (harbour / "query_dataset" / name).unlink()

    with pytest.raises(InputError, match=f"{name.removesuffix('/ships.bson')} is missing"):
        draft_of(harbour)


def test_a_missing_collection_is_named_though_others_are_there(harbour):
    write(harbour / "query_dataset/ships/ships_db/owners.metadata.json", "{}")

    with pytest.raises(InputError, match=r"owners\.bson is missing"):
        draft_of(harbour)


@pytest.mark.parametrize("name", DATABASES)
def test_a_git_lfs_pointer_is_named(harbour, name):
    write(harbour / "query_dataset" / name, POINTER)

    with pytest.raises(InputError, match=f"{name} is a Git LFS pointer.*git lfs pull"):
        draft_of(harbour)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("db_config.yaml", "db_clients: [", "is not YAML"),
        ("db_config.yaml", "", "names no database"),
        ("db_config.yaml", CONFIG.replace("sqlite", "oracle"), "calls_database is oracle, not one of"),
        ("db_config.yaml", CONFIG.replace("sql_file", "file"), "ports_database has no sql_file"),
        ("query_dataset/calls.db", "", "calls.db is not a sqlite database"),
        ("query_dataset/ports.sql", "PGDMP", "not a dump in plain SQL"),
        ("query1/query.json", "Which?", "query.json is not JSON"),
        ("query1/query.json", "{}", "query.json holds no query"),
    ],
)
def test_a_broken_file_gets_a_message_that_names_the_cause(harbour, file, text, message):
    write(harbour / file, text)

    with pytest.raises(InputError, match=message):
        draft_of(harbour)


def test_only_a_postgres_dump_can_be_too_large_for_the_builders(harbour):
    for name in ("calls.db", "ports.sql"):
        os.truncate(harbour / "query_dataset" / name, 10**9)

    (warning,) = draft_of(harbour).warnings

    assert "only 600 MB of rows from ports_database.pgdump" in warning


def test_a_folder_that_is_no_checkout_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no query_<dataset>"):
        draft_of(tmp_path)


def test_a_query_without_a_validator_falls_back_on_its_ground_truth_with_a_warning(harbour):
    (harbour / "query1/validate.py").unlink()

    draft = draft_of(harbour)

    assert (draft.gold[0].answer, draft.gold[0].validator) == ("Gdańsk", None)
    assert "No validate.py for harbour_q1" in draft.warnings[0]


def test_what_a_validator_imports_from_the_checkout_is_sealed_with_it(harbour):
    source = (
        "from common_scaffold.validate.levenshtein import levenshtein\n"
        "def validate(answer): return levenshtein(answer, 'Porto') == {}, ''"
    )
    write_query(harbour, 1, source.format(1))
    write_query(harbour, 2, source.format(7))
    with_ours = draft_of(harbour).gold[0]
    write(harbour.parent / "common_scaffold/validate/levenshtein.py", "from .seven import levenshtein")
    write(harbour.parent / "common_scaffold/validate/seven.py", "def levenshtein(a, b): return 7")
    with_theirs = draft_of(harbour).gold[1]

    verdicts = validate(ProcessSandbox(), [(with_ours, "Porte"), (with_theirs, "Porte")])

    assert list(verdicts.values()) == [True, True]
