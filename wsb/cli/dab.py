"""The Data Agent Benchmark's commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from wsb.cli.common import Common, complain, print_json, print_table, say
from wsb.cli.imports import import_and_show
from wsb.cli.options import SandboxOption
from wsb.cli.outputs import output_file

_CHECKOUT_HELP = "A checkout of DAB, or one query_<dataset> folder of it."


def import_dab(
    common: Common,
    directory: Annotated[Path, Argument(metavar="DIR", help=_CHECKOUT_HELP)],
    hints: Annotated[bool, Option("--hints", help="Add DAB's hints to each description.")] = False,
) -> None:
    """Import the Data Agent Benchmark, as a unit dab_<dataset> for each dataset."""
    from wsb.datasets.dab.units import dab_drafts

    import_and_show(common, dab_drafts(directory, hints=hints))


def export(
    common: Common,
    run: Annotated[str, Argument(metavar="RUN[@REVISION][:WORKER]")],
    file: Annotated[Path, Argument(metavar="FILE")],
) -> None:
    """Write a run's answers as a submission to DAB's leaderboard."""
    from wsb.publish.dab import export_submission

    exported = export_submission(common.store, run, output_file(file))
    if common.as_json:
        print_json(exported.as_json())
        return
    say(f"Wrote the answers on {', '.join(exported.datasets)} to {file}: {exported.answers} in all.")
    hinted = ", ".join(exported.datasets_with_hints)
    say(
        f"Declare with it: hints were used on {hinted}." if hinted else "Declare with it: no hints were used."
    )


def score(
    common: Common,
    file: Annotated[Path, Argument(metavar="FILE", help="A submission, in the leaderboard's JSON.")],
    dab: Annotated[Path, Option(metavar="DIR", help=f"{_CHECKOUT_HELP} Only its validators are needed.")],
    sandbox: SandboxOption = "auto",
) -> None:
    """Score anyone's submission with DAB's own validators."""
    from wsb.publish.dab import score_submission

    scored = score_submission(file, dab, sandbox)
    if common.as_json:
        print_json(scored.as_json())
    else:
        rows = [*scored.datasets.items(), ("all" if scored.complete else "all (incomplete)", scored)]
        print_table(
            ["dataset", "pass@1", "passed", "total"],
            ([name, f"{row.pass_at_1:.4f}", row.passed, row.total] for name, row in rows),
        )
    for problem in scored.problems:
        complain(f"Incomplete: {problem}")
    if not scored.complete:
        raise Exit(1)
