import io
import re
from dataclasses import replace

import pytest
from rich.console import Console

from tests.support.results import make_result, ranked, result_saying, simulated_result, spending
from wsb.protocol.usage import Usage
from wsb.publish.boards import boards_of
from wsb.publish.entries import BoardEntry
from wsb.publish.leaderboard import leaderboard_html, leaderboard_markdown
from wsb.report.comparison import print_comparison
from wsb.report.html import results_html
from wsb.report.markdown import results_markdown
from wsb.report.terminal import print_results, print_standings
from wsb.scoring.compare import compare
from wsb.scoring.summary import summarize

BUILDERS = ("raw", "rag", "fixed", "planned", "adaptive", "modeler", "research")
SPREAD = {name: [0.3, 0.6] for name in "abcdef"}
LEAN = spending("lean", {"w": [1000, 2000] * 5}, split=(300, 200))
HEAVY = spending("heavy", {"w": [2000, 3000] * 5}, split=(700, 0))


def printed(printer, subject):
    console = Console(file=io.StringIO(), width=80)
    printer(subject, console)
    return console.file.getvalue()


def table_of(*results):
    return printed(print_results, [summarize(result) for result in results])


def rows(text, label):
    return [
        re.split(r"\s{2,}", line.strip())[1:] for line in text.splitlines() if line.startswith(f"{label}  ")
    ]


def test_five_builders_stand_side_by_side_in_80_columns_and_more_go_below():
    results = [simulated_result(name, 0.5) for name in BUILDERS]

    five, seven = printed(print_standings, ranked(*results[:5])), table_of(*results)

    assert [len(row) for row in rows(five, "Scores, %")] == [5]
    assert rows(seven, "Scores, %") == [list(BUILDERS[:5]), list(BUILDERS[5:])]
    assert max(map(len, seven.splitlines())) <= 80


def test_the_table_has_scores_latency_tokens_fallback_and_build_cost():
    text = table_of(
        make_result("rag", {"a": [1, 0]}, score={"fallback": True}), make_result("raw", {"a": [0, 0]})
    )

    assert "Worker: model/scripted" in text
    assert rows(text, "Utility") == [["50.0", "0.0"]]
    assert rows(text, "Fallback rate") == [["100.0", "0.0"]]
    assert rows(text, "Tokens/question") == [["1,000", "1,000"]]
    assert rows(text, "Median latency") == [["1.0 s", "1.0 s"]]
    assert rows(text, "Build time") == [["2.0 s", "2.0 s"]]


def test_other_workers_tracks_and_questions_are_never_side_by_side():
    others = [{"model": None}, {"track": "persona"}]
    results = [
        make_result("x", SPREAD),
        make_result("y", {"z": [1]}),
        *(make_result("x", SPREAD, **o) for o in others),
    ]

    assert rows(table_of(*results), "Scores, %") == [["x"], ["y"], ["x"], ["x"]]


def test_two_revisions_of_a_run_are_told_apart():
    text = table_of(make_result("rag", SPREAD), make_result("rag", SPREAD, revision=2))

    assert rows(text, "Scores, %") == [["rag@1", "rag@2"]]


def test_an_incomplete_result_is_shown_without_means_and_with_the_reason():
    text = table_of(
        make_result("rag", {"a": [None, None]}, problems=("HTTP 429.",)), make_result("raw", {"a": [1, 0]})
    )

    assert rows(text, "Utility") == [["–", "50.0"]]
    assert "Incomplete (rag): 0 of 2 answers scored, so no means. HTTP 429." in text


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"build": {"isolated": False}}, "Not isolated (odd)"),
        ({"build": {"post_release": True}}, "Built after release (odd)"),
        ({"build": {"status": "timeout"}}, "Failed builds (odd): 6 of 6"),
        ({"score": {"usage": Usage(prompt_tokens=5, estimated=True)}}, "Tokens marked ~ are estimates (odd)"),
        ({"score": {"flags": ("unjudged",)}}, "unjudged (odd)"),
        ({"score": {"flags": ("generated",)}}, "Generated questions (odd): they share readers"),
        ({"model": None}, "The offline Worker is a smoke test"),
    ],
)
def test_each_caveat_is_printed_when_it_applies_and_only_then(changes, note):
    clean = make_result("clean", SPREAD)

    assert note in table_of(clean, make_result("odd", SPREAD, **changes))
    assert "!" not in table_of(clean)


def test_queries_without_a_validator_are_not_passed_off_as_the_benchmarks_score():
    result = make_result("rag", SPREAD, track="dab")
    units = [replace(part, unit=part.unit.but(facts={"without_validator": 1})) for part in result.units]

    assert "no validator" in table_of(replace(result, units=tuple(units)))
    assert "no validator" not in table_of(result)


def test_markup_and_escape_codes_stay_text():
    text = table_of(result_saying("[/red]\x1b[2J"))

    assert "[/red]" in text
    assert "\x1b" not in text


