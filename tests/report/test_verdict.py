from dataclasses import replace

import pytest

from tests.report.test_terminal import printed, rows, table_of
from tests.support.results import folder_results, make_result, ranked, spending
from wsb.protocol.builds import Update
from wsb.protocol.errors import InputError
from wsb.protocol.usage import Usage
from wsb.report import figures
from wsb.report.comparison import print_comparison
from wsb.report.markdown import results_markdown
from wsb.report.terminal import print_standings, print_verdicts
from wsb.scoring.compare import compare
from wsb.scoring.marks import scorer_name
from wsb.scoring.statistics import Interval

SOURCES = [[f"{number % 20}.md"] for number in range(60)]
SPARE = [f"spare/{number}.md" for number in range(100)]
CLEAR = {"top": [1] * 60, "low": [0] * 25 + [1] * 35}


def in_each_form(*results):
    standings = ranked(*results)
    terminal = [printed(print_standings, standings), printed(print_verdicts, standings)]
    return [printed(print_comparison, compare(*results)), *terminal, results_markdown(standings)]


def with_parts(result, **changes):
    return replace(result, units=tuple(replace(part, **changes) for part in result.units))


def test_one_folder_gets_a_verdict_with_no_empty_column_and_no_twin_row():
    for text in in_each_form(*folder_results(SOURCES, **CLEAR)):
        assert "top is better than low (+41.7 points of utility, 95% interval +3" in text
        assert "60 questions on 20 files" in text
        assert "Macro" not in text and " – " not in text


def test_macro_is_shown_when_workspaces_differ_in_size():
    assert rows(table_of(make_result("x", {"a": [1, 1, 1], "b": [0]})), "Macro utility") == [["50.0"]]


@pytest.mark.parametrize(
    ("files", "spare", "low", "advice"),
    [
        (60, SPARE, [0] * 4 + [1] * 56, "about 40 more questions would settle it."),
        (20, SPARE, ([0] * 3 + [1] * 17) * 3, "about 50 more questions, on 17 more files, would settle it."),
        (20, (), ([0] * 3 + [1] * 17) * 3, "about 300 more questions would settle it."),
        (2, (), [0] * 60, "No file is left to ask about"),
        (2, SPARE, [0] * 60, "A verdict takes questions on at least 6 separate files."),
        (20, SPARE, [1] * 60, "They are level"),
    ],
)
def test_an_unclear_verdict_says_what_would_settle_it(files, spare, low, advice):
    sources = [[f"{number % files}.md"] for number in range(60)]

    for text in in_each_form(*folder_results(sources, files=spare, top=[1] * 60, low=low)):
        assert "Unclear whether top differs from low" in text and advice in text


def test_the_leader_of_many_needs_a_clearer_lead():
    marks = {"top": [1] * 60, "near": [0] * 6 + [1] * 54}

    two, three = (
        printed(print_verdicts, ranked(*folder_results(SOURCES, **marks, **more)))
        for more in ({}, {"far": [0] * 60})
    )

    assert "top is better than near" in two
    assert "top is better than far" in three and "Unclear whether top differs from near" in three
    assert "allows for 3 comparisons" in three
    assert "Taken alone, the gap to near is clear (p 0.031)" in three and "`wsb compare top near`" in three
    assert "Taken alone" not in two


def test_questions_are_not_advised_on_more_files_than_there_are():
    results = folder_results([["a.md"], ["b.md"]] * 30, files=["c.md"], top=[1] * 60, low=[0] * 60)

    text = printed(print_verdicts, ranked(*results))

    assert "Only 1 file is left to ask about" in text and "would settle it" not in text


def judged_by(judge, result):
    (part,) = result.units
    return with_parts(result, scorecards=tuple(c.but(scorer=scorer_name(judge)) for c in part.scorecards))


def test_a_run_without_the_others_judge_is_named_in_their_verdict_with_that_judge():
    def changes(run, _):
        return {"flags": ("unjudged",) * (run == "late")}

    top, low, late = folder_results(SOURCES, changes=changes, **CLEAR, late=[0] * 60)
    standings = ranked(judged_by("wise", top), judged_by("wise", low), late)

    for text in (printed(print_verdicts, standings), printed(print_standings, standings)):
        assert "1 workspace · judge: wise" in text
        assert "Not compared with late: the judges differ (none there, wise here)." in text
        assert "`wsb score --run late --judge wise`" in text and "--judge scripted" not in text


def test_a_verdict_names_runs_that_are_incomplete_or_had_other_questions():
    runs = {"a": {"w": [1, 1]}, "b": {"w": [0, 1]}, "half": {"w": [1, None]}, "other": {"v": [1]}}

    text = printed(print_verdicts, ranked(*(make_result(*each) for each in runs.items())))

    assert "Not compared with half: not all answers are scored." in text
    assert "Not compared with other: the files, questions or gold differ." in text


def test_small_figures_are_readable_and_keep_their_sign():
    assert [figures.points(each) for each in (-0.000099, -0.0001, -1e-6, 0)] == ["-0.01"] * 3 + ["+0.0"]
    assert figures.signed_span(Interval(low=-0.00007, high=0.249)) == "just under 0 to +24.9"
    assert figures.signed_span(Interval(low=0.07, high=12), figures.signed_count) == "+0.1 to +12"


