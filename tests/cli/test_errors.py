import os

import pytest

from tests.support.cli import Wsb
from tests.support.depot import import_depot


@pytest.fixture(scope="module")
def wsb(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("errors"))
    import_depot(wsb)
    wsb("import", "folder", "depot", "--name", "unasked")
    (wsb.folder / "empty").mkdir()
    os.mkfifo(wsb.folder / "pipe")
    (wsb.folder / "broken.jsonl").write_text('{"question": "a", "gold_answer": 1}\n{"question": \n')
    (wsb.folder / "twins.jsonl").write_text(
        '{"id": 1, "question": "a", "gold_answer": 1}\n{"id": "1", "question": "b", "gold_answer": 2}\n'
    )
    return wsb


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("import folder nowhere --name x", "nowhere"),
        ("import folder empty --name x", "empty"),
        ("import folder depot --name x --questions broken.jsonl", "line 2"),
        ("import folder depot --name x --questions twins.jsonl", "id"),
        ("import folder depot --name ../x", "cannot name a unit"),
        ("build depto", "Did you mean depot?"),
        ("build depot --builder nonesuch", "There is no Builder 'nonesuch'"),
        ("build depot --builder raw --builder rag --run both", "--run names the run of one Builder"),
        ("build depot --builder raw --run ../up", "cannot name a run"),
        ("build depot --builder-option colour=red", "has no option 'colour'"),
        ("build depot --builder-option red", "KEY=VALUE"),
        ("build depot --build-memory lots", "such as 500MB"),
        ("run unasked", "wsb questions unasked"),
        ("run depot --worker model", "needs --model"),
        ("run depot --model m", "WSB_API_BASE"),
        ("run depot --max-cost 1", "--max-cost needs --price"),
        ("run depot --price nan/1", "is not a price"),
        ("serve --frozen", "Nothing is frozen"),
        ("verify", "Nothing is frozen"),
        ("score --run nonesuch", "There is no run 'nonesuch'"),
        ("ask depot why", "Nothing is frozen"),
        ("verify --bundle nowhere.json", "There is no bundle"),
        ("export raw empty", "empty is a folder"),
        ("dab export raw empty", "empty is a folder"),
        ("leaderboard bundle.json --html pipe", "pipe is a device or a pipe"),
        ("units --home depot.jsonl", "--home needs a folder"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(wsb, command, message):
    done = wsb(*command.split(), "--json", code=2)

    assert done.stderr == f"Error: {done.json['error']}\n"
    assert message in done.stderr


@pytest.mark.parametrize("limit", ["--max-cost", "--build-seconds"])
def test_nan_cannot_switch_a_limit_off(wsb, limit):
    done = wsb("run", "depot", "--price", "1/1", limit, "nan", code=2)

    assert f"Invalid value for '{limit}'" in done.stderr
