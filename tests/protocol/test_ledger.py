import pytest

from wsb.protocol.errors import IntegrityError
from wsb.protocol.ledger import Ledger


@pytest.fixture
def path(tmp_path):
    ledger = Ledger([], tmp_path / "ledger.jsonl")
    ledger.record("built", build="b1")
    ledger.record("frozen", digest="d1")
    ledger.record("released", commitment="c1")
    return ledger.origin


def test_an_event_that_is_recorded_again_stands_once(path):
    Ledger.read(path).record("released", commitment="c1")

    assert [event.event for event in Ledger.read(path).events] == ["built", "frozen", "released"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: [lines[0], lines[1].replace("d1", "d2"), lines[2]],
        lambda lines: [lines[0], lines[1], lines[2].replace("c1", "c2")],
        lambda lines: [lines[0], lines[2]],
        lambda lines: [lines[1], lines[0], lines[2]],
    ],
    ids=["edited", "last edited", "removed", "reordered"],
)
def test_a_damaged_chain_is_refused(path, damage):
    path.write_text("\n".join(damage(path.read_text().splitlines())))

    with pytest.raises(IntegrityError, match="chain is broken"):
        Ledger.read(path)


def test_nothing_is_released_before_a_freeze(tmp_path):
    ledger = Ledger([], tmp_path / "ledger.jsonl")
    ledger.record("built", build="b1")

    with pytest.raises(IntegrityError, match="No `frozen` event comes before"):
        ledger.record("released", commitment="c1")
    assert len(Ledger.read(ledger.origin).events) == 1
