from playwright.sync_api import expect

from tests.support.browser import chromium, visit
from tests.support.research import researcher
from tests.support.scripted import call

MARKUP = "<img src=x onerror=alert(1)>"
QUERY = f"SELECT diagnosis, '```{MARKUP}' AS note FROM admissions"


def test_each_insight_opens_to_its_evidence_and_a_models_words_stay_text(wsb, server, command):
    insight = f"It was sepsis, for 55 days. {MARKUP}"
    server.script = researcher(call("sql", query=QUERY), f"FINISH: # {MARKUP}", insight=insight)
    wsb(*command, "--judge", "judge", "--html", "out.html", "--markdown", "out.md")

    with chromium() as browser, visit(browser, wsb.folder / "out.html", width=390) as seen:
        first = seen.page.locator(".insight").first
        expect(first.locator(".mark")).to_have_text("55: not in the evidence")
        expect(first.locator("pre").first).to_be_hidden()
        first.locator("summary").click()
        expect(first.locator("pre").first).to_have_text(QUERY)
        expect(first.locator("pre").last).to_be_visible()
        expect(seen.page.locator(".item").first).to_contain_text("Round insights: correct")
        expect(seen.page.locator("figcaption")).to_contain_text(["against rounds", "against tokens"])
        assert (seen.faults, seen.overflows) == ([], False)

    text = (wsb.folder / "out.md").read_text()
    assert f"<details><summary>Evidence</summary>\n\n````sql\n{QUERY}\n````" in text
    assert "**Round 1.** It was sepsis, for 55 days. &lt;img" in text
    assert "| After rounds | 1 |" in text
    assert "Which infection" not in text


def test_a_summarys_claims_lead_to_their_rounds(wsb, server, command):
    stays = [
        call("sql", query=f"SELECT diagnosis, days FROM admissions WHERE days = {days}") for days in (9, 14)
    ]
    server.script = researcher(*stays, "FINISH: A stroke took 14 days. Sepsis took 9. Nobody paid 80%.")
    wsb(*command, "--entity", "101", "--entity", "103", "--html", "out.html", "--markdown", "out.md")

    with chromium() as browser, visit(browser, wsb.folder / "out.html", width=390) as seen:
        entity = seen.page.locator(".entity").last
        entity.locator("summary").first.click()
        expect(entity.locator(".cite")).to_have_text(["round 2", "round 1", "no round found"])
        expect(entity.locator(".claim").last.locator(".mark")).to_have_text("80%: not in the evidence")
        entity.get_by_role("link", name="round 2").click()
        expect(entity.locator(".insight").last.locator("pre").last).to_be_in_viewport()
        expect(seen.page.locator(".insight[open]")).to_have_count(1)
        assert (seen.faults, seen.overflows) == ([], False)

    text = (wsb.folder / "out.md").read_text()
    assert "A stroke took 14 days. ([round 2](#insight-1-2-1)) Sepsis took 9. ([round 1]" in text
    assert text.count('<a id="insight-1-2-1"></a>**Round 2.**') == 1
    assert "Nobody paid 80%. (Not in the evidence: 80%.) (no round found)" in text
