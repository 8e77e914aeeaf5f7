"""Rank and compare the scores that are stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from wsb.protocol.results import Result
from wsb.report.comparison import print_comparison
from wsb.report.rows import answer_rows, write_csv, write_parquet
from wsb.report.standings import Standings, standings_of
from wsb.report.terminal import print_standings
from wsb.run.context import Context
from wsb.run.left_out import left_out
from wsb.run.outputs import Summaries
from wsb.scoring.compare import Comparison, choose_pair, compare
from wsb.scoring.summary import summarize
from wsb.store.results import load_results
from wsb.store.selection import Selection
from wsb.util.output import Output, console_on, written
from wsb.util.text import printable

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False, kw_only=True)
class Report(Summaries):
    """The results in rank order, and the files that were written, by format."""

    files: Mapping[str, str]
    left_out: Sequence[str]
    _standings: Sequence[Standings]
    _detailed: Callable[[], Sequence[Result]]

    omitted_if_empty = ("research", "left_out")

    def answers(self) -> "DataFrame":
        """Return a row for each answer, with its question, gold and scores, as `--csv` writes them."""
        import pandas as pd

        return pd.DataFrame(answer_rows(self._detailed()))

    def print_to(self, stream: TextIO) -> None:
        print_standings(self._standings, console_on(stream))
        for note in self.left_out:
            print(printable(note), file=stream)
        if self.research:
            self.research.print_to(stream)

    def remarks(self, *, beside_json: bool) -> list[str]:
        return super().remarks(beside_json=beside_json) + written(self.files)


class RunComparison(Output, Comparison):
    """Whether run A is better than run B. Start with `on_these_workspaces`; `verdict` is for others."""

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"average": average, "metric": metric, **difference.as_json()}
            for average, differences in (("micro", self.micro), ("macro", self.macro))
            for metric, difference in differences.items()
        ]

    def print_to(self, stream: TextIO) -> None:
        print_comparison(self, console_on(stream))


def make_report(context: Context, selection: Selection, paths: Mapping[str, Path]) -> Report:
    """Rank the selected results, and write them to `paths`, which are by format."""
    detailed = cache(lambda: load_results(selection, detailed=True))
    results = detailed() if paths.keys() - {"markdown"} else load_results(selection)
    summaries = [summarize(result, *context.prices) for result in results]
    standings = standings_of(results, summaries)
    notes = left_out(selection, results)
    files = _write(paths, results, standings, notes) if results else {}
    return Report(summaries, files=files, left_out=notes, _standings=standings, _detailed=detailed)


def compare_runs(context: Context, a: Selection, b: Selection, track: str | None) -> RunComparison:
    pair = choose_pair(load_results(a), load_results(b), track)
    return RunComparison(**vars(compare(pair[0], pair[1], *context.prices)))


def _write(
    paths: Mapping[str, Path], results: Sequence[Result], standings: Sequence[Standings], notes: Sequence[str]
) -> dict[str, str]:
    from wsb.report.html import results_html
    from wsb.report.markdown import results_markdown
    from wsb.report.page import write_text

    writers: dict[str, Callable[[Path], None]] = {
        "html": lambda path: write_text(path, results_html(standings, notes)),
        "markdown": lambda path: write_text(path, results_markdown(standings, notes)),
        "csv": lambda path: write_csv(results, path),
        "parquet": lambda path: write_parquet(results, path),
    }
    for kind, path in paths.items():
        writers[kind](path)
    return {kind: str(path) for kind, path in paths.items()}
