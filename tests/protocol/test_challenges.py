import pytest
from pydantic import ValidationError

from wsb.protocol.builds import BuildBudget
from wsb.protocol.challenges import ChallengeWorker, Entry, Terms

TERMS = Terms(name="spring", units=(), worker=ChallengeWorker(kind="offline"))


def test_a_default_and_its_value_give_one_digest():
    spelled_out = Terms(**dict(TERMS) | {"budget": BuildBudget(seconds=1800.0), "live_seconds": 60.0})

    assert spelled_out.digest == TERMS.digest != TERMS.but(attempts=2).digest


def test_an_entry_holds_the_digest_of_its_own_terms():
    entry = Entry(terms=TERMS, entrant="north", attempt=1)

    assert Entry.model_validate_json(entry.model_dump_json()).terms_digest == TERMS.digest
    with pytest.raises(ValidationError, match="not that of the terms"):
        Entry.model_validate_json(entry.but(terms=TERMS.but(trials=3)).model_dump_json())
