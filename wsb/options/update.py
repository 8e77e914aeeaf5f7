"""The options of `wsb update` and `wsb clean`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from wsb.options.base import Flag, Options
from wsb.options.groups import ParallelOptions, SandboxOptions, SpendingOptions


class UpdateOptions(SandboxOptions, ParallelOptions, SpendingOptions):
    watch: Annotated[bool, Flag("Keep updating. A Builder that calls a model needs --max-cost.")] = False
    runs: Annotated[Sequence[str], Flag("Default: every run that has the unit.", "RUN", repeats="run")] = ()
    folder: Annotated[Path | None, Flag("Where the folder is, if it has moved.", "DIR")] = None
    questions: Annotated[Path | None, Flag("The questions file, if it has moved or is new.", "FILE")] = None


class CleanOptions(Options):
    revisions: Annotated[
        bool, Flag("Also drop, for good, the earlier revisions that reports do not show, and their files.")
    ] = False
