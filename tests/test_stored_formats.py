"""What a released version stored opens, whole, in this one."""

import json
import tarfile
from pathlib import Path

import pytest

from wsb import open_surface
from wsb.experiment.records import Experiment
from wsb.store.paths import FORMAT

FIXTURES = Path(__file__).parent / "fixtures"
LASTING = ("run", "revision", "worker_label", "questions", "complete", "micro", "macro", "fingerprint")


@pytest.fixture(params=range(1, FORMAT + 1), autouse=True)
def old_store(wsb, request):
    with tarfile.open(FIXTURES / f"store-{request.param}.tar.xz") as archive:
        archive.extractall(wsb.folder, filter="data")


def lasting(results):
    return [{name: result[name] for name in LASTING} for result in results]


def test_it_verifies_and_reports_the_scores_that_it_had(wsb):
    then = json.loads((wsb.folder / "scores.json").read_text())

    wsb("verify")
    wsb("verify", "--run", "lines@1")
    now = wsb("report", "--html", "report.html", "--json").json

    assert lasting(now["results"]) == lasting(then["results"])
    assert len(then["results"]) == 4
    assert now["research"][0]["accuracy"] == then["research"][0]["accuracy"]
    assert "What does crate N-100 weigh?" in (wsb.folder / "report.html").read_text()
    assert [Experiment.read(path).attempts[0].name for path in wsb.home.glob("experiments/*.json")] == [
        "calm"
    ]


def test_its_frozen_surfaces_can_be_served_again(wsb):
    assert wsb("serve", "--frozen", "--run", "adaptive", "--fallback", "deny", "--json").result["complete"]

    (artifacts,) = wsb.home.glob("runs/adaptive/builds/depot/*/artifacts")
    with open_surface(artifacts) as surface:
        assert surface.call("sql", query="SELECT sum(Kg) FROM crates").data["rows"] == [[509]]
        assert surface.call("search", query="crate S-300").sources[0].file == "south.md"


def test_its_bundle_verifies(wsb):
    verified = wsb("verify", "--bundle", "bundle.json", "--key", ".wsb/signer.pem", "--json").json

    assert verified["recomputed"]
    assert [result["worker"] for result in verified["results"]] == ["model", "offline"]


def test_its_bundle_ranks(wsb):
    boards = wsb("leaderboard", "bundle.json", "--json").json["boards"]

    assert [[row["rank"] for row in board] for board in boards] == [[1], [None]]
