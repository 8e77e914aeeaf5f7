import pytest

from tests.support.results import make_builder, make_result
from wsb.protocol.builds import BuildBudget
from wsb.protocol.challenges import ChallengeWorker, Entry, Terms
from wsb.protocol.origins import LockCheck, Origin
from wsb.protocol.usage import ListedCost, Usage
from wsb.publish.boards import boards_of
from wsb.publish.entries import BoardEntry
from wsb.publish.leaderboard import leaderboard_markdown
from wsb.publish.records import Release
from wsb.publish.standings import standing_of
from wsb.scoring.summary import summarize

TERMS = Terms(name="Spring", units=(), worker=ChallengeWorker(kind="model"), attempts=3)


def entry(run, value, trusted=True, summary=None, **changes):
    made = summarize(make_result(run, {"a": [value], "b": [0.5]}, **changes))
    return BoardEntry(made.but(**summary or {}), "sha256:1234", trusted, f"{run}.json")


def places(*entries):
    return [[(rank, each.summary.run) for rank, each in board.places] for board in boards_of(entries)]


def test_equal_results_share_a_rank_and_an_incomplete_one_has_none():
    boards = places(entry("stuck", None), entry("low", 0), entry("x", 1), entry("y", 1))

    assert boards == [[(1, "x"), (1, "y"), (3, "low"), (None, "stuck")]]


def test_only_equal_tracks_fingerprints_questions_and_scorers_are_ranked_together():
    apart = [entry(field, 1, summary={field: "other"}) for field in ("fingerprint", "question_set", "scorer")]
    alias = entry("alias", 0.5, summary={"worker_label": "model/another-name"})

    boards = places(*apart, entry("track", 1, track="persona"), entry("base", 0), alias)

    assert boards[0] == [(1, "alias"), (2, "base")]
    assert boards[1:] == [[(1, name)] for name in ("fingerprint", "question_set", "scorer", "track")]


def test_the_offline_worker_gets_rows_apart_and_no_ranks():
    entries = [entry("x", 0, model=None), entry("y", 1, model=None), entry("served", 0)]

    assert places(*entries) == [[(1, "served")], [(None, "x"), (None, "y")]]
    assert "| – | y | y | 75.0 |" in leaderboard_markdown(boards_of(entries))


def test_marks_are_shown_and_explained():
    doubtful = entry("doubtful", None, trusted=False, build={"isolated": False, "post_release": True})

    text = leaderboard_markdown(boards_of([entry("clean", 1), doubtful]))

    assert entry("clean", 1).marks == []
    assert (
        "| incomplete, not isolated, built after release, untrusted signer | sha256:1234 | doubtful.json |"
        in text
    )
    assert "- not isolated: the Builder ran outside a sandbox." in text


def marked(run, values, **changes):
    """An entry with marks to pair. `values` are one workspace's, or else by workspace."""
    result = make_result(run, values if isinstance(values, dict) else {"drive": values}, **changes)
    standing = standing_of(result, BuildBudget(), {})
    return BoardEntry(standing.summary, "sha256:1234", True, f"{run}.json", paired=standing.paired)


def right(count, of=40):
    return [1] * count + [0] * (of - count)


def attempt(entrant, number, count, terms=TERMS):
    made = marked(f"{entrant}-{number}", right(count))
    return made._replace(challenge=Entry(terms=terms, entrant=entrant, attempt=number))


def with_model(run, model, **changes):
    return entry(run, 1, builder=make_builder(run).but(model=model), **changes)


def test_rows_share_a_rank_until_one_of_that_rank_beats_them():
    counts = {"a": 30, "b": 26, "c": 22, "d": 21, "e": 5}
    entries = {run: marked(run, right(count)) for run, count in counts.items()}

    assert places(entries["b"], entries["c"]) == [[(1, "b"), (1, "c")]]
    assert places(*entries.values()) == [[(1, "a"), (1, "b"), (3, "c"), (3, "d"), (5, "e")]]
    assert "paired test at the 5% level over the questions" in leaderboard_markdown(
        boards_of(list(entries.values()))
    )


def test_the_same_gap_is_clear_only_if_it_is_consistent():
    leader, behind, different = (
        marked(run, values) for run, values in {"a": right(24), "b": right(17), "c": right(17)[::-1]}.items()
    )

    assert places(leader, behind) == [[(1, "a"), (2, "b")]]
    assert places(leader, different) == [[(1, "a"), (1, "c")]]


