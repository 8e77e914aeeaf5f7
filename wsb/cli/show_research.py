"""Research runs in the output of any command. With none, it adds nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wsb.cli.common import Common, complain, console
from wsb.cli.prices import Prices
from wsb.protocol.errors import InputError

if TYPE_CHECKING:
    from wsb.research.records import StudyResult

FORMATS = ("html", "markdown")


class ResearchShown:
    def __init__(self, results: Sequence["StudyResult"], prices: Prices) -> None:
        from wsb.research.summary import summarize_study
        from wsb.research.tables import StudyView

        self._views = [StudyView(result, summarize_study(result, prices.worker)) for result in results]

    @property
    def complete(self) -> bool:
        return all(view.result.complete for view in self._views)

    def as_json(self) -> dict[str, object]:
        return {"research": [view.summary.as_json() for view in self._views]} if self._views else {}

    def print(self, common: Common) -> None:
        """Beside a JSON document, only what is incomplete is said."""
        if common.as_json:
            for problem in dict.fromkeys(each for view in self._views for each in view.result.problems):
                complain(f"Incomplete: {problem}")
        elif self._views:
            from wsb.research.report import print_research

            print_research(self._views, console())

    def write(self, paths: Mapping[str, Path]) -> None:
        """`paths` are by format."""
        from wsb.report.page import write_text
        from wsb.research.report import research_html, research_markdown

        if others := paths.keys() - FORMATS:
            raise InputError(f"--{min(others)} lists a Worker's answers. For research, use --html or --json.")
        for kind, path in paths.items():
            write_text(path, research_html(self._views) if kind == "html" else research_markdown(self._views))

    def write_beside(self, paths: Mapping[str, Path]) -> dict[str, Path]:
        """Where `paths` hold the Builders' report, research gets files of its own. These are returned."""
        if not self._views:
            return {}
        own = {
            kind: path.with_stem(f"{path.stem}-research") for kind, path in paths.items() if kind in FORMATS
        }
        self.write(own)
        return {f"research_{kind}": path for kind, path in own.items()}
