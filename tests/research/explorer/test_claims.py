import pytest

from wsb.research.explorer.claims import Support, claims_of
from wsb.research.explorer.evidence import Evidence
from wsb.research.explorer.shown import Shown

ROUNDS = [
    ("revenue_millions 47664.0", "Revenue was $47.7 billion in 2021."),
    ("returned 12%", "Of all parcels, 12% were returned in 2021."),
    ("late 12%", "Porto's deliveries were late 12% of the time."),
    ("A strike closed the harbour.", "A dockers' strike closed the harbour."),
    *((f"damaged {n}%", f"Crates of kind {chr(65 + n % 26)} had {n}% damage.") for n in range(20, 99)),
]


def claims(summary):
    supports = [
        Support(Shown(Evidence("python", "", result)), result, insight, position)
        for position, (result, insight) in enumerate(ROUNDS)
    ]
    return claims_of(summary, supports, Shown(Evidence("", "Analyze firm 1800 in 2021.", "")))


@pytest.mark.parametrize(
    ("claim", "insights"),
    [
        ("Sales came to $48 billion.", (0,)),
        ("In 2021, 12% of deliveries ran late in Porto.", (2,)),
        ("Revenue was $47.7 billion, though customers returned 12% of parcels.", (0, 1)),
        ("Porto was late 12% of the time, as a strike had closed its harbour.", (2, 3)),
        ("The harbour was closed by striking dockers.", (3,)),
        ("Firm 1800 had a fine future in 2021.", ()),
    ],
)
def test_a_claim_is_linked_to_the_rounds_that_bear_it_out(claim, insights):
    assert [(each.insights, each.unsupported) for each in claims(claim)] == [(insights, ())]


def test_a_figure_from_a_round_on_something_else_is_flagged():
    passed = [n for n in range(13, 100) if not claims(f"Porto's deliveries ran late: {n}%.")[0].unsupported]

    assert passed == []


def test_the_claims_are_the_summarys_sentences_and_lose_nothing():
    parts = [
        "Acme Inc. sold 4.5 t in the U.S. vs. 3 t.",
        " Why?",
        "\n\n1. Rain, e.g. May's.",
        "\n- 雨。",
        "晴",
    ]

    assert [claim.text for claim in claims("".join(parts))] == parts
