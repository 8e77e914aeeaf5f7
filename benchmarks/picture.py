"""Run the demo, print its output for the README, and retake docs/report.png.

Run from the checkout: uv run python -m benchmarks.picture
"""

import tempfile
from pathlib import Path

from tests.support.browser import chromium, visit
from tests.support.cli import Wsb
from tests.support.needs import CHECKOUT

WIDTH = 1060


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        wsb = Wsb(Path(folder))
        print(wsb("run", "demo").stdout)
        wsb("report", "--html", "report.html")
        with chromium() as browser, visit(browser, Path(folder, "report.html"), width=WIDTH) as seen:
            below_ranking = seen.page.get_by_role("heading", name="Scores and costs").bounding_box()["y"]
            top = {"x": 0, "y": 0, "width": WIDTH, "height": below_ranking}
            seen.page.screenshot(path=CHECKOUT / "docs/report.png", clip=top)


if __name__ == "__main__":
    main()
