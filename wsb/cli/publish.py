"""Commands that check results and publish them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from wsb.cli.common import Common, OptionalUnits, RunsOption, complain, console, print_json, say
from wsb.cli.outputs import Outputs, output_file
from wsb.protocol.errors import InputError, IntegrityError

if TYPE_CHECKING:
    from wsb.publish.leaderboard import Entry
    from wsb.publish.verify import VerifiedBundle

TrustedKeys = Annotated[
    list[Path] | None,
    Option("--key", metavar="PUBLIC", help="A public key that you trust. Repeat it for several."),
]
NOT_TRUSTED = "No trusted key was given, so anyone could have signed this. Pass the organiser's with --key."


def verify(
    units: OptionalUnits = None,
    runs: RunsOption = None,
    bundle: Annotated[Path | None, Option(metavar="FILE", help="Verify this file, not the store.")] = None,
    keys: TrustedKeys = None,
    *,
    common: Common,
) -> None:
    """Check that nothing changed since the freeze."""
    if bundle and (units or runs):
        raise InputError("--bundle is verified whole. Leave out UNIT and --run.")
    if keys and not bundle:
        raise InputError("--key is for --bundle FILE.")
    if bundle:
        _verify_bundle(common, bundle, keys or [])
    else:
        _verify_store(common, units, runs)


def export(
    run: Annotated[str, Argument(metavar="RUN[@REVISION][:WORKER]")],
    file: Annotated[Path, Argument(metavar="FILE")],
    common: Common,
    with_questions: Annotated[bool, Option("--with-questions", help="Publish the questions.")] = False,
    with_gold: Annotated[
        bool, Option("--with-gold", help="Publish the gold, so scores can be recomputed.")
    ] = False,
    with_traces: Annotated[
        bool, Option("--with-traces", help="Publish traces, which quote raw files.")
    ] = False,
    key: Annotated[
        Path | None, Option(metavar="PRIVATE", help="An Ed25519 key. Default: the store's own.")
    ] = None,
) -> None:
    """Write a run as one signed bundle that anyone can verify."""
    from wsb.publish.export import Disclosure, export_run

    disclosure = Disclosure(with_questions, with_gold, with_traces)
    exported = export_run(common.store, run, output_file(file), disclosure, key)
    if not exported.complete:
        complain("Warning: the run is incomplete, and a leaderboard will not rank it.")
    if common.as_json:
        print_json(asdict(exported))
    else:
        say(
            f"Wrote {exported.bundle}, signed by {exported.signer}.\n"
            f"Publish the public key too: {exported.public_key}"
        )


def leaderboard(
    files: Annotated[list[Path], Argument(metavar="FILE", help="Bundles.")],
    common: Common,
    keys: TrustedKeys = None,
    markdown: Annotated[Path, Option(metavar="FILE")] = Path("leaderboard.md"),
    html: Annotated[Path, Option(metavar="FILE")] = Path("leaderboard.html"),
) -> None:
    """Verify bundles, and rank the results that are comparable."""
    from wsb.publish.leaderboard import Entry, boards_of, leaderboard_html, leaderboard_markdown
    from wsb.publish.verify import verify_bundle
    from wsb.report.page import write_text
    from wsb.scoring.summary import summarize

    paths = Outputs(html, markdown).wanted()
    entries = []
    for file in dict.fromkeys(files):
        bundle = verify_bundle(file, keys or [])
        entries += [
            Entry(summarize(result), bundle.signer, bundle.trusted, file.name) for result in bundle.results
        ]
    text = leaderboard_markdown(entries)
    write_text(paths["markdown"], text)
    write_text(paths["html"], leaderboard_html(entries))
    if common.as_json:
        boards = [[_entry_json(rank, entry) for rank, entry in board.places] for board in boards_of(entries)]
        print_json({"markdown": str(markdown), "html": str(html), "boards": boards})
    else:
        say(text)
        complain(f"Wrote {markdown} and {html}.")


def _verify_store(common: Common, units: list[str] | None, runs: list[str] | None) -> None:
    from wsb.research.selection import Selection, verify_studies
    from wsb.run.units import select_ids
    from wsb.store.integrity import verify_revisions
    from wsb.store.runs import select_revisions

    store = common.store
    chosen = Selection.of(store, runs, select_ids(store, units))
    checks = verify_studies(chosen.studies)
    kinds = ["explorations"] if chosen.studies else []
    if chosen.covers_builds:
        checks = verify_revisions(store, select_revisions(store, chosen.runs), chosen.unit_ids) + checks
        kinds.insert(0, "builds")
    problems = list(dict.fromkeys(check.problem for check in checks if not check.ok))
    for problem in problems:
        complain(f"Error: {problem}")
    if common.as_json:
        print_json({"ok": not problems, "checks": [asdict(check) for check in checks]})
    else:
        intact = sum(check.ok for check in checks)
        say(f"{intact} of {len(checks)} {' and '.join(kinds)} are as they were frozen.")
    if problems:
        raise Exit(IntegrityError.exit_code)


def _verify_bundle(common: Common, path: Path, keys: Sequence[Path]) -> None:
    from wsb.publish.verify import verify_bundle
    from wsb.report.terminal import print_results
    from wsb.scoring.summary import summarize

    bundle = verify_bundle(path, keys)
    summaries = [summarize(result) for result in bundle.results]
    if common.as_json:
        print_json(
            {"ok": True, **_bundle_json(bundle), "results": [summary.as_json() for summary in summaries]}
        )
    else:
        print_results(summaries, console())
        say(
            f"{path} is intact. Signer: {bundle.signer}"
            + (", a key that you trust." if bundle.trusted else "")
        )
        say(
            "Scores were recomputed from the gold."
            if bundle.recomputed
            else "It holds no gold: scores are as signed."
        )
    if not bundle.trusted:
        (complain if common.as_json else say)(NOT_TRUSTED)


def _bundle_json(bundle: "VerifiedBundle") -> dict[str, Any]:
    return {
        "bundle": str(bundle.path),
        "signer": bundle.signer,
        "trusted": bundle.trusted,
        "recomputed": bundle.recomputed,
    }


def _entry_json(rank: int | None, entry: "Entry") -> dict[str, Any]:
    bundle = {"bundle": entry.file, "signer": entry.signer, "trusted": entry.trusted}
    return {"rank": rank, **bundle, "marks": entry.marks, **entry.summary.as_json()}
