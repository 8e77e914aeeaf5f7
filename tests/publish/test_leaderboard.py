from tests.support.results import make_result
from wsb.publish.leaderboard import BoardEntry, boards_of, leaderboard_markdown
from wsb.scoring.summary import summarize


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
    assert "| – | y | y | 75.0 |" in leaderboard_markdown(entries)


def test_marks_are_shown_and_explained():
    doubtful = entry("doubtful", None, trusted=False, build={"isolated": False, "post_release": True})

    text = leaderboard_markdown([entry("clean", 1), doubtful])

    assert entry("clean", 1).marks == []
    assert (
        "| incomplete, not isolated, built after release, untrusted signer | sha256:1234 | doubtful.json |"
        in text
    )
    assert "- not isolated: the Builder ran outside a sandbox." in text