def test_with_enough_workspaces_a_lead_on_one_of_them_is_not_clear():
    level = {name: right(5, of=10) for name in "uvwxyz"}
    base = marked("base", level | {"u": right(0, of=10)})
    lucky = marked("lucky", level | {"u": right(10, of=10)})
    steady = marked("steady", {name: right(6, of=10) for name in level})

    assert places(base, lucky) == [[(1, "lucky"), (1, "base")]]
    assert places(base, steady) == [[(1, "steady"), (2, "base")]]


@pytest.mark.parametrize(
    ("other", "stated"),
    [
        ({"budget": BuildBudget(seconds=60)}, "build budget: 60 s, 1,000,000 tokens ·"),
        ({"budget": BuildBudget(tokens=5)}, "build budget: 30 min, 5 tokens ·"),
        ({"budget": BuildBudget(memory=10**9)}, "1,000,000 tokens, 1.0 GB of memory"),
        ({"summary": entry("other", 1).summary.but(trials=3)}, "3 trials"),
        ({"challenge": Entry(terms=TERMS, entrant="ann", attempt=1)}, "Challenge: Spring"),
    ],
)
def test_other_terms_get_a_table_whose_heading_states_them(other, stated):
    usual, apart = boards_of([entry("base", 0), entry("other", 1)._replace(**other)])

    assert stated in apart.heading
    assert stated not in usual.heading


def test_a_builder_with_no_model_stands_in_the_table_of_each_model():
    entries = [with_model("small", "m-1"), with_model("large", "m-2"), entry("rag", 0)]

    assert places(*entries) == [[(1, "small"), (2, "rag")], [(1, "large"), (2, "rag")]]
    assert boards_of(entries)[1].heading.endswith("Builder's model: m-2 or none")


def test_a_row_shows_what_it_was_allowed_what_it_cost_and_what_failed():
    usage = Usage(prompt_tokens=500, calls=1, listed=ListedCost(dollars=1.5, calls=1, sources=("a table",)))
    row = with_model(
        "agent",
        "m-1",
        revision=2,
        build={"usage": usage},
        score={"fallback": True, "flags": ("own_tools", "asked_again")},
        summary={"failed_builds": 1, "broken_answers": 2, "worker_attempts": 3},
    )

    (board,) = boards_of([row])

    assert (board.details(row) | board.conditions(row)).items() >= {
        "Fallback rate": "100.0",
        "Failures": "1 build, 2 answers",
        "Build cost": "4.0 s, 1,000 tokens, $3.00",
        "Attempt": "revision 2, served 3 times, 2 answers replaced",
        "Budget": "30 min, 1,000,000 tokens",
        "Builder model": "m-1",
        "Own tools": "yes",
    }.items()


def test_an_entrant_has_one_ranked_row_and_its_other_attempts_stay_visible():
    entries = [attempt("ann", 1, 30), attempt("ann", 2, 10), attempt("bo", 3, 20), attempt("bo", 4, 40)]

    text = leaderboard_markdown(boards_of(entries))

    assert places(*entries) == [[(1, "ann-1"), (2, "bo-3"), (None, "bo-4"), (None, "ann-2")]]
    marks = [each.marks for each in boards_of(entries)[0].entries]
    assert marks == [[], [], ["over its attempts"], ["other attempt"]]
    assert "| 1 of 3 (2 made) |" in text
    assert "Missing attempts (bo): this table has no bundle for 2 of the first 4 attempts." in text
    assert "attempts (ann)" not in text


def test_notes_name_an_entry_by_its_entrant_and_attempt():
    row = attempt("ann", 2, 30)

    text = leaderboard_markdown(boards_of([row._replace(summary=row.summary.but(failed_builds=1))]))

    assert "Failed builds (ann's attempt 2): 1 of" in text


def test_two_results_for_one_attempt_are_pointed_out():
    assert "Repeated attempts (ann)" in leaderboard_markdown(
        boards_of([attempt("ann", 1, 30), attempt("ann", 1, 10)])
    )


def test_challenges_that_differ_in_any_term_are_ranked_apart():
    longer = TERMS.but(attempts=4)

    assert places(attempt("ann", 1, 9), attempt("bo", 1, 30, longer)) == [[(1, "ann-1")], [(1, "bo-1")]]


def test_the_hubs_commit_an_ignored_lock_an_update_and_old_gold_are_shown():
    release = Release.of(Origin(revision="c0ffee" * 6, lock=LockCheck(changed=("task_1/a.md",))))
    row = entry("x", 1, summary={"incremental": True, "superseded": True})._replace(releases=(release,))

    assert row.marks == ["updated", "superseded gold", "lock ignored"]
    assert "The workspaces are from the Hub's commit c0ffeec0ffee." in leaderboard_markdown(boards_of([row]))
