"""Commands that read stored scores: report and compare."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from wsb.cli.common import Common, OptionalUnits, RunsOption, complain, console, print_json
from wsb.cli.outputs import Outputs
from wsb.cli.prices import Prices
from wsb.cli.show_research import ResearchShown

if TYPE_CHECKING:
    from wsb.protocol.results import Result
    from wsb.report.standings import Standings

Selector = Annotated[str, Argument(metavar="RUN[:WORKER]", help="RUN@REVISION names an older revision.")]


def report(
    units: OptionalUnits = None, runs: RunsOption = None, *, outputs: Outputs, prices: Prices, common: Common
) -> None:
    """Rank the Builders, and write HTML, Markdown, CSV or Parquet."""
    from wsb.report.standings import standings_of
    from wsb.report.terminal import print_standings
    from wsb.research.selection import Selection
    from wsb.run.units import select_ids
    from wsb.scoring.summary import summarize
    from wsb.store.results import load_results

    paths = outputs.wanted()
    shows_questions = bool(paths.keys() - {"markdown"})
    chosen = Selection.of(common.store, runs, select_ids(common.store, units))
    results = []
    if chosen.covers_answers:
        results = load_results(common.store, chosen.runs, detailed=shows_questions, unit_ids=chosen.unit_ids)
    research = ResearchShown([study.result(with_items="html" in paths) for study in chosen.studies], prices)
    summaries = [summarize(result, prices.worker, prices.builder) for result in results]
    standings = standings_of(results, summaries)
    if results:
        _write(Outputs(**paths), results, standings)
        paths |= research.write_beside(paths)
    else:
        research.write(paths)
    if common.as_json:
        files = {kind: str(path) for kind, path in paths.items()}
        print_json({"results": [each.as_json() for each in summaries], **research.as_json(), "files": files})
    else:
        print_standings(standings, console())
    research.print(common)
    for path in paths.values():
        complain(f"Wrote {path}")
    if not all(result.complete for result in results) or not research.complete:
        raise Exit(1)


def compare(
    a: Selector,
    b: Selector,
    track: Annotated[str | None, Option(help="Needed when both ran on several tracks.")] = None,
    *,
    prices: Prices,
    common: Common,
) -> None:
    """Is the first better than the second, and when does its cost pay back?"""
    from wsb.report.comparison import print_comparison
    from wsb.scoring import compare as comparing
    from wsb.store.results import load_results

    first, second = (load_results(common.store, [selector]) for selector in (a, b))
    pair = comparing.choose_pair(first, second, track)
    comparison = comparing.compare(*pair, prices.worker, prices.builder)
    if common.as_json:
        print_json(comparison.as_json())
    else:
        print_comparison(comparison, console())


def _write(outputs: Outputs, results: Sequence["Result"], standings: Sequence["Standings"]) -> None:
    from wsb.report.html import results_html
    from wsb.report.markdown import results_markdown
    from wsb.report.page import write_text
    from wsb.report.rows import write_csv, write_parquet

    if outputs.html:
        write_text(outputs.html, results_html(standings))
    if outputs.markdown:
        write_text(outputs.markdown, results_markdown(standings))
    if outputs.csv:
        write_csv(results, outputs.csv)
    if outputs.parquet:
        write_parquet(results, outputs.parquet)
