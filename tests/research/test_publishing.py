"""Research runs are compared, exported and verified as a Builder's runs are."""

import base64
import json
import shutil

import pytest

from tests.support.cli import Wsb
from tests.support.research import researcher
from tests.support.scripted import ScriptedServer
from wsb.publish.envelope import Envelope, read_private_key

EVERYTHING = ["--with-questions", "--with-gold", "--with-traces"]


@pytest.fixture(scope="module")
def wsb(tmp_path_factory, built_store, hospital_script):
    """`reads` finds 4 of the 6 items. `idle` finds none, `part` has one patient, and `unjudged` no marks."""
    wsb = Wsb(tmp_path_factory.mktemp("publishing"))
    shutil.copytree(built_store, wsb.home)
    command = ["research", "ddr_mimic", "--model", "m", "--sandbox", "process"]
    idle = researcher("FINISH: Nothing stands out.")
    with ScriptedServer(
        lambda request: (idle if request.body["model"] == "idle" else hospital_script)(request)
    ) as server:
        wsb.environment |= server.environment
        wsb(*command, "--run", "reads", "--judge", "judge")
        wsb(*command, "--run", "idle", "--judge", "judge", "--model", "idle")
        wsb(*command, "--run", "part", "--judge", "judge", "--entity", "101")
        wsb(*command, "--run", "unjudged", "--entity", "101")
    return wsb


def statement_in(path):
    return json.loads(base64.b64decode(json.loads(path.read_text())["payload"]))


def test_two_explorers_are_compared_item_by_item(wsb):
    compared = wsb("compare", "reads", "idle", "--json").json

    rounds = compared["accuracy"]["rounds"]
    assert (rounds["mean"], rounds["won"], rounds["lost"], rounds["tied"]) == (pytest.approx(4 / 6), 4, 0, 2)
    assert (rounds["groups"], compared["verdict"]) == (3, "too_few_workspaces")
    assert compared["accuracy"]["summary"]["mean"] == pytest.approx(1 / 6)
    assert "reads minus idle is +66.7 points" in wsb("compare", "reads", "idle").stdout


def test_only_shared_entities_are_compared(wsb):
    compared = wsb("compare", "idle", "part", "--json").json

    assert (compared["accuracy"]["rounds"]["mean"], compared["left_out"]) == (-1, ["102", "103"])
    assert compared["a"]["covers"] == ["101"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reads", "unjudged"], "One judge must have scored both"),
        (["reads", "raw"], "only with another research run"),
        (["reads", "idle", "--track", "ddr_10k"], "same import of ddr_10k"),
    ],
)
def test_what_cannot_be_compared_is_refused(wsb, arguments, message):
    assert message in wsb("compare", *arguments, code=2).stderr


def test_scores_only_is_refused(wsb, tmp_path):
    refused = wsb("export", "reads", tmp_path / "scores.json", "--scores-only", code=2)

    assert "--scores-only is for a Builder's run" in refused.stderr
    assert not (tmp_path / "scores.json").exists()


def test_a_bundle_verifies_with_no_store_and_keeps_data_and_checklist_secret(wsb, tmp_path):
    stored = wsb("report", "--run", "reads", "--json").json["research"][0]
    exported = wsb("export", "reads", tmp_path / "plain.json", "--json").json
    elsewhere = Wsb(tmp_path)

    verified = elsewhere("verify", "--bundle", "plain.json", "--key", exported["public_key"], "--json").json

    assert (verified["trusted"], verified["recomputed"]) == (True, False)
    assert verified["research"][0]["accuracy"] == stored["accuracy"]
    assert "66.7" in elsewhere("verify", "--bundle", "plain.json").stdout
    text = json.dumps(statement_in(tmp_path / "plain.json"))
    assert not [
        secret for secret in ("sepsis", "Okonkwo", "Which infection", str(wsb.home)) if secret in text
    ]
    assert "not ranked" in elsewhere("leaderboard", "plain.json", code=2).stderr


def raise_accuracy(study):
    study["summary"]["accuracy"]["rounds"]["over_items"] = 1.0


def flip_a_mark(study):
    last = study["explorations"][-1]
    last["marks"] = last["marks"].replace("insufficient", "correct")


def reword_an_insight(study):
    files = study["explorations"][0]["files"]
    files["insights.json"] = files["insights.json"].replace("sepsis", "measles")


def hide_an_entity(study):
    del study["explorations"][-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (raise_accuracy, "does not follow from the judge's marks"),
        (flip_a_mark, "marks file"),
        (reword_an_insight, "insights file"),
        (hide_an_entity, "summary of ddr_mimic"),
    ],
)
def test_a_full_bundle_is_counted_again_so_that_even_its_signer_cannot_change_it(
    wsb, tmp_path, change, message
):
    path = tmp_path / "full.json"
    wsb("export", "reads", path, *EVERYTHING)
    assert wsb("verify", "--bundle", path, "--json").json["recomputed"]
    statement = statement_in(path)
    change(statement["predicate"]["studies"][0])
    key = read_private_key(wsb.home / "private/signing.pem")
    path.write_text(Envelope.sign(json.dumps(statement).encode(), key).model_dump_json())

    assert message in wsb("verify", "--bundle", path, code=3).stderr
