"""`wsb research` and `wsb import ddr`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from typer import Argument, Exit, Option

from wsb.cli.common import Common, UnitArgument, complain, print_json
from wsb.cli.imports import import_and_show
from wsb.cli.options import MaxCost, ReplyTokens, ToolCallsOption
from wsb.cli.outputs import Outputs
from wsb.cli.prices import PriceOption, Prices
from wsb.cli.show_research import ResearchShown

if TYPE_CHECKING:
    from wsb.research.records import Explorer


class ExplorerOptions(NamedTuple):
    model: Annotated[str, Option(metavar="M", help="A model at WSB_API_BASE.")]
    rounds: Annotated[
        int | None, Option(min=1, max=10_000, help="After this many, a summary is forced. Default: 100.")
    ] = None
    context_tokens: Annotated[
        int | None, Option(min=1, help="Beyond this, the oldest results are dropped. Default: 32000.")
    ] = None
    reply_tokens: ReplyTokens = None
    tool_calls: ToolCallsOption = None

    def explorer(self) -> "Explorer":
        from wsb.research.records import Explorer

        return Explorer(**{name: value for name, value in self._asdict().items() if value is not None})


def research(
    unit: UnitArgument,
    entities: Annotated[
        list[str] | None,
        Option("--entity", metavar="ID", help="Repeat it for several. Default: all that the unit lists."),
    ] = None,
    *,
    options: ExplorerOptions,
    judge: Annotated[
        str | None, Option(metavar="MODEL", help="Scores the frozen insights against the checklist.")
    ] = None,
    run: Annotated[str | None, Option(metavar="NAME", help="The run's name. Default: research-M.")] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="A page of insights and their evidence.")
    ] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="The same, with no checklist text.")] = None,
    concurrency: Annotated[int, Option(min=1, max=1024, help="Entities explored at once.")] = 8,
    sandbox: Annotated[
        Literal["auto", "docker", "bubblewrap", "process"],
        Option(help="For the model's Python. `auto` takes the first that isolates it."),
    ] = "auto",
    rebuild: Annotated[bool, Option("--rebuild", help="Load the tables anew. Frozen insights stay.")] = False,
    price: PriceOption = None,
    max_cost: MaxCost = None,
    common: Common,
) -> None:
    """Explore a unit's tables with no question, and freeze the insights."""
    from wsb.research import run as running
    from wsb.run.build import BuildSettings
    from wsb.run.context import Costs, Models
    from wsb.run.units import select_unit

    paths, prices = Outputs(html, markdown).wanted(), Prices(price)
    models = Models(common.store, Costs(prices.worker, limit=max_cost))
    building = BuildSettings(sandbox=sandbox, rebuild=rebuild)
    settings = running.ResearchSettings(options.explorer(), run, judge, building, concurrency)
    chosen = select_unit(common.store, unit, fetch=True)
    result = running.research(models, chosen, entities or [], settings, with_items=bool(html))
    shown = ResearchShown([result], prices)
    shown.write(paths)
    if common.as_json:
        print_json(shown.as_json() | {"files": {kind: str(path) for kind, path in paths.items()}})
    shown.print(common)
    for path in paths.values():
        complain(f"Wrote {path}")
    if result.explored and not (paths or common.as_json):
        complain(f"To read each insight with its evidence: wsb report --run {result.study.run} --html FILE")
    if not result.complete:
        raise Exit(1)


def import_ddr(
    common: Common,
    directory: Annotated[
        Path, Argument(metavar="DIR", help="It holds the data, entity_ids.json and qa.json.")
    ],
    scenario: Annotated[
        Literal["10k", "mimic", "globem"] | None,
        Option(case_sensitive=False, help="Needed only if the files do not show it."),
    ] = None,
) -> None:
    """Import a scenario of DDR-Bench, and seal its checklist."""
    from wsb.research.ddr import ddr_drafts

    store = common.store
    import_and_show(common, ddr_drafts(directory, scenario, exclude=[store.home, store.seal_key]))
