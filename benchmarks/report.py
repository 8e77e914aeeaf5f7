"""How long a full-size HTML report takes to write and to open, beside a report of ten questions.

Run from the checkout: uv run python -m benchmarks.report
"""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser

from tests.support.browser import chromium, visit
from tests.support.results import ranked, simulated_result
from wsb.report.html import results_html
from wsb.report.page import write_text

BUILDERS = ("raw", "rag", "fixed", "planned", "adaptive")
OPENINGS = 5
# The list is drawn before the load event, so the frame after that event is the first complete one.
UNTIL_DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def write_report(path: Path, questions: int, workspaces: int) -> float:
    results = [simulated_result(name, 0.5, questions, workspaces, steps=8) for name in BUILDERS]
    start = time.perf_counter()
    write_text(path, results_html(ranked(*results)))
    return time.perf_counter() - start


def seconds_to_open(browser: Browser, path: Path) -> tuple[float, float]:
    """On the clock, and of the page's processor time, which a busy machine changes less."""
    with visit(browser, path) as seen:
        seconds = seen.page.evaluate(UNTIL_DRAWN) / 1000
        assert seen.page.locator(".question").count() and not seen.faults
        session = seen.page.context.new_cdp_session(seen.page)
        session.send("Performance.enable")
        metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
        return seconds, metrics["ProcessTime"]


def main() -> None:
    clocks = []
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for questions, workspaces in ((10, 2), (1151, 100)):
            path = Path(folder, f"{questions}.html")
            written = write_report(path, questions, workspaces)
            openings = [seconds_to_open(browser, path) for _ in range(OPENINGS)]
            clock, processor = map(statistics.median, zip(*openings, strict=True))
            clocks.append(clock)
            print(f"{questions} questions: {path.stat().st_size / 1e6:.1f} MB, written in {written:.1f} s")
            print(f"  opens in {clock:.2f} s, using {processor:.2f} s of processor time")
    print(f"The full report takes {clocks[1] / clocks[0]:.1f} times as long to open.")


if __name__ == "__main__":
    main()
