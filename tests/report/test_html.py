from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, visit
from tests.support.results import (
    answered_part,
    make_part,
    make_unit,
    ranked,
    result_of,
    result_saying,
    simulated_result,
    spending,
)
from wsb.protocol.usage import Price, Usage
from wsb.publish.boards import boards_of
from wsb.publish.entries import BoardEntry
from wsb.publish.leaderboard import leaderboard_html
from wsb.report.html import results_html
from wsb.report.page import write_text
from wsb.scoring.summary import summarize

MARKUP = '</script><script>alert(1)</script><img src=x onerror="alert(2)"><!-- {{ 7*7 }} 华东'
RAW = simulated_result("raw", 0.2, tokens=5000, build={"isolated": False})
FIXED = simulated_result("fixed", 0.8, build={"seconds": 30, "usage": Usage(prompt_tokens=9000)})


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. The test fails if the page raises an error or asks for anything else."""
    visits = []
    with ExitStack() as stack:

        def open_page(html, **screen):
            write_text(tmp_path / "page.html", html)
            visits.append(stack.enter_context(visit(browser, tmp_path / "page.html", **screen)))
            return visits[-1]

        yield open_page
    assert [fault for seen in visits for fault in seen.faults] == []


def test_builders_are_ranked_with_their_caveats_charts_and_heat_map(show):
    page = show(results_html(ranked(RAW, FIXED, price=Price(prompt=1, completion=2)))).page

    expect(page.locator("h2")).to_contain_text("Worker: model/scripted")
    expect(page.locator(".ranking tbody th")).to_have_text(["fixed", "raw"])
    expect(page.locator(".ranking .band")).to_have_count(2)
    expect(page.locator(".notes")).to_contain_text("Not isolated (raw)")
    expect(page.locator(".heat td")).to_have_count(16)
    expect(page.get_by_role("img", name="Total tokens as questions grow")).to_be_visible()

    page.get_by_role("button", name="Money").click()

    expect(page.get_by_role("img", name="Total tokens as questions grow")).to_be_hidden()
    expect(page.get_by_role("img", name="Utility against total money").locator("circle")).to_have_count(2)


def test_one_folder_has_a_verdict_its_own_questions_apart_and_nothing_empty(show):
    def in_one_folder(run, skill):
        (part,) = simulated_result(run, skill, workspaces=1).units
        gold = [each.but(generated=number < 40) for number, each in enumerate(part.gold)]
        cases = list(zip(part.questions, gold, part.predictions, strict=True))
        return result_of(run, [answered_part(part.unit, cases)])

    page = show(results_html(ranked(in_one_folder(MARKUP, 0.9), in_one_folder("raw", 0.1)))).page

    expect(page.locator(".verdict")).to_contain_text(f"{MARKUP} is better than raw")
    expect(page.locator(".ranking thead th").last).to_have_text("p")
    expect(page.locator(".ranking")).not_to_contain_text("–")
    expect(page.locator(".heat")).to_have_count(0)

    page.get_by_label("Origin").select_option("Your own")

    expect(page.locator("output")).to_have_text("20 of 60 questions")


def test_the_page_draws_each_runs_curve_and_the_split_of_those_that_have_one(show):
    lean, plain = spending("lean", {"w": [1000, 2000]}, (300, 200)), spending("plain", {"w": [4000, 4000]})

    page = show(results_html(ranked(plain, lean))).page

    def corners(line):
        return [tuple(map(float, point.split(","))) for point in line.get_attribute("points").split()]

    lines = page.get_by_role("img", name="Share answered rightly").locator("polyline")
    late, early = map(corners, lines.all())
    assert [sorted({y for _, y in line}) for line in (early, late)] == [[14, 143, 272], [14, 272]]
    assert min(x for x, y in early if y == 14) < min(x for x, y in late if y == 14)
    expect(page.locator(".stack")).to_have_count(1)
    expect(page.get_by_role("img", name="harness: 300")).to_be_visible()

    page.locator(".question > summary").first.click()

    expect(page.locator(".attempt").nth(1)).to_contain_text("1,000 tokens (harness 300; notes 200;")
    expect(page.locator(".attempt").nth(2)).not_to_contain_text("harness")
    expect(page.locator(".trace .call").first).to_have_text("look()")


def test_questions_can_be_filtered(show):
    page = show(results_html(ranked(RAW, FIXED))).page
    questions = page.locator(".question")

    page.get_by_role("button", name="Show more").click()
    expect(questions).to_have_count(60)

    page.get_by_label("Run", exact=True).select_option("raw")
    page.get_by_label("Outcome").select_option("not_retrieved")
    expect(questions).to_have_count(sum(score.cause == "not_retrieved" for score in RAW.scores))

    page.get_by_label("Outcome").select_option("split")
    differing = sum(a.answer != b.answer for a, b in zip(RAW.scores, FIXED.scores, strict=True))
    expect(page.locator("output")).to_have_text(f"{differing} of 60 questions")

    page.get_by_role("button", name="task_8").click()
    expect(questions).to_have_count(7)

    page.get_by_label("Search").fill("DEPOT 15")
    expect(questions).to_contain_text(["q15 · task_8"])
    expect(questions).to_have_count(1)


def test_a_question_opens_to_its_gold_citations_and_the_trace_of_each_trial(show):
    page = show(results_html(ranked(simulated_result("fixed", 2, trials=2)))).page

    page.locator(".question > summary").first.click()
    page.locator(".trace > summary").last.click()

    expect(page.locator(".truth .answer")).to_have_text("200")
    expect(page.locator(".attempt strong")).to_have_text(["Gold", "fixed, trial 1", "fixed, trial 2"])
    expect(page.locator(".attempt").last.locator(".file.gold")).to_have_text("freight_0.xlsx")
    expect(page.locator(".trace[open] .call").first).to_contain_text("SELECT depot, tonnes")
    expect(page.locator(".trace[open] pre").first).to_be_visible()


def test_markup_in_names_and_answers_stays_text(show):
    seen = show(results_html(ranked(result_saying(MARKUP))), width=390)

    seen.page.locator(".question > summary").click()

    for place in (
        ".ranking strong",
        ".attempt:not(.truth) .answer",
        ".truth .file",
        ".trace pre",
    ):
        expect(seen.page.locator(place)).to_have_text(MARKUP)
    expect(seen.page.locator("img")).to_have_count(0)
    assert not seen.overflows


@pytest.mark.parametrize(
    ("scheme", "background"), [("light", "rgb(247, 247, 245)"), ("dark", "rgb(18, 20, 23)")]
)
def test_the_page_fits_a_phone_in_either_colour_scheme(show, scheme, background):
    seen = show(results_html(ranked(RAW, FIXED)), width=360, scheme=scheme)

    expect(seen.page.locator("body")).to_have_css("background-color", background)
    assert not seen.overflows


def test_results_that_are_not_comparable_get_sections_of_their_own(show):
    unanswered = result_of("stuck", [make_part(make_unit("a", 3), [])], model=None, problems=("No key.",))

    page = show(results_html(ranked(FIXED, unanswered))).page

    expect(page.locator(".conclusion")).to_contain_text(["fixed has a utility of", "nothing is ranked"])
    expect(page.locator("output")).to_have_text(["60 of 60 questions", "0 of 0 questions"])
    expect(page.locator("#results-2 .notes")).to_contain_text("No key.")


def test_the_leaderboard_is_static_and_keeps_markup_as_text(show):
    entries = [
        BoardEntry(summarize(result), MARKUP, False, MARKUP) for result in (RAW, FIXED, result_saying(MARKUP))
    ]

    seen = show(leaderboard_html(boards_of(entries)), width=390)

    expect(seen.page.locator(".entry strong")).to_have_text(["fixed", "raw", MARKUP])
    expect(seen.page.locator(".entry").nth(1).locator(".mark")).to_have_text(
        ["not isolated", "untrusted signer"]
    )
    expect(seen.page.locator("script, img")).to_have_count(0)
    assert not seen.overflows
