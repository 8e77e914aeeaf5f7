import base64
import json
import random
import re
import shutil

import pytest

from tests.support.cli import Wsb
from tests.support.results import make_result
from wsb import Harness
from wsb.protocol.builds import BuildBudget
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.outside import WORKER_FAILED
from wsb.publish.entries import BoardEntry
from wsb.publish.envelope import Envelope, read_private_key
from wsb.publish.records import Bundle
from wsb.publish.scores_only import read_scores, scores_statement
from wsb.publish.standings import standing_of
from wsb.scoring.summary import Summary

CRATES = range(10)
# Each secret has this word in it. Only the first Builder finds anything.
SECRET = "zebra"
BUILDERS = {
    "finder": """
import json

def build(workspace, out, unit):
    with (out / "passages.jsonl").open("w") as passages:
        for file in unit.files:
            print(json.dumps({"text": (workspace / file.path).read_text(), "file": file.path}), file=passages)
    (out / "zebra-smuggled.md").write_text("A name can say anything.")
""",
    "smuggler": """
def build(workspace, out, unit):
    (out / "surface.json").write_text('{"artifacts": [{"kind": "zebra", "path": "zebra"}]}')
""",
}


@pytest.fixture(scope="module")
def organiser(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("private"))
    (wsb.folder / "drive").mkdir()
    for n in CRATES:
        (wsb.folder / f"drive/zebra{n}.md").write_text(f"Crate zebra{n} is in bay zebrabay{n}.")
    questions = [
        {
            "id": f"zebra-{n}",
            "question": f"Where is crate zebra{n}?",
            "answer": f"zebrabay{n}",
            "sources": f"zebra{n}.md",
            "task_type": "zebras",
        }
        for n in CRATES
    ]
    (wsb.folder / "q.json").write_text(json.dumps(questions))
    for name, source in BUILDERS.items():
        (wsb.folder / f"{name}.py").write_text(source)
    harness = wsb.harness = Harness(home=wsb.home, sandbox="process")
    harness.import_folder(wsb.folder / "drive", name="drive", questions=wsb.folder / "q.json")
    harness.run(
        ["drive"], builders=[f"{wsb.folder / name}.py:build" for name in BUILDERS], worker="retrieval"
    )
    for run in BUILDERS:
        harness.export(run, wsb.folder / f"{run}.whole.json")
        harness.export(run, wsb.folder / f"{run}.json", scores_only=True)
    return wsb


def payload_of(path):
    return base64.b64decode(json.loads(path.read_text())["payload"]).decode()


def board_of(folder, *files):
    board = Harness().leaderboard(files, markdown=folder / "board.md", html=folder / "board.html")
    return board.boards, (folder / "board.md").read_bytes(), (folder / "board.html").read_bytes()


@pytest.mark.parametrize("run", BUILDERS)
def test_it_holds_no_secret_word_and_no_hash_of_one(organiser, run):
    whole, scores = (payload_of(organiser.folder / f"{run}{kind}.json") for kind in (".whole", ""))
    (summary,) = Harness().verify(bundle=organiser.folder / f"{run}.json")

    assert SECRET in whole
    assert SECRET not in scores
    hashes, others = (set(re.findall("[0-9a-f]{64}", text)) for text in (scores, whole))
    assert hashes == {summary.fingerprint, summary.question_set}
    assert summary.question_set not in others


@pytest.mark.parametrize("run", BUILDERS)
def test_it_has_the_figures_of_the_whole_bundle(organiser, run):
    whole, scores = (
        Harness().verify(bundle=organiser.folder / f"{run}{kind}.json") for kind in (".whole", "")
    )
    slices = {"by_type", "by_workspace"}
    dropped = {"question_set": True, "failures": {"__all__": {"reason"}}, "retrieval": slices}

    assert scores[0].model_dump(exclude=dropped) == whole[0].model_dump(exclude=dropped)
    assert (scores.scores_only, whole.scores_only) == (True, False)


def test_what_an_outside_worker_said_and_each_slice_are_dropped():
    failed = {"flags": (WORKER_FAILED,), "failure": f"Its log ends: {SECRET}", "task_type": SECRET}
    standing = standing_of(make_result("run", {SECRET: [1, 0]}, score=failed), BuildBudget(), {})

    statement = scores_statement(Bundle.model_construct(wsb="1", signer="key"), [standing])

    (public,) = read_scores(statement.model_dump_json().encode()).standings
    assert SECRET in standing.model_dump_json()
    assert SECRET not in statement.model_dump_json()
    assert (public.summary.worker_failures, public.summary.right_within) == ({"": 2}, ())
    assert public.summary.micro == standing.summary.micro