def test_the_conclusion_allows_for_the_number_of_builders():
    def conclusion(*losers):
        results = [
            make_result(name, {w: [0.1 * (name == "top") + 0.5] for w in "abcdef"})
            for name in ("top", *losers)
        ]
        return ranked(*results)[0].conclusion

    assert (
        conclusion("x")
        == "top has the highest utility, 60.0. The lead over x is more than chance would give."
    )
    assert "The lead over x and y may be chance, allowing for 3 comparisons." in conclusion("x", "y")


def test_a_comparison_gives_the_verdict_the_questions_and_the_break_even():
    frugal = {"build": {"usage": Usage(prompt_tokens=9000)}, "score": {"usage": Usage(prompt_tokens=100)}}
    a, b = (
        make_result("fixed", {"w": [1, 1, 0]}, **frugal),
        make_result("raw", {"w": [0, 1, 0.5], "extra": [1]}),
    )

    text = printed(print_comparison, compare(a, b))

    assert "Unclear whether fixed differs from raw (+16.7 points of utility)" in text
    assert rows(text, "Paired")[0] == ["Difference", "Won", "Lost", "Tied"]
    assert "There are too few questions to tell whether tokens differ." in text
    assert "Won by fixed: w/q0 (+100.0)\nLost by fixed: w/q2 (-50.0)" in text
    assert rows(text, "Tokens") == [["from 10 questions"]]
    assert "Left out, because the two did not have the same files and questions there: extra." in text


def everywhere(a, b):
    """The comparison, and the report in each of its forms."""
    standings = ranked(a, b)
    terminal = [printed(print_comparison, compare(a, b)), printed(print_standings, standings)]
    return [*terminal, results_markdown(standings), results_html(standings)]


def test_a_tie_in_answers_and_a_gap_in_tokens_is_said_in_words_with_what_the_interval_is_over():
    for text in everywhere(LEAN, HEAVY):
        assert "Answers tie at 100.0. lean takes 40% fewer tokens than heavy on this workspace." in text
        assert "Token intervals are over 10 questions" in text
    assert "heavy takes 67% more tokens than lean" in printed(print_comparison, compare(HEAVY, LEAN))


def test_a_saving_is_not_told_without_the_answers_that_it_cost():
    hasty = spending("hasty", {"w": [100] * 10}, wrong={"q0", "q1"})

    text = printed(print_comparison, compare(hasty, HEAVY))

    assert "On answers, hasty scores 80.0 and heavy 100.0. hasty takes 96% fewer tokens" in text


def test_the_leader_is_set_against_each_run_that_ties_with_it():
    alike = spending("alike", {"w": [1100, 1950] * 5})
    worse = spending("worse", {"w": [9000] * 10}, wrong={"q0"})

    assert ranked(worse, HEAVY, alike, LEAN)[0].token_conclusion == (
        "Answers tie at 100.0. lean takes 40% fewer tokens than heavy on this workspace. "
        "In tokens, lean does not clearly differ from alike."
    )


def test_a_comparison_has_the_split_and_points_of_the_curve():
    text = printed(print_comparison, compare(LEAN, HEAVY))

    assert rows(text, "  harness") == [["-400", "-400 to -400", "0.002"], ["300", "700"]]
    assert rows(text, "2,000 tokens") == [["100.0", "50.0"]]
    assert rows(table_of(LEAN, spending("plain", {"w": [900] * 10})), "  notes") == [["200", "–"]]
    assert "harness" not in table_of(make_result("plain", SPREAD))


def test_efficiency_with_no_budget_is_never_shown_as_a_number():
    entries = [BoardEntry(summarize(LEAN), "key", True, "lean.json")]
    boards = boards_of(entries)
    texts = [*everywhere(LEAN, HEAVY), leaderboard_markdown(boards), leaderboard_html(boards)]

    assert rows(texts[0], "Efficiency") == [["no budget", "no budget"]]
    for text in texts:
        assert "no budget" in text
        assert "No question has a token budget, so utility ignores tokens" in text


def test_efficiency_is_over_the_questions_that_have_a_budget():
    text = table_of(spending("some", {"w": [1000, 9000, 9000]}, budget={"q0": 1000}))

    assert rows(text, "Efficiency") == [["50.0"]]
    assert "Efficiency is over the 1 of 3 questions that have a token budget" in text


def test_a_tiny_loss_keeps_its_sign():
    a, b = make_result("a", {"w": [0.4996]}), make_result("b", {"w": [0.5]})

    assert "Lost by a: w/q0 (-0.04)" in printed(print_comparison, compare(a, b))


def test_utilities_that_print_alike_share_a_rank():
    results = [make_result(f"r{value}", {"w": [value]}) for value in (0.9, 0.1002, 0.1001, 0.05)]

    assert [entrant.rank for entrant in ranked(*results)[0].entrants] == [1, 2, 2, 4]
