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
    "What fraction of parcels were insured?": 0.28371,
    "What was the turnover, in millions?": 47664.0,
    "How many forklifts were serviced?": 45,
    "When did the strike begin?": "2021-03-05",
    "Why did margins fall?": {"cause": "Fuel rose", "Nordvik Lines": 1},
}
TABLES = {
    "Rank the chandlers with a score over 2.5.": (
        'Café Zéphyr & Sons,4.714285714\n"Rope, Tar and Twine (Old Quay)",2.5\nMarlinspike Stores,3.0\n'
    ),
    "Which province has most berths, and how many?": "NS,64",
    "Which cargoes are commonest?": "Timber\nGrain\nCement",
}
VALIDATED = {
    "answer_type": "freeform",
    "validator": 'def validate(_):\n    names = ["NS", "Nova Scotia"]\n    return False, "Nothing matched"',
}


def guard(baseline=BASELINE):
    cases = [
        (Question(id=text, text=text, workspace="w"), Gold(id=text, answer=gold))
        for text, gold in CASES.items()
    ]
    cases += [
        (Question(id=text, text=text, workspace="w"), Gold(id=text, answer=gold, **VALIDATED))
        for text, gold in TABLES.items()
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
        ("Near 4.71, 4.7 or 4,714.", "Near [gold], [gold] or [gold]."),
        ("It is four point seven one.", "It is [gold]."),
        (
            "About 12,500 t, or 12.5k, or 12 480, or 1.248e4.",
            "About [gold] t, or [gold], or [gold], or [gold].",
        ),
        ("It is 28.4%, or 28.37.", "It is [gold], or [gold]."),
        ("Of insured ones, 28 percent.", "Of insured ones, [gold]."),
        ("It is 101/356.", "It is [gold]."),
        ("Expect $47.7 billion.", "Expect $[gold]."),
        ("There are forty-five forklifts.", "There are [gold] forklifts."),
        ("It was on March 5th, 2021 (05/03/2021).", "It was on [gold] ([gold])."),
        ("Put cafe zephyr and sons first.", "Put [gold] first."),
        ("Put rope,  tar &\ntwine next.", "Put [gold]\n[gold] next."),
        ("Mind marlin_spike_store.", "Mind [gold]."),
        ("Do not omit Marlinspike.", "Do not omit [gold]."),
        ("Think of nordvik lines.", "Think of [gold]."),
        ("Filter on 'NS'.", "Filter on '[gold]'."),
        ("Prefer nova scotia.", "Prefer [gold]."),
        ("Expect timber, then grain.", "Expect [gold], then [gold]."),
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
        "Sample 45 rows, and round to 2 places.",
        "Know the grain of each table.",
        "A score over 2.5 excludes 2.5 itself.",
        "Rank the chandlers in 3 steps.",
        "Dates may look like 2021-12-31.",
        "Old rows may be stale. Stores differ.",
        "If nothing matched, loosen the filter.",
    ],
)
def test_ordinary_advice_passes(change):
    assert not guard().found_in(change)


def test_gold_in_the_baseline_is_counted():
    assert guard("Be brief.").in_baseline == 0
    assert guard("Kestrel Haulage moved 12480.5 t.").in_baseline == 2


def test_beside_its_question_even_a_common_value_is_gold():
    assert not guard().found_in("count\n3")
    text = "How many shipments arrived damaged?"
    assert guard().found_in("count\n3", about=Question(id=text, text=text, workspace="w")) == {(6, 7)}