def test_low_support_and_a_second_serving_are_still_marked():
    standing = standing_of(make_result("run", {"drive": [1, 0]}, score={"support": 0.01}), BuildBudget(), {})
    served_twice = standing.but(summary=standing.summary.but(worker_attempts=2))

    statement = scores_statement(Bundle.model_construct(wsb="1", signer="key"), [served_twice])

    (public,) = read_scores(statement.model_dump_json().encode()).standings
    assert BoardEntry(public.summary, "key", True, "run.json").marks == ["asked again", "low support"]


def test_each_field_of_a_summary_that_can_hold_text_has_been_looked_at():
    """A new one must be safe to publish, or be dropped in `wsb/publish/scores_only.py`."""
    schema = Summary.model_json_schema()

    def holds_text(part):
        if isinstance(part, list):
            return any(map(holds_text, part))
        if not isinstance(part, dict) or "enum" in part:
            return False
        if "$ref" in part:
            return holds_text(schema["$defs"][part["$ref"].rpartition("/")[2]])
        has_free_keys = part.get("additionalProperties") and "propertyNames" not in part
        return part.get("type") == "string" or has_free_keys or holds_text(list(part.values()))

    organisers = {"run", "builder", "worker_label", "model", "models", "scorer", "costs"}
    harnesses = {"worker", "problems", "fingerprint", "flags", "by_origin"}
    cleaned = {"question_set", "failures", "worker_failures", "unread", "work", "retrieval"}
    cleaned |= {"by_type", "by_persona", "by_workspace"}
    with_text = {name for name, part in schema["properties"].items() if holds_text(part)}
    assert with_text == organisers | harnesses | cleaned


@pytest.mark.parametrize("kinds", [("", ""), ("", ".whole"), (".whole", ""), (".whole", ".whole")])
def test_it_ranks_as_a_whole_bundle_does_and_beside_one(organiser, tmp_path, kinds):
    files = [organiser.folder / f"{run}{kind}.json" for run, kind in zip(BUILDERS, kinds, strict=True)]

    (board,), *_ = board_of(tmp_path, *files)

    assert [(row.rank, row.run, row.failed_builds) for row in board] == [(1, "finder", 0), (2, "smuggler", 1)]


def test_the_board_is_the_same_whatever_the_order_folder_or_copies(organiser, tmp_path):
    files = [organiser.folder / name for name in ("finder.json", "finder.whole.json", "smuggler.json")]
    public = tmp_path / "public"
    public.mkdir()
    for file in (*files, organiser.home / "signer.pem"):
        shutil.copy(file, public)
    shutil.copy(files[0], public / "later copy.json")

    assert board_of(tmp_path, *files) == board_of(tmp_path, *files[::-1]) == board_of(tmp_path, public)
    with pytest.raises(InputError, match="holds no bundle"):
        board_of(tmp_path, organiser.folder / "drive")


def test_any_changed_byte_is_an_integrity_violation(organiser, tmp_path):
    data = (organiser.folder / "finder.json").read_bytes()
    for place in random.Random(4).sample(range(len(data)), 100):
        changed = bytearray(data)
        changed[place] ^= 1
        (tmp_path / "changed.json").write_bytes(changed)
        with pytest.raises(IntegrityError):
            Harness().verify(bundle=tmp_path / "changed.json")


@pytest.mark.parametrize(
    "change",
    [('"mrr":0.0', '"mrr":0.9'), ('"totals":[0.0,', '"totals":['), ('"complete":true', '"complete":false')],
)
def test_a_signed_score_that_its_marks_do_not_bear_out_is_refused(organiser, tmp_path, change):
    payload = payload_of(organiser.folder / "smuggler.json").replace(*change)
    key = read_private_key(organiser.home / "private" / "signing.pem")
    (tmp_path / "forged.json").write_text(Envelope.sign(payload.encode(), key).model_dump_json())

    with pytest.raises(IntegrityError, match="do not add up"):
        Harness().verify(bundle=tmp_path / "forged.json")


@pytest.mark.parametrize("part", ["gold", "questions", "traces"])
def test_it_is_refused_with_a_flag_that_publishes_more(organiser, tmp_path, part):
    with pytest.raises(InputError, match=f"--scores-only cannot go with --with-{part}"):
        organiser.harness.export("finder", tmp_path / "out.json", scores_only=True, **{f"with_{part}": True})
    assert not (tmp_path / "out.json").exists()
