"""The options of `wsb retry`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from wsb.options.base import Flag
from wsb.options.groups import LIVE_SECONDS, OptionPairs, Runs, SandboxOptions, SpendingOptions

_HEADERS = "A header for {}, as extra_headers.NAME=VALUE. Other options are remembered."


class RetryOptions(SandboxOptions, SpendingOptions):
    runs: Runs = ()
    questions: Annotated[
        Sequence[str | int], Flag("Only this question. Repeat it for several.", "ID", repeats="question")
    ] = ()
    statuses: Annotated[
        Sequence[str],
        Flag(
            "Only answers with this status. Default, without --question or --flag: "
            "no_surface, overflow and no_answer.",
            "STATUS",
            repeats="status",
        ),
    ] = ()
    flags: Annotated[
        Sequence[str], Flag("Only answers with this flag, such as reply_cut.", "FLAG", repeats="flag")
    ] = ()
    reason: Annotated[str, Flag("For the ledger, which bundles publish.", "TEXT")] = ""
    dry_run: Annotated[bool, Flag("List the answers, and change nothing.")] = False
    concurrency: Annotated[int, Flag("Questions at the model at once.", min=1, max=1024)] = 8
    workflow: Annotated[Path | None, Flag("The staged Worker's workflow, if it was a file.", "FILE")] = None
    worker: Annotated[
        str | Path | None, Flag("Your own Worker, if its file has moved.", "PATH.py:FUNCTION")
    ] = None
    live_seconds: Annotated[float, Flag("As it was when the answers were given.", min=0.001, max=1e6)] = (
        LIVE_SECONDS
    )
    model_options: Annotated[
        OptionPairs, Flag(_HEADERS.format("the Worker's model"), "KEY=VALUE", repeats="model_option")
    ] = ()
    builder_model_options: Annotated[
        OptionPairs,
        Flag(_HEADERS.format("the Builder's model"), "KEY=VALUE", repeats="builder_model_option"),
    ] = ()
    judge_options: Annotated[
        OptionPairs, Flag(_HEADERS.format("the judge"), "KEY=VALUE", repeats="judge_option")
    ] = ()