def test_a_question_is_not_lost_by_a_few_more_tokens():
    budget = dict.fromkeys(("q0", "q1", "q2"), 3000)
    a = spending("a", {"w": [1010, 1010, 1010]}, budget=budget)
    b = spending("b", {"w": [1000, 1000, 1000]}, budget=budget, wrong={"q0"})

    comparison = compare(a, b)
    text = printed(print_comparison, comparison)

    assert rows(text, "Utility")[0][1:] == ["1", "0", "2"]
    assert "Lost by a: none" in text and "2 questions on which only the tokens differ" in text
    assert comparison.micro["utility"].lost == len(comparison.lost) == 2


@pytest.mark.parametrize(("extra", "is_uneven"), [([2] * 19 + [90], True), ([8, 12] * 10, False)])
def test_a_p_value_that_seems_not_to_fit_its_token_interval_is_explained(extra, is_uneven):
    a, b = spending("a", {"w": [1000 + each for each in extra]}), spending("b", {"w": [1000] * 20})

    assert ("a few large gaps outweigh the rest" in printed(print_comparison, compare(a, b))) == is_uneven


@pytest.mark.parametrize("files_changed", [False, True])
def test_new_questions_alone_are_not_called_a_new_build(files_changed):
    result = make_result("x", {"w": [1]}, is_earlier=True, unserved_revision=2)

    text = table_of(with_parts(result, superseded=True, files_changed=files_changed))

    assert ("latest build" in text, "Earlier questions" in text) == (files_changed, not files_changed)


def test_own_questions_are_shown_apart_from_generated_ones():
    results = folder_results(SOURCES, changes=lambda _, at: {"flags": ("generated",) * (at < 40)}, **CLEAR)

    texts = in_each_form(*results)

    assert rows(texts[1], "Your own (20)") == [["100.0", "100.0"]]
    assert rows(texts[1], "Generated (40)") == [["100.0", "37.5"]]
    for text in texts:
        assert "Your own questions alone (20): unclear against low (+0.0)." in text
        assert "Generated questions alone (40): top is better than low (+62.5)." in text


def test_a_withheld_verdict_gives_the_command_for_the_revision_that_was_shown():
    def changes(run, _):
        return {"flags": ("unjudged",), "evidence": 1, "efficiency": 1}

    top, low = folder_results(SOURCES, changes=changes, **CLEAR)

    for text in in_each_form(top, replace(low, is_earlier=True)):
        assert "Withheld between top and low: 25 unjudged answers could change it." in text
        assert "wsb score --run top --run low@1 --judge scripted" in text
        assert "is better" not in text


def test_gold_that_cannot_be_unsealed_withholds_the_verdict():
    for text in in_each_form(*(with_parts(each, gold=()) for each in folder_results(SOURCES, **CLEAR))):
        assert "Withheld" in text and "the seal's key" in text and "is better" not in text


def test_a_verdict_on_superseded_gold_says_so():
    results = (with_parts(each, superseded=True) for each in folder_results(SOURCES, **CLEAR))

    for text in in_each_form(*results):
        assert "Verdict on this workspace, by superseded gold" in text


@pytest.mark.parametrize(
    ("files_changed", "changes", "commands"),
    [
        (False, {}, ["serve"]),
        (True, {}, ["update", "serve"]),
        (True, {"is_earlier": True, "unserved_revision": 2}, ["serve"]),
        (True, {"is_earlier": True}, []),
    ],
)
def test_the_remedy_for_superseded_gold_fits_what_else_has_changed(files_changed, changes, commands):
    result = with_parts(make_result("x", {"w": [1]}, **changes), superseded=True, files_changed=files_changed)

    text = table_of(result)

    assert "Superseded gold" in text
    assert [word for word in ("update", "serve") if f"`wsb {word}" in text] == commands
    assert ("`wsb serve --frozen --run x --model scripted`" in text) == bool(commands)


def test_an_updates_cost_stands_beside_the_cold_builds():
    update = Update(previous="0" * 64, cold_seconds=90, cold_usage=Usage(prompt_tokens=5000))
    build = {"update": update, "seconds": 3, "usage": Usage(prompt_tokens=70)}

    text = table_of(make_result("kept", {"w": [1]}, build=build), make_result("cold", {"w": [1]}))

    assert rows(text, "Build time") == [["90.0 s", "2.0 s"]]
    assert rows(text, "  last update") == [["3.0 s", "–"], ["70", "–"]]
    assert "Updated (kept)" in text and "after release" not in text


def test_a_run_on_superseded_gold_is_not_compared_with_one_on_the_current_gold():
    old = with_parts(make_result("old", {"before": [1]}), superseded=True)

    with pytest.raises(InputError, match="old rests on superseded gold"):
        compare(make_result("new", {"after": [1]}), old)


def test_a_run_that_is_named_twice_still_gets_a_verdict():
    top, low = folder_results(SOURCES, **CLEAR)

    assert "top is better than low" in printed(print_verdicts, ranked(top, low, low))
