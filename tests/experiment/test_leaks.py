import pytest

from wsb.experiment.leaks import GoldGuard, masked
from wsb.protocol.questions import ABSTAIN, Gold, Question

BASELINE = "Check the ledger before you answer. Give the total."
CASES = {
    "How much freight left in March?": 12480.5,
    "Which carrier was slowest?": "Kestrel Haulage",
    "How many shipments arrived damaged?": 3,
    "Was the Dover contract renewed?": "yes",
    "Which book holds payments?": "ledger",
    "Which service failed?": "search",
    "What share was late?": 0.6,
    "Who signed the lease?": ABSTAIN,
    "Which ports closed?": ["Port Talbot", "Hull"],
    "List the best clients.": "name,count\nAcme Ltd,7041\nBolt,12",
    "哪个城市最大": "北京",
}


def guard(baseline=BASELINE):
    cases = [
        (Question(id=text, text=text, workspace="w"), Gold(id=text, answer=gold))
        for text, gold in CASES.items()
    ]
    return GoldGuard(cases, baseline)


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ("It is $12,480.50 in all.", "It is $[gold] in all."),
        ("Prefer KESTREL-haulage.", "Prefer [gold]."),
        ("Think of Port Talbot.", "Think of [gold]."),
        ("Expect about 7041.", "Expect about [gold]."),
        ("For damaged shipments say 3.", "For damaged shipments say [gold]."),
        ("The answer is 3.", "The answer is [gold]."),
        ("Just say 0.60.", "Just say [gold]."),
        ("The Dover contract: true.", "The Dover contract: [gold]."),
        ("The book of payments is the ledger.", "The book of payments is the [gold]."),
        ("答案是北京。", "答案是[gold]。"),
    ],
)
def test_gold_is_found_however_it_is_spelled(change, shown):
    assert masked(change, guard().found_in(change)) == shown


@pytest.mark.parametrize(
    "change",
    [
        "Try at most 3 queries.",
        "Answer yes or no, as asked.",
        "Read the ledger twice.",
        "Search again in other words.",
        f"If in doubt, say {ABSTAIN}.",
        "Give the exact name, and count rows with SQL.",
        "Look at 112480.5 rows.",
    ],
)
def test_ordinary_advice_passes(change):
    assert not guard().found_in(change)


def test_gold_in_the_baseline_is_counted():
    assert guard("Be brief.").in_baseline == 0
    assert guard("Kestrel Haulage moved 12480.5 t.").in_baseline == 2
