from dataclasses import replace

import numpy as np
import pytest

from tests.support.results import folder_results, make_result
from tests.support.simulation import Folder, verdict_on
from wsb.protocol.retrieval import RetrievalMarks
from wsb.scoring.compare import compare
from wsb.scoring.folder_verdict import folder_verdict

SPARE = [f"spare/{number}.md" for number in range(200)]


def on_files(files, questions=60):
    return [[f"{number % files}.md"] for number in range(questions)]


def test_equal_builders_are_seldom_called_different_and_a_real_gain_is_mostly_found():
    equal, gain = Folder().verdicts(150), Folder(wins=0.25, losses=0.05).verdicts(150)

    assert sum(each.verdict != "unclear" for each in equal) <= 0.07 * 150
    assert sum(each.verdict == "better" for each in gain) >= 0.6 * 150


def test_the_verdict_the_p_value_and_the_interval_agree_and_mirror_when_the_runs_are_swapped():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(120):
        folder = Folder(int(rng.integers(2, 24)), 0.3, 0.05, spread="zipf", second_files=0.1, questions=40)
        sources, differences = folder.draw(rng)
        differences = differences * rng.choice([1, 1 / 3])
        found, swapped = verdict_on(sources, differences), verdict_on(sources, -differences)

        assert (found.verdict == "better") == (found.low > 0) == (found.p < 0.05 and found.mean > 0)
        assert found.low - 1e-9 <= found.mean <= found.high + 1e-9
        assert (swapped.p, swapped.low, swapped.high) == (found.p, -found.high, -found.low)
        assert (swapped.verdict == "worse") == (found.verdict == "better")
        seen.add(found.verdict)
    assert seen == {"better", "unclear"}


@pytest.mark.parametrize("files", [1, 2, 4, 5])
def test_a_few_files_never_pass_for_many_questions(files):
    found = verdict_on(on_files(files), [1] * 60, files=SPARE)

    assert (found.verdict, found.p, found.low, found.high) == ("unclear", 2 / 2**files, -1, 1)
    assert files + found.more_files >= 6


def test_six_files_that_all_agree_are_enough_but_files_that_tie_do_not_count():
    assert verdict_on(on_files(6), [1] * 60).verdict == "better"
    assert verdict_on(on_files(20), [number % 20 < 5 for number in range(60)]).verdict == "unclear"


def test_wins_on_one_dominant_file_prove_nothing():
    found = verdict_on([["big.md"]] * 40 + on_files(20, 20), [1] * 40 + [1, -1] * 10)

    assert (found.verdict, found.mean) == ("unclear", pytest.approx(2 / 3))


@pytest.mark.parametrize(
    ("sources", "files", "groups"),
    [
        ([["rates.csv", f"{number}.md"] for number in range(60)], (), 1),
        ([["a.md"], ["b.md"], ["a.md", "b.md"]] * 20, (), 1),
        ([*on_files(20, 59), [f"{number}.md" for number in range(20)]], (), 20),
        ([[]] * 60, SPARE, 60),
        ([[]] * 60, SPARE[:3], 3),
        (on_files(3, 30) + [[]] * 30, SPARE[:1], 4),
    ],
    ids=["one shared", "linked", "one on all", "none named", "none named of few", "some named of few"],
)
def test_questions_with_several_files_or_none_are_grouped_by_what_they_can_share(sources, files, groups):
    assert verdict_on(sources, [1] * 60, files=files).groups == groups


def test_copies_of_a_file_count_as_one():
    def with_copies(result):
        (part,) = result.units
        files = [file.but(sha256=part.unit.files[at % 2].sha256) for at, file in enumerate(part.unit.files)]
        return replace(result, units=(replace(part, unit=part.unit.but(files=files)),))

    found = folder_verdict(*map(with_copies, folder_results(on_files(20), a=[1] * 60, b=[0] * 60)))

    assert (found.verdict, found.files) == ("unclear", 2)


def test_repeated_trials_are_not_more_questions():
    def thrice(result):
        (part,) = result.units
        return replace(result, trials=3, units=(replace(part, scorecards=part.scorecards * 3),))

    pair = folder_results(on_files(10, 10), a=[1] * 4 + [0] * 6, b=[0] * 10)

    assert folder_verdict(*map(thrice, pair)) == folder_verdict(*pair)


def test_a_search_is_judged_on_the_questions_that_it_has_a_mark_for():
    def searched(run, number):
        marks = dict.fromkeys(("hit_at_1", "hit_at_5", "hit_at_5_by_file", "answer_shown"))
        mrr = None if number >= 50 else 1 if run == "a" else 0.5
        return {"retrieval": RetrievalMarks(**marks, mrr=mrr, by_page=False, tokens_shown=9)}

    found = folder_verdict(*folder_results(on_files(10), changes=searched, a=[0] * 60, b=[0] * 60), "mrr")

    assert (found.verdict, found.mean, found.questions) == ("better", 0.5, 50)


def test_the_questions_that_an_unclear_verdict_asks_for_settle_it():
    differences = ([1] * 5 + [-1] * 2 + [0] * 13) * 3
    first = verdict_on(on_files(20), differences, files=SPARE)
    new = [[SPARE[number % first.more_files]] for number in range(first.more_questions)]
    alike = np.random.default_rng(0).permutation(differences * 10)[: len(new)]

    assert first.verdict == "unclear"
    assert verdict_on(on_files(20) + new, [*differences, *alike]).verdict == "better"
    assert verdict_on(on_files(20), [1, -1] * 30).more_questions is None


def unjudged(count):
    return lambda run, number: {"flags": ("unjudged",)} if run == "b" and number < count else {}


@pytest.mark.parametrize(("count", "verdict", "withheld"), [(3, "better", None), (30, "unclear", "unjudged")])
def test_the_verdict_is_withheld_only_if_unjudged_answers_could_change_it(count, verdict, withheld):
    def changes(run, number):
        return {"evidence": 1, "efficiency": 1} | unjudged(count)(run, number)

    pair = folder_results(on_files(20), changes=changes, a=[1] * 60, b=[0] * 30 + [1] * 30)

    found = folder_verdict(*pair)

    assert (found.verdict, found.withheld, found.unjudged) == (verdict, withheld, count)
    assert (found.low > 0) == (found.p < 0.05) == (verdict == "better")


def test_nor_is_a_run_called_better_on_other_workspaces_for_its_rivals_unjudged_answers():
    a, b = ({f"w{number}": [value] for number in range(8)} for value in (0.5, 0.1))

    assert compare(make_result("a", a), make_result("b", b)).verdict == "better"
    assert (
        compare(make_result("a", a), make_result("b", b, score={"flags": ("unjudged",)})).verdict == "unclear"
    )
